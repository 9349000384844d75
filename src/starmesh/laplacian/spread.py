"""How far apart a graph's weights lie, and what that allows."""

import numpy as np

from starmesh.graphs.graph import Graph
from starmesh.support.errors import InputError

TOP_EXPONENT = 1000


def lifting_scale(graph: Graph) -> float:
    """A power of two that lifts the weights to the top of the range, far from underflow."""
    exponent = np.frexp(graph.weights.max(initial=0))[1] + graph.n.bit_length()
    return float(np.ldexp(1.0, min(TOP_EXPONENT, TOP_EXPONENT - exponent)))


def is_well_scaled(graph: Graph) -> bool:
    """For iterative methods, edges within 1e12 of the heaviest must span each component."""
    return _is_spanned_above(graph, graph.weights.max(initial=0) / 1e12)


def require_workable_spread(graph: Graph) -> None:
    """Elimination loses what is 1e450 times lighter than the heaviest edge, so none may matter."""
    heaviest = float(graph.weights.max(initial=0))
    if not _is_spanned_above(graph, heaviest / 1e215 / 1e215):
        raise InputError(
            f"the graph is held together by weights more than 1e430 times below its largest, "
            f"{heaviest:.3g}; that is too wide a spread for floats"
        )


def _is_spanned_above(graph: Graph, floor: float) -> bool:
    if floor == 0 or graph.weights.min() >= floor:
        return True
    strong = graph.weights >= floor
    indptr = np.searchsorted(np.flatnonzero(strong), graph.indptr)
    core = Graph(indptr, graph.indices[strong], graph.weights[strong])
    return core.components()[0] == graph.components()[0]
