"""Compiling steps, with a disk cache that cannot go stale.

numba's cache notices edits only to a function's own file, while a step is built from functions,
constants and state classes in many. So each function is cached under a name that ends in a digest
of everything it reaches, and of the engine.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from enum import Enum, EnumType
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import binding

from starmesh.congest.native.node import NodeType
from starmesh.congest.native.rows import RowType
from starmesh.congest.protocol import Protocol

CONSTANTS = (int, float, str, bytes, np.generic, np.ndarray)


@cache
def step_address(protocol: Protocol) -> int:
    """The address of a step's machine code, which lives as long as the process."""
    handles = NodeType(), *(RowType(kind) for kind in protocol.kinds)
    step = compiled(protocol.step, repr(handles), no_cpython_wrapper=True)
    step.compile(numba.types.none(*handles))
    result = step.overloads[handles]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@cache
def compiled(function: Any, signature: str = "", **options: bool) -> Any:
    """A numba dispatcher. It is cached on disk unless the function has no file, as at a prompt."""
    digest = hashlib.sha256(ENGINE_DIGEST + signature.encode())
    for part in _ingredients(function, set()):
        digest.update(part)
    twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    twin.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:16]}"
    on_disk = Path(function.__code__.co_filename).is_file()
    jit: Callable[..., Any] = numba.njit
    return jit(twin, cache=on_disk, nogil=True, _nrt=False, no_cfunc_wrapper=True, **options)


def _ingredients(value: Any, seen: set[Any]) -> Iterator[bytes]:
    """The code and constants that numba would freeze into a function."""
    value = getattr(value, "py_func", value)
    if isinstance(value, CONSTANTS):
        yield pickle.dumps(value)
    elif isinstance(value, EnumType | Enum):
        yield repr(getattr(value, "__members__", value)).encode()
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", ()))).encode()
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        names: list[str] = []
        for code in _code_objects(value.__code__):
            constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
            yield code.co_code + repr((code.co_names, constants)).encode()
            names += code.co_names
        reached = [value.__globals__.get(name) for name in names]
        reached += [cell.cell_contents for cell in value.__closure__ or ()]
        modules = set()
        for item in reached:  # grows as modules are opened
            if isinstance(item, ModuleType) and item not in modules:
                modules.add(item)
                reached += [vars(item).get(name) for name in names]
        for item in [value.__defaults__, *reached]:
            yield from _ingredients(item, seen)


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _engine_digest() -> bytes:
    """Steps reach these files through methods and overloads, which no name leads to.

    The processor counts too, so that unlike machines sharing a folder never write the same file.
    """
    native = Path(__file__).parent
    names = "arithmetic", "engine", "oracle", "prefetch", "rules"
    shared = [native.parent / f"{name}.py" for name in names]
    sources = [path.read_bytes() for path in [*sorted(native.glob("*.py")), *shared]]
    processor = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    return hashlib.sha256(b"".join([*sources, processor.encode()])).digest()


ENGINE_DIGEST = _engine_digest()  # now, while the files are still those that were imported
