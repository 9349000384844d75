"""The two kinds of stretch: a number is additive, and a percentage is multiplicative.

This module is light enough for --help and for checking a config.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real

from starmesh.support.errors import InputError


@dataclass(frozen=True)
class Percent:
    """A multiplicative stretch: each distance may grow by `value` percent of itself."""

    value: float

    def __str__(self) -> str:
        return f"{self.value!r}".removesuffix(".0") + "%"


Stretch = float | Percent


def as_stretch(given: object) -> Stretch:
    """A stretch from a number, or from text that holds a number or a percentage.

    Raises:
        InputError: It is neither, or is negative or not finite.

    Example:
        >>> as_stretch(2), as_stretch("2.5"), as_stretch("10%")
        (2.0, 2.5, Percent(value=10.0))
    """
    if isinstance(given, Real | str | Percent):
        text = str(given).strip()
        with suppress(ValueError, OverflowError):
            value = float(given if isinstance(given, Real) else text.removesuffix("%"))
            if 0 <= value < math.inf:
                return Percent(value) if text.endswith("%") else value
    raise InputError(
        "stretch must be a finite number that is not negative, or a percentage such "
        f"as 10%, not {given!r}"
    )


def amount(stretch: Stretch) -> float:
    """The stretch in its own unit: that of the lengths, or percent."""
    return stretch.value if isinstance(stretch, Percent) else stretch


def additive_part(stretch: Stretch) -> float:
    """The growth that every pair may have, however close its ends are."""
    return 0.0 if isinstance(stretch, Percent) else stretch
