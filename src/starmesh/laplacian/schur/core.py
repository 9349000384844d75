"""The largest connected set of non-terminals, and its elimination by solves where it fills in."""

import numpy as np

from starmesh.graphs.graph import Edges, Graph, union
from starmesh.laplacian.iterative import IterativeSolver
from starmesh.laplacian.spread import normalised, unscaled
from starmesh.support import progress
from starmesh.support.arrays import Floats, Mask, Vertices
from starmesh.support.threads import parallel_map, serial_blas

AGREEMENT = 1e-12  # relative; the accuracy that elimination would give


def core_and_boundary(graph: Graph, terminals: Vertices) -> tuple[Mask, Vertices]:
    """The core, and the terminals next to it, which its elimination joins in a clique."""
    interior = np.setdiff1d(np.arange(graph.n, dtype=np.int32), terminals, assume_unique=True)
    component = graph.induced(interior).components()[1]
    core = np.zeros(graph.n, bool)
    core[interior[component == np.bincount(component, minlength=1).argmax()]] = True
    return core, terminals[(graph.adjacency()[terminals] @ core) > 0]


def without_core(graph: Graph, terminals: Vertices) -> Graph | None:
    """Replace the core by a clique, for one solve per terminal on its boundary.

    Args:
        graph: A graph that `spread.is_well_scaled` accepts.
        terminals: The vertices that stay.

    Returns:
        A graph on the same vertices with the same Schur complement. Each new weight is found from
        both of its ends. None means that some two did not agree, as happens to weights far below
        the others; those need elimination.
    """
    core, boundary = core_and_boundary(graph, terminals)
    edges, size = graph.edges(), int(core.sum())
    if size < 2:
        return None
    inside = core[edges.sources] | core[edges.targets]
    weights, exponent = np.zeros((len(boundary), len(boundary))), 0
    if len(boundary) > 1:
        name = np.where(core, np.cumsum(core) - 1, size).astype(np.int32)
        scaled, exponent = normalised(graph)
        grounded = scaled.edges()[inside].renumbered(name)
        solver = IterativeSolver(Graph.from_edges(size + 1, grounded))
        spokes = scaled.adjacency()[boundary][:, core]

        def currents_from(i: int) -> Floats:
            """Into each boundary terminal, with the i-th at potential 1 and the others at 0."""
            progress.report("solving for each terminal", i / len(boundary))
            demand = spokes[[i]].toarray()[0]
            potentials = solver.solve(np.append(demand, -demand.sum()), tolerance=1e-16)
            found: Floats = spokes @ (potentials[:-1] - potentials[-1])
            return found

        with serial_blas():
            weights = np.array(parallel_map(currents_from, range(len(boundary))))
    rows, columns = np.triu_indices(len(boundary), 1)
    there, back = weights[rows, columns], weights[columns, rows]
    if not (np.abs(there - back) < AGREEMENT * there).all():
        return None
    clique = Edges.of(
        boundary[rows], boundary[columns], unscaled((there + back) / 2, -exponent, "weight")
    )
    return union(graph.n, [edges[~inside], clique])
