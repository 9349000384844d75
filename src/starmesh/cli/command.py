"""What every command gets: groups of options, progress, and errors as one line."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Annotated, Any

import typer

from starmesh.cli.options import GROUPS
from starmesh.coordinator.mpi_launch import RanksNeededError, launch, report_status
from starmesh.support.errors import StarmeshError
from starmesh.support.wording import speaking


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Make a function fit for Typer. A docstring's "Example:" paragraph keeps its line breaks."""
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    groups = {p.name: p.annotation for p in parameters if _is_group(p)}

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        try:
            with speaking("command line"):
                for name, group in groups.items():
                    arguments[name] = group(**{key: arguments.pop(key) for key in GROUPS[group]})
                status = _run(function, arguments)
        except BrokenPipeError:
            raise  # the reader has all it wants, and Typer ends quietly
        except OSError as error:
            place = error.filename or "cannot write the result"
            typer.echo(f"error: {place}: {error.strerror or error}", err=True)
            with suppress(OSError):  # or Python would try to flush it again as it exits
                sys.stdout.close()
            status = 1
        except (StarmeshError, MemoryError) as error:
            cause = " ".join(str(error).split()) or "out of memory"
            typer.echo(f"error: {cause}", err=True)
            status = 1
        report_status(status)
        raise typer.Exit(status)

    flat = [part for p in sorted(parameters, key=_is_group) for part in _flattened(p)]
    command.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    command.__doc__ = (inspect.getdoc(function) or "").replace("\nExample", "\n\b\nExample")
    return command


def _run(function: Callable[..., None], arguments: dict[str, Any]) -> int:
    from starmesh.cli.feedback import feedback

    try:
        with feedback():
            function(**arguments)
        sys.stdout.flush()
        return 0
    except RanksNeededError as needed:
        ranks = needed.ranks
    return launch(ranks, ["-m", "starmesh", *sys.argv[1:]])


def _is_group(parameter: inspect.Parameter) -> bool:
    return any(parameter.annotation is group for group in GROUPS)


def _flattened(parameter: inspect.Parameter) -> Iterator[inspect.Parameter]:
    if not _is_group(parameter):
        yield parameter.replace(kind=parameter.KEYWORD_ONLY)
        return
    for field in dataclasses.fields(parameter.annotation):
        option = Annotated[field.type, GROUPS[parameter.annotation][field.name]]  # type: ignore[name-defined]
        yield inspect.Parameter(
            field.name, parameter.KEYWORD_ONLY, default=field.default, annotation=option
        )
