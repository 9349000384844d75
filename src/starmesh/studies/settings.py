"""The base class and field types of every config section. Nothing here imports NumPy."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import product
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from starmesh.studies.pipeline.public import locate

Item = TypeVar("Item")
Point = dict[str, Any]
"""One value for each of some parameters."""


class Settings(BaseModel):
    """Immutable settings that refuse unknown keys. A field's docstring is its reference entry."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    def plain(self) -> dict[str, Any]:
        """Built-in types only, as a rule's `params` must be for Snakemake to notice a change."""
        return self.model_dump(mode="json")


def points_of(axes: Mapping[str, Sequence[Any]]) -> list[Point]:
    """Every combination of the axes' values. Without an axis there is one, which is empty."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def as_columns(prefix: str, point: Point) -> Point:
    """Parameters as columns of raw runs, such as `method_share`. A list becomes text."""
    return {
        f"{prefix}_{key}": str(value) if isinstance(value, list | dict) else value
        for key, value in point.items()
    }


def suggestion(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word, set(known) - {word}, n=1, cutoff=0.75)
    return f" (did you mean {close[0]}?)" if close else ""


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def distinct(values: Sequence[Item]) -> Sequence[Item]:
    if not values:
        raise ValueError("needs at least one value")
    if any(value in values[:place] for place, value in enumerate(values)):
        raise ValueError("lists a value twice")
    return values


def _available(file: str) -> str:
    locate(file)
    return file


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
"""Safe in a path, a wildcard, a spreadsheet cell and a plot label."""

Grid = Annotated[tuple[Item, ...], BeforeValidator(as_list), AfterValidator(distinct)]
"""One value, or a list of distinct values."""

DataFile = Annotated[str, AfterValidator(_available)]
"""A file that exists or can be had: see `public.locate`."""

Fraction = Annotated[float, Field(gt=0, le=1)]
Size = Annotated[int, Field(ge=2)]
