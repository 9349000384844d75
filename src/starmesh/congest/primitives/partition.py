"""Pre-order Network Partition (Section 3.1), and computing in all groups at once.

A group is a range of pre-order labels. It is not connected, so other nodes relay for it. A subtree
is a range of labels too, so only the groups at its two ends reach outside it: that is Lemma 1, and
it is why a message here has room for exactly two groups.
"""

from starmesh.congest.node import Node
from starmesh.congest.protocol import local, protocol
from starmesh.congest.state import PerPort, Queue, State
from starmesh.congest.tree import Tree, rising_slot

VALUE_LANE_BITS = 33
"""32 bits of a value, plus one so that 0 can mean none."""


class Scan(State):
    """Each member has a vector of lanes, and learns their sums over its group and up to itself."""

    leads: bool
    """Whether this node has its group's first label. Nothing else defines the groups."""
    width: int
    keep_first: bool
    """Instead of adding, keep the first lane that is not 0, in the order of labels."""
    lanes: Queue
    before: Queue
    total: Queue
    divided: PerPort[int]
    """Whether a group begins in the subtree behind a port."""
    ends: PerPort[Queue]
    """For each lane, that subtree's part before any group begins, and from the last that does."""


@local
def group_of(offset: int, size: int, groups: int) -> int:
    """The paper's floor(k·i/N), with labels counted from 0 so that there are k groups."""
    return offset * groups // size


@local
def leads_group(offset: int, size: int, groups: int) -> bool:
    return offset == 0 or group_of(offset, size, groups) != group_of(offset - 1, size, groups)


@local
def begin_sums(me: Scan, leads: bool, lanes: int, width: int) -> None:
    """Prepare for `scan_groups`. All nodes give the same `lanes` and `width`, the bits of a sum."""
    me.leads, me.width, me.keep_first = leads, width, False
    me.lanes.reset(lanes)


@local
def begin_sharing(node: Node, me: Scan, leads: bool, values: int) -> None:
    """Prepare to give each member, for each of `values` places, the first value offered there."""
    begin_sums(me, leads, values * (node.value_bits // 32), VALUE_LANE_BITS)
    me.keep_first = True


@local
def offer(node: Node, me: Scan, place: int, value: int) -> None:
    if node.value_bits == 32:
        me.lanes[place] = value + 1
    else:
        me.lanes[2 * place] = (value >> 32) + (1 << 31) + 1
        me.lanes[2 * place + 1] = value % (1 << 32) + 1


@local
def shared(node: Node, me: Scan, place: int) -> tuple[bool, int]:
    """Whether any member offered a value at this place, and if so the first."""
    if node.value_bits == 32:
        return me.total[place] > 0, me.total[place] - 1
    high, low = me.total[2 * place], me.total[2 * place + 1]
    return high > 0, (high - 1 - (1 << 31) << 32) + low - 1 if high else 0


@protocol
def scan_groups(node: Node, tree: Tree, me: Scan) -> None:
    """A segmented prefix sum. Slots of lanes rise to the root and come back down, pipelined."""
    per_slot = (node.budget - 1) // (2 * me.width)
    slots = -(-len(me.lanes) // per_slot)
    if node.round == 0:
        node.finish(2 * tree.height + slots - 1)
        me.before.reset(len(me.lanes))
        me.total.reset(len(me.lanes))
    up = rising_slot(node, tree)
    down = up - 2 * tree.depth
    if 0 <= up < slots:
        _rise(node, tree, me, up * per_slot, min((up + 1) * per_slot, len(me.lanes)))
    if 0 <= down < slots:
        _fall(node, tree, me, down * per_slot, min((down + 1) * per_slot, len(me.lanes)))
    if up < slots - 1:
        node.wake(max(-up, 1))


@local
def _join(me: Scan, earlier: int, later: int) -> int:
    return earlier if me.keep_first and earlier else earlier + later


@local
def _rise(node: Node, tree: Tree, me: Scan, first: int, end: int) -> None:
    if first == 0:
        divided = me.leads
        for port in range(node.degree):
            if tree.below[port]:
                me.divided[port] = node.read(port, 1)
                me.ends[port].reset(2 * len(me.lanes))
                divided = divided or me.divided[port] == 1
        if not node.is_root:
            node.write(tree.parent, int(divided), 1)
    for lane in range(first, end):
        divided, opening, running = me.leads, 0, me.lanes[lane]
        for port in range(node.degree):
            if tree.below[port]:
                left, right = node.read(port, me.width), node.read(port, me.width)
                me.ends[port][2 * lane], me.ends[port][2 * lane + 1] = left, right
                running = _join(me, running, left)
                if me.divided[port]:
                    opening = opening if divided else running
                    divided, running = True, right
        if not node.is_root:
            node.write(tree.parent, opening if divided else running, me.width)
            node.write(tree.parent, running if divided else 0, me.width)


@local
def _fall(node: Node, tree: Tree, me: Scan, first: int, end: int) -> None:
    """Tell each child what its end groups hold before its subtree and after it."""
    for lane in range(first, end):
        before = after = 0
        if not node.is_root:
            before, after = node.read(tree.parent, me.width), node.read(tree.parent, me.width)
        me.before[lane] = 0 if me.leads else before
        before = so_far = _join(me, me.before[lane], me.lanes[lane])
        for port in range(node.degree):
            if tree.below[port]:
                node.write(port, before, me.width)
                left, right = me.ends[port][2 * lane], me.ends[port][2 * lane + 1]
                before = right if me.divided[port] else _join(me, before, left)
        for port in range(node.degree - 1, -1, -1):
            if tree.below[port]:
                node.write(port, after, me.width)
                left = me.ends[port][2 * lane]
                after = left if me.divided[port] else _join(me, left, after)
        me.total[lane] = _join(me, so_far, after)
