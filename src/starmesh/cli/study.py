"""starmesh study"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from starmesh.support.errors import InputError

if TYPE_CHECKING:
    from starmesh.studies.results import Results

HELP = "Guard a study's figures against changes, or set two studies side by side."
STUDY = "A study's config file, or its output folder."
Study = Annotated[Path, typer.Argument(metavar="STUDY", help=STUDY)]
Baselines = Annotated[
    Path | None,
    typer.Argument(
        metavar="[BASELINES]", help="Their folder; by default baselines/ and the output's name."
    ),
]


def check(study: Study, baselines: Baselines = None) -> None:
    """Compare a finished study's tables and images with their baselines.

    The status is 1 if any differs.

    Example:
      starmesh study check mine.yaml
    """
    _guard(study, baselines, accepting=False)


def accept(study: Study, baselines: Baselines = None) -> None:
    """Make a finished study's tables and images the baselines.

    Example:
      starmesh study accept mine.yaml
    """
    _guard(study, baselines, accepting=True)


def compare(
    first: Annotated[Path, typer.Argument(metavar="FIRST", help=STUDY)],
    second: Annotated[Path, typer.Argument(metavar="SECOND", help="Another.")],
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print every result, the equal ones too, as CSV.")
    ] = False,
) -> None:
    """Show the results that differ between two studies' tables of the same name.

    Example:
      starmesh study compare results/before results/after
    """
    studies = _results(first), _results(second)
    from starmesh.studies.matching import differences, side_by_side

    made = []
    for study in studies:
        if fault := study.first_fault(study.outputs("exhibits")):
            typer.echo(f"warning: {fault}", err=True)
        folder = study.folder / "figures"
        made.append([name for name in study.exhibits if (folder / f"{name}.csv").is_file()])
    if not (shared := [name for name in made[0] if name in made[1]]):
        raise InputError(f"{first} and {second} have no table or figure of the same name")
    for path, names in zip((first, second), made, strict=True):
        if alone := [name for name in names if name not in shared]:
            typer.echo(f"Only in {path}: {', '.join(alone)}", err=True)
    table = side_by_side(studies[0].folder / "figures", studies[1].folder / "figures", shared)
    typer.echo(table.to_csv(index=False) if as_csv else differences(table), nl=False)


SUBCOMMANDS = (check, accept, compare)


def _guard(study: Path, baselines: Path | None, accepting: bool) -> None:
    results = _results(study)
    from starmesh.studies.regression import guard

    if fault := results.first_fault(results.outputs("exhibits")):
        raise InputError(fault)
    baselines = baselines or Path("baselines", results.folder.resolve().name)
    if not accepting and not baselines.exists():
        raise InputError(
            f"there are no baselines in {baselines}; `starmesh study accept` makes them"
        )
    if not guard(results.folder / "figures", baselines, results.exhibits, accepting):
        raise typer.Exit(1)


def _results(study: Path) -> "Results":
    if find_spec("snakemake") is None:
        raise InputError("studies need the `study` extra: install starmesh[study]")
    from starmesh.studies.results import Results

    return Results.of(study)
