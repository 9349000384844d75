"""Exact SELECTION, DISTINCT and MODE on a simulated network, with what they cost."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from starmesh.aggregation.catalogue import Query
from starmesh.aggregation.keys import encode
from starmesh.aggregation.methods import ask, checked_algorithm, prepare, require_room
from starmesh.congest.costs import Costs
from starmesh.graphs.graph import Graph
from starmesh.graphs.labelled import LabelledGraph
from starmesh.graphs.regular import check_degree, random_regular
from starmesh.support.errors import InputError

__all__ = ["Aggregate", "distinct", "mode", "select"]

DEFAULT_DEGREE = 4


@dataclass(frozen=True, repr=False)
class Aggregate:
    """An exact answer, and what the network spent on it from cold."""

    answer: int | float
    frequency: int | None
    """How often the mode occurs. None for the other queries."""
    method: str
    nodes: int
    edges: int
    costs: Costs

    @property
    def rounds(self) -> int:
        return self.costs.rounds

    @property
    def query_rounds(self) -> int:
        """Rounds without building the tree, which further queries would share."""
        tree = self.costs.phases.get("tree")
        return self.rounds - (tree.rounds if tree else 0)

    @property
    def messages(self) -> int:
        return self.costs.messages

    @property
    def used_oracle(self) -> bool:
        return self.costs.used_oracle

    def __repr__(self) -> str:
        names = ["answer", "frequency", "method", "rounds", "messages", "used_oracle"]
        shown = (f"{name}={getattr(self, name)!r}" for name in names)
        return f"Aggregate({', '.join(item for item in shown if not item.endswith('=None'))})"


def select(
    values: Any,
    rank: int,
    *,
    method: str = "fast",
    degree: int | None = None,
    graph: Any = None,
    seed: int = 0,
) -> Aggregate:
    """The value of a rank, counted from 1 for the smallest, when each node holds one value.

    The network is a random regular graph of `degree` (4 unless given), or any connected `graph`: a
    SciPy or NumPy matrix, a NetworkX graph or a file. Its first vertex is the root. `values` follow
    the order of its vertices, or map each vertex to its value.

    Methods are "fast" (radix), "paper" (Jia et al. 2022, Algorithm 2), "klw" (Kuhn, Locher and
    Wattenhofer 2007) and "gather".

    >>> select([30, 10, 50, 20, 40], rank=2).answer
    20
    """
    return aggregate("select", values, rank, method, degree, graph, seed, oracle=False)


def distinct(
    values: Any,
    *,
    method: str = "fast",
    oracle: bool = False,
    degree: int | None = None,
    graph: Any = None,
    seed: int = 0,
) -> Aggregate:
    """How many different values there are. The network is as for `select`.

    Methods are "fast" (hash and combine), "paper" (Algorithm 4) and "gather". `oracle=True` lets
    "fast" ask a control plane for shortest paths, as "paper" always does.

    >>> distinct([7, 7, -1, 3, 7]).answer
    3
    """
    return aggregate("distinct", values, None, method, degree, graph, seed, oracle)


def mode(
    values: Any,
    *,
    method: str = "fast",
    oracle: bool = False,
    degree: int | None = None,
    graph: Any = None,
    seed: int = 0,
) -> Aggregate:
    """The most frequent value, and the smallest of them in a tie.

    Arguments are as for `distinct`. "paper" is Algorithm 5, and "paper-simple" is Simple MODE.

    >>> result = mode([2.5, 9.0, 2.5, 9.0, 1.0])
    >>> result.answer, result.frequency
    (2.5, 2)
    """
    return aggregate("mode", values, None, method, degree, graph, seed, oracle)


def aggregate(
    query: Query,
    values: Any,
    rank: int | None,
    method: str,
    degree: int | None,
    graph: Any,
    seed: int,
    oracle: bool,
) -> Aggregate:
    seed = _whole("the seed", seed)
    if seed < 0:
        raise InputError(f"the seed must not be negative, and it is {seed}")
    rank = _whole("the rank", rank) if query == "select" else None
    if graph is not None and degree is not None:
        raise InputError("give either a degree for a random network or a graph, not both")
    given, values = _own_network(graph, values) if graph is not None else (None, values)
    keys, encoding = encode(values.values() if isinstance(values, Mapping) else values)
    n = len(keys)
    algorithm = checked_algorithm(method, query, oracle)
    if rank is not None and not 1 <= rank <= n:
        raise InputError(f"rank {rank} is impossible: ranks of {n:,} values run from 1 to {n:,}")
    if given is None:
        degree = min(DEFAULT_DEGREE, n - 1) if degree is None else _whole("the degree", degree)
        check_degree(n, degree)
        require_room(query, algorithm, n, n * degree)
        topology = random_regular(n, degree, np.random.default_rng([seed, n]))
    else:
        require_room(query, algorithm, n, 2 * given.m)
        topology = given
    if topology.n != n:
        raise InputError(f"{topology.n:,} vertices need one value each, not {n:,} in all")
    network = prepare(topology, keys, seed=seed, value_bits=encoding.bits)
    found = ask(network, query, method, rank, oracle)
    answer = found.value if query == "distinct" else encoding.decode(found.value)
    return Aggregate(answer, found.frequency, method, topology.n, topology.m, network.costs())


def topology_of(labelled: LabelledGraph) -> Graph:
    """A Laplacian's ground is no node of the network."""
    if labelled.ground is None:
        return labelled.graph
    return labelled.graph.induced(np.arange(labelled.ground, dtype=np.int32))


def _own_network(graph: Any, values: Any) -> tuple[Graph, Any]:
    """The user's graph and the values in its vertices' order."""
    from starmesh.api.sources import load
    from starmesh.io.options import ReadOptions

    labelled = load(graph, None, ReadOptions(weights="none"), weight=None)
    topology = topology_of(labelled)
    if not isinstance(values, Mapping):
        return topology, values
    vertices = labelled.labels.find(values.keys())
    counts = np.bincount(vertices, minlength=topology.n)
    wrong = np.flatnonzero(counts != (np.arange(len(counts)) < topology.n))
    if len(wrong):
        label, count = labelled.labels.values[wrong[0]], counts[wrong[0]]
        raise InputError(f"vertex {label!r} has {count} values, and needs one")
    listed = list(values.values())
    return topology, [listed[index] for index in np.argsort(vertices).tolist()]


def _whole(name: str, number: Any) -> int:
    try:
        return operator.index(number)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {number!r}") from None
