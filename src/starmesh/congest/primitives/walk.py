"""Pairwise-independent Random Walk (Algorithm 1)."""

import math

from starmesh.congest.node import Node
from starmesh.congest.protocol import protocol
from starmesh.congest.state import State


class Token(State):
    """What walks: a value, and a tag of up to N that tells equal values apart."""

    value: int
    tag: int
    steps: int
    port: int


def walk_length(n: int, degree: int) -> int:
    """Theorem 2's d·log N, with the constant that gives 81 steps at degree 4 and N = 2^18."""
    return math.ceil(1.125 * degree * math.log2(n))


@protocol
def swap_tokens(node: Node, me: Token) -> None:
    """Propose to a random neighbour, sending the token along; if it proposed too, keep its own."""
    if node.round == 0:
        node.finish(me.steps)
    elif node.unread(me.port):
        me.value = node.read(me.port, node.value_bits)
        me.tag = node.read(me.port, node.label_bits + 1)
    if node.round < me.steps and node.degree:
        me.port = node.random(node.degree)
        node.write(me.port, me.value, node.value_bits)
        node.write(me.port, me.tag, node.label_bits + 1)
        node.wake(1)
