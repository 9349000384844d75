"""Which source files a job runs, so that an edit reruns just the jobs that it can affect."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parents[2]


def import_from_study_folder() -> None:
    """Let "module:function" name a module in the working folder, which is the study's."""
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))


def full_name(module: str) -> str:
    """A job's module is one within starmesh.studies, or else a user's."""
    import_from_study_folder()
    for name in (f"starmesh.studies.{module}", module):
        if _module_file(name):
            return name
    raise ModuleNotFoundError(module)


class Code(NamedTuple):
    """A job's module, and the functions that it calls by "module:function"."""

    module: str
    uses: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        uses = hashlib.sha256(" ".join(sorted(self.uses)).encode()).hexdigest()[:8]
        return f"{self.module}-{uses}" if self.uses else self.module

    def files(self) -> list[Path]:
        """Those modules and all that they import, at any depth or moment, but for libraries."""
        return _files(self)

    def checksum(self) -> str:
        return _checksum(self)


@cache
def _files(code: Code) -> list[Path]:
    pending = [full_name(code.module), *(address.partition(":")[0] for address in code.uses)]
    packages = {module.partition(".")[0] for module in pending}
    found: set[Path] = set()
    while pending:
        module = pending.pop()
        parent = module.rpartition(".")[0]
        pending += [parent] if parent else []
        top = module.partition(".")[0]
        if (top in packages or not _is_library(top)) and (file := _module_file(module)):
            # starmesh/__init__.py imports nothing until one of its names is used.
            if file not in found and module != "starmesh":
                pending += _imports(module, file)
            found.add(file)
    if packages != {"starmesh"}:  # a user's function may run any method by its name
        apart = PACKAGE / "studies", PACKAGE / "cli", PACKAGE / "template"
        found |= {
            file for file in PACKAGE.rglob("*.py") if not any(map(file.is_relative_to, apart))
        }
    return sorted(found, key=lambda file: (not file.is_relative_to(PACKAGE), file))


@cache
def _checksum(code: Code) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in _files(code))).hexdigest()


@cache
def _imports(module: str, file: Path) -> list[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for node in _statements(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{base}.{alias.name}" for alias in node.names]
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


@cache
def _module_file(module: str) -> Path | None:
    """Found without importing the module or its packages."""
    top, *rest = module.split(".")
    for place in _places(top):
        path = place.joinpath(*rest)
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
            if file.is_file():
                return file
    return None


@cache
def _places(top: str) -> list[Path]:
    """A top-level package's folders, or a top-level module's file without its extension."""
    spec = None if top == "__main__" else find_spec(top)
    if spec is None:
        return []
    alone = [Path(spec.origin).with_suffix("")] if spec.origin else []
    return list(map(Path, spec.submodule_search_locations or alone))


def _is_library(top: str) -> bool:
    return top in sys.stdlib_module_names or any(
        {"site-packages", "dist-packages"} & set(place.parts) for place in _places(top)
    )
