"""The model of weights: a coarse level as each edge is found, and its fine bits at the end."""

from starmesh.coordinator.coding.coder import (
    ONE,
    Bytes,
    add_feature,
    bit_length,
    code_bit,
    decide,
    rough_log,
)
from starmesh.coordinator.coding.slots import BY_DEPTH, BY_NODE, BY_PLACE
from starmesh.coordinator.coding.traversal import (
    COMMON,
    KNOWN,
    NEAR,
    ODDS,
    PATH,
    PLACE,
    SKEW,
    STAMP,
    TOTAL,
    Traversal,
)
from starmesh.support.arrays import Integers
from starmesh.support.jit import borrowing_kernel, wide


@borrowing_kernel
def code_level(
    coder: Integers, data: Bytes, state: Integers, u: int, v: int, span: int, level: int
) -> int:
    """Code a level from 0 to `span` by bisection. Each guess at it is a feature of each step."""
    own, other = state[u], state[v]
    common = other[COMMON] if other[STAMP] == own[PLACE] else 0
    low, high, node, depth = 0, span, 1, 0
    while low < high:
        middle, width = (low + high + 1) // 2, high - low + 1
        base, threshold = BY_DEPTH + 16 * min(depth, 15), ONE * middle - ONE // 2
        add_feature(coder, BY_NODE + node, wide(ONE))
        add_feature(coder, base + 8 + min(bit_length(common), 3), wide(ONE))
        for i in range(5 if common else 2):
            total = (own[TOTAL], other[TOTAL], other[NEAR], other[PATH], other[SKEW])[i]
            terms = (own[KNOWN], other[KNOWN], common, 1, common)[i]
            if terms:
                guess = total // terms * ONE + total % terms * ONE // terms
                distance = 4 * (guess - threshold * (i < 4)) // width
                add_feature(coder, base + i, max(-4 * ONE, min(4 * ONE, distance)))
        if common:
            add_feature(coder, base + 5, max(-4 * ONE, min(4 * ONE, other[ODDS] >> 9)))
        above = decide(coder, data, level >= middle)
        if above:
            low = middle
        else:
            high = middle - 1
        node, depth = (2 * node + above if 0 < node < 512 else 0), depth + 1
    return low


@borrowing_kernel
def code_fine_bits(coder: Integers, data: Bytes, walk: Traversal, fine_bits: int) -> None:
    """Code the levels' fine bits, lowest first, so that trailing zeros cost little.

    An edge that is light beside its ends' strengths tends to have more of them. Strengths are
    estimated as if each coarse level doubled a weight.
    """
    state, top, strength, finest = walk.state, NEAR, TOTAL, SKEW
    for v in range(len(state)):
        state[v, top], state[v, strength], state[v, finest] = 0, 0, -1
    for sweep in range(2):
        for e in range(len(walk.levels)):
            coarse = walk.levels[e] >> fine_bits
            for v in (walk.sources[e], walk.targets[e]):
                state[v, top] = max(state[v, top], coarse)
                state[v, strength] += sweep * 256 >> min(9, state[v, top] - coarse)
    for e in range(len(walk.levels)):
        level, zeros = walk.levels[e], 0
        u, v = state[walk.sources[e]], state[walk.targets[e]]
        weaker = min(u[top] * ONE + rough_log(u[strength]), v[top] * ONE + rough_log(v[strength]))
        lightness = min(8 * ONE, weaker - ((level >> fine_bits) + 8) * ONE)
        for place in range(fine_bits):
            bit = level >> place & 1 == 1
            if zeros < place:
                bit = code_bit(coder, data, wide(32768), bit)
            else:
                base = BY_PLACE + 16 * place
                add_feature(coder, base + 4 + lightness // ONE, wide(ONE))
                add_feature(coder, base, wide(ONE))
                add_feature(coder, base + 1, lightness // 2 - ONE)
                for row in (u, v):
                    add_feature(
                        coder,
                        base + 2,
                        ONE * (row[finest] >= 0) * (1 - 2 * (row[finest] > place)) // 2,
                    )
                bit = decide(coder, data, bit)
                zeros += not bit
            level |= wide(bit) << place
        walk.levels[e] = level
        for row in (u, v):
            row[finest] = zeros if row[finest] < 0 else min(row[finest], zeros)
