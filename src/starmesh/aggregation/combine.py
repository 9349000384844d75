"""DISTINCT and MODE by hash and combine, along the routing oracle's paths.

Each value travels to the node that it hashes to, and equal values that meet in a queue go on as
one packet. Meanwhile reports of what has arrived rise to the root, which stops when it has heard of
all N. `landmarks` does the same without the oracle, and shares the reporting here.
"""

from starmesh.aggregation.candidates import Element
from starmesh.aggregation.frequencies import Frequencies, Tally, count_copies, nominate
from starmesh.congest.arithmetic import scramble
from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.oracle import SPENT, next_hop
from starmesh.congest.primitives.broadcast import Seed, announce
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import PerPort, Queue, State
from starmesh.congest.tree import Tree, declare_oracle

REPORT, PACKET = 0, 1
MERGE_REACH = 1024
"""A packet looks this far along a queue for an equal value, to bound a step's work."""


class Hashing(State):
    seed: Seed
    wants_mode: bool


class Packets(State):
    lines: PerPort[Queue]
    unreported: int
    """Copies that have reached their node, here or below, unknown to the parent."""


@local
def merge(line: Queue, packet_words: int, value: int, copies: int) -> bool:
    """Add copies to a waiting packet of the same value, if there is one."""
    at, stop = len(line) - packet_words, max(len(line) - MERGE_REACH * packet_words, 0)
    while at >= stop:
        if line[at] == value:
            line[at + 1] += copies
            return True
        at -= packet_words
    return False


@local
def report_bits(node: Node, wants_mode: bool) -> int:
    return 1 + 2 * (node.label_bits + 1) + (node.value_bits if wants_mode else 0)


@local
def write_report(node: Node, tree: Tree, wants_mode: bool, me: Packets, tally: Tally) -> None:
    node.write(tree.parent, REPORT, 1)
    node.write(tree.parent, me.unreported, node.label_bits + 1)
    if wants_mode:
        node.write(tree.parent, tally.frequency, node.label_bits + 1)
        node.write(tree.parent, tally.mode, node.value_bits)
    else:
        node.write(tree.parent, tally.distinct, node.label_bits + 1)
    me.unreported = tally.distinct = 0


@local
def read_report(node: Node, port: int, wants_mode: bool, me: Packets, tally: Tally) -> None:
    me.unreported += node.read(port, node.label_bits + 1)
    number = node.read(port, node.label_bits + 1)
    if wants_mode:
        nominate(tally, node.read(port, node.value_bits), number)
    else:
        tally.distinct += number


def outcome(network: Network) -> Frequencies:
    """What the reports have brought to the root."""
    tally = network.root(Tally)
    network.forget(Tally, Packets)
    return Frequencies(tally.distinct, tally.mode, tally.frequency)


@local
def _header_bits(node: Node) -> int:
    return min(node.budget - 2 - node.value_bits - node.label_bits, 62)


@local
def _dispatch(
    node: Node, tree: Tree, me: Packets, tally: Tally, seed: int, packet: tuple[int, int, int]
) -> None:
    value, copies, header = packet
    if header == SPENT:
        address = scramble(seed, value) % tree.n
        if address == tree.label:
            count_copies(tally, value, copies)
            me.unreported += copies
            return
        header = node.route(address, _header_bits(node))
    port, header = next_hop(node, header)
    if not merge(me.lines[port], 3, value, copies):
        for field in (value, copies, header):
            me.lines[port].push(field)


@protocol
def combine_by_oracle(
    node: Node, tree: Tree, order: Hashing, element: Element, me: Packets, tally: Tally
) -> None:
    count_bits, header_bits = node.label_bits + 1, _header_bits(node)
    if node.round == 0:
        _dispatch(node, tree, me, tally, order.seed, (element.value, 1, SPENT))
    for port in range(node.degree):
        if not node.unread(port):
            continue
        if node.read(port, 1) == REPORT:
            read_report(node, port, order.wants_mode, me, tally)
        else:
            value, copies = node.read(port, node.value_bits), node.read(port, count_bits)
            packet = value, copies, node.read(port, header_bits)
            _dispatch(node, tree, me, tally, order.seed, packet)
    for port in range(node.degree):
        line = me.lines[port]
        if len(line):
            node.write(port, PACKET, 1)
            for bits in (node.value_bits, count_bits, header_bits):
                node.write(port, line.pop(), bits)
        elif port == tree.parent and me.unreported:
            write_report(node, tree, order.wants_mode, me, tally)
        if len(line) or (port == tree.parent and me.unreported):
            node.wake(1)
    if node.is_root and me.unreported == tree.n:
        node.finish(0)


def frequencies(network: Network, wants_mode: bool) -> Frequencies:
    """Hash each value to a node along the oracle's shortest paths, merging equal ones on the way.

    Args:
        network: A network from `methods.prepare`. Its costs grow by what this takes.
        wants_mode: True for MODE, False for DISTINCT.

    Returns:
        The exact answer.
    """
    declare_oracle(network)
    with network.phase("announce"):
        announce(network, Hashing(seed=network.rng.integers(2**32), wants_mode=wants_mode))
    with network.phase("combine"):
        network.run(combine_by_oracle)
    return outcome(network)
