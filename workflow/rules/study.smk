# The validated config, and where a study keeps its files.

import sys
from pathlib import Path

from starmesh.studies.config import load_study
from starmesh.studies.pipeline.folder import claim, remove_partial_files
from starmesh.support.errors import InputError

try:
    study = load_study(config)
    if workflow.is_main_process and not workflow.dryrun:
        claim(Path(study.output))
except InputError as error:
    sys.exit(f"starmesh: {error}")

OUT = Path(study.output)
FIGURES = OUT / "figures"
JOB = Path(workflow.basedir, "workflow/scripts/job.py")

# Each family adds its exhibits' names, in the order in which the report shows them.
EXHIBITS = []
# The report shows an exhibit with the params of its job, unless fuller settings are given here.
EXHIBIT_SETTINGS = {}


def figure_files(name):
    return multiext(f"{FIGURES}/{name}", ".md", ".csv", ".png", ".pdf")


def table_files(name):
    return multiext(f"{FIGURES}/{name}", ".md", ".csv", ".tex")
