"""The `aggregation` section of a study, and the jobs that it stands for."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, PositiveInt, model_validator

from starmesh.studies.settings import DataFile, Grid, Name, Settings

Workload = Literal[
    "uniform", "sorted", "distinct", "repeated", "zipf", "clustered", "near-tied", "equal"
]
Method = Literal["fast", "fast-oracle", "paper", "paper-simple", "klw", "gather"]
Size = Annotated[int, Field(ge=3, le=24)]
Degree = Annotated[int, Field(ge=3, le=64)]

# Rough costs for each node at degree 4, which size the jobs' requests.
MICROSECONDS = {"fast": 60, "fast-oracle": 60, "paper": 400, "paper-simple": 170}
BYTES = 3500


class OwnGraph(Settings):
    """A connected graph from a file. Its weights play no part."""

    file: DataFile
    """An edge list or matrix, in any format that `starmesh info` reads."""
    columns: str | None = None
    """SOURCE,TARGET, where the file's header does not say."""


class Topology(NamedTuple):
    """A random regular graph of 2^size nodes, or one of the study's own graphs."""

    size: int = 0
    degree: int = 0
    own: str = ""

    @property
    def name(self) -> str:
        return f"own-{self.own}" if self.own else f"size{self.size}-degree{self.degree}"

    @property
    def weight(self) -> float:
        """Its nodes, counted at degree 4. A file is taken to be of middling size."""
        return 2**16 if self.own else 2**self.size * self.degree / 4


class Case(NamedTuple):
    """One job: every method, in every run, on one kind of network and of values."""

    topology: Topology
    values: str
    methods: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.topology.name}.{self.values}"


class AggregationStudy(Settings):
    """Three sweeps, each of which varies one of size, degree and distribution."""

    sizes: Grid[Size]
    """The sweep over N, as powers of two. Crossovers, phases and Table 1 come from it."""
    degrees: Grid[Degree] = (4,)
    """The sweep over the degree."""
    distributions: Grid[Workload] = ("uniform",)
    """The sweep over the distribution of the 32-bit values."""
    size: Size = 12
    """The power of two at which the other sweeps and the walk are measured."""
    degree: Degree = 4
    """The degree outside its own sweep."""
    distribution: Workload = "uniform"
    """The distribution outside its own sweep."""
    methods: Grid[Method] = ("fast", "fast-oracle", "paper", "paper-simple", "klw", "gather")
    """What to run. Each method answers the queries that it can."""
    largest: dict[Method, Size] = Field(default_factory=dict)
    """For a method, the power of two beyond which it is left out."""
    runs: PositiveInt = 3
    """Repeats, each with a new network, new values and new coins."""
    runs_from: dict[Size, PositiveInt] = Field(default_factory=dict)
    """Another number of repeats from a power of two upwards."""
    graphs: dict[Name, OwnGraph] = Field(default_factory=dict)
    """Networks of your own, by name."""

    @model_validator(mode="after")
    def _check_networks(self) -> Self:
        for case in self.cases().values():
            size, degree, own = case.topology
            if not own and degree >= 2**size:
                raise ValueError(f"degree {degree} is impossible on 2^{size} nodes")
            if not case.methods:
                raise ValueError(f"`largest` leaves no method at size {size}")
        return self

    def sweeps(self) -> dict[str, list[Case]]:
        usual = Topology(self.size, self.degree)
        return {
            "size": [self._case(usual._replace(size=size)) for size in self.sizes],
            "degree": [self._case(usual._replace(degree=degree)) for degree in self.degrees],
            "distribution": [self._case(usual, values) for values in self.distributions],
            "graphs": [self._case(Topology(own=name)) for name in self.graphs],
        }

    def cases(self) -> dict[str, Case]:
        return {case.name: case for sweep in self.sweeps().values() for case in sweep}

    def runs_on(self, topology: Topology) -> int:
        reached = [size for size in self.runs_from if size <= topology.size]
        return self.runs_from[max(reached)] if reached else self.runs

    def seconds(self, case: Case) -> float:
        each = sum(MICROSECONDS.get(method, 10) for method in case.methods) / 1e6
        return each * case.topology.weight * self.runs_on(case.topology)

    def megabytes(self, case: Case) -> float:
        return BYTES * case.topology.weight / 1e6

    def _case(self, topology: Topology, values: str | None = None) -> Case:
        methods = (m for m in self.methods if topology.size <= self.largest.get(m, topology.size))
        return Case(topology, values or self.distribution, tuple(methods))
