"""Solving with the rows that an elimination leaves."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian.multifrontal.elimination import eliminate
from starmesh.laplacian.multifrontal.plan import Fronts, Plan
from starmesh.support.arrays import Floats, Integers
from starmesh.support.jit import summing_kernel


class DirectSolver:
    """Solves L x = b on the plan's eliminated vertices, with its terminals held at potential 0."""

    def __init__(self, graph: Graph, plan: Plan) -> None:
        done = eliminate(graph, plan, keep_rows=True)
        self._rows = plan.fronts, done.panels, done.panel_start
        self._root_scale = np.sqrt(done.scale)

    def solve(self, demand: Floats) -> Floats:
        order = self._rows[0].order
        values = demand[order] * self._root_scale
        _substitute(*self._rows, values, np.empty(len(order)))
        potentials = np.zeros(len(demand))
        potentials[order] = values * self._root_scale
        return potentials


@summing_kernel
def _substitute(
    fronts: Fronts, panels: Floats, panel_start: Integers, values: Floats, local: Floats
) -> None:
    """Push the currents up the tree of fronts, then read the potentials back down it."""
    total = len(panel_start)
    for step in range(2 * total):
        if step == total:
            values[fronts.first[-1] :] = 0.0
        f = step if step < total else 2 * total - 1 - step
        first, count = fronts.first[f], fronts.first[f + 1] - fronts.first[f]
        members = fronts.members[fronts.rim_start[f] : fronts.rim_start[f + 1]]
        width = count + len(members)
        for j in range(width):
            local[j] = values[first + j if j < count else members[j - count]]
        for i in range(count):
            k = i if step < total else count - 1 - i
            row = panels[panel_start[f] + k * width + k : panel_start[f] + (k + 1) * width]
            star, later, own = row[1:], local[k + 1 : width], local[k]
            if step < total:
                own /= -row[0]
                for j in range(len(star)):
                    later[j] += star[j] * own
                local[k] = own
            else:
                for j in range(len(star)):
                    own += star[j] * later[j]
                local[k] = own / -row[0]
        for j in range(width):
            values[first + j if j < count else members[j - count]] = local[j]
