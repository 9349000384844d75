"""A digest of all that numba freezes into a compiled function.

It is taken from the objects in memory, so it ignores comments, paths and file times.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba import types
from numba.extending import is_jitted

# These are known by name and version, and their code is not read.
LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy", "scipy"}
LITERALS = (type(None), int, float, complex, str, bytes, range, slice, np.generic, np.dtype)

# The digest of each function's own code and constants, or None once it has been seen to change.
_first_seen: WeakKeyDictionary[FunctionType | ModuleType, bytes | None] = WeakKeyDictionary()


class Fingerprint(NamedTuple):
    """A digest, and whether the code compiled in this process is sure to match it.

    It may not after a global has been reassigned, since numba keeps callees as first compiled.
    """

    digest: str
    is_reliable: bool


def fingerprint(roots: object, typing_context: Any) -> Fingerprint:
    """Digest some values with the code, constants, options and types that they reach.

    Args:
        roots: Dispatchers, numba types and constants, in nested tuples.
        typing_context: numba's, which knows the overloads of plain functions.
    """
    walk = _Walk(typing_context)
    total = hashlib.sha256(walk.digest(walk.value(roots)))
    is_reliable = True
    for unit in walk.units:  # grows as it is read
        parts = walk.function(unit) if isinstance(unit, FunctionType) else walk.module(unit)
        digest = walk.digest(parts)
        if _first_seen.setdefault(unit, digest) != digest:
            _first_seen[unit], is_reliable = None, False
        total.update(digest)
    total.update(repr(walk.references).encode())
    return Fingerprint(total.hexdigest(), is_reliable)


class _Walk:
    """Describes values. Functions and modules are only named, and queued in `units`."""

    def __init__(self, typing_context: Any) -> None:
        self._typing_context = typing_context
        self.units: list[FunctionType | ModuleType] = []
        self.references: list[int] = []  # tells apart closures that share a name

    @staticmethod
    def digest(parts: Iterator[object]) -> bytes:
        return hashlib.sha256(repr(list(parts)).encode()).digest()

    def value(self, value: Any) -> Iterator[object]:
        yield type(value).__name__
        if isinstance(value, EnumType | Enum):
            yield repr(getattr(value, "__members__", value))
        elif isinstance(value, LITERALS):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, set | frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, tuple | list | dict):
            yield len(value), getattr(value, "_fields", None)
            for item in value.items() if isinstance(value, dict) else value:
                yield from self.value(item)
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
            yield value.co_argcount, value.co_kwonlyargcount, value.co_flags
            yield from self.value(value.co_consts)
        elif isinstance(value, types.Type):
            yield str(value)
            yield from self.value((type(value), getattr(value, "instance_class", None)))
            key = value.key if isinstance(value.key, tuple) else (value.key,)
            yield from self.value([part for part in key if isinstance(part, types.Type | tuple)])
        elif isinstance(value, type):
            yield value.__module__, value.__qualname__, getattr(value, "_fields", None)
            yield from self.value(getattr(value, "_field_defaults", None))
            if issubclass(value, types.Type):  # its methods are registered, and no name leads there
                for base in value.__mro__:
                    if not _is_library(base.__module__):
                        self._queue(sys.modules[base.__module__])
        elif isinstance(value, FunctionType):
            yield value.__module__, value.__code__.co_qualname
            if not _is_library(value.__module__):
                self._queue(value)
        elif is_jitted(value):
            yield from self.value((value.py_func, value.targetoptions, dict(value.locals)))
        elif callable(value):  # an intrinsic, a ufunc or a built-in function
            yield getattr(value, "__module__", None), getattr(value, "__name__", None)
            yield from self.value(getattr(value, "__wrapped__", None))
        elif isinstance(value, ModuleType):
            yield value.__name__

    def function(self, function: FunctionType) -> Iterator[object]:
        names = dict.fromkeys(_names(function.__code__))
        reached = [("", cell.cell_contents) for cell in function.__closure__ or ()]
        reached += _entries(function.__globals__, names)
        opened = set()
        for _, item in reached:  # grows as modules are opened
            if isinstance(item, ModuleType) and not (item in opened or _is_library(item.__name__)):
                opened.add(item)
                reached += _entries(vars(item), names)
        yield from self.value((function.__code__, function.__defaults__, function.__kwdefaults__))
        yield from self.value(reached)
        with suppress(ValueError):  # it has no overload
            for template in self._typing_context.resolve_value_type(function).templates:
                overload = getattr(template, "_overload_func", None)
                yield from self.value((overload, getattr(template, "_jit_options", None)))

    def module(self, module: ModuleType) -> Iterator[object]:
        """A module that defines a numba type counts whole, with what its functions reach."""
        with suppress(OSError, TypeError):  # it has no file
            yield inspect.getsource(module)
        for item in list(vars(module).values()):
            members = vars(item).values() if isinstance(item, type) else ()
            if getattr(item, "__module__", None) == module.__name__:
                yield from self.value([item, *filter(inspect.isfunction, members)])

    def _queue(self, unit: FunctionType | ModuleType) -> None:
        if unit not in self.units:
            self.units.append(unit)
        self.references.append(self.units.index(unit))


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in LIBRARIES


def _entries(namespace: dict[str, Any], names: dict[str, None]) -> list[tuple[str, Any]]:
    return [(name, namespace[name]) for name in names if name in namespace]


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that a function, or one nested in it, mentions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
