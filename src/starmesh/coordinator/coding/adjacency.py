"""The model of adjacency: one decision per candidate, and then the other neighbours by position."""

from starmesh.coordinator.coding.coder import (
    ERROR,
    FAULT,
    LOGIT,
    ONE,
    READING,
    SLOTS,
    Bytes,
    add_feature,
    add_gated,
    bit_length,
    code_number,
    decide,
    rough_log,
)
from starmesh.coordinator.coding.levels import code_level
from starmesh.coordinator.coding.slots import (
    BY_HITS,
    BY_OFFSET,
    BY_SOURCE,
    BY_TARGET,
    BY_VERTEX,
    IN_ROW,
    LINEAR,
    NEW_GAP,
    SEEN_COUNT,
    SEEN_GAP,
)
from starmesh.coordinator.coding.traversal import (
    COMMON,
    END,
    FIRST,
    FREE_WORK,
    KNOWN,
    LAST,
    MASK,
    ODDS,
    PLACE,
    REFERENCES,
    STAMP,
    TOTAL,
    TRUTH,
    WORK_PER_EDGE,
    Traversal,
    enqueue,
    list_candidates,
    next_vertex,
    note_offset,
    unseen_at,
    unseen_below,
)
from starmesh.support.arrays import Integers, Vertices
from starmesh.support.jit import borrowing_kernel, wide


@borrowing_kernel
def code_graph(
    coder: Integers,
    data: Bytes,
    walk: Traversal,
    names: Vertices,
    given: tuple[Integers, Vertices, Integers],
    span: int,
    fine_bits: int,
) -> None:
    """Code each edge and the coarse part of its level, and fill the traversal's edge arrays.

    `names` are the vertices' numbers in the network. `given` holds the writer's symmetric rows, as
    (indptr, indices, levels). Coarse parts, the levels without their fine bits, run to `span`.
    """
    state, found, n = walk.state, walk.candidates, len(names)
    indptr, indices, levels = given
    done = seen = wide(0)
    work = FREE_WORK
    for place in range(1, n + 1):
        if done == len(walk.sources):
            return
        if seen < place:
            seen = enqueue(walk, unseen_at(walk.unseen, wide(0)), seen)
        u = next_vertex(walk, place)
        first, end = (0, 0) if coder[READING] else (indptr[u], indptr[u + 1])
        for e in range(first, end):
            state[indices[e], TRUTH] = e + 1
        count, references, work = list_candidates(walk, names, u, fine_bits, work)
        hits = _code_candidates(coder, data, walk, names, u, count, references)

        # The other neighbours go by their distance from u: in the queue, or among the unseen.
        centre, others = unseen_below(walk.unseen, u), wide(0)
        for kind in range(SEEN_GAP, NEW_GAP + 1):
            size = seen - place if kind == SEEN_GAP else n - seen
            context = min(3, state[u, KNOWN]) + 4 * min(3, hits if kind == NEW_GAP else count)
            keys, others = found[hits:], wide(0)
            for e in range(first, end):
                v = wide(indices[e])
                if state[v, STAMP] == place:
                    continue
                if kind == SEEN_GAP and state[v, PLACE] > place:
                    ahead = state[v, PLACE] - place - 1
                elif kind == NEW_GAP and state[v, PLACE] == 0:
                    ahead = (unseen_below(walk.unseen, v) - centre) % size
                else:
                    continue
                keys[others] = min(2 * ahead, 2 * (size - ahead) - 1)
                others += 1
            others = _code_others(coder, data, kind, context, size, keys, others)
            for i in range(others):
                ahead = size - (keys[i] + 1) // 2 if keys[i] % 2 else keys[i] // 2
                if kind == SEEN_GAP:
                    keys[i] = walk.queue[place + ahead]
                else:
                    keys[i] = unseen_at(walk.unseen, (centre + ahead) % size)
            hits += others
        if done + hits > len(walk.sources):
            break

        state[u, FIRST], state[u, END] = done, done + hits
        for i in range(hits):
            v = wide(found[i])
            if state[v, LAST] > state[u, FIRST]:  # the same edge twice
                coder[FAULT] = 1
                return
            if state[v, STAMP] != place or state[v, COMMON] == 0:
                note_offset(walk.offsets, wide(abs(names[v] - names[u])))
            level = 0 if coder[READING] else levels[state[v, TRUTH] - 1]
            coarse = code_level(coder, data, state, u, v, span, level >> fine_bits)
            walk.sources[done], walk.targets[done] = u, v
            walk.levels[done] = coarse << fine_bits if coder[READING] else level
            walk.earlier[done], state[v, LAST] = state[v, LAST] - 1, done + 1
            for end_vertex in (u, v):
                state[end_vertex, KNOWN] += 1
                state[end_vertex, TOTAL] += coarse
            done, seen = done + 1, enqueue(walk, v, seen)
        for e in range(first, end):
            state[indices[e], TRUTH] = 0
        work += WORK_PER_EDGE * hits
    coder[FAULT] |= done != len(walk.sources)


@borrowing_kernel
def _code_candidates(
    coder: Integers,
    data: Bytes,
    walk: Traversal,
    names: Vertices,
    u: int,
    count: int,
    references: int,
) -> int:
    """Code which candidates are u's neighbours, and move those to the front. Returns how many."""
    state, experts, hits = walk.state, walk.experts, 0
    for j in range(REFERENCES):
        experts[j] = 0
    for at in range(SLOTS + 2 * IN_ROW, SLOTS + 2 * IN_ROW + 4):
        coder[at] = 0
    for i in range(count):
        v = wide(walk.candidates[i])
        common, mask = state[v, COMMON], state[v, MASK]
        shared, only_u = rough_log(common), rough_log(references - common)
        only_v = rough_log(state[v, KNOWN] - common)
        add_feature(coder, wide(LINEAR), wide(ONE))
        add_feature(coder, wide(LINEAR + 1), (shared - only_u) // 2)
        add_feature(coder, wide(LINEAR + 2), (shared - only_v) // 2)
        add_feature(coder, BY_SOURCE + 16 * (shared >> 7) + (only_u >> 7), wide(ONE))
        add_feature(coder, BY_TARGET + 16 * (shared >> 7) + min(15, only_v >> 7), wide(ONE))
        add_gated(coder, BY_OFFSET + abs(names[v] - names[u]) % 4096, wide(LINEAR + 3))
        add_gated(coder, BY_VERTEX + v, wide(LINEAR + 4))
        add_gated(coder, wide(IN_ROW), wide(LINEAR + 5))
        add_feature(
            coder,
            BY_HITS + 16 * min(15, rough_log(i - hits) >> 8) + min(15, rough_log(hits) >> 8),
            wide(ONE),
        )
        vote = total = 0
        for j in range(REFERENCES):
            vote += experts[j] * (mask >> j & 1)
            total += experts[j]
        mean = common * ONE // max(references, 1)
        add_feature(
            coder, wide(LINEAR + 6), max(-8 * ONE, min(8 * ONE, vote * ONE - total * mean >> 17))
        )
        odds = coder[LOGIT]
        if decide(coder, data, state[v, TRUTH] > 0):
            state[v, ODDS], walk.candidates[hits] = odds, v
            hits += 1
        error = coder[ERROR]
        for j in range(references):
            experts[j] += error * ((mask >> j & 1) * ONE - mean) >> 8
    return hits


@borrowing_kernel
def _code_others(
    coder: Integers, data: Bytes, kind: int, context: int, size: int, keys: Vertices, count: int
) -> int:
    """Code `count` distinct keys below `size`, as gaps, and sort them. Returns the count."""
    count = code_number(
        coder, data, kind + SEEN_COUNT - SEEN_GAP, context, min(size, len(keys)), count
    )
    if not coder[READING]:
        for step in range(count // 2 + count - 1, 0, -1):  # heapsort
            if step < count:
                keys[0], keys[step] = keys[step], keys[0]
            _sift(keys, max(0, step - count), min(step, count))
    start = 0
    for i in range(count):
        room = size - start - (count - i)
        typical = bit_length(room // (count - i + 1) + 1)
        keys[i] = start + code_number(coder, data, kind, typical, room, keys[i] - start)
        start = keys[i] + 1
    return count


@borrowing_kernel
def _sift(keys: Vertices, at: int, end: int) -> None:
    """Sink a key in the max-heap keys[:end]."""
    while 2 * at + 1 < end:
        child = 2 * at + 1 + (2 * at + 2 < end and keys[2 * at + 2] > keys[2 * at + 1])
        if keys[at] >= keys[child]:
            return
        keys[at], keys[child], at = keys[child], keys[at], child
