"""Substitution with many right-hand sides, in place.

`values` is a flat, row-major (n, k) matrix, of which a call works on the columns in a `Span`. The
forward pass turns currents into y, and adds to each terminal's row the current that arrives there.
The backward pass reads the terminals' rows as potentials, and turns y into potentials.
"""

from typing import NamedTuple

import numpy as np

from starmesh.laplacian.multifrontal.blas import LOWER, PLAIN, RIGHT, TRANSPOSED, dgemm, dtrsm
from starmesh.laplacian.multifrontal.plan import Fronts
from starmesh.laplacian.schur.star_mesh import LENGTH, START, Stars
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import borrowing_kernel, wide

# A smaller front is done in plain loops, without copying its rows (benchmarks/solves.py).
FEWEST_BLAS_PIVOTS = 6

Span = tuple[int, int, int]
"""k, the first column, and the number of columns."""


class Panels(NamedTuple):
    """The finished rows of a multifrontal elimination."""

    fronts: Fronts
    rows: Floats
    start: Integers  # (fronts,) where each front's rows begin
    vertex: Vertices  # the row of `values` for each position in the order
    scale: float  # what the weights were multiplied by


@borrowing_kernel
def _add(values: Floats, span: Span, target: int, factor: float, source: int) -> None:
    """Add a multiple of one row to another."""
    stride, low, count = span
    to, origin = np.uint64(target * stride + low), np.uint64(source * stride + low)
    for c in range(np.uint64(count)):
        values[to + c] += factor * values[origin + c]


@borrowing_kernel
def _multiply(values: Floats, span: Span, target: int, factor: float) -> None:
    stride, low, count = span
    to = np.uint64(target * stride + low)
    for c in range(np.uint64(count)):
        values[to + c] *= factor


@borrowing_kernel
def pass_stars(stars: Stars, values: Floats, span: Span, forward: bool) -> None:
    """One pass through the rows of a peeling. There, y is the current that a pivot passes on."""
    count = len(stars.order)
    for step in range(count):
        v = wide(stars.order[step if forward else count - 1 - step])
        first, last = stars.table[v, START], stars.table[v, START] + stars.table[v, LENGTH]
        root = 0.0
        for e in range(first, last):
            root += stars.values[e]
        inverse = 1 / root if root > 0 else 0.0
        if forward:
            for e in range(first, last):
                _add(values, span, wide(stars.ends[e]), stars.values[e] * inverse, v)
            continue
        _multiply(values, span, v, stars.scale * inverse * inverse)
        for e in range(first, last):
            _add(values, span, v, stars.values[e] * inverse, wide(stars.ends[e]))


@borrowing_kernel
def pass_fronts(
    panels: Panels, values: Floats, span: Span, forward: bool, vertices: Integers, local: Floats
) -> None:
    """One pass through the fronts. `vertices` and `local` are scratch for the widest one's rows."""
    fronts, total = panels.fronts, len(panels.start)
    for step in range(total):
        f = step if forward else total - 1 - step
        first, count = fronts.first[f], wide(fronts.first[f + 1] - fronts.first[f])
        shift = fronts.boundary_start[f] - count
        width = fronts.boundary_start[f + 1] - shift
        for j in range(width):
            vertices[j] = panels.vertex[first + j if j < count else fronts.members[shift + j]]
        panel, own = panels.rows[panels.start[f] :], vertices[:width]
        if count >= FEWEST_BLAS_PIVOTS:
            _by_blas(panel, panels.scale, count, own, values, span, forward, local)
        elif forward:
            for k in range(count):
                _multiply(values, span, own[k], -1 / panel[k * width + k])
                for j in range(k + 1, width):
                    if panel[k * width + j] != 0:
                        _add(values, span, own[j], panel[k * width + j], own[k])
        else:
            for k in range(count - 1, -1, -1):
                inverse = -1 / panel[k * width + k]
                _multiply(values, span, own[k], panels.scale * inverse)
                for j in range(k + 1, width):
                    if panel[k * width + j] != 0:
                        _add(values, span, own[k], panel[k * width + j] * inverse, own[j])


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
