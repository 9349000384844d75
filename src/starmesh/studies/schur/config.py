"""The `schur` section of a config file."""

import math
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from starmesh.io.options import DEFAULTS, Decimal, Meaning, Repeats
from starmesh.studies.settings import DataFile, Grid, Name, Settings

Kernel = Literal["reciprocal", "gaussian"]
Assignment = Literal["sectors", "strips", "random", "metis"]
Method = Literal["send-all", "local-ss", "local-sc", "certified", "budget"]
Fraction = Annotated[float, Field(gt=0, le=1)]

PUBLISHED_METHODS: tuple[Method, ...] = ("local-ss", "local-sc")


class DatasetBase(Settings):
    """Keys that every dataset has."""

    runs: PositiveInt = 5
    """Runs for each setting. They differ in terminals, sampling and, if synthetic, points."""
    runs_per_job: PositiveInt | None = None
    """Runs that share a job; all by default. Use 1 for a large graph."""
    note: str = ""
    """What the data is and whose; added to its captions."""
    reconstruction: bool = False
    """Marks a guess at an input that was not published. Every output says so."""


class Points(DatasetBase):
    """Keys of every mutual k-nearest-neighbour graph."""

    k: int = Field(ge=2)
    """Neighbours of a point, itself included."""
    sigma: PositiveFloat
    """The kernel's width σ."""
    kernel: Kernel = "reciprocal"
    """`reciprocal` is the released code's exp(-(1/d)²/2σ²), `gaussian` the paper's exp(-d²/2σ²)."""
    assignment: Assignment = "strips"
    """How edges are dealt to sites."""


class Synthetic(Points):
    """Points drawn afresh for each run."""

    kind: Literal["circles", "gaussians"]
    """Two concentric circles, or four Gaussian clouds."""
    n: int = Field(2000, ge=2)
    """Points."""


class Photo(Points):
    """A photo's pixels as points (row, column, R, G, B)."""

    kind: Literal["photo"]
    """Marks the dataset as a photo."""
    file: DataFile
    """A path, `sklearn:china.jpg`, or `public:NAME` for a file in `data/public.csv`."""
    resize: tuple[PositiveInt, PositiveInt] | None = None
    """Rows and columns to resize to."""
    step: PositiveInt = 1
    """Then keep every step-th row and column."""


class GraphFile(DatasetBase):
    """A graph in any format that `starmesh info` reads."""

    kind: Literal["file"]
    """Marks the dataset as a graph file."""
    file: DataFile
    """A path, or `public:NAME` for a file in `data/public.csv`."""
    columns: str | None = None
    """As `--columns`: SOURCE,TARGET or SOURCE,TARGET,WEIGHT."""
    weights: Meaning | None = None
    """As `--weights`: what a weight means."""
    repeats: Repeats = DEFAULTS.repeats
    """As `--repeats`: what a repeated edge means."""
    variable: str | None = None
    """As `--variable`: the matrix to take from a `.mat` file."""
    decimal: Decimal = DEFAULTS.decimal
    """As `--decimal`: the decimal mark."""
    encoding: str = DEFAULTS.encoding
    """As `--encoding`."""
    assignment: Literal["random", "metis"] = "metis"
    """How edges are dealt to sites."""


Dataset = Annotated[Synthetic | Photo | GraphFile, Field(discriminator="kind")]


class Sweep(Settings):
    """A grid of settings and the figure or table made from it. A list makes a key an axis."""

    dataset: Grid[Name]
    """Names under `datasets`."""
    epsilon: Grid[Fraction] = (0.3,)
    """The error ε asked for."""
    sites: Grid[PositiveInt] = (5,)
    """Sites."""
    rate: Grid[Fraction] = (0.05,)
    """The share of vertices that are terminals. A small file gets at least two."""
    n: Grid[Annotated[int, Field(ge=2)]] | None = None
    """Replaces a synthetic dataset's `n`."""
    kernel: Grid[Kernel] | None = None
    """Replaces the dataset's `kernel`."""
    assignment: Grid[Assignment] | None = None
    """Replaces the dataset's `assignment`."""
    methods: Grid[Method] = PUBLISHED_METHODS
    """Protocols to run."""
    budget: Grid[Fraction] = (0.04, 0.08, 0.16, 0.32, 0.64)
    """What the `budget` method may send, as shares of the edges. One too small is left out."""
    weight_bits: Annotated[int, Field(ge=1, le=52)] | None = None
    """Bits kept of each weight, for all sampling methods alike. By default each method decides."""
    runs: PositiveInt | None = None
    """Use only the dataset's first so many runs."""
    show: Literal["curves", "table", "tradeoff"] = "curves"
    """Cost, error and size along an axis; the same as a table; or error against cost."""

    @model_validator(mode="after")
    def _methods_can_be_shown(self) -> Self:
        if self.show != "tradeoff" and ("budget" in self.methods or self.methods == ("send-all",)):
            raise ValueError("budget, and send-all by itself, take no ε, so need `show: tradeoff`")
        return self


class SchurStudy(Settings):
    """The `schur` section."""

    datasets: dict[Name, Dataset] = Field(min_length=1)
    """Graphs by name. One that no sweep names gets a standard set of sweeps."""
    sweeps: dict[Name, Sweep] = Field(default_factory=dict)
    """Sweeps by name. One named like a figure in `data/published` is scored against it."""

    def all_sweeps(self) -> dict[str, Sweep]:
        named = {dataset for sweep in self.sweeps.values() for dataset in sweep.dataset}
        sweeps = dict(self.sweeps)
        for dataset in self.datasets:
            if dataset not in named:
                sweeps = _standard_sweeps(dataset) | sweeps
        return self.sweeps | sweeps

    @model_validator(mode="after")
    def _sweeps_fit_their_datasets(self) -> Self:
        for name, sweep in self.all_sweeps().items():
            for dataset in sweep.dataset:
                if dataset not in self.datasets:
                    raise ValueError(f"sweeps.{name}.dataset: {dataset} is not under datasets")
                if fault := _misfit(sweep, self.datasets[dataset]):
                    raise ValueError(f"sweeps.{name} on {dataset}: {fault}")
        return self


def _standard_sweeps(dataset: str) -> dict[str, Sweep]:
    epsilon = (0.2, 0.3, 0.5, 0.7, 0.9)
    base = Sweep(dataset=(dataset,), methods=(*PUBLISHED_METHODS, "certified"))
    changes: dict[str, dict[str, Any]] = {
        "epsilon": {"epsilon": epsilon},
        "sites": {"sites": (2, 5, 10)},
        "tradeoff": {"epsilon": epsilon, "methods": get_args(Method), "show": "tradeoff"},
    }
    return {f"{dataset}-{name}": base.model_copy(update=change) for name, change in changes.items()}


def _misfit(sweep: Sweep, dataset: Dataset) -> str | None:
    assignments = set(sweep.assignment or [dataset.assignment])
    if sweep.runs and sweep.runs > dataset.runs:
        return f"runs is {sweep.runs}, but the dataset has only {dataset.runs}"
    if sweep.n and not isinstance(dataset, Synthetic):
        return "only a synthetic dataset has an n to replace"
    if isinstance(dataset, GraphFile) and (sweep.kernel or assignments - {"random", "metis"}):
        return "a graph file has no points, so it takes no kernel, sectors or strips"
    if "strips" in assignments and any(sites > 5 and sites % 5 for sites in sweep.sites):
        return "strips need at most 5 sites or a multiple of 5"
    if isinstance(dataset, Photo) and dataset.resize:
        n = math.prod(math.ceil(side / dataset.step) for side in dataset.resize)
        if dataset.k > n:
            return f"k is {dataset.k}, but there are only {n} pixels"
    if isinstance(dataset, Synthetic):
        n = min(sweep.n or [dataset.n])
        if dataset.k > n:
            return f"k is {dataset.k}, but there are only {n} points"
        if terminal_count(n, min(sweep.rate)) < 2:
            return f"rate {min(sweep.rate)} of {n} vertices leaves fewer than 2 terminals"
    return None


def terminal_count(n: int, rate: float) -> int:
    """floor(rate·n), where 0.29 of 100 is 29 and not 28."""
    return int(round(rate * n, 6))
