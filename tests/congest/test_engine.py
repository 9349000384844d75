"""Both engines deliver, count and enforce the model in the same way."""

import tracemalloc
from collections import Counter, deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.errors import TypingError
from topologies import SHAPES, connected_graphs, regular

from starmesh.congest import rules
from starmesh.congest.network import Network, default_budget
from starmesh.congest.node import Node
from starmesh.congest.protocol import protocol
from starmesh.congest.state import PerPort, Queue, State
from starmesh.graphs.graph import Edges, Graph
from starmesh.support.errors import InputError

both_engines = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "python"])


class Script(State):
    items: Queue
    results: Queue
    heard: PerPort[int]
    number: int


@protocol
def send_fields(node: Node, me: Script) -> None:
    """The root sends (bits, value) pairs; its neighbour returns the bits in pieces of 7."""
    if len(me.items):
        node.finish(2)
    while len(me.items):
        bits = me.items.pop()
        node.write(0, me.items.pop(), bits)
        me.results.push(bits)
    if not node.is_root:
        while node.unread(0):
            bits = min(node.unread(0), 7)
            node.write(0, node.read(0, bits), bits)
    elif node.unread(0):
        for index in range(len(me.results)):
            me.results[index] = node.read(0, me.results[index])


def fields_of_width(bits):
    least = -(2**63) if bits == 64 else 0
    return st.tuples(st.just(bits), st.integers(least, least + 2**bits - 1))


@both_engines
@given(st.lists(st.integers(1, 64).flatmap(fields_of_width), min_size=1, max_size=6))
def test_fields_arrive_bit_for_bit_and_one_bit_too_many_is_refused(compiled, fields):
    length = sum(bits for bits, _ in fields)
    items = [number for field in fields for number in field]
    network = Network(regular(2), budget=length, compiled=compiled)
    network.set_at_root(Script, items=items)
    network.run_from_root(send_fields)
    assert list(network.root(Script).results) == [value for _, value in fields]
    costs = network.costs()
    assert (costs.rounds, costs.messages, costs.bits) == (2, 2, 2 * length)

    network.set_at_root(Script, items=[*items, 1, 0])
    with pytest.raises(rules.ProtocolError, match=rules.OVER_BUDGET):
        network.run_from_root(send_fields)


@protocol
def chatter(node: Node, me: Script) -> None:
    if node.round == 0:
        node.finish(3000)
    for port in range(node.degree):
        if node.unread(port):
            me.heard[port] += node.read(port, node.unread(port))
        if node.round < 2000 and node.random(4) == 0:
            bits = 1 + node.random(20)
            node.write(port, node.random(1 << bits), bits)
    if node.round < 3:
        node.wake(1 + node.random(2500))


@given(connected_graphs(most=12), st.integers(0, 99))
def test_costs_are_those_of_the_messages_that_crossed_real_edges(graph, seed):
    if graph.degrees().max() > 3:  # so that the chatter dies out soon
        graph = regular(graph.n, 2)
    network, twin = (Network(graph, seed=seed, record=True, compiled=c) for c in (True, False))
    network.run(chatter)
    twin.run(chatter)
    sent, costs = network.transcript, network.costs()
    assert sent == twin.transcript
    assert costs == twin.costs()
    adjacent = graph.adjacency().toarray()
    assert all(adjacent[m.sender, m.receiver] for m in sent)
    assert len({m[:3] for m in sent}) == len(sent) == costs.messages
    assert costs.bits == sum(m.bits for m in sent)
    assert costs.edge_load == max(Counter(m[1:3] for m in sent).values(), default=0)
    assert costs.widest_message == max((m.bits for m in sent), default=0)
    heard = np.zeros((graph.n, graph.n), int)
    for message in sent:
        heard[message.receiver, message.sender] += message.payload
    assert network.observe(Script, "heard").tolist() == heard[adjacent > 0].tolist()


@protocol
def misbehave(node: Node, me: Script) -> None:
    case = me.number
    if case == 0:
        node.finish(0)
    elif case == 1:
        node.write(0, 8, 3)
    elif case == 2:
        node.write(0, -1, 32)
    elif case == 3:
        node.read(0, 1)
    elif case == 4:
        node.write(node.degree, 0, 1)
    elif case == 5:
        node.route(0, 20)
    elif case == 6:
        node.wake(0)
    elif case == 7:
        node.finish(int(node.is_root))
    elif case == 8 and not node.is_root:
        node.finish(0)
    elif case == 9:
        node.write(0, 0, 1)
        node.finish(0)
    elif case == 10:
        me.number = node.round
    elif case == 11:
        me.heard[-1] = 0
    elif case == 12:
        me.items.pop()


@both_engines
@pytest.mark.parametrize(
    ("case", "rule"),
    [
        (1, rules.FIELD_OVERFLOW),
        (2, rules.FIELD_OVERFLOW),
        (3, rules.READ_PAST_END),
        (4, rules.NO_SUCH_PORT),
        (5, rules.NO_ORACLE),
        (6, rules.NOT_IN_FUTURE),
        (7, rules.DISAGREEMENT),
        (8, rules.ONLY_ROOT_ENDS),
        (9, rules.UNFINISHED),
        (99, rules.STALLED),
    ],
)
def test_breaking_a_rule_is_an_error_and_leaves_no_message_behind(compiled, case, rule):
    network = Network(regular(6), compiled=compiled)
    network.load(Script, number=case)
    with pytest.raises(rules.ProtocolError, match=f"misbehave: {rule}"):
        network.run(misbehave)
    network.load(Script, number=3)
    with pytest.raises(rules.ProtocolError, match=rules.READ_PAST_END):
        network.run(misbehave)


@both_engines
def test_nodes_share_no_clock_after_a_phase_that_only_the_root_ended(compiled):
    network = Network(regular(6), compiled=compiled)
    network.run_from_root(misbehave)
    with pytest.raises(rules.ProtocolError, match="cannot begin everywhere"):
        network.compute(misbehave)
    network.load(Script, number=10)
    with pytest.raises(rules.ProtocolError, match=rules.NO_CLOCK):
        network.run_from_root(misbehave)


@both_engines
@pytest.mark.parametrize("case", [11, 12])
def test_indices_cannot_reach_another_nodes_memory(compiled, case):
    network = Network(regular(6), compiled=compiled)
    network.load(Script, number=case)
    with pytest.raises(IndexError):
        network.run(misbehave)


def test_a_compiled_step_sees_neither_its_vertex_nor_its_address(monkeypatch):
    monkeypatch.setattr("starmesh.congest.network.require_isolated", lambda _: None)

    @protocol
    def peek(node: Node, me: Script) -> None:
        me.number = node._coins

    with pytest.raises(TypingError, match="_coins"):
        Network(regular(6)).compute(peek)


@protocol
def use_queue(node: Node, me: Script) -> None:
    while len(me.items):
        item = me.items.pop()
        if item >= 0:
            me.results.push(item)
        elif item < -1:
            me.results.reset(-item - 2)
        elif len(me.results):
            me.number += me.results.pop()


@given(st.lists(st.one_of(st.integers(0, 99), st.just(-1), st.integers(-9, 99)), max_size=200))
def test_compiled_queues_behave_as_deques(script):
    expected, popped = deque(), 0
    for item in script:
        if item >= 0:
            expected.append(item)
        elif item < -1:
            expected = deque([0] * (-item - 2))
        elif expected:
            popped += expected.popleft()
    network = Network(regular(3))
    network.set_at_root(Script, items=script)
    network.compute(use_queue)
    assert network.observe(Script, "results").tolist() == list(expected)
    assert network.observe(Script, "number").tolist() == [popped, 0, 0]


def test_forgetting_frees_the_queues():
    network = Network(SHAPES["path"])
    network.compute(use_queue)
    tracemalloc.start()
    network.set_at_root(Script, items=[-(2**20)])
    network.compute(use_queue)
    held = tracemalloc.get_traced_memory()[0]
    network.forget(Script)
    left = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held > 8e6 > 1e5 > left


def test_the_budget_is_96_bits_up_to_a_million_nodes_and_then_logarithmic():
    assert [default_budget(n, 32) for n in (1, 2**20, 2**24)] == [96, 96, 108]


def test_a_network_must_be_connected():
    with pytest.raises(InputError, match="2 components"):
        Network(Graph.from_edges(3, Edges.of([0], [1])))


def test_declarations_are_checked():
    class Floating(State):
        weight: float

    with pytest.raises(TypeError, match=r"Floating\.weight"):
        Network(regular(3)).root(Floating)
    with pytest.raises(TypeError, match="must take a Node"):
        protocol(lambda node, me: None)
