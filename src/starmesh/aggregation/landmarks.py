"""DISTINCT and MODE by hash and combine, on the routes to landmarks that `routes` finds."""

from starmesh.aggregation.candidates import Element
from starmesh.aggregation.combine import (
    PACKET,
    REPORT,
    Packets,
    merge,
    outcome,
    read_report,
    report_bits,
    write_report,
)
from starmesh.aggregation.frequencies import Frequencies, Tally, count_copies
from starmesh.aggregation.routes import UNKNOWN, Routes, Routing, find_routes, next_port
from starmesh.congest.arithmetic import bits_for, scramble
from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import Queue
from starmesh.congest.tree import Tree

LENGTH_BITS = 5


@local
def _deliver(
    node: Node, wants_mode: bool, me: Packets, tally: Tally, port: int, value: int, copies: int
) -> None:
    """Count a packet here or queue it. DISTINCT drops a repeat, and reports it as arrived."""
    if port == node.degree:
        count_copies(tally, value, copies)
        me.unreported += copies
    elif not merge(me.lines[port], 2, value, copies * wants_mode):
        me.lines[port].push(value)
        me.lines[port].push(copies)
    elif not wants_mode:
        me.unreported += copies


@local
def _write_packets(node: Node, port: int, line: Queue) -> int:
    """Fill a message from a queue, and return the bits that a report may still use.

    A message of exactly `bare` whole values holds single copies and nothing else. Any other is
    shorter, and holds tagged items.
    """
    bare = node.budget // node.value_bits
    singles = 0
    while singles < bare and 2 * singles < len(line) and line[2 * singles + 1] == 1:
        singles += 1
    if singles == bare:
        for _ in range(bare):
            node.write(port, line.pop(), node.value_bits)
            line.pop()
        return 0
    room = bare * node.value_bits - 1
    while len(line) and 1 + node.value_bits + LENGTH_BITS + bits_for(line[1]) <= room:
        value, copies = line.pop(), line.pop()
        node.write(port, PACKET, 1)
        node.write(port, value, node.value_bits)
        node.write(port, bits_for(copies), LENGTH_BITS)
        node.write(port, copies, bits_for(copies))
        room -= 1 + node.value_bits + LENGTH_BITS + bits_for(copies)
    return room


@protocol
def combine_at_landmarks(
    node: Node,
    tree: Tree,
    order: Routing,
    element: Element,
    routes: Routes,
    me: Packets,
    tally: Tally,
) -> None:
    if node.round == 0:
        onward = next_port(node, tree, order, routes, scramble(order.seed, element.value), UNKNOWN)
        _deliver(node, order.wants_mode, me, tally, onward, element.value, 1)
    for port in range(node.degree):
        bare = node.unread(port) == node.budget // node.value_bits * node.value_bits
        while node.unread(port):
            if not bare and node.read(port, 1) == REPORT:
                read_report(node, port, order.wants_mode, me, tally)
            else:
                value = node.read(port, node.value_bits)
                copies = 1 if bare else node.read(port, node.read(port, LENGTH_BITS))
                onward = next_port(node, tree, order, routes, scramble(order.seed, value), port)
                _deliver(node, order.wants_mode, me, tally, onward, value, copies)
    for port in range(node.degree):
        room = _write_packets(node, port, me.lines[port])
        if port == tree.parent and me.unreported and room >= report_bits(node, order.wants_mode):
            write_report(node, tree, order.wants_mode, me, tally)
        if len(me.lines[port]) or (port == tree.parent and me.unreported):
            node.wake(1)
    if node.is_root and me.unreported == tree.n:
        node.finish(0)


def frequencies(network: Network, order: Routing) -> Frequencies:
    """Hash each value to a landmark, merging equal ones on the way. No oracle.

    Args:
        network: A network from `methods.prepare`. Its costs grow by what this takes.
        order: From `routes.plan` or `routes.plan_to_root`.

    Returns:
        The exact answer.
    """
    find_routes(network, order)
    with network.phase("combine"):
        network.run(combine_at_landmarks)
    network.forget(Routes)
    return outcome(network)
