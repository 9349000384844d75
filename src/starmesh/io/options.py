"""What a user may say about how to read a file. This module is light enough for --help."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from starmesh.support.errors import InputError
from starmesh.support.wording import option

Meaning = Literal["conductance", "resistance", "length", "none"]
Repeats = Literal["auto", "parallel", "mean"]
MatrixKind = Literal["adjacency", "laplacian"]
Decimal = Literal["auto", "point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of the same name; docs/files.md describes them."""

    columns: str | None = None
    weights: Meaning | None = None
    repeats: Repeats = "auto"
    variable: str | None = None
    decimal: Decimal = "auto"
    encoding: str = "utf-8-sig"
    undirected: bool = False
    matrix: MatrixKind | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.columns, str | None):
            raise InputError(f"columns is one text, as in 'from,to,length', not {self.columns!r}")
        if self.weights is not None:
            require_choice("weights", self.weights, get_args(Meaning))
        if self.matrix is not None:
            require_choice("matrix", self.matrix, get_args(MatrixKind))
        require_choice("repeats", self.repeats, get_args(Repeats))
        require_choice("decimal", self.decimal, get_args(Decimal))


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def with_weight(options: ReadOptions, weight: str | None) -> ReadOptions:
    """The options that Python's `weight=` stands for: another column, or no weights."""
    if weight is None:
        return replace(options, weights="none")
    quoted = weight.replace('"', '""')
    return options if weight == "weight" else replace(options, columns=f',,"{quoted}"')


def reading_option(name: str, value: object = None) -> str:
    """A field of ReadOptions as the user sets it. In Python, only `read_graph` takes them all."""
    return option(name, value, "read_graph")


DEFAULTS = ReadOptions()
