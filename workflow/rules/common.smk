# Functions for the rules, yours included.

from starmesh.studies.pipeline.plan import FIGURE, TABLE
from starmesh.studies.pipeline.sources import Code

CODE = {job.code.name: job.code for job in JOBS}


def code(module, uses=()):
    """The `code` input for a function in starmesh.studies.MODULE, or in your MODULE.

    `uses` lists the functions that it calls by their "module:function".
    """
    named = Code(module, frozenset(uses))
    CODE[named.name] = named
    return f"{OUT}/code/{named.name}.txt"


def figure_files(name):
    return multiext(f"{FIGURES}/{name}", *FIGURE)


def table_files(name):
    return multiext(f"{FIGURES}/{name}", *TABLE)


def run_files(sweep, family="schur"):
    """The raw runs of one sweep."""
    return [f"{OUT}/{job.output}" for job in JOBS if job.name.startswith(f"{family}/runs/{sweep}/")]


def from_record(jobs, read):
    """A function of the wildcards that gives `read` of the Job which they name."""
    named = {job.name: job for job in jobs}
    return lambda wildcards: read(named[wildcards.job])


def by_attempt(jobs, read):
    """A resource that is `read` of the Job's cost and of the attempt."""
    cost = from_record(jobs, lambda job: job.cost)
    return lambda wildcards, attempt: read(cost(wildcards), attempt)


def reported(name):
    """What `snakemake --report` shows of an exhibit, which is its picture or else its data."""
    picture = f"{FIGURES}/{name}.png"
    is_figure = any(maker.is_producer(picture) for maker in workflow.rules)
    return report(
        picture if is_figure else f"{FIGURES}/{name}.csv",
        caption=str(CAPTIONS.absolute() / f"{name}.rst"),
        category=section_of(name),
        labels={"exhibit": name.split("/", 1)[-1]},
    )
