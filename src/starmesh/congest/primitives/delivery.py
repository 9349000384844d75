"""Random Permutation Delivery (Section 3.3), along the routing oracle's shortest paths."""

from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.oracle import SPENT, next_hop
from starmesh.congest.primitives.broadcast import announce
from starmesh.congest.primitives.partition import Scan, begin_sums, scan_groups
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import PerPort, Queue, State
from starmesh.congest.tree import Tree

REPORT, PACKET = 0, 1


class Group(State):
    """The range of labels that a node belongs to. A node in no group has size 0."""

    first: int
    size: int


class Parcels(State):
    held: Queue
    """The values that were delivered here."""
    outgoing: Queue
    lines: PerPort[Queue]
    carried: PerPort[int]
    """Packets sent on each port so far, which is the congestion of Theorem 4."""
    unreported: int
    expected: int
    """How many packets are on their way. Only the root needs to know."""


class Balance(State):
    """The order to begin the third stage."""


@local
def post(me: Parcels, value: int, address: int, detour: bool) -> None:
    """Queue a value for `route_packets`, by way of a random node if `detour` is set."""
    me.outgoing.push(value)
    me.outgoing.push(address)
    me.outgoing.push(int(detour))


@local
def post_to_group(node: Node, me: Parcels, value: int, first: int, size: int) -> None:
    """Queue a value for `deliver_to_groups`."""
    post(me, value, first + node.random(size), True)


@local
def _header_bits(node: Node) -> int:
    return min(node.budget - 1 - node.value_bits - node.label_bits, 62)


@local
def _dispatch(node: Node, tree: Tree, me: Parcels, value: int, address: int, header: int) -> None:
    """Follow the header. Where it is spent, as after a detour, ask for the way to the address."""
    if header == SPENT:
        if address == tree.label:
            me.held.push(value)
            me.unreported += 1
            return
        header = node.route(address, _header_bits(node))
    port, header = next_hop(node, header)
    for field in (value, address, header):
        me.lines[port].push(field)


@protocol
def forward_packets(node: Node, tree: Tree, me: Parcels) -> None:
    """One packet an edge a round, first in first out. Counts of arrivals rise to the root."""
    count_bits, header_bits = node.label_bits + 1, _header_bits(node)
    while len(me.outgoing):
        value, address, detour = me.outgoing.pop(), me.outgoing.pop(), me.outgoing.pop()
        header = node.route(node.random(tree.n), header_bits) if detour else SPENT
        _dispatch(node, tree, me, value, address, header)
    for port in range(node.degree):
        if not node.unread(port):
            continue
        if node.read(port, 1) == REPORT:
            me.unreported += node.read(port, count_bits)
        else:
            value, address = node.read(port, node.value_bits), node.read(port, node.label_bits)
            _dispatch(node, tree, me, value, address, node.read(port, header_bits))
    for port in range(node.degree):
        line = me.lines[port]
        if len(line):
            me.carried[port] += 1
            node.write(port, PACKET, 1)
            for bits in (node.value_bits, node.label_bits, header_bits):
                node.write(port, line.pop(), bits)
        elif port == tree.parent and me.unreported:
            node.write(port, REPORT, 1)
            node.write(port, me.unreported, count_bits)
            me.unreported = 0
        if len(line) or (port == tree.parent and me.unreported):
            node.wake(1)
    if node.is_root and me.unreported == me.expected:
        node.finish(0)


def route_packets(network: Network, count: int) -> None:
    """Deliver the `count` posted packets. Only the root knows when that is done."""
    network.set_at_root(Parcels, unreported=0, expected=count)
    network.run(forward_packets)


@protocol
def count_held(node: Node, tree: Tree, group: Group, me: Parcels, scan: Scan) -> None:
    begin_sums(scan, tree.label == group.first, 1, node.label_bits + 1)
    scan.lanes[0] = len(me.held)


@protocol
def post_evenly(node: Node, group: Group, me: Parcels, scan: Scan) -> None:
    for index in range(len(me.held)):
        post(me, me.held.pop(), group.first + (scan.before[0] + index) % group.size, False)


def deliver_to_groups(network: Network, count: int) -> None:
    """All three stages: to a random node, to a random node of the group, then evenly within it.

    The paper gives no algorithm for the third. Here a prefix sum of the loads numbers each group's
    packets, so a group with as many packets as nodes ends with exactly one at each.
    """
    with network.phase("deliver"):
        route_packets(network, count)
    with network.phase("balance"):
        announce(network, Balance())
        network.compute(count_held)
        network.run(scan_groups)
        network.compute(post_evenly)
        route_packets(network, count)
