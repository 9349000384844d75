"""Resistances from an iterative solver: to full accuracy for pairs, and sketched for all edges."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.laplacian.iterative import IterativeSolver, demand_of_flows
from starmesh.laplacian.multifrontal.grounding import grounds
from starmesh.support import progress
from starmesh.support.arrays import Floats, Vertices
from starmesh.support.threads import parallel_map, serial_blas, thread_count

WORST_CANCELLATION = 1e-3  # a difference below this fraction of its terms gets a solve of its own


def solved_resistances(graph: Graph, sources: Vertices, targets: Vertices) -> Floats:
    """Pairs' resistances, for a solve per pair or per end, whichever are fewer.

    Args:
        graph: A graph that `IterativeSolver` takes.
        sources: One end of each pair.
        targets: The other end, in the same component.

    Returns:
        One value per pair, to about a relative 1e-8.
    """
    solver = IterativeSolver(graph)

    def potentials(source: int, target: int, tolerance: float) -> Floats:
        demand = np.zeros(graph.n)
        demand[source] += 1
        demand[target] -= 1
        found = solver.solve(demand, tolerance)
        return found - found[target]

    ends, index = np.unique([sources, targets], return_inverse=True)
    values, unsure = np.zeros(len(sources)), np.arange(len(sources))
    with serial_blas():
        if len(ends) < len(sources):
            ground = grounds(graph)[graph.components()[1]]
            green = np.array(parallel_map(lambda v: potentials(v, ground[v], 1e-13)[ends], ends))
            apart = green.diagonal()[index].sum(axis=0)
            values = apart - 2 * green[index[0], index[1]]
            unsure = np.flatnonzero(values < WORST_CANCELLATION * apart)
        # A pair's own potential difference errs by the square of the tolerance.
        values[unsure] = parallel_map(
            lambda i: potentials(sources[i], targets[i], 1e-6)[sources[i]], unsure
        )
    return values


def sketched_resistances(graph: Graph, projections: int, rng: np.random.Generator) -> Floats:
    """Spielman and Srivastava's estimates of every edge's resistance.

    Args:
        graph: A graph that `IterativeSolver` takes.
        projections: How many random projections, each of which takes a solve.
        rng: Their source. The result does not depend on the number of threads.

    Returns:
        (m,) values in the order of `graph.edges()`, with a relative deviation of √(2/projections).
    """
    edges, solver = graph.edges(), IterativeSolver(graph)
    roots = np.sqrt(edges.weights)
    # The potentials have energy n. An error of energy δ² moves no edge's estimate by more than δ.
    tolerance = 0.5 / np.sqrt(projections * graph.n)

    def squared_drops(stream: np.random.Generator) -> Floats:
        flows = np.where(stream.integers(2, size=len(edges), dtype=bool), roots, -roots)
        potentials = solver.solve(demand_of_flows(graph.n, edges, flows), tolerance)
        return (potentials[edges.sources] - potentials[edges.targets]) ** 2

    total, streams = np.zeros(len(edges)), rng.spawn(projections)
    with serial_blas():
        for done in range(0, projections, thread_count()):
            progress.report("sketching resistances", done / projections)
            for squares in parallel_map(squared_drops, streams[done : done + thread_count()]):
                total += squares
    return total / projections
