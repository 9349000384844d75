"""An entry in a family's table of methods, or a user's own function in its place.

This module and the tables are light enough for --help: an entry names its function, and imports it
only when it is called.
"""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from starmesh.support.errors import InputError


@dataclass(frozen=True)
class Method:
    """A way to solve one family's problem.

    Attributes:
        name: What users call it, in Python, on the command line and in a config.
        label: What a legend calls it.
        function: The function, or its address as "module:function".
        parameters: The function's keyword parameters. A study may sweep them.
    """

    name: str
    label: str
    function: str | Callable[..., Any]
    parameters: tuple[str, ...] = ()

    POSITIONAL: ClassVar[int] = 0
    """How many arguments the family passes by position, ahead of the parameters."""

    def load(self) -> Callable[..., Any]:
        """Import the function, and with it the site tasks that it asks for."""
        return load_function(self.function) if isinstance(self.function, str) else self.function

    @classmethod
    def choose(cls, method: "str | Callable[..., Any] | Self", table: Mapping[str, Self]) -> Self:
        """The table's entry for a name, or a new one for a function or its "module:function"."""
        if isinstance(method, cls):
            return method
        if isinstance(method, str) and method in table:
            return table[method]
        function = load_function(method) if isinstance(method, str) and ":" in method else method
        if not callable(function):
            raise InputError(f"unknown method {method!r}; choose from {', '.join(table)}")
        name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        parameters = tuple(inspect.signature(function).parameters)[cls.POSITIONAL :]
        return cls(name, name, function, parameters)


def load_function(address: str) -> Callable[..., Any]:
    """The function at "module:function". A wrong address is an InputError."""
    try:
        function: Callable[..., Any] = pkgutil.resolve_name(address)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load {address}: {error}") from error
    if not callable(function):
        raise InputError(f"{address} is not a function")
    return function
