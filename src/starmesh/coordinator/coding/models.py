"""A binary arithmetic coder, and the adaptive models that feed it.

Every decision gets its probability from a logistic model that learns from the decisions before it.
All arithmetic is in integers, so unlike processors decode alike. Each kernel serves both
directions: it is given the value to write, and returns the value written or read.

The coder is written here because the model must see one decision before it can price the next.
Library coders take whole arrays of probabilities, or cost a Python call per decision.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from starmesh.support.arrays import Integers, Vertices
from starmesh.support.jit import borrowing_kernel, wide

Bytes = NDArray[np.uint8]

# A coder is one integer array: registers, the pending decision's features, and then for each slot
# of the model a weight (log-odds, 16 fractional bits) and its accumulated curvature.
LOW, HIGH, VALUE, POSITION, READING, FAULT, LOGIT, PENDING, ERROR = range(9)
FEATURES, SLOTS = 16, 64
ONE = 256  # a feature's unit
PRIOR_CURVATURE, MOST_CURVATURE = 3 << 16, 1 << 23
NEGLIGIBLE_ERROR = 24  # of 65,536; a decision this well predicted teaches nothing

# The first slot of each table.
_SIZES = [128 * 24, 64 * 3 * 24, 8, 256, 256, 256, 2, 4096, 1024, 16 * 16, 64 * 2 * 8, 16]
(
    NUMBER,
    MANTISSA,
    LINEAR,
    BY_SOURCE,
    BY_TARGET,
    BY_HITS,
    IN_ROW,
    BY_OFFSET,
    BY_NODE,
    BY_DEPTH,
    BY_PLACE,
    _SPARE,
    BY_VERTEX,
) = np.cumsum([0, *_SIZES]).tolist()
# Kinds of number, each with its own statistics.
HEADER, ABSENT_RUN, PRESENT_RUN, SEEN_GAP, NEW_GAP, ROOT, SEEN_COUNT, NEW_COUNT = range(8)

REFERENCES = 32  # visited neighbours whose own neighbours are a vertex's candidates
OFFSETS = 6  # differences of vertex numbers that are followed at a time
WORK_PER_EDGE, WORK_PER_CANDIDATE, FREE_WORK = 512, 16, 1 << 18  # in entries scanned


def _logistic_table() -> Integers:
    """65,536 / (1 + e^-x) for x from -12 to 12 in steps of 1/64."""
    odds, half = 1 << 40, []
    for _ in range(768):
        half.append(min(65535, (odds << 16) // (odds + (1 << 40))))
        odds = odds * 4362603189 >> 32  # e^(1/64)
    return np.array([1, *(65536 - p for p in half[:0:-1]), *half])


LOGISTIC = _logistic_table()


class Traversal(NamedTuple):
    """The graph coded so far, in breadth-first order, and the workspace of the present vertex.

    Edge e leads from the end visited first. Arrays are per edge or per vertex, as marked.
    """

    sources: Vertices  # per edge
    targets: Vertices  # per edge
    levels: Integers  # per edge: its weight's place on the grid
    earlier: Vertices  # per edge: the previous edge with the same target, or -1
    queue: Vertices  # vertices in order of discovery
    unseen: Vertices  # a Fenwick tree that counts the vertices not yet in the queue
    candidates: Vertices  # of the present vertex
    state: Integers  # per vertex, the columns below
    offsets: Integers  # OFFSETS rows of a difference and its score
    experts: Integers  # per reference, its weight for the present vertex


(
    PLACE,  # in the queue, from 1; 0 if unseen
    STAMP,  # the last vertex, by place, of which this one was a candidate
    COMMON,  # how many of that vertex's references are adjacent to this one,
    MASK,  # which those are,
    KNOWN,  # edges coded so far
    LAST,  # the latest edge into this vertex, plus 1
    TRUTH,  # for the writer, 1 + the input's edge from the present vertex, or 0
    ODDS,  # the log-odds that the model gave that edge
    NEAR,  # the sum of the levels of the references' edges to this vertex,
    PATH,  # the best level of a lighter edge on a path through a reference,
    SKEW,  # and the sum of the differences between such a path's two levels
    TOTAL,  # the sum of the known edges' levels
    FIRST,  # the range of edges that lead from this vertex
    END,
    COLUMNS,
) = range(15)


def new_coder(vertices: int, reading: bool) -> Integers:
    """A coder that has learnt nothing, with slots for that many vertices."""
    coder = np.zeros(SLOTS + 2 * (BY_VERTEX + vertices), np.int64)
    coder[HIGH], coder[READING] = 2**32 - 1, reading
    return coder


@borrowing_kernel
def _shift(coder: Integers, data: Bytes) -> None:
    """Move one byte. Past the end a reader gets zeros and a writer only counts."""
    at = coder[POSITION]
    coder[POSITION] += 1
    if coder[READING]:
        coder[VALUE] = (coder[VALUE] << 8 & 0xFFFFFFFF) | (data[at] if at < len(data) else 0)
    elif at < len(data):
        data[at] = coder[LOW] >> 24
    coder[LOW] = coder[LOW] << 8 & 0xFFFFFFFF
    coder[HIGH] = (coder[HIGH] << 8 & 0xFFFFFFFF) | 255


@borrowing_kernel
def _bit(coder: Integers, data: Bytes, chance: int, bit: bool) -> bool:
    """Code a bit that is 1 with the chance given, of 65,536."""
    middle = coder[LOW] + ((coder[HIGH] - coder[LOW]) * chance >> 16)
    if coder[READING]:
        bit = coder[VALUE] <= middle
    if bit:
        coder[HIGH] = middle
    else:
        coder[LOW] = middle + 1
    while (coder[LOW] ^ coder[HIGH]) >> 24 == 0:
        _shift(coder, data)
    return bit


@borrowing_kernel
def _feature(coder: Integers, slot: int, value: int) -> None:
    """Add a slot's weight, times a value, to the log-odds of the next decision."""
    at = FEATURES + 2 * coder[PENDING]
    coder[at], coder[at + 1] = SLOTS + 2 * slot, value
    coder[PENDING] += 1
    coder[LOGIT] += coder[SLOTS + 2 * slot] * value >> 8


@borrowing_kernel
def _gated(coder: Integers, slot: int, gate: int) -> None:
    """A slot of a large table, which counts only as far as the table has proved useful."""
    logit = coder[LOGIT]
    _feature(coder, slot, wide(ONE))
    coder[LOGIT] = logit
    _feature(coder, gate, max(-8 * ONE, min(8 * ONE, coder[SLOTS + 2 * slot] >> 8)))


@borrowing_kernel
def _decide(coder: Integers, data: Bytes, bit: bool) -> bool:
    """Code a bit by the pending features, and move their weights by a diagonal Newton step."""
    chance = LOGISTIC[max(0, min(1535, (coder[LOGIT] + 512 >> 10) + 768))]
    bit = _bit(coder, data, chance, bit)
    error, variance = 65536 * bit - chance, chance * (65536 - chance) >> 16
    if abs(error) > NEGLIGIBLE_ERROR:
        for at in range(FEATURES, FEATURES + 2 * coder[PENDING], 2):
            slot, value = coder[at], coder[at + 1]
            curvature = min(MOST_CURVATURE, coder[slot + 1] + (variance * value * value >> 17))
            coder[slot + 1] = curvature
            pull = error * value
            step = wide(np.uint64(abs(pull) << 8) // np.uint64(curvature + PRIOR_CURVATURE))
            coder[slot] += step if pull > 0 else -step
    coder[LOGIT], coder[PENDING], coder[ERROR] = 0, 0, error
    return bit


@borrowing_kernel
def _length(number: int) -> int:
    """The bits of a number that is not negative."""
    bits = 0
    while number >> bits > 0:
        bits += 1
    return bits


@borrowing_kernel
def _log(number: int) -> int:
    """About log₂(1 + number), in units of 1/ONE."""
    bits = _length(number + 1) - 1
    return ONE * (bits - 1) + ((number + 1) * ONE >> bits)


@borrowing_kernel
def _number(coder: Integers, data: Bytes, kind: int, context: int, most: int, number: int) -> int:
    """Code a number from 0 to `most`: the length of number + 1 by bisection, and then its bits.

    The context is a length that this one tends to follow, or for a count, any small number.
    """
    low, high, length = 1, _length(most + 1), _length(max(number, 0) + 1)
    is_count, base = kind >= SEEN_COUNT, NUMBER + 384 * kind
    while low < high:
        middle = low + 1 if is_count else (low + high + 1) // 2
        _feature(coder, base + middle, wide(ONE))
        _feature(coder, base + 64 + 16 * min(context, 15) + min(middle, 15), wide(ONE))
        if kind != HEADER and not is_count:
            _feature(coder, base, max(-3, min(3, context - middle)) * ONE + ONE // 2)
        if _decide(coder, data, length >= middle):
            low = middle
        else:
            high = middle - 1
    found = 1
    for place in range(low - 2, -1, -1):
        bit = (number + 1) >> place & 1 == 1
        if (2 * found + 1) << place > most + 1:
            bit = False
        elif found < 8 and kind != HEADER:
            _feature(coder, MANTISSA + 512 * kind + 8 * low + found, wide(ONE))
            bit = _decide(coder, data, bit)
        else:
            bit = _bit(coder, data, wide(32768), bit)
        found = 2 * found + bit
    return found - 1


@borrowing_kernel
def code_header(coder: Integers, data: Bytes, limits: Integers, numbers: Integers) -> None:
    """Code numbers that have nothing in common, each from 0 to its limit."""
    for i in range(len(numbers)):
        numbers[i] = _number(coder, data, wide(HEADER), i, limits[i], numbers[i])


@borrowing_kernel
def code_set(coder: Integers, data: Bytes, limit: int, members: Vertices) -> None:
    """Code rising numbers below a limit, as alternate runs of absent and present ones."""
    done = start = absent = present = 0
    while done < len(members):
        room = limit - start - (len(members) - done)
        if room < 0:
            coder[FAULT] = 1
            return
        absent = _number(
            coder, data, wide(ABSENT_RUN), _length(absent + 1), room, members[done] - start
        )
        start, run = start + absent, 0
        while done + run + 1 < len(members) and members[done + run + 1] == start + run + 1:
            run += 1
        left = len(members) - done - 1
        present = _number(coder, data, wide(PRESENT_RUN), _length(present + 1), left, run)
        for i in range(present + 1):
            members[done + i] = start + i
        done, start = done + present + 1, start + present + 2


@borrowing_kernel
def _unseen_below(unseen: Vertices, vertex: int) -> int:
    count = 0
    while vertex > 0:
        count += unseen[vertex - 1]
        vertex &= vertex - 1
    return count


@borrowing_kernel
def _unseen_at(unseen: Vertices, rank: int) -> int:
    vertex = 0
    for bit in range(_length(len(unseen)) - 1, -1, -1):
        ahead = vertex + (1 << bit)
        if ahead <= len(unseen) and unseen[ahead - 1] <= rank:
            vertex, rank = ahead, rank - unseen[ahead - 1]
    return vertex


@borrowing_kernel
def _enqueue(walk: Traversal, vertex: int, seen: int) -> int:
    """Discover a vertex, if it is new. Returns how many have been seen."""
    if walk.state[vertex, PLACE]:
        return seen
    walk.queue[seen], walk.state[vertex, PLACE] = vertex, seen + 1
    at = vertex + 1
    while at <= len(walk.unseen):
        walk.unseen[at - 1] -= 1
        at += at & -at
    return seen + 1


@borrowing_kernel
def _next_vertex(walk: Traversal, place: int) -> int:
    """Visit the head of the queue, or a neighbour of the last vertex that has more known edges."""
    state, head = walk.state, wide(walk.queue[place - 1])
    best, last = head, walk.queue[max(0, place - 2)]
    for e in range(state[last, FIRST], state[last, END]):
        if state[walk.targets[e], KNOWN] > state[best, KNOWN]:
            best = wide(walk.targets[e])
    walk.queue[state[best, PLACE] - 1], state[head, PLACE] = head, state[best, PLACE]
    walk.queue[place - 1], state[best, PLACE] = best, place
    return best


@borrowing_kernel
def _nominate(walk: Traversal, vertex: int, place: int, count: int) -> int:
    """Make a vertex a candidate of the one at this place. Returns how many there are."""
    row = walk.state[vertex]
    if row[STAMP] == place:
        return count
    row[STAMP], walk.candidates[count] = place, vertex
    row[COMMON] = row[MASK] = row[NEAR] = row[PATH] = row[SKEW] = row[ODDS] = 0
    return count + 1


@borrowing_kernel
def _list_candidates(
    walk: Traversal, names: Vertices, u: int, fine_bits: int, work: int
) -> tuple[int, int, int]:
    """The unvisited neighbours of u's references, and the vertices at frequent offsets from u.

    Returns the numbers of candidates and of references, and the work that is still allowed.
    """
    state, place = walk.state, walk.state[u, PLACE]
    count = references = 0
    link = state[u, LAST] - 1
    for _ in range(REFERENCES):
        if link < 0:
            break
        first, end = state[walk.sources[link], FIRST], state[walk.sources[link], END]
        if (end - first) * WORK_PER_CANDIDATE <= work:
            own, before = walk.levels[link] >> fine_bits, count
            for e in range(first, end):
                v, level = wide(walk.targets[e]), walk.levels[e] >> fine_bits
                if state[v, PLACE] > place:
                    count = _nominate(walk, v, place, count)
                    state[v, COMMON] += 1
                    state[v, MASK] |= 1 << references
                    state[v, NEAR] += level
                    state[v, PATH] = max(state[v, PATH], min(own, level))
                    state[v, SKEW] += abs(own - level)
            work -= end - first + WORK_PER_CANDIDATE * (count - before)
            references += 1
        link = walk.earlier[link]
    for i in range(2 * OFFSETS):
        if walk.offsets[i // 2, 1] > 4:
            name = names[u] + (2 * (i % 2) - 1) * walk.offsets[i // 2, 0]
            v, high = 0, len(names) - 1
            while v < high:
                middle = (v + high) // 2
                v, high = (v, middle) if names[middle] >= name else (middle + 1, high)
            if names[v] == name and not 0 < state[v, PLACE] <= place:
                count = _nominate(walk, v, place, count)
                walk.offsets[i // 2, 1] -= 1
    return count, references, work


@borrowing_kernel
def _note_offset(offsets: Integers, offset: int) -> None:
    """Raise the score of an edge's offset, or let it replace the one with the least."""
    least = 0
    for i in range(OFFSETS):
        if offsets[i, 0] == offset:
            offsets[i, 1] = min(64, offsets[i, 1] + 4)
            return
        if offsets[i, 1] < offsets[least, 1]:
            least = i
    offsets[least, 0], offsets[least, 1] = offset, 4
    for i in range(OFFSETS):
        offsets[i, 1] -= offsets[i, 1] <= 4 and i != least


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
        shared, only_u = _log(common), _log(references - common)
        only_v = _log(state[v, KNOWN] - common)
        _feature(coder, wide(LINEAR), wide(ONE))
        _feature(coder, wide(LINEAR + 1), (shared - only_u) // 2)
        _feature(coder, wide(LINEAR + 2), (shared - only_v) // 2)
        _feature(coder, BY_SOURCE + 16 * (shared >> 7) + (only_u >> 7), wide(ONE))
        _feature(coder, BY_TARGET + 16 * (shared >> 7) + min(15, only_v >> 7), wide(ONE))
        _gated(coder, BY_OFFSET + abs(names[v] - names[u]) % 4096, wide(LINEAR + 3))
        _gated(coder, BY_VERTEX + v, wide(LINEAR + 4))
        _gated(coder, wide(IN_ROW), wide(LINEAR + 5))
        _feature(
            coder, BY_HITS + 16 * min(15, _log(i - hits) >> 8) + min(15, _log(hits) >> 8), wide(ONE)
        )
        vote = total = 0
        for j in range(REFERENCES):
            vote += experts[j] * (mask >> j & 1)
            total += experts[j]
        mean = common * ONE // max(references, 1)
        _feature(
            coder, wide(LINEAR + 6), max(-8 * ONE, min(8 * ONE, vote * ONE - total * mean >> 17))
        )
        odds = coder[LOGIT]
        if _decide(coder, data, state[v, TRUTH] > 0):
            state[v, ODDS], walk.candidates[hits] = odds, v
            hits += 1
        error = coder[ERROR]
        for j in range(references):
            experts[j] += error * ((mask >> j & 1) * ONE - mean) >> 8
    return hits


@borrowing_kernel
def _sift(keys: Vertices, at: int, end: int) -> None:
    while 2 * at + 1 < end:
        child = 2 * at + 1 + (2 * at + 2 < end and keys[2 * at + 2] > keys[2 * at + 1])
        if keys[at] >= keys[child]:
            return
        keys[at], keys[child], at = keys[child], keys[at], child


@borrowing_kernel
def _code_others(
    coder: Integers, data: Bytes, kind: int, context: int, size: int, keys: Vertices, count: int
) -> int:
    """Code `count` distinct keys below `size`, as gaps, and sort them. Returns the count."""
    count = _number(coder, data, kind + SEEN_COUNT - SEEN_GAP, context, min(size, len(keys)), count)
    if not coder[READING]:
        for step in range(count // 2 + count - 1, 0, -1):  # heapsort
            if step < count:
                keys[0], keys[step] = keys[step], keys[0]
            _sift(keys, max(0, step - count), min(step, count))
    start = 0
    for i in range(count):
        room = size - start - (count - i)
        typical = _length(room // (count - i + 1) + 1)
        keys[i] = start + _number(coder, data, kind, typical, room, keys[i] - start)
        start = keys[i] + 1
    return count


@borrowing_kernel
def _code_level(
    coder: Integers, data: Bytes, state: Integers, u: int, v: int, span: int, level: int
) -> int:
    """Code a level from 0 to `span` by bisection. Each guess at it is a feature of each step."""
    own, other = state[u], state[v]
    common = other[COMMON] if other[STAMP] == own[PLACE] else 0
    low, high, node, depth = 0, span, 1, 0
    while low < high:
        middle, width = (low + high + 1) // 2, high - low + 1
        base, threshold = BY_DEPTH + 16 * min(depth, 15), ONE * middle - ONE // 2
        _feature(coder, BY_NODE + node, wide(ONE))
        _feature(coder, base + 8 + min(_length(common), 3), wide(ONE))
        for i in range(5 if common else 2):
            total = (own[TOTAL], other[TOTAL], other[NEAR], other[PATH], other[SKEW])[i]
            terms = (own[KNOWN], other[KNOWN], common, 1, common)[i]
            if terms:
                guess = total // terms * ONE + total % terms * ONE // terms
                distance = 4 * (guess - threshold * (i < 4)) // width
                _feature(coder, base + i, max(-4 * ONE, min(4 * ONE, distance)))
        if common:
            _feature(coder, base + 5, max(-4 * ONE, min(4 * ONE, other[ODDS] >> 9)))
        above = _decide(coder, data, level >= middle)
        if above:
            low = middle
        else:
            high = middle - 1
        node, depth = (2 * node + above if 0 < node < 512 else 0), depth + 1
    return low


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
            seen = _enqueue(walk, _unseen_at(walk.unseen, wide(0)), seen)
        u = _next_vertex(walk, place)
        first, end = (0, 0) if coder[READING] else (indptr[u], indptr[u + 1])
        for e in range(first, end):
            state[indices[e], TRUTH] = e + 1
        count, references, work = _list_candidates(walk, names, u, fine_bits, work)
        hits = _code_candidates(coder, data, walk, names, u, count, references)

        # The other neighbours go by their distance from u: in the queue, or among the unseen.
        centre, others = _unseen_below(walk.unseen, u), wide(0)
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
                    ahead = (_unseen_below(walk.unseen, v) - centre) % size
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
                    keys[i] = _unseen_at(walk.unseen, (centre + ahead) % size)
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
                _note_offset(walk.offsets, wide(abs(names[v] - names[u])))
            level = 0 if coder[READING] else levels[state[v, TRUTH] - 1]
            coarse = _code_level(coder, data, state, u, v, span, level >> fine_bits)
            walk.sources[done], walk.targets[done] = u, v
            walk.levels[done] = coarse << fine_bits if coder[READING] else level
            walk.earlier[done], state[v, LAST] = state[v, LAST] - 1, done + 1
            for end_vertex in (u, v):
                state[end_vertex, KNOWN] += 1
                state[end_vertex, TOTAL] += coarse
            done, seen = done + 1, _enqueue(walk, v, seen)
        for e in range(first, end):
            state[indices[e], TRUTH] = 0
        work += WORK_PER_EDGE * hits
    coder[FAULT] |= done != len(walk.sources)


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
        weaker = min(u[top] * ONE + _log(u[strength]), v[top] * ONE + _log(v[strength]))
        lightness = min(8 * ONE, weaker - ((level >> fine_bits) + 8) * ONE)
        for place in range(fine_bits):
            bit = level >> place & 1 == 1
            if zeros < place:
                bit = _bit(coder, data, wide(32768), bit)
            else:
                base = BY_PLACE + 16 * place
                _feature(coder, base + 4 + lightness // ONE, wide(ONE))
                _feature(coder, base, wide(ONE))
                _feature(coder, base + 1, lightness // 2 - ONE)
                for row in (u, v):
                    _feature(
                        coder,
                        base + 2,
                        ONE * (row[finest] >= 0) * (1 - 2 * (row[finest] > place)) // 2,
                    )
                bit = _decide(coder, data, bit)
                zeros += not bit
            level |= wide(bit) << place
        walk.levels[e] = level
        for row in (u, v):
            row[finest] = zeros if row[finest] < 0 else min(row[finest], zeros)
