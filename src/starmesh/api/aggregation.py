"""Exact SELECTION, DISTINCT and MODE on a simulated network, with what they cost."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from starmesh.aggregation.catalogue import Query
from starmesh.aggregation.keys import encode
from starmesh.aggregation.methods import MethodChoice, ask, checked_algorithm, prepare, require_room
from starmesh.congest.costs import Costs
from starmesh.graphs.graph import Graph
from starmesh.graphs.regular import check_degree, random_regular
from starmesh.support.errors import InputError

if TYPE_CHECKING:
    from starmesh.io.containers import GraphLike

__all__ = ["Aggregate", "distinct", "mode", "select"]

DEFAULT_DEGREE = 4

Values = Iterable[float] | Mapping[Hashable, float]


@dataclass(frozen=True, repr=False)
class Aggregate:
    """An exact answer, and what the network spent on it from cold.

    Attributes:
        answer: The value of the rank, the number of distinct values, or the mode.
        frequency: How often the mode occurs. None for the other queries.
        method: The method's name.
        nodes: The network's nodes.
        edges: Its edges.
        costs: Rounds, messages and bits, in all and by phase.
    """

    answer: int | float
    frequency: int | None
    method: str
    nodes: int
    edges: int
    costs: Costs

    @property
    def rounds(self) -> int:
        """All rounds, those that build the tree included."""
        return self.costs.rounds

    @property
    def query_rounds(self) -> int:
        """Rounds without building the tree, which further queries would share."""
        tree = self.costs.phases.get("tree")
        return self.rounds - (tree.rounds if tree else 0)

    @property
    def messages(self) -> int:
        """All messages that were delivered."""
        return self.costs.messages

    @property
    def used_oracle(self) -> bool:
        """Whether any node asked the routing oracle."""
        return self.costs.used_oracle

    def __repr__(self) -> str:
        names = ["answer", "frequency", "method", "rounds", "messages", "used_oracle"]
        shown = (f"{name}={getattr(self, name)!r}" for name in names)
        return f"Aggregate({', '.join(item for item in shown if not item.endswith('=None'))})"


def select(
    values: Values,
    rank: int,
    *,
    method: MethodChoice = "fast",
    degree: int | None = None,
    graph: GraphLike | None = None,
    seed: int = 0,
) -> Aggregate:
    """SELECTION: the value of a given rank, when each node of a CONGEST network holds one value.

    The answer is always exact, and chance changes only the cost. The problem is that of Jia and
    others (2022), and docs/aggregation.md describes the methods.

    Args:
        values: One number per node, in the order of the graph's vertices, or a mapping from each
            vertex to its number.
        rank: From 1 for the smallest value.
        method: "fast" (radix), "paper" (their Algorithm 2), "klw" (Kuhn, Locher and Wattenhofer,
            2007), "gather", or a function of your own, as in docs/extending.md.
        degree: That of the random regular network, 4 by default.
        graph: Any connected graph to use as the network instead. Its first vertex is the root.
        seed: Decides the network and the nodes' coins.

    Returns:
        The answer, with the rounds, messages and bits that it took from cold.

    Example:
        >>> select([30, 10, 50, 20, 40], rank=2).answer
        20
    """
    return aggregate("select", values, rank, method, degree, graph, seed, oracle=False)


def distinct(
    values: Values,
    *,
    method: MethodChoice = "fast",
    oracle: bool = False,
    degree: int | None = None,
    graph: GraphLike | None = None,
    seed: int = 0,
) -> Aggregate:
    """DISTINCT: exactly how many different values the nodes of a CONGEST network hold.

    Args:
        values: As for `select`.
        method: "fast" (hash and combine), "paper" (Algorithm 4 of Jia and others, 2022),
            "gather", or a function of your own.
        oracle: Let "fast" ask a control plane for shortest paths, as "paper" always does.
        degree: As for `select`.
        graph: As for `select`.
        seed: Decides the network and the nodes' coins.

    Returns:
        The count, with the rounds, messages and bits that it took from cold.

    Example:
        >>> distinct([7, 7, -1, 3, 7]).answer
        3
    """
    return aggregate("distinct", values, None, method, degree, graph, seed, oracle)


def mode(
    values: Values,
    *,
    method: MethodChoice = "fast",
    oracle: bool = False,
    degree: int | None = None,
    graph: GraphLike | None = None,
    seed: int = 0,
) -> Aggregate:
    """MODE: exactly the most frequent value in a CONGEST network, and the smallest in a tie.

    Args:
        values: As for `select`.
        method: "fast" (hash and combine), "paper" (Algorithm 5 of Jia and others, 2022),
            "paper-simple" (their Simple MODE), "gather", or a function of your own.
        oracle: Let "fast" ask a control plane for shortest paths, as the paper's methods do.
        degree: As for `select`.
        graph: As for `select`.
        seed: Decides the network and the nodes' coins.

    Returns:
        The mode and its frequency, with the rounds, messages and bits that they took from cold.

    Example:
        >>> result = mode([2.5, 9.0, 2.5, 9.0, 1.0])
        >>> result.answer, result.frequency
        (2.5, 2)
    """
    return aggregate("mode", values, None, method, degree, graph, seed, oracle)


def aggregate(
    query: Query,
    values: Values,
    rank: int | None,
    method: MethodChoice,
    degree: int | None,
    graph: GraphLike | None,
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
    found = ask(network, query, algorithm, rank)
    answer = found.value if query == "distinct" else encoding.decode(found.value)
    name = method if isinstance(method, str) else algorithm.name
    return Aggregate(answer, found.frequency, name, topology.n, topology.m, network.costs())


def _own_network(graph: GraphLike, values: Values) -> tuple[Graph, Values]:
    """The user's graph and the values in its vertices' order."""
    from starmesh.api.sources import load

    labelled = load(graph, None, weight=None).without_ground()
    topology = labelled.graph
    if not isinstance(values, Mapping):
        return topology, values
    vertices = labelled.labels.find(values.keys())
    counts = np.bincount(vertices, minlength=topology.n)
    wrong = np.flatnonzero(counts != 1)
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
