"""The spanner jobs: one for each graph of each sweep, then the figures and two tables."""

import math
from statistics import mean

from starmesh.spanners.catalogue import METHODS
from starmesh.studies.graphs.config import Source
from starmesh.studies.graphs.dataset import dealings, notes_of
from starmesh.studies.pipeline.plan import FIGURE, TABLE, Cost, Job, slug
from starmesh.studies.settings import as_columns
from starmesh.studies.spanners.config import (
    PAPER,
    USUAL_RULE,
    SpannerStudy,
    SpannerSweep,
    is_baseline,
)

PLOTS = {"curves": "spanners.figures:plot_spanner_sweep", "gap": "spanners.gap:plot_spanner_gap"}


def spanner_jobs(study: SpannerStudy, seed: int) -> list[Job]:
    """The jobs that make exhibits, in the order of the report."""
    jobs, rivalries = [], []
    for name, sweep in study.sweeps.items():
        runs = _run_jobs(name, sweep, study, seed)
        params = {"sweep": sweep.plain(), "notes": notes_of(study.graphs, sweep.graphs)}
        jobs.append(
            Job(PLOTS[sweep.show], f"figures/spanners/{name}", FIGURE, {"runs": runs}, params)
        )
        names = [method.name for method in sweep.methods]
        ran = PAPER in names and any(map(METHODS[PAPER].can_promise, sweep.stretches))
        rivalries += runs if ran and sweep.show == "curves" and any(map(is_baseline, names)) else []
    if rivalries:
        losses = "spanners.tables:tabulate_spanner_losses", "figures/spanners/losses", TABLE
        jobs.append(Job(*losses, {"runs": rivalries}))
    if bounds := study.bounds:
        [(_, largest)] = study.graphs[bounds.graph].replaced(n=max(bounds.vertices))
        repeats = largest.runs or study.runs
        measured = Job(
            "spanners.runs:run_spanner_bounds",
            "spanners/bounds",
            (".csv",),
            params={
                "graph": _plain(largest),
                "bounds": bounds.plain(),
                "runs": repeats,
                "seed": seed,
            },
            uses=[*_code(largest), str(METHODS[PAPER].function)],
            cost=Cost(_megabytes(largest), 0.05 * max(bounds.vertices) * repeats),
            stage="runs",
            runs_of="spanners",
        )
        table = "spanners.tables:tabulate_spanner_bounds", "figures/spanners/bounds", TABLE
        jobs.append(Job(*table, {"runs": measured}, {"notes": study.graphs[bounds.graph].note}))
    return jobs


def _run_jobs(name: str, sweep: SpannerSweep, study: SpannerStudy, seed: int) -> list[Job]:
    jobs = []
    for graph in sweep.graphs:
        for point, source in study.graphs[graph].replaced(n=max(sweep.vertices or [0]) or None):
            runs = source.runs or study.runs
            job = Job(
                "spanners.runs:run_spanners",
                f"spanners/runs/{name}/{graph}{slug(point)}",
                (".csv",),
                params={
                    "labels": {"graph": graph} | as_columns("dataset", point),
                    "graph": _plain(source),
                    "sweep": sweep.plain() | {"graphs": [graph]},
                    "runs": runs,
                    "seed": seed,
                },
                data_files=source.data_files(),
                uses=[*_code(source), *(method.address for method in sweep.methods)],
                cost=Cost(_megabytes(source), runs * _seconds(sweep, source)),
                stage="runs",
                runs_of="spanners",
            )
            jobs.append(job)
    return jobs


def _plain(source: Source) -> dict[str, object]:
    return source.recipe() | source.model_dump(mode="json", include={"assignment"})


def _code(source: Source) -> list[str]:
    rules = dealings(source, None, USUAL_RULE, ())
    return source.code() + [rule.address for rule, _ in rules if rule]


def _seconds(sweep: SpannerSweep, source: Source) -> float:
    """One run. Methods that count hops search from each root, and from about 50 more vertices."""
    vertices, edges = source.size()
    searches = sum(method.entry.hops_only for method in sweep.methods) * (mean(sweep.count) + 50)
    per_setting = 1 + 1e-5 * edges + 5e-5 * searches * mean(sweep.sites) * math.sqrt(vertices)
    return per_setting * math.prod(len(getattr(sweep, axis)) for axis in sweep.varied)


def _megabytes(source: Source) -> float:
    """The edges in several copies, and the tables of distances."""
    return 1000 + 200e-6 * source.size()[1]
