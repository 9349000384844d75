"""Compiling steps and the engine's own loops."""

from functools import cache
from typing import Any

import numba

from starmesh.congest.native.node import NodeType
from starmesh.congest.native.rows import RowType
from starmesh.congest.protocol import Protocol
from starmesh.support.jit import cached_jit


@cache
def step_address(protocol: Protocol) -> int:
    """The address of a step's machine code, which lives as long as the process."""
    handles = NodeType(), *(RowType(kind) for kind in protocol.kinds)
    step = compiled(protocol.step, no_cpython_wrapper=True)
    step.compile(numba.types.none(*handles))
    result = step.overloads[handles]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@cache
def compiled(function: Any, **options: bool) -> Any:
    """A function's one dispatcher. It allocates nothing, so it counts no references."""
    return cached_jit(function, _nrt=False, **options)
