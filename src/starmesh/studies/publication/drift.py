"""Whether published figures still follow from the code and the config.

Rerunning a study takes too long for a test, so each family reruns its cheapest jobs, for one run.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from starmesh.studies.config import load_study, written_settings
from starmesh.studies.exhibits.tables import read_runs
from starmesh.studies.pipeline.job import call, store
from starmesh.studies.pipeline.plan import Job, with_inputs
from starmesh.studies.pipeline.public import DOWNLOADS, checksum, fetch
from starmesh.studies.publication import manifest as manifests
from starmesh.studies.publication.manifest import Record
from starmesh.studies.publication.redraw import drawn, stored_runs
from starmesh.studies.regression import table_changes
from starmesh.support import progress

UNREPEATABLE = ["seconds", "code_version"]
Findings = Iterator[tuple[str, list[str]]]
"""What was checked, each with how it differs."""


def verify(config: Path, folder: Path, seconds: float) -> Findings:
    """Check a published folder.

    Its files must be those of the manifest, and its config and data today's. A sample of the raw
    runs of each family must come out the same again, and so must the tables and pages drawn from
    them. The tolerances are those of `regression`.

    Args:
        config: The study's config file.
        folder: Where it was published.
        seconds: The CPU time for each family's sample, by the jobs' estimates. At least one job
            of each family runs.
    """
    manifest, jobs = manifests.read_manifest(folder), load_study({"extends": config}).jobs()
    yield f"the files in {folder}", (faults := _changed_files(folder, manifest))
    yield f"the settings and data of {config}", (changes := _changed_plan(config, jobs, manifest))
    if faults or changes:
        return
    sample = sample_of(jobs, seconds)
    with stored_runs(folder) as runs, tempfile.TemporaryDirectory() as scratch:
        for job in sample:
            progress.report(f"recomputing {job.output}")
            fresh = _first_run(job, Path(scratch))
            yield job.output, _changed_runs(read_runs([runs / job.output]), fresh, bool(job.sample))
        sampled = {job.output for job in sample}
        fed = [job for job in jobs if any(one.output in sampled for one in with_inputs([job]))]
        for name, exhibit in drawn(manifest, [name for job in fed for name in job.exhibits], runs):
            table, page = Path(scratch, f"{name}.csv"), Path(scratch, f"{name}.md")
            exhibit.write(table)
            exhibit.write(page)
            changes = table_changes(read_runs([folder / f"{name}.csv"]), read_runs([table]))
            if page.read_bytes() != (folder / f"{name}.md").read_bytes():
                changes.append("its page reads differently when it is redrawn")
            yield f"{folder / name}", changes


def sample_of(jobs: list[Job], seconds: float) -> list[Job]:
    """Per family its cheapest job, and while time lasts the cheapest that run other methods.

    Jobs that need a download come last, and only as a family's first.
    """
    sample: list[Job] = []
    candidates = sorted((job for job in jobs if job.runs_of), key=_price)
    for family in dict.fromkeys(job.runs_of for job in jobs if job.runs_of):
        first, *others = (job for job in candidates if job.runs_of == family)
        sample.append(first)
        covered, spent = set(first.uses), _price(first)[1]
        for job in others:
            downloads, cost = _price(job)
            if set(job.uses) - covered and not downloads and spent + cost <= seconds:
                sample.append(job)
                covered, spent = covered | set(job.uses), spent + cost
    return sample


def _price(job: Job) -> tuple[bool, float]:
    """Whether a job needs public files, and the CPU seconds of its inputs and first run."""
    *inputs, _ = chain = with_inputs([job])
    runs = job.params.get("runs", 1)
    own = job.cost.seconds / (len(runs) if isinstance(runs, list) else runs)
    downloads = any(file.parent == DOWNLOADS for one in chain for file in one.data_files)
    return downloads, own + sum(one.cost.seconds for one in inputs)


def recompute(job: Job, scratch: Path, **changes: Any) -> Any:
    """What a job returns, with some params changed. The jobs that it reads write to `scratch`."""
    for source in job.sources():
        if isinstance(source, Job) and not (scratch / source.output).exists():
            store(recompute(source, scratch), [scratch / source.output], code_version="")
        elif isinstance(source, Path) and source.parent == DOWNLOADS and not source.exists():
            fetch(source.name)
    inputs = {key: path for key, path in job.input_paths(scratch).items() if key in job.inputs}
    return call(job.function, {**inputs, **job.params, **changes})


def _first_run(job: Job, scratch: Path) -> pd.DataFrame:
    """As it reads from a file."""
    cut = dict(job.sample)
    if runs := job.params.get("runs"):
        cut.setdefault("runs", runs[:1] if isinstance(runs, list) else 1)
    store(recompute(job, scratch, **cut), [scratch / "sample.csv"], code_version="")
    return read_runs([scratch / "sample.csv"])


def _changed_runs(stored: pd.DataFrame, fresh: pd.DataFrame, is_cut: bool) -> list[str]:
    """A column that is new changes no figure, so it does not count."""
    if "run" in stored and "run" in fresh:
        stored = stored[stored["run"].isin(fresh["run"])]
    stored = stored.head(len(fresh)) if is_cut else stored
    stored = stored.drop(columns=UNREPEATABLE, errors="ignore")
    return table_changes(stored, fresh[[column for column in stored if column in fresh]])


def _changed_files(folder: Path, manifest: Record) -> list[str]:
    listed, present = manifests.listed_files(manifest), manifests.present_files(folder)
    return [
        *(f"{name} is not in the manifest" for name in sorted(present - set(listed))),
        *(f"{name} is missing" for name in listed if name not in present),
        *(
            f"{name} has been changed"
            for name in listed
            if name in present and checksum(folder / name) != listed[name]
        ),
    ]


def _changed_plan(config: Path, jobs: list[Job], manifest: Record) -> list[str]:
    settings = json.loads(json.dumps(written_settings(config)))
    if changes := [f"{key} has changed" for key in _differing(manifest["config"], settings)]:
        return changes
    published = {name for name, entry in manifest["exhibits"].items() if "function" in entry}
    planned = {name for job in jobs for name in job.exhibits}
    changes += [f"{name} is planned, but not published" for name in sorted(planned - published)]
    changes += [f"{name} is no longer planned" for name in sorted(published - planned)]
    for job in jobs:
        if (entry := manifest["jobs"].get(job.output)) is None:
            changes += [f"{job.output} is planned, but was not run"] * bool(job.runs_of)
        elif not job.exhibits:  # files that an exhibit reads can change, if it is then redrawn
            now = manifests.data_of(job)
            changes += [f"{file} has changed" for file in _differing(entry["data"], now)]
    return list(dict.fromkeys(changes))


def _differing(before: Record, after: Record, prefix: str = "") -> Iterator[str]:
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differing(old, new, f"{prefix}{key}.")
        elif old != new:
            yield f"{prefix}{key}"
