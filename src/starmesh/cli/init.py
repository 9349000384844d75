"""starmesh init"""

import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from starmesh.support.errors import InputError

STUDY_FILES = ("Snakefile", "config", "profiles", "workflow", "data/published", "data/public.csv")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the study will live.")],
) -> None:
    """Write the workflow and configs of a study, to run and edit outside a checkout.

    Example:
      starmesh init my-study && cd my-study && snakemake --cores all
    """
    if taken := [name for name in STUDY_FILES if (folder / name).exists()]:
        raise InputError(f"{folder} already has {', '.join(taken)}; name a new folder")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a new folder")
    for name in STUDY_FILES:
        source = _template() / name
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copyfile(source, folder / name)
    typer.echo(f"Wrote a study to {folder}. Its settings are in config/default.yaml.")
    if find_spec("snakemake") is None:
        typer.echo("It needs the `study` extra: install starmesh again, as starmesh[study].")
    typer.echo(f"Run it with: cd {shlex.quote(str(folder))} && snakemake --cores all")


def _template() -> Path:
    """A wheel carries the study's files inside the package; a checkout has them at its root."""
    package = Path(__file__).parents[1]
    return package / "template" if (package / "template").is_dir() else package.parents[1]
