"""Which source files a job runs, so that an edit reruns just the jobs that it can affect."""

import ast
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[2]


def source_files(module: str) -> list[Path]:
    """The module's file and every starmesh module that it imports, at any depth or moment.

    A package's `__init__` holds no logic, and is left out.
    """
    start = _module_file(module)
    if not start.is_file():
        raise ModuleNotFoundError(module)
    found, pending = {start}, [start]
    while pending:
        new = _imported_files(pending.pop()) - found
        found |= new
        pending += new
    return sorted(found)


@cache
def _imported_files(file: Path) -> frozenset[Path]:
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    files = (_module_file(name) for name in names if name.startswith("starmesh."))
    return frozenset(file for file in files if file.is_file())


def _module_file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
