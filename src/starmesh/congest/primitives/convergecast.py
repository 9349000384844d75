"""A convergecast of sums and winners."""

from typing import NamedTuple

from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import Queue, State
from starmesh.congest.tree import Tree, rising_slot

TOTAL, SCORE, VALUE, LABEL, SLOT_WORDS = range(5)


class Summary(State):
    slots: Queue


class Outcome(NamedTuple):
    total: int
    score: int
    """The highest score, or 0 if there was none. The smallest value wins ties."""
    value: int
    label: int


@local
def begin_summary(me: Summary, slots: int) -> None:
    """Prepare for `summarise`. All nodes give the same number of slots."""
    me.slots.reset(slots * SLOT_WORDS)


@local
def beats(score: int, value: int, best_score: int, best_value: int) -> bool:
    """Whether a candidate wins: by the higher score, and then the smaller value."""
    return score > best_score or (score == best_score and value < best_value)


@local
def contribute(me: Summary, slot: int, total: int, score: int, value: int, label: int) -> None:
    """Add to a slot's total, which must stay within N, and compete with a 23-bit score."""
    at = slot * SLOT_WORDS
    me.slots[at + TOTAL] += total
    if score and beats(score, value, me.slots[at + SCORE], me.slots[at + VALUE]):
        me.slots[at + SCORE], me.slots[at + VALUE], me.slots[at + LABEL] = score, value, label


@protocol
def merge_summaries(node: Node, tree: Tree, me: Summary) -> None:
    slots, slot = len(me.slots) // SLOT_WORDS, rising_slot(node, tree)
    count_bits, score_bits = node.label_bits + 1, max(node.label_bits, 20) + 3
    if node.round == 0:
        node.finish(tree.height + slots - 1)
    if slot < slots - 1:
        node.wake(max(-slot, 1))
    if slot < 0:
        return
    for port in range(node.degree):
        if node.unread(port):
            total, score = node.read(port, count_bits), node.read(port, score_bits)
            value, label = node.read(port, node.value_bits), node.read(port, node.label_bits)
            contribute(me, slot, total, score, value, label)
    at = slot * SLOT_WORDS
    if not node.is_root and (me.slots[at + TOTAL] or me.slots[at + SCORE]):
        node.write(tree.parent, me.slots[at + TOTAL], count_bits)
        node.write(tree.parent, me.slots[at + SCORE], score_bits)
        node.write(tree.parent, me.slots[at + VALUE], node.value_bits)
        node.write(tree.parent, me.slots[at + LABEL], node.label_bits)


def summarise(network: Network) -> list[Outcome]:
    """Combine what nodes gave to `contribute`, in the tree's height and a round per further slot.

    Args:
        network: A network whose nodes have all called `begin_summary`.

    Returns:
        Each slot's total and winner.
    """
    network.run(merge_summaries)
    words = list(network.root(Summary).slots)
    return [Outcome(*words[at : at + SLOT_WORDS]) for at in range(0, len(words), SLOT_WORDS)]
