"""Text whose lines have different numbers of words."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starmesh.io.tables.cells import as_numpy
from starmesh.io.tables.numbers import parse_numbers
from starmesh.support.arrays import Floats, Integers, Mask
from starmesh.support.errors import InputError


class WordLines:
    """The words of a text. Line i has counts[i] of them, from words[starts[i]] on."""

    def __init__(self, text: str, origin: str, skip: str) -> None:
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        lines = pc.ascii_trim_whitespace(lines)
        self._origin = origin
        self._rows = np.flatnonzero(~np.asarray(pc.match_substring_regex(lines, skip)))
        lines = lines.take(self._rows)
        blank = np.asarray(pc.binary_length(lines)) == 0
        if blank.all():
            raise InputError(f"{origin} holds only comments")
        split = pc.ascii_split_whitespace(lines)
        self.words = split.flatten()
        self.starts: Integers = np.asarray(split.offsets, np.int64)[:-1]
        self.counts: Integers = np.where(blank, 0, np.diff(np.asarray(split.offsets, np.int64)))

    def locate(self, line: int) -> str:
        return f"{self._origin}, row {self._rows[line] + 1}"

    def text(self, line: int) -> str:
        return " ".join(self.words.slice(self.starts[line], self.counts[line]).to_pylist())

    def refuse(self, faulty: Mask, first_line: int, reason: str) -> None:
        if faulty.any():
            raise InputError(f"{self.locate(first_line + int(faulty.argmax()))}: {reason}")

    def numbers(self, words: Integers, locate: Callable[[int], str]) -> Floats:
        cells = pa.chunked_array([self.words.take(words)])
        return as_numpy(parse_numbers(cells, pa.float64(), None, " ", locate))

    def vertices(self, words: Integers, n: int, locate: Callable[[int], str]) -> Integers:
        numbers = self.numbers(words, locate)
        valid = (numbers >= 1) & (numbers <= n) & (numbers == np.rint(numbers))
        if not valid.all():
            row = int(valid.argmin())
            raise InputError(f"{locate(row)}: vertex {numbers[row]:.15g} is not one of 1 to {n}")
        return numbers.astype(np.int64) - 1
