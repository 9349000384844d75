"""The `dynamic` section of a config file."""

from pydantic import Field, PositiveInt

from starmesh.studies.schur.config import Fraction, SchurStudy, Sweep
from starmesh.studies.settings import Grid, Name, Settings


class DynamicStudy(Settings):
    """The `dynamic` section."""

    dataset: Grid[Name]
    """Names under `schur.datasets`."""
    epsilon: Fraction = 0.3
    """The error ε asked for."""
    sites: PositiveInt = 5
    """Sites."""
    rate: Fraction = 0.05
    """The share of vertices that are terminals."""
    updates: PositiveInt = 10_000
    """Insertions, deletions and weight changes, in equal shares."""
    far_share: float = Field(0.05, ge=0, le=1)
    """The share of insertions that go to a random vertex; the others close a triangle."""
    interval: PositiveInt = 100
    """Updates between two runs of LocalSC, and between two measurements."""
    runs: PositiveInt = 1
    """Use the dataset's first so many runs, each with its own updates."""

    def as_sweep(self, schur: SchurStudy | None) -> SchurStudy:
        """A sweep with the same graphs, sites and terminals. Raises ValueError if none fits."""
        known = schur.datasets if schur else {}
        if missing := [name for name in self.dataset if name not in known]:
            raise ValueError(f"dynamic.dataset: {missing[0]} is not under schur.datasets")
        sweep = Sweep(dataset=self.dataset, sites=(self.sites,), rate=(self.rate,), runs=self.runs)
        datasets = {name: known[name] for name in self.dataset}
        return SchurStudy(datasets=datasets, sweeps={"dynamic": sweep})
