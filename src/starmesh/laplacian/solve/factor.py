"""The direct `Reducer`: one subtraction-free elimination, whose rows are kept."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian.multifrontal.elimination import eliminate
from starmesh.laplacian.multifrontal.plan import Plan, make_plan
from starmesh.laplacian.multifrontal.remainder import Remainder
from starmesh.laplacian.ordering.choice import best_ordering
from starmesh.laplacian.schur.star_mesh import Peeling, peel
from starmesh.laplacian.solve.substitution import Panels, pass_fronts, pass_stars
from starmesh.support.arrays import Floats, Vertices
from starmesh.support.memory import fits_in_memory
from starmesh.support.threads import parallel_map, serial_blas

COLUMNS_AT_ONCE = 64  # per thread: more fill the vector registers, and fewer stay in the cache
FEWEST_SHARED_VALUES = 50_000  # below this, a second thread costs more than it saves


class Factor:
    """A `Reducer` for positive weights. Build one with `Factor.within`."""

    def __init__(
        self, graph: Graph, terminals: Vertices, peeling: Peeling | None, plan: Plan
    ) -> None:
        self._terminals, self._stars = terminals, peeling and peeling.stars
        self._core = peeling.graph if peeling else graph
        self._done = done = eliminate(self._core, plan, keep_rows=True)
        fronts = plan.fronts
        vertex = peeling.survivors[fronts.order] if peeling else fronts.order
        self._panels = Panels(fronts, done.panels, done.panel_start, vertex, done.scale)
        self._widest = int((np.diff(fronts.first) + np.diff(fronts.boundary_start)).max(initial=0))

    @staticmethod
    def within(graph: Graph, terminals: Vertices, limit: float) -> Factor | None:
        """The factor, unless it takes more than `limit` operations or does not fit in memory."""
        peeling = peel(graph, terminals)
        core = peeling.graph if peeling else graph
        kept = np.arange(len(terminals), dtype=np.int32) if peeling else terminals
        ordering = best_ordering(core, kept, limit=limit)
        if ordering.cost > limit or not fits_in_memory(ordering.least_bytes):
            return None
        plan = make_plan(core, ordering)
        size = plan.bytes + 8 * int(plan.panel_sizes.sum()) + 12 * len(terminals) ** 2
        return Factor(graph, terminals, peeling, plan) if fits_in_memory(size) else None

    def complement(self) -> Graph:
        return Remainder(self._core, self._panels.fronts).collect(self._done)

    def move(self, currents: Floats) -> Floats:
        self._substitute(currents, None)
        return currents[self._terminals]

    def extend(self, potentials: Floats, currents: Floats) -> Floats:
        self._substitute(currents, potentials)
        return currents

    def _substitute(self, values: Floats, potentials: Floats | None) -> None:
        """The forward pass, and the backward one if the terminals' potentials are given."""
        k, flat = values.shape[1], values.reshape(-1)

        def run(columns: tuple[int, int]) -> None:
            low, high = columns
            span = k, low, high - low
            scratch = np.empty(self._widest, np.int64), np.empty(self._widest * (high - low))
            if self._stars:
                pass_stars(self._stars, flat, span, True)
            pass_fronts(self._panels, flat, span, True, *scratch)
            if potentials is None:
                return
            values[self._terminals, low:high] = potentials[:, low:high]
            pass_fronts(self._panels, flat, span, False, *scratch)
            if self._stars:
                pass_stars(self._stars, flat, span, False)

        shared = values.size >= FEWEST_SHARED_VALUES and k >= 16
        pieces = 2 * -(-k // (2 * COLUMNS_AT_ONCE)) if shared else 1
        cuts = [8 * round(k * piece / pieces / 8) for piece in range(pieces)]
        with serial_blas():
            parallel_map(run, pairwise([*cuts, k]))
