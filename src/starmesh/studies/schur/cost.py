"""What Schur jobs are expected to take, from the size of their graph.

Rates are CPU seconds on an AMD EPYC. They are fitted to the `seconds` in the raw runs of
config/paper.yaml, on graphs of 3,000 to 76 million edges, and mostly hold within a factor of 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from starmesh.studies.choice import Request
from starmesh.studies.graphs.plan import STORED_BYTES_PER_EDGE, threads_for
from starmesh.studies.pipeline.plan import Cost

CODING = 1.5e-6  # per edge that is coded and decoded
# Per edge of the graph and request, beyond the coordinator's elimination. Others take `CODING`.
SITE_RATES = {"certified": 2.5e-6, "board": 3e-6, "board-local-ss": 3.5e-6, "budget": 4e-6}
SAMPLING = ("local-ss", "local-sc")  # their sites eliminate once for all requests
ROW_BYTES = 300  # of raw runs


@dataclass(frozen=True)
class Size:
    """A graph's vertices, edges and terminals, as guessed before it exists."""

    n: float
    edges: float
    terminals: float

    @property
    def elimination(self) -> float:
        """A geometric graph's fronts are about as wide as a multiple of its degree."""
        return 0.005 + 1.5e-7 * self.edges + 2.6e-10 * self.edges**2 / max(1, self.n)

    @property
    def check(self) -> float:
        """Measuring one result's error. A file's vertices may be guessed far too high."""
        return 3e-10 * min(self.terminals, 10 * self.edges ** (1 / 3)) ** 3

    def split(self, sites: int, draws: int) -> Cost:
        stored = draws * (STORED_BYTES_PER_EDGE * self.edges + 8 * self.n * sites) / 1e6
        return Cost(80e-6 * self.edges * draws, 0.3 + 2e-7 * self.edges * draws, 1, stored)

    def exact(self, runs: int) -> Cost:
        # All pairs, with a tenth more terminals: a photo's vertices are only guessed.
        stored = runs * STORED_BYTES_PER_EDGE * (1.1 * self.terminals) ** 2 / 2e6
        seconds = 0.3 + runs * self.elimination
        return Cost(self._working_mb(60), seconds, threads_for(self.edges), stored)

    def protocols(self, requests: Sequence[Request], runs: int) -> Cost:
        seconds = sum(map(self._answer, requests))
        for (use, projected), _ in groupby(
            (r.use, r.parameters.get("projected")) for r in requests
        ):
            seconds += (use in SAMPLING) * (2 if projected else 4) * self.elimination
        stored = ROW_BYTES * len(requests) * runs / 1e6
        return Cost(self._working_mb(140), 0.5 + runs * seconds, threads_for(self.edges), stored)

    def _answer(self, request: Request) -> float:
        rate = SITE_RATES.get(request.use, CODING)
        if request.use in SAMPLING:  # a sample has fewer edges, and is coded only if it is rounded
            rate = CODING / 2 * ("weight_bits" in request.parameters)
        fits = {"certified": 0.1, "budget": min(1.5, 4e-5 * self.edges)}.get(request.use, 0)
        return self.elimination + self.check + rate * self.edges + fits

    def _working_mb(self, bytes_per_edge: int) -> float:
        """Fill makes up most of a small graph's memory, and less of a dense one's."""
        return 1e-6 * bytes_per_edge * self.edges + min(2000, 1e-3 * self.edges)
