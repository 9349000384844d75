"""The base class and field types of every config section. Nothing here imports NumPy."""

from collections.abc import Hashable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from starmesh.studies.pipeline.public import locate

Item = TypeVar("Item", bound=Hashable)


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


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: tuple[Item, ...]) -> tuple[Item, ...]:
    if not values:
        raise ValueError("needs at least one value")
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice")
    return values


def _available(file: str) -> str:
    locate(file)
    return file


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
"""Safe in a path, a wildcard, a spreadsheet cell and a plot label."""

Grid = Annotated[tuple[Item, ...], BeforeValidator(_as_list), AfterValidator(_distinct)]
"""One value, or a list of distinct values."""

DataFile = Annotated[str, AfterValidator(_available)]
"""A file that exists or can be had: see `public.locate`."""
