"""From sweeps to jobs. Each job has a name that says all that sets it apart, for its file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from starmesh.studies.pipeline.public import locate
from starmesh.studies.schur.config import Dataset, GraphFile, Photo, SchurStudy, Sweep, Synthetic

RUN_KEYS = {"runs_per_job", "note", "reconstruction", "assignment"}
BYTES_PER_EDGE_IN_FILE = 6
USUAL_PIXELS = 100_000
USUAL_EDGES = 100_000
THREADED_EDGES = 5e6
MAX_THREADS = 8

Request = tuple[str, float | None, float | None]
"""A method, with its ε or its budget."""


@dataclass(frozen=True)
class Cost:
    """What a job is expected to need. The rates are rounded up from the jobs of `make paper`."""

    megabytes: float
    seconds: float
    threads: int = 1


@dataclass(frozen=True, eq=False)
class Variant:
    """A dataset with a sweep's n and kernel in place."""

    dataset: str
    settings: Dataset

    @property
    def kernel(self) -> str:
        return getattr(self.settings, "kernel", "none")

    @cached_property
    def name(self) -> str:
        size = f".n{self.settings.n}" if isinstance(self.settings, Synthetic) else ""
        return f"{self.dataset}{size}.{self.kernel}".removesuffix(".none")

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """The settings that shape the graph, and no others, so that only they rebuild it."""
        skipped = RUN_KEYS if isinstance(self.settings, Synthetic) else RUN_KEYS | {"runs"}
        return self.settings.model_dump(mode="json", exclude=skipped)

    @property
    def builder(self) -> str:
        """The module that makes its graph."""
        return "graph_file" if isinstance(self.settings, GraphFile) else "points"

    @property
    def files(self) -> list[Path]:
        return [] if isinstance(self.settings, Synthetic) else [locate(self.settings.file)]

    @property
    def stored_edges(self) -> float:
        return self.edges * (self.settings.runs if isinstance(self.settings, Synthetic) else 1)

    @property
    def threads(self) -> int:
        """Small graphs get one thread: their jobs are many, and gain nothing from more."""
        return MAX_THREADS if self.edges >= THREADED_EDGES else 1

    @property
    def cost(self) -> Cost:
        per_edge = 150e-6 if self.edges < THREADED_EDGES or self.builder != "points" else 30e-6
        return Cost(per_edge * self.stored_edges, 5e-7 * self.stored_edges, self.threads)

    @cached_property
    def edges(self) -> float:
        """A guess from above, made before the graph exists, to size its jobs' resources."""
        match self.settings:
            case Synthetic(n=n, k=k):
                return n * k / 2
            case Photo(k=k, step=step) as photo:
                return _pixels(photo) / step**2 * k / 2
            case GraphFile(file=file):
                path = locate(file)
                return (
                    path.stat().st_size / BYTES_PER_EDGE_IN_FILE if path.exists() else USUAL_EDGES
                )


@dataclass(frozen=True, eq=False)
class Case:
    """One job of a sweep: some runs at one point of its grid, for every method and ε."""

    sweep: str
    variant: Variant
    assignment: str
    sites: int
    rate: float
    batch: range
    """The runs whose exact results share a file."""
    runs: range
    requests: list[Request]

    @property
    def split_cost(self) -> Cost:
        return Cost(80e-6 * self.variant.stored_edges, 3e-7 * self.variant.stored_edges)

    @property
    def exact_cost(self) -> Cost:
        edges = self.variant.edges
        return Cost(self._working_mb(60), 1e-6 * edges * len(self.batch), self.variant.threads)

    @property
    def cost(self) -> Cost:
        fitted = sum(method == "budget" for method, _, _ in self.requests)
        seconds = self.variant.edges * (4e-6 + 1e-6 * len(self.requests)) + 2 * fitted
        return Cost(self._working_mb(140), seconds * len(self.runs), self.variant.threads)

    def _working_mb(self, bytes_per_edge: int) -> float:
        """Fill makes up most of a small graph's memory, and less of a dense one's."""
        return 1e-6 * bytes_per_edge * self.variant.edges + min(2000, 1e-3 * self.variant.edges)

    @property
    def split_name(self) -> str:
        return f"{self.variant.name}.{self.assignment}{self.sites}"

    @property
    def exact_name(self) -> str:
        return f"{self.variant.name}.rate{self.rate}.runs{self.batch[0]}-{self.batch[-1]}"

    @property
    def name(self) -> str:
        return f"{self.sweep}/{self.split_name}.rate{self.rate}.runs{self.runs[0]}-{self.runs[-1]}"

    def labels(self) -> dict[str, Any]:
        """The columns that place its rows in the sweep."""
        return {
            "sweep": self.sweep,
            "dataset": self.variant.dataset,
            "reconstruction": self.variant.settings.reconstruction,
            "kernel": self.variant.kernel,
            "assignment": self.assignment,
            "sites": self.sites,
            "rate": self.rate,
        }


class SchurJobs:
    """Every job of a study, by name. Sweeps share graphs, splits and exact results."""

    def __init__(self, study: SchurStudy) -> None:
        self.sweeps = study.all_sweeps()
        self.of_sweep = {
            name: list(_cases(name, sweep, study.datasets)) for name, sweep in self.sweeps.items()
        }
        cases = [case for cases in self.of_sweep.values() for case in cases]
        self.cases = {case.name: case for case in cases}
        self.variants = {case.variant.name: case.variant for case in cases}
        self.splits = {case.split_name: case for case in cases}
        self.exacts = {case.exact_name: case for case in cases}
        self.pictures = {case.variant.dataset: case for case in reversed(cases)}


def _cases(name: str, sweep: Sweep, datasets: dict[str, Dataset]) -> Iterator[Case]:
    requests = list(_requests(sweep))
    for dataset, n, kernel in product(sweep.dataset, sweep.n or [None], sweep.kernel or [None]):
        changes = {key: value for key, value in {"n": n, "kernel": kernel}.items() if value}
        settings = datasets[dataset].model_copy(update=changes)
        variant = Variant(dataset, settings)
        size, wanted = settings.runs_per_job or settings.runs, sweep.runs or settings.runs
        grid = sweep.assignment or [settings.assignment], sweep.sites, sweep.rate
        for (assignment, sites, rate), first in product(product(*grid), range(0, wanted, size)):
            batch = range(first, min(first + size, settings.runs))
            runs = range(first, min(first + size, wanted))
            yield Case(name, variant, assignment, sites, rate, batch, runs, requests)


def _requests(sweep: Sweep) -> Iterator[Request]:
    for method in sweep.methods:
        if method == "send-all":
            yield method, None, None
        elif method == "budget":
            yield from ((method, None, share) for share in sweep.budget)
        else:
            yield from ((method, epsilon, None) for epsilon in sorted(sweep.epsilon))


def _pixels(photo: Photo) -> int:
    from PIL import Image

    if photo.resize:
        return photo.resize[0] * photo.resize[1]
    try:
        with Image.open(locate(photo.file)) as image:
            return image.width * image.height
    except OSError:  # not fetched yet, or damaged: the job that reads it will say so
        return USUAL_PIXELS
