"""DISTINCT and MODE by hash and combine, with routes that the network finds itself.

About √N landmarks flood the network as bit masks, and each node remembers the port from which it
first heard of each. Values then hash to landmarks. The masks take turns, one a round, so each flood
is an exact breadth-first search and a landmark's edges share its traffic evenly.
"""

import math

from starmesh.aggregation.candidates import Element
from starmesh.aggregation.combine import (
    PACKET,
    REPORT,
    Hashing,
    Packets,
    merge,
    outcome,
    read_report,
    report_bits,
    write_report,
)
from starmesh.aggregation.frequencies import Frequencies, Tally, count_copies
from starmesh.congest.arithmetic import bits_for, scramble
from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.primitives.broadcast import Small, announce
from starmesh.congest.primitives.partition import group_of, leads_group
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import Queue, State
from starmesh.congest.tree import Tree
from starmesh.support.memory import require_memory

WORD_BITS = 47
"""Landmarks in a word. A mask is two words, which with one flag fill a 96-bit message."""
KNOWN, FRESH, PORT_BITS = range(3)
LENGTH_BITS = 5


class Flooding(State):
    masks: Small


class Routes(State):
    words: Queue
    """For each word of landmarks: those known, those not yet passed on, and their ports by bit."""
    stride: int
    landmarks: int
    own: int
    complete_words: int
    fresh_words: int
    finished_children: int


@local
def _learn(me: Routes, word: int, heard: int, port: int) -> None:
    at = word * me.stride
    fresh = heard & ~me.words[at + KNOWN]
    if not fresh:
        return
    me.words[at + KNOWN] |= fresh
    me.complete_words += me.words[at + KNOWN] == _all_of(me, word)
    me.fresh_words += not me.words[at + FRESH]
    me.words[at + FRESH] |= fresh
    for bit in range(me.stride - PORT_BITS):
        if port >> bit & 1:
            me.words[at + PORT_BITS + bit] |= fresh


@local
def _all_of(me: Routes, word: int) -> int:
    return (1 << min(me.landmarks - word * WORD_BITS, WORD_BITS)) - 1


@local
def _port_towards(me: Routes, landmark: int) -> int:
    at, place, port = landmark // WORD_BITS * me.stride + PORT_BITS, landmark % WORD_BITS, 0
    for bit in range(me.stride - PORT_BITS):
        port |= (me.words[at + bit] >> place & 1) << bit
    return port


@protocol
def flood_landmarks(node: Node, tree: Tree, order: Flooding, me: Routes) -> None:
    """In round r pass on what is new in mask r mod `masks`. A flag says that a subtree is done."""
    if node.round == 0:
        me.landmarks = min(tree.n, 2 * WORD_BITS * order.masks)
        me.stride, me.own = PORT_BITS + bits_for(max(node.degree - 1, 0)), -1
        me.words.reset(2 * order.masks * me.stride)
        if leads_group(tree.label, tree.n, me.landmarks):
            me.own = group_of(tree.label, tree.n, me.landmarks)
            _learn(me, me.own // WORD_BITS, 1 << me.own % WORD_BITS, 0)
    word = 2 * ((node.round - 1) % order.masks)
    port = node.random(max(node.degree, 1))  # ties between ports are broken at random
    for _ in range(node.degree):
        port = port + 1 if port + 1 < node.degree else 0
        if node.unread(port) > 1:
            _learn(me, word, node.read(port, WORD_BITS), port)
            _learn(me, word + 1, node.read(port, WORD_BITS), port)
        if node.unread(port):
            me.finished_children += node.read(port, 1)

    low = 2 * (node.round % order.masks) * me.stride + FRESH
    first, second = me.words[low], me.words[low + me.stride]
    if first or second:
        for port in range(node.degree):
            node.write(port, first, WORD_BITS)
            node.write(port, second, WORD_BITS)
        me.fresh_words -= (first > 0) + (second > 0)
        me.words[low] = me.words[low + me.stride] = 0
    if me.fresh_words:
        node.wake(1)
    elif me.complete_words * WORD_BITS >= me.landmarks and me.finished_children == tree.children:
        me.finished_children = -1  # so that this happens once
        if node.is_root:
            node.finish(int(node.degree > 0 and (first or second) > 0))
        else:
            node.write(tree.parent, 1, 1)


@local
def _dispatch(
    me: Packets, routes: Routes, tally: Tally, seed: int, value: int, copies: int
) -> None:
    landmark = scramble(seed, value) % routes.landmarks
    if landmark == routes.own:
        count_copies(tally, value, copies)
        me.unreported += copies
        return
    line = me.lines[_port_towards(routes, landmark)]
    if not merge(line, 2, value, copies):
        line.push(value)
        line.push(copies)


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
    order: Hashing,
    element: Element,
    routes: Routes,
    me: Packets,
    tally: Tally,
) -> None:
    if node.round == 0:
        _dispatch(me, routes, tally, order.seed, element.value, 1)
    for port in range(node.degree):
        bare = node.unread(port) == node.budget // node.value_bits * node.value_bits
        while node.unread(port):
            if not bare and node.read(port, 1) == REPORT:
                read_report(node, port, order, me, tally)
            else:
                value = node.read(port, node.value_bits)
                copies = 1 if bare else node.read(port, node.read(port, LENGTH_BITS))
                _dispatch(me, routes, tally, order.seed, value, copies)
    for port in range(node.degree):
        room = _write_packets(node, port, me.lines[port])
        if port == tree.parent and me.unreported and room >= report_bits(node, order):
            write_report(node, tree, order, me, tally)
        if len(me.lines[port]) or (port == tree.parent and me.unreported):
            node.wake(1)
    if node.is_root and me.unreported == tree.n:
        node.finish(0)


def frequencies(network: Network, wants_mode: bool) -> Frequencies:
    """Hash each value to one of about √N landmarks, merging equal ones on the way. No oracle.

    Args:
        network: A network from `methods.prepare`. Its costs grow by what this takes.
        wants_mode: True for MODE, False for DISTINCT.

    Returns:
        The exact answer.
    """
    tree = network.root(Tree)
    masks = _mask_count(network, tree)
    words = 2 * masks * (PORT_BITS + bits_for(len(tree.below)))
    require_memory(8 * tree.n * (words + 64), "routing to landmarks", "use fewer nodes")
    with network.phase("landmarks"):
        announce(network, Flooding(masks=masks))
        network.run(flood_landmarks)
    with network.phase("combine"):
        announce(network, Hashing(seed=network.rng.integers(2**32), wants_mode=wants_mode))
        network.run(combine_at_landmarks)
    network.forget(Routes)
    return outcome(network)


def _mask_count(network: Network, tree: Tree) -> int:
    """Each mask adds a crossing of the network to the flood, and thins the landmarks' queues."""
    intake = 2 * WORD_BITS * len(tree.below) * (network.budget // network.value_bits)
    return min(max(round(math.sqrt(tree.n / max(intake * tree.height, 1))), 1), 255)
