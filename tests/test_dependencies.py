"""pyproject.toml declares every package that the source imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_modules():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def canonical(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_package_is_declared_with_a_minimum():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = project["dependencies"], *project["optional-dependencies"].values()
    declared = {canonical(line) for group in groups for line in group if ">=" in line}
    providers = packages_distributions()
    needed = set(imported_modules()) - sys.stdlib_module_names - {"starmesh"}
    assert "numba" in needed
    undeclared = {
        module
        for module in needed & providers.keys()  # an extra may be absent
        if not declared & set(map(canonical, providers[module]))
    }
    assert not undeclared
