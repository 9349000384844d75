"""The breadth-first tree and its pre-order labels: the label phase of the paper's Section 3.1."""

from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import PerPort, State

JOIN, ECHO = 0, 1


class Tree(State):
    """What a node knows once the tree stands."""

    n: int
    height: int
    depth: int
    label: int
    """Its place in pre-order, from 0."""
    parent: int
    """The port towards the root, and -1 there."""
    children: int
    below: PerPort[int]
    """The size of the subtree behind each port, and 0 where there is no child."""


class Search(State):
    reached: bool
    answers: int
    descendants: int
    height: int


@protocol
def flood_and_echo(node: Node, tree: Tree, me: Search) -> None:
    """Join a random first caller, call the other neighbours, and echo when all have answered."""
    callers = 0
    for port in range(node.degree):
        if not node.unread(port):
            continue
        me.answers += 1
        if node.read(port, 1) == ECHO:
            tree.below[port] = node.read(port, node.label_bits)
            tree.children += 1
            me.descendants += tree.below[port]
            me.height = max(me.height, node.read(port, node.label_bits) + 1)
        elif not me.reached:
            callers += 1
            if node.random(callers) == 0:
                tree.parent = port
    if not me.reached:
        me.reached = True
        if node.is_root:
            tree.parent = -1
        for port in range(node.degree):
            if port != tree.parent:
                node.write(port, JOIN, 1)
    if me.answers < node.degree:
        return
    if node.is_root:
        tree.n, tree.height = me.descendants + 1, me.height
        node.finish(0)
    else:
        node.write(tree.parent, ECHO, 1)
        node.write(tree.parent, me.descendants + 1, node.label_bits)
        node.write(tree.parent, me.height, node.label_bits)


@protocol
def assign_labels(node: Node, tree: Tree) -> None:
    """Keep the first label of a range and split the rest among the children by their sizes."""
    bits = node.label_bits
    if not node.is_root:
        tree.label = node.read(tree.parent, bits)
        tree.n = node.read(tree.parent, bits) + 1
        tree.height = node.read(tree.parent, bits)
        tree.depth = node.read(tree.parent, bits)
    label = tree.label + 1
    for port in range(node.degree):
        if tree.below[port]:
            for number in (label, tree.n - 1, tree.height, tree.depth + 1):
                node.write(port, number, bits)
            label += tree.below[port]
    node.finish(tree.height - tree.depth)


def build_tree(network: Network) -> Tree:
    """Build a breadth-first tree from cold, in about three times its height.

    Args:
        network: Any network. The cost is booked under the phase "tree".

    Returns:
        The root's `Tree`. Every node now has its own, and all may begin the next phase together.
    """
    network.forget(Tree, Search)
    with network.phase("tree"):
        network.run_from_root(flood_and_echo)
        network.run_from_root(assign_labels)
    network.forget(Search)
    return network.root(Tree)


def declare_oracle(network: Network) -> None:
    """Let the control plane route to pre-order labels."""
    network.declare_oracle(network.observe(Tree, "label"))


@local
def write_to_children(node: Node, tree: Tree, value: int, bits: int) -> None:
    """Append a field of `bits` bits to the message for each child."""
    for port in range(node.degree):
        if tree.below[port]:
            node.write(port, value, bits)


@local
def port_towards(node: Node, tree: Tree, label: int) -> int:
    """The port on the tree's path to another node's label."""
    first = tree.label + 1
    for port in range(node.degree):
        if first <= label < first + tree.below[port]:
            return port
        first += tree.below[port]
    return tree.parent


@local
def rising_slot(node: Node, tree: Tree) -> int:
    """Which slot of a pipelined convergecast passes this node now; negative before the first.

    The deepest nodes send slot 0 in round 0 and each level above sends it a round later. So a node
    gets a slot from all its children at once, and a child with nothing to add can stay silent.
    """
    return node.round - (tree.height - tree.depth)


@local
def has_mail(node: Node) -> bool:
    """Whether any port has unread bits."""
    port = 0
    while port < node.degree and not node.unread(port):
        port += 1
    return port < node.degree
