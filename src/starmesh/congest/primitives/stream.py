"""A header and then a queue of values, pipelined from the root down the tree.

`room` is the bits left in this round's messages. Only the root stores the values.
"""

from starmesh.congest.node import Node
from starmesh.congest.protocol import local
from starmesh.congest.state import Queue
from starmesh.congest.tree import Tree, write_to_children


@local
def finish_after(node: Node, tree: Tree, count: int, room: int) -> None:
    """End the phase when the last of `count` values reaches the deepest leaf."""
    later = max(count - room // node.value_bits, 0)
    node.finish(tree.height - tree.depth + -(-later // (node.budget // node.value_bits)))


@local
def values_due(node: Node, tree: Tree, values: Queue, room: int) -> int:
    """How many values to `relay` in this round. The root wakes again if more are left."""
    if not node.is_root:
        return node.unread(tree.parent) // node.value_bits
    due = min(len(values), room // node.value_bits)
    if due < len(values):
        node.wake(1)
    return due


@local
def relay(node: Node, tree: Tree, values: Queue) -> int:
    """Pass the next value on to the children, and return it."""
    value = values.pop() if node.is_root else node.read(tree.parent, node.value_bits)
    write_to_children(node, tree, value, node.value_bits)
    return value
