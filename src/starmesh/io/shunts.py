"""Telling a Laplacian's shunts from the rounding of its entries."""

from collections.abc import Callable
from typing import Any

import numpy as np

from starmesh.graphs.graph import Edges
from starmesh.support.arrays import Floats

FEWEST_ROUNDED_DIGITS = 6  # what printf's %g keeps
MOST_ROWS_ROUNDED_UP = 8  # of 2^-8 chance, if no row at all is rounded down
SPARE_FLOAT32_BITS = 4


def diagonal_excess(
    n: int,
    entries: Edges,
    dtype: np.dtype[Any],
    printed_digits: Callable[[], Floats] | None,
    may_be_rounded: bool = True,
) -> tuple[Floats, Floats]:
    """Each row's sum, as a shunt or else as what rounding explains.

    Numbers are exact to their type's precision, unless the matrix shows that they were rounded to
    fewer digits: a row falls short, which no Laplacian's does, or a file prints long fractions.

    Args:
        n: The number of rows.
        entries: The entries that are not 0, diagonal included.
        dtype: The type that they had.
        printed_digits: Gives the significant digits of each, if they were read from text.
        may_be_rounded: False takes the numbers as exact, whatever they show.

    Returns:
        The shunts, negative where a row falls short, and the sums that were put down to rounded
        digits. Errors of floating-point addition are in neither.
    """

    def by_row(values: Floats) -> Floats:
        return np.bincount(entries.sources, values, n).astype(np.float64)

    sizes, excess = np.abs(entries.weights), by_row(entries.weights)
    whole, totals = sizes % 1 == 0, by_row(sizes)
    precision = np.finfo(dtype if dtype.kind == "f" else np.float64).eps
    growth = 1 + np.sqrt(np.bincount(entries.sources, minlength=n))
    noise = precision * totals * growth * ((by_row(1.0 * ~whole) > 0) | (totals * precision > 2))
    excess[np.abs(excess) <= noise] = 0
    if dtype.kind != "f" or not (may_be_rounded and excess.any()):
        return excess, np.zeros(n)
    slack = noise
    if precision < 1e-10 and _were_float32(sizes[~whole]):
        slack = float(np.finfo(np.float32).eps) * totals * growth
    digits = _shortest_digits(sizes) if printed_digits is None else printed_digits()
    last_place = _last_places(sizes, digits)
    long = digits >= FEWEST_ROUNDED_DIGITS
    if (excess < -slack).any():
        rounded = long.any() or (digits.max() > 2 and last_place.min() < 1)
    else:
        few = np.count_nonzero(excess <= by_row(last_place)) - np.count_nonzero(excess == 0)
        long_fractions = (long & ~whole & (entries.weights < 0)).any()
        rounded = printed_digits is not None and long_fractions and few <= MOST_ROWS_ROUNDED_UP
    explained = np.abs(excess) <= slack + rounded * by_row(last_place)
    return np.where(explained, 0, excess), np.where(explained, excess, 0)


def _were_float32(fractions: Floats) -> bool:
    """Whether all fit a float32, and some only just: doubles that were widened."""
    mantissas = np.ldexp(np.frexp(fractions)[0], 24)
    return bool((mantissas % 1 == 0).all() and (mantissas % 2**SPARE_FLOAT32_BITS).any())


def _exponents(sizes: Floats) -> Floats:
    return np.floor(np.log10(np.maximum(sizes, 1e-290)))


def _shortest_digits(sizes: Floats) -> Floats:
    """The significant digits that each number needs, up to 15."""
    mantissa, digits = sizes / 10 ** _exponents(sizes), np.ones(len(sizes))
    for places in range(14):
        scaled = mantissa * 10.0**places
        longer = np.abs(scaled - np.rint(scaled)) > 1e-15 * scaled
        if not longer.any():
            break
        digits += longer
    return digits


def _last_places(sizes: Floats, digits: Floats) -> Floats:
    """Each number's last place, if all were printed to so many digits or to so many decimals."""
    exponent = _exponents(sizes)
    finest = (exponent - digits + 1).min()
    return 10 ** np.maximum(exponent - digits.max() + 1, finest)
