"""Kernels that eliminate one front without a subtraction. docs/numerics.md gives the argument.

A front holds weights, never a Laplacian: a panel with one row per pivot, and the block among its
boundary. Both are row-major and use only the part right of the diagonal. A finished row holds
w / sqrt(d), where the pivot d is the sum of the row's weights, and -sqrt(d) on the diagonal.

All matrices are flat. `panel` is (pivots, width), where width is pivots plus boundary vertices.
`arena` holds the blocks, at `fronts.block_start`. `column` is scratch that maps a position in the
order to a column of the current front, and `pivots` receives each d.
"""

import numpy as np

from starmesh.graphs.csr import Rows
from starmesh.laplacian.multifrontal.blas import (
    LOWER,
    PLAIN,
    RIGHT,
    TRANSPOSED,
    dgemm,
    dsyrk,
    dtrsm,
)
from starmesh.laplacian.multifrontal.plan import Fronts
from starmesh.support.arrays import Floats, Integers, Vertices
from starmesh.support.jit import borrowing_kernel, summing_kernel, wide

LEAF = 16  # pivots that are taken one at a time between BLAS calls
SMALLEST_BLAS_CALL = 600  # multiplications; below it, a plain loop saves the call's overhead


@summing_kernel
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@borrowing_kernel
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(source)):
        target[i] += factor * source[i]


@borrowing_kernel
def number_columns(fronts: Fronts, f: int, column: Vertices) -> None:
    """Note the column that each of the front's vertices has in it."""
    first, pivots = fronts.first[f], fronts.first[f + 1] - fronts.first[f]
    for k in range(pivots):
        column[first + k] = k
    for i, member in enumerate(
        fronts.members[fronts.boundary_start[f] : fronts.boundary_start[f + 1]]
    ):
        column[member] = pivots + i


@borrowing_kernel
def assemble(
    fronts: Fronts,
    f: int,
    rows: Rows,
    scale: float,
    column: Vertices,
    panel: Floats,
    arena: Floats,
    low: int,
    high: int,
) -> None:
    """Fill the front's rows low..high from the graph's edges and the children's blocks."""
    indptr, indices, weights = rows
    position = fronts.position
    first, pivots = fronts.first[f], fronts.first[f + 1] - fronts.first[f]
    boundary = fronts.boundary_start[f + 1] - fronts.boundary_start[f]
    width, block = pivots + boundary, arena[fronts.block_start[f] :]
    for i in range(low, high):
        if i >= pivots:
            block[(i - pivots) * (boundary + 1) : (i - pivots + 1) * boundary] = 0.0
            continue
        row, v = panel[i * width : (i + 1) * width], fronts.order[first + i]
        row[i:] = 0.0
        values = weights[indptr[v] : indptr[v + 1]]
        for e, u in enumerate(indices[indptr[v] : indptr[v + 1]]):
            # An edge to an earlier vertex lands on the diagonal, which is never read.
            later = np.uint32(max(position[np.uint32(u)], first + i))
            row[np.uint32(column[later])] = values[e] * scale
    below = fronts.child[f]
    while below >= 0:
        columns = fronts.columns[fronts.boundary_start[below] : fronts.boundary_start[below + 1]]
        size, source = len(columns), arena[fronts.block_start[below] :]
        for i in range(size - 1):
            if not low <= columns[i] < high:
                continue
            if columns[i] < pivots:
                row, shift = panel[columns[i] * width :], 0
            else:
                row, shift = block[(columns[i] - pivots) * boundary :], pivots
            values, places = source[i * size + i + 1 : (i + 1) * size], columns[i + 1 :]
            if places[-1] - places[0] == len(places) - 1:
                _add_multiple(row[places[0] - shift :], 1.0, values)
            else:
                for j in range(len(values)):
                    row[np.uint64(places[j] - shift)] += values[j]
        below = fronts.sibling[below]


@borrowing_kernel
def eliminate_leaf(
    panel: Floats, width: int, low: int, high: int, stop: int, pivots: Floats
) -> None:
    """Take pivots low..high in the columns before `stop`.

    Each row's weight beyond `stop` is carried as one sum, so that the pivots are still exact.
    """
    for k in range(low, high):
        pivots[k] = _total(panel[k * width + stop : (k + 1) * width])
    for k in range(low, high):
        row, beyond = panel[k * width + k + 1 : k * width + stop], pivots[k]
        pivots[k] += _total(row)
        root = np.sqrt(pivots[k]) if pivots[k] > 0 else np.inf
        panel[k * width + k], inverse = -root, 1 / root
        for j in range(len(row)):
            row[j] *= inverse
        beyond *= inverse
        for j in range(high - k - 1):
            i = k + 1 + j
            pivots[i] += row[j] * beyond
            _add_multiple(panel[i * width + i + 1 :], row[j], row[j + 1 :])


@borrowing_kernel
def finish_leaf(panel: Floats, width: int, low: int, high: int, left: int, right: int) -> None:
    """Finish rows low..high in columns left..right. The signs cancel, so the solve only adds."""
    triangle, rows = panel[low * width + low :], panel[low * width + left :]
    count = right - left
    dtrsm((RIGHT, LOWER, TRANSPOSED, PLAIN, count, high - low, -1.0, triangle, width, rows, width))


@borrowing_kernel
def add_mesh(
    target: Floats, stride: int, height: int, stars: Floats, width: int, count: int, a: int, b: int
) -> None:
    """The star-mesh transform of `count` finished rows, on columns a..b of `height` target rows."""
    if count * height * (b - a) < SMALLEST_BLAS_CALL:
        for i in range(min(height, b)):
            left = max(a, i + 1)
            for k in range(count):
                star = stars[k * width : k * width + b]
                _add_multiple(target[i * stride + left :], star[i], star[left:])
        return
    corner = max(a, min(height, b))
    if corner > a:
        square = target[a * stride + a :]
        dsyrk((LOWER, PLAIN, corner - a, count, 1.0, stars[a:], width, 1.0, square, stride))
    for top, bottom, left in ((0, min(a, height), a), (a, corner, corner)):
        if bottom > top and b > left:
            shape = PLAIN, TRANSPOSED, b - left, bottom - top, count
            operands = 1.0, stars[left:], width, stars[top:], width
            dgemm(shape + operands + (1.0, target[top * stride + left :], stride))


@borrowing_kernel
def pending_span(done: int) -> int:
    """How many finished rows to apply to as many next rows, as recursive halving would."""
    leaves = done // LEAF
    return LEAF * (leaves & -leaves)


@borrowing_kernel
def eliminate_fronts(
    fronts: Fronts,
    chosen: Vertices,
    rows: Rows,
    scale: float,
    column: Vertices,
    panels: Floats,
    panel_start: Integers,
    arena: Floats,
    pivots: Floats,
) -> None:
    """Eliminate some fronts, children first, on one thread."""
    for index in range(len(chosen)):
        f = wide(chosen[index])
        count = wide(fronts.first[f + 1] - fronts.first[f])
        boundary = fronts.boundary_start[f + 1] - fronts.boundary_start[f]
        width, zero = count + boundary, wide(0)
        panel, own = panels[panel_start[f] :], pivots[fronts.first[f] :]
        number_columns(fronts, f, column)
        assemble(fronts, f, rows, scale, column, panel, arena, zero, width)
        for low in range(0, count, LEAF):
            high = min(low + LEAF, count)
            stop = width if (high - low) ** 2 * width < 8 * SMALLEST_BLAS_CALL else high
            eliminate_leaf(panel, width, low, high, stop, own)
            if stop < width:
                finish_leaf(panel, width, low, high, stop, width)
            if high < count:
                span = pending_span(high)
                target, stars = panel[high * (width + 1) :], panel[(high - span) * width + high :]
                height = min(span, count - high)
                add_mesh(target, width, height, stars, width, span, zero, width - high)
        add_mesh(
            arena[fronts.block_start[f] :],
            boundary,
            boundary,
            panel[count:],
            width,
            count,
            zero,
            boundary,
        )
