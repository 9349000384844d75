"""Users' numbers and texts as the words that nodes hold, with the same order and equalities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from starmesh.support.arrays import Integers
from starmesh.support.errors import InputError

MAGNITUDE = 2**63 - 1
TEXT_WORD_BITS = 32
# Text is UTF-8 with 1 added to each byte. It has no byte 255, and 0 is then free for padding.
RAISED, LOWERED = bytes([*range(1, 256), 0]), bytes([255, *range(255)])

Numbers = NDArray[np.int64 | np.uint64 | np.float64]


@dataclass(frozen=True)
class Encoding:
    """The number type that the whole network uses. 32-bit keys are unsigned, 64-bit keys signed."""

    bits: Literal[32, 64]
    floating: bool = False
    offset: int = 0
    text: bool = False

    def decode(self, key: int) -> int | float | str:
        """The value that a key stands for."""
        if self.text:
            return text_from_words(divmod(key - self.offset, 2**32)[self.bits == 32 :])
        if not self.floating:
            return key - self.offset
        signed = key - self.offset
        pattern = np.array(abs(signed), f"i{self.bits // 8}")
        magnitude = float(pattern.view(f"f{self.bits // 8}"))
        return -magnitude if signed < 0 else magnitude


class Texts(NamedTuple):
    """Texts as words of four bytes, laid end to end. They sort and compare as their words do."""

    lengths: Integers
    words: Integers

    @staticmethod
    def of(texts: Iterable[str]) -> "Texts":
        coded = [text.encode(errors="surrogatepass").translate(RAISED) for text in texts]
        padded = b"".join(item + bytes(-len(item) % 4) for item in coded)
        lengths = (np.fromiter(map(len, coded), np.int64, len(coded)) + 3) // 4
        return Texts(lengths, np.frombuffer(padded, ">u4").astype(np.int64))

    def as_keys(self) -> tuple[Integers, Encoding] | None:
        """One key per text, as `encode` gives for numbers, unless some text is over 8 bytes."""
        if self.lengths.max() > 2:
            return None
        words = np.zeros((len(self.lengths), 2), np.int64)
        words[np.arange(2) < self.lengths[:, None]] = self.words
        if self.lengths.max() < 2:
            return words[:, 0], Encoding(32, text=True)
        return (words[:, 0] - 2**31 << 32) + words[:, 1], Encoding(64, offset=-(2**63), text=True)


def text_from_words(words: Sequence[int]) -> str:
    """The text that `Texts.of` wrote as these words."""
    coded = np.array(words, ">u4").tobytes().rstrip(b"\0")
    return coded.translate(LOWERED).decode(errors="surrogatepass")


def encode(values: Iterable[object]) -> tuple[Integers, Encoding]:
    """Keys of the narrowest of uint32, int32, float32, int64, uint64 and float64 that is exact.

    Args:
        values: At least one real number.

    Returns:
        (n,) keys that sort and compare as the values do, and the way back.

    Raises:
        InputError: A value is not a number, is NaN, or would have to be rounded.
    """
    numbers = as_numbers(values)
    if numbers.dtype.kind == "f":
        with np.errstate(over="ignore"):
            narrow = numbers.astype(np.float32)
        fits = np.array_equal(narrow, numbers)
        encoding = Encoding(32, True, 2**31) if fits else Encoding(64, True)
        # The bits of a float's magnitude sort as the magnitude does. Both zeros become 0.
        patterns = np.abs(narrow).view(np.int32) if fits else np.abs(numbers).view(np.int64)
        signed = np.where(numbers < 0, -patterns, patterns).astype(np.int64)
        return signed + encoding.offset, encoding
    low, high = int(numbers.min()), int(numbers.max())
    if high > MAGNITUDE:
        return (numbers.view(np.uint64) ^ np.uint64(2**63)).view(np.int64), Encoding(
            64, offset=-(2**63)
        )
    if low >= 0 and high < 2**32:
        encoding = Encoding(32)
    else:
        encoding = Encoding(32, offset=2**31) if -(2**31) <= low <= high < 2**31 else Encoding(64)
    return numbers.astype(np.int64) + encoding.offset, encoding


def as_numbers(values: Iterable[object]) -> Numbers:
    """A vector of integers or float64 that holds every value exactly, or else InputError."""
    if np.ma.is_masked(values):
        raise InputError("some values are masked; drop them first")
    if not hasattr(values, "__array__") and hasattr(values, "__iter__"):
        values = np.fromiter(values, object)  # NumPy would round large integers among floats
    numbers = np.asarray(values)
    if numbers.ndim != 1:
        raise InputError(f"values must be one list of numbers, not of shape {numbers.shape}")
    if not len(numbers):
        raise InputError("there must be at least one value")
    if numbers.dtype == object or (numbers.dtype.kind == "f" and numbers.itemsize > 8):
        numbers = _from_objects(numbers.tolist())
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"values must be real numbers, and the first is {str(numbers[0])!r}")
    if numbers.dtype.kind != "f":
        return numbers.astype(np.uint64 if numbers.dtype.kind == "u" else np.int64)
    if np.isnan(numbers).any():
        raise InputError(f"value {np.isnan(numbers).argmax() + 1:,} is NaN, which has no rank")
    return numbers.astype(np.float64)


def _from_objects(items: list[Any]) -> Numbers:
    kinds = set(map(type, items))
    for kind in kinds:
        if not issubclass(kind, Real | Decimal | np.bool_):
            stray = next(item for item in items if type(item) is kind)
            raise InputError(f"values must be real numbers, and {stray!r} is not")
    if all(issubclass(kind, Integral | np.bool_) for kind in kinds):
        whole = list(map(int, items))
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
                return np.array(whole, dtype)
        raise InputError("the values do not all fit in 64 bits, signed or unsigned")
    for item in items if kinds != {float} else ():
        exact = int(item) if isinstance(item, Integral) else item
        if exact == exact and _nearest(exact) != exact:  # NaN is refused later, by its place
            raise InputError(f"{item} would be rounded as a 64-bit float; convert the values first")
    return np.array(items, np.float64)


def _nearest(number: SupportsFloat) -> float | None:
    try:
        return float(number)
    except OverflowError:
        return None
