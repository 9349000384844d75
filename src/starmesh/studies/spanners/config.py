"""The `spanners` section of a study."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from starmesh.studies.settings import DataFile, Grid, Name, Settings

Method = Literal[
    "smallest", "cheapest", "paper", "send-all", "bfs-trees", "needed-paths", "all-pairs"
]
Size = Annotated[int, Field(ge=2)]

AXES = ("count", "vertices", "sites", "stretch")
SUMMARIES = ("bounds", "losses")
OURS_AND_PAPER = {"smallest", "cheapest", "paper"}
NEEDS = {
    "knn": ("vertices", "k"),
    "erdos-renyi": ("vertices", "probability"),
    "barabasi-albert": ("vertices", "k"),
    "road": ("vertices",),
    "photo": ("file", "k"),
    "file": ("file",),
}


class SpannerGraph(Settings):
    """A graph to draw at random or to read."""

    kind: Literal["knn", "erdos-renyi", "barabasi-albert", "road", "photo", "file"]
    """The family, or where the graph comes from."""
    vertices: Size | None = None
    """For the random kinds. A road graph takes the largest square that fits."""
    k: PositiveInt | None = None
    """Neighbours of a point or pixel, or links of each new Barabási-Albert vertex."""
    dimension: PositiveInt = 2
    """Of the points of `knn`."""
    probability: Annotated[float, Field(gt=0, le=1)] | None = None
    """Of each edge of `erdos-renyi`."""
    file: DataFile | None = None
    """The photo, or a graph in any format that starmesh reads."""
    step: PositiveInt = 8
    """A photo keeps every `step`-th row and column."""
    lengths: bool = False
    """Use the lengths of `knn`, `road` or `file`. Otherwise distances are hops."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if lacking := [name for name in NEEDS[self.kind] if getattr(self, name) is None]:
            raise ValueError(f"kind {self.kind} needs {' and '.join(lacking)}")
        if self.lengths and self.kind not in ("knn", "road", "file"):
            raise ValueError(f"kind {self.kind} has no lengths")
        return self


class SpannerSweep(Settings):
    """One figure, along the one of `count`, `vertices`, `sites` and `stretch` that is a list."""

    graphs: Grid[Name]
    """One column of the figure each."""
    demand: Literal["sources", "pairs", "terminals"] = "sources"
    """Which distances are kept. The vertices are drawn at random."""
    count: Grid[PositiveInt] = (50,)
    """How many sources, pairs or terminals."""
    vertices: Grid[Size] | None = None
    """Sizes that replace the random graphs' own."""
    sites: Grid[PositiveInt] = (5,)
    """Each edge goes to a random site."""
    stretch: Grid[NonNegativeFloat] = (2.0,)
    """`paper` and `all-pairs` are left out below 2."""
    copies: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The chance that each other site also holds an edge."""
    methods: Grid[Method] = ("smallest", "cheapest", "paper", "send-all", "bfs-trees", "all-pairs")
    """Graphs with lengths take only smallest, cheapest and send-all."""

    @property
    def varied(self) -> list[str]:
        return [axis for axis in AXES if len(getattr(self, axis) or ()) > 1]

    @model_validator(mode="after")
    def _one_axis(self) -> Self:
        if len(self.varied) != 1:
            raise ValueError(f"exactly one of {', '.join(AXES)} must list several values")
        return self


Slope = Annotated[Grid[Size], Field(min_length=2)]


class SpannerBounds(Settings):
    """Growth of the five constructions. One list varies while the others stay at their middle."""

    graph: Name
    """A random graph that is dense enough for its spanners to be smaller than it."""
    vertices: Slope
    """Values of n."""
    sites: Slope
    """Values of s."""
    sources: Slope
    """Values of |S|."""
    pairs: Slope
    """Values of |P|."""
    terminals: Slope
    """Values of |T|."""


class SpannerStudy(Settings):
    """Size, stretch, traffic and rounds of the spanner methods."""

    runs: PositiveInt = 1
    """Repetitions, each with its own graph, demand and sites."""
    graphs: dict[Name, SpannerGraph]
    """The graphs, by name."""
    sweeps: dict[Name, SpannerSweep] = Field(default_factory=dict)
    """The figures, by name."""
    bounds: SpannerBounds | None = None
    """The table of Theorems 1 and 2 and Corollary 1."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, sweep in self.sweeps.items():
            if name in SUMMARIES:
                raise ValueError(f"{name} is the name of a table; call the sweep something else")
            for graph in sweep.graphs:
                self._require_suitable(graph, f"sweep {name}", bool(sweep.vertices), sweep.methods)
        if self.bounds:
            self._require_suitable(self.bounds.graph, "bounds", True, ("paper",))
        return self

    def _require_suitable(
        self, name: str, user: str, resized: bool, methods: tuple[str, ...]
    ) -> None:
        if name not in self.graphs:
            raise ValueError(f"{user} names the graph {name}, which is not under graphs")
        if resized and "vertices" not in NEEDS[self.graphs[name].kind]:
            raise ValueError(f"{user} sets vertices, but {name} is read from a file")
        if self.graphs[name].lengths and set(methods) - {"smallest", "cheapest", "send-all"}:
            raise ValueError(f"{user} has methods that count hops, but {name} has lengths")
