"""Counting equal values at one node, which is how DISTINCT and MODE both end."""

from typing import NamedTuple

from starmesh.congest.arithmetic import scramble
from starmesh.congest.primitives.convergecast import beats
from starmesh.congest.protocol import local
from starmesh.congest.state import Queue, State


class Frequencies(NamedTuple):
    """A run that was asked only one question may leave the other's fields without meaning."""

    distinct: int
    mode: int
    frequency: int


class Tally(State):
    table: Queue
    """Pairs (count, value) by open addressing, at most half full."""
    spare: Queue
    entries: int
    distinct: int
    """Values first seen here, or below, that are not yet reported."""
    mode: int
    frequency: int


@local
def nominate(me: Tally, value: int, frequency: int) -> None:
    """Take a value as the mode if it beats the best so far."""
    if beats(frequency, value, me.frequency, me.mode):
        me.mode, me.frequency = value, frequency


@local
def count_copies(me: Tally, value: int, copies: int) -> None:
    """Record copies of a value, all of whose copies come to this node."""
    if 4 * (me.entries + 1) > len(me.table):
        _grow(me)
    at = _find(me.table, value)
    if not me.table[at]:
        me.entries += 1
        me.distinct += 1
    me.table[at] += copies
    me.table[at + 1] = value
    nominate(me, value, me.table[at])


@local
def _find(table: Queue, value: int) -> int:
    mask = len(table) - 2
    at = scramble(0, value) & mask
    while table[at] and table[at + 1] != value:
        at = (at + 2) & mask
    return at


@local
def _grow(me: Tally) -> None:
    size = len(me.table)
    for _ in range(size):
        me.spare.push(me.table.pop())
    me.table.reset(max(2 * size, 8))
    while len(me.spare):
        count, value = me.spare.pop(), me.spare.pop()
        if count:
            at = _find(me.table, value)
            me.table[at], me.table[at + 1] = count, value
