"""Numbers as spreadsheets spell them: with a decimal point or comma, and grouped digits."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from starmesh.io.options import Decimal
from starmesh.support.errors import InputError
from starmesh.support.wording import quoted

_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def parse_numbers(
    cells: pa.ChunkedArray,
    kind: pa.DataType,
    decimal: Decimal,
    separator: str,
    locate: Callable[[int], str],
) -> pa.ChunkedArray:
    """Text as float64, or as int64 if `kind` asks for it and every cell is a whole number."""
    if decimal != "comma":
        for attempt in dict.fromkeys([kind, pa.float64()]):
            try:
                return cells.cast(attempt)
            except pa.ArrowInvalid:
                continue
    plain = pc.replace_substring(cells, "−", "-")
    if decimal == "auto":
        decimal = _find_decimal(plain, separator, locate)
    mark, group = (",", r"[.'’\pZ]") if decimal == "comma" else (r"\.", r"[,'’\pZ]")
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    number = rf"(?i)^[+-]?(({whole}({mark}\d*)?|{mark}\d+)(e[+-]?\d+)?|nan|inf|infinity)$"
    row = pc.index(pc.match_substring_regex(plain, number), False).as_py()
    if row >= 0:
        cell = cells[row].as_py()
        fault = f"{quoted([cell])} is not a number" if cell else "the value is missing"
        if cell and decimal == "comma":
            fault += " with a decimal comma"
        raise InputError(f"{locate(row)}: {fault}")
    plain = pc.replace_substring(pc.replace_substring_regex(plain, rf"^\+|{group}", ""), ",", ".")
    return parse_numbers(plain, kind, "point", separator, locate)


def _find_decimal(cells: pa.ChunkedArray, separator: str, locate: Callable[[int], str]) -> Decimal:
    """Any cell that can be read only one way settles it for the column."""

    def first(cells: pa.ChunkedArray, pattern: str) -> int:
        return int(pc.index(pc.match_substring_regex(cells, pattern), True).as_py())

    clear = cells.filter(pc.invert(pc.match_substring_regex(cells, _EITHER_WAY)))
    if first(clear, r"^[^.]*\.[^.,]*$|,\d{3},") >= 0:
        return "point"
    if first(clear, r"\d,[^.,]*$|\.\d{3}\.") >= 0:
        return "comma"
    row = first(cells, r"\d,\d")
    if row < 0:
        return "point"
    if separator == ";" and first(cells, r"\.") < 0:
        return "comma"
    raise InputError(
        f"{locate(row)}: the comma in {quoted([cells[row].as_py()])} may mark decimals or "
        "thousands; say --decimal comma or --decimal point"
    )
