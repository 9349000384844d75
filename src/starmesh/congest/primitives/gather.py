"""Moving values up the tree to the root, as many to a message as fit."""

import numpy as np

from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import Queue, State
from starmesh.congest.tree import Tree
from starmesh.support.arrays import Integers


class Gathering(State):
    values: Queue
    finished_children: int


@local
def receive_values(node: Node, me: Gathering) -> None:
    for port in range(node.degree):
        while node.unread(port) >= node.value_bits:
            me.values.push(node.read(port, node.value_bits))


@local
def send_values(node: Node, tree: Tree, me: Gathering) -> None:
    while len(me.values) and node.room(tree.parent) >= node.value_bits:
        node.write(tree.parent, me.values.pop(), node.value_bits)


@protocol
def forward_values(node: Node, tree: Tree, me: Gathering) -> None:
    """A single bit after the last value says that a subtree has sent everything."""
    receive_values(node, me)
    for port in range(node.degree):
        if node.unread(port):
            me.finished_children += node.read(port, 1)
    complete = me.finished_children == tree.children
    if node.is_root:
        if complete:
            node.finish(0)
        return
    send_values(node, tree, me)
    if complete and not len(me.values) and node.room(tree.parent):
        node.write(tree.parent, 1, 1)
    elif complete or len(me.values):
        node.wake(1)


def gather(network: Network) -> Integers:
    """What the nodes have pushed onto `Gathering.values`, sorted."""
    network.run(forward_values)
    values = np.fromiter(network.root(Gathering).values, np.int64)
    network.forget(Gathering)
    return np.sort(values)
