"""Marking step functions and the functions that they call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast, get_type_hints

from numba.extending import register_jitable

from starmesh.congest.node import Node
from starmesh.congest.state import State

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_STATES = 8


@dataclass(frozen=True)
class Protocol:
    """A step function, and the kinds of state that it is handed after its node."""

    step: Callable[..., None]
    kinds: tuple[type[State], ...]


def protocol(step: Callable[..., None]) -> Protocol:
    """Mark `step(node: Node, a: SomeState, ...)` as what every node does in a round.

    Args:
        step: It is called when a message or its own alarm wakes a node. It may use its arguments,
            `local` functions and small constants; `isolation` refuses anything else.

    Returns:
        What `Network.run`, `run_from_root` and `compute` take.

    Raises:
        TypeError: The annotations are not a Node and up to eight kinds of State.

    Example:
        >>> class Degree(State):
        ...     value: int
        >>> @protocol
        ... def count_ports(node: Node, me: Degree) -> None:
        ...     me.value = node.degree
        >>> count_ports.kinds == (Degree,)
        True
    """
    hints = get_type_hints(step)
    code = step.__code__
    first, *kinds = (hints.get(name, object) for name in code.co_varnames[: code.co_argcount])
    if first is not Node or len(kinds) > MAX_STATES or not all(issubclass(k, State) for k in kinds):
        raise TypeError(f"{step.__name__} must take a Node and up to {MAX_STATES} annotated States")
    return Protocol(step, tuple(kinds))


def local(function: Function) -> Function:
    """Mark a function that steps may call. It stays callable from Python."""
    return cast(Function, register_jitable(_nrt=False)(function))
