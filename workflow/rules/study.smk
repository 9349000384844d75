# The validated config, and where a study keeps its files.

import sys
from pathlib import Path

from starmesh.studies.config import load_study
from starmesh.studies.pipeline.folder import claim, remove_partial_files, write_index
from starmesh.studies.pipeline.plan import FIGURE, TABLE
from starmesh.support.errors import InputError

WRITING = workflow.is_main_process and not workflow.dryrun
try:
    study = load_study(config)
    JOBS = study.jobs()
    if WRITING:
        claim(Path(study.output))
except InputError as error:
    sys.exit(f"starmesh: {error}")

OUT = Path(study.output)
FIGURES = OUT / "figures"
JOB = Path(workflow.basedir, "workflow/scripts/job.py")

# The exhibits' names, in the order in which the report shows them.
EXHIBITS = [name for job in JOBS for name in job.exhibits]
# The report shows an exhibit with the params of its job, unless fuller settings are given here.
EXHIBIT_SETTINGS = {name: job.settings for job in JOBS if job.settings for name in job.exhibits}


def figure_files(name):
    return multiext(f"{FIGURES}/{name}", *FIGURE)


def table_files(name):
    return multiext(f"{FIGURES}/{name}", *TABLE)


def run_files(sweep, family="schur"):
    """The raw runs of one sweep."""
    return [f"{OUT}/{job.output}" for job in JOBS if job.name.startswith(f"{family}/runs/{sweep}/")]
