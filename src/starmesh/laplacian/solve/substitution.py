"""Substitution with many right-hand sides, in place.

`values` is a flat, row-major (n, k) matrix, of which a call works on the columns in a `Span`. The
forward pass turns currents into y, and adds to each terminal's row the current that arrives there.
The backward pass reads the terminals' rows as potentials, and turns y into potentials.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from starmesh.laplacian.krylov.lanes import LANES
from starmesh.laplacian.multifrontal.blas import LOWER, PLAIN, RIGHT, TRANSPOSED, dgemm, dtrsm
from starmesh.laplacian.multifrontal.plan import Fronts
from starmesh.laplacian.schur.star_mesh import LENGTH, START, Stars
from starmesh.support.arrays import Floats, Integers
from starmesh.support.jit import borrowing_kernel, inlined_kernel, wide
from starmesh.support.threads import parallel_map

# A smaller front is done in plain loops, without copying its rows (benchmarks/solves.py).
FEWEST_BLAS_PIVOTS = 6
COLUMNS_AT_ONCE = 64  # per thread: more amortise the indexing, and fewer stay in the cache
FEWEST_SHARED = 3e5  # multiplications; below it, a second thread costs more than it saves

Span = tuple[int, int, int]
"""k, the first column, and the number of columns."""


class Panels(NamedTuple):
    """The finished rows of a multifrontal elimination."""

    fronts: Fronts
    rows: Floats
    start: Integers  # (fronts,) where each front's rows begin
    scale: float  # what the weights were multiplied by


def in_spans(work: Callable[[Span], None], values: Floats, operations: float) -> None:
    """Share the columns among the threads. The pieces depend on the size alone."""
    k = values.shape[1]
    if operations * k < FEWEST_SHARED or k < 2 * LANES:
        return work((k, 0, k))
    pieces = 2 * -(-k // (2 * COLUMNS_AT_ONCE))
    cuts = [LANES * round(k * piece / pieces / LANES) for piece in range(pieces)]
    parallel_map(work, [(k, low, high - low) for low, high in pairwise([*cuts, k])])


@inlined_kernel
def _combine(
    values: Floats, span: Span, target: int, own: float, source: int, other: float
) -> None:
    """Make a row `own` times itself, plus `other` times another."""
    stride, low, count = span
    to, origin = np.uint64(target * stride + low), np.uint64(source * stride + low)
    for c in range(np.uint64(count)):
        values[to + c] = own * values[to + c] + other * values[origin + c]


@borrowing_kernel
def pass_stars(stars: Stars, values: Floats, span: Span, forward: bool) -> None:
    """One pass through the rows of a peeling. There, y is the current that a pivot passes on."""
    count = len(stars.order)
    for step in range(count):
        v = wide(stars.order[step if forward else count - 1 - step])
        first, last = stars.table[v, START], stars.table[v, START] + stars.table[v, LENGTH]
        root = 0.0
        for e in range(first, last):
            root += stars.values[np.uint64(e)]
        inverse = 1 / root if root else 0.0
        own = stars.scale * inverse * abs(inverse)
        for e in range(first, last):
            u, fraction = wide(stars.ends[np.uint64(e)]), stars.values[np.uint64(e)] * inverse
            if forward:
                _combine(values, span, u, 1.0, v, fraction)
            else:
                _combine(values, span, v, own if e == first else 1.0, u, fraction)


@borrowing_kernel
def pass_fronts(
    panels: Panels, values: Floats, span: Span, forward: bool, vertices: Integers, local: Floats
) -> None:
    """One pass through the fronts. `vertices` and `local` are scratch for the widest one's rows."""
    fronts, total = panels.fronts, len(panels.start)
    for turn in range(total):
        f = turn if forward else total - 1 - turn
        first, count = fronts.first[f], wide(fronts.first[f + 1] - fronts.first[f])
        shift = fronts.boundary_start[f] - count
        width = fronts.boundary_start[f + 1] - shift
        for j in range(width):
            vertices[j] = fronts.order[first + j if j < count else fronts.members[shift + j]]
        panel, own = panels.rows[panels.start[f] :], vertices[:width]
        if count >= FEWEST_BLAS_PIVOTS:
            _by_blas(panel, panels.scale, count, own, values, span, forward, local)
            continue
        for step in range(count):
            k = step if forward else count - 1 - step
            row = panel[k * width :]
            inverse = -1 / row[k]
            _combine(values, span, own[k], inverse * (1 if forward else panels.scale), own[k], 0.0)
            for j in range(k + 1, width):
                if forward and row[j]:
                    _combine(values, span, own[j], 1.0, own[k], row[j])
                elif row[j]:
                    _combine(values, span, own[k], 1.0, own[j], row[j] * inverse)


@borrowing_kernel
def _by_blas(
    panel: Floats,
    scale: float,
    count: int,
    vertices: Integers,
    values: Floats,
    span: Span,
    forward: bool,
    local: Floats,
) -> None:
    """One front of `count` pivots. Fortran sees `panel` and `local` transposed."""
    (stride, low, k), width = span, len(vertices)
    for j in range(width):
        row, copy = values[vertices[j] * stride + low :], local[j * k :]
        for c in range(k):
            copy[c] = row[c]
    rest, spokes, boundary = local[count * k :], panel[count:], width - count
    if forward:
        dtrsm((RIGHT, LOWER, TRANSPOSED, PLAIN, k, count, -1.0, panel, width, local, k))
        dgemm((PLAIN, TRANSPOSED, k, boundary, count, 1.0, local, k, spokes, width, 1.0, rest, k))
    else:
        dgemm((PLAIN, PLAIN, k, count, boundary, 1.0, rest, k, spokes, width, scale, local, k))
        dtrsm((RIGHT, LOWER, PLAIN, PLAIN, k, count, -1.0, panel, width, local, k))
    for j in range(width if forward else count):
        row, copy = values[vertices[j] * stride + low :], local[j * k :]
        for c in range(k):
            row[c] = copy[c]
