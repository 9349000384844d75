"""The three queries by method name, on a network whose tree stands and whose values are loaded."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from starmesh.aggregation import combine, gathering, klw, landmarks, radix
from starmesh.aggregation.candidates import Element
from starmesh.aggregation.frequencies import Frequencies
from starmesh.aggregation.paper import distinct, mode, selection
from starmesh.congest.network import Network
from starmesh.congest.tree import build_tree
from starmesh.graphs.graph import Graph
from starmesh.support.arrays import Integers
from starmesh.support.errors import InputError
from starmesh.support.memory import require_memory

Query = Literal["select", "distinct", "mode"]

SELECTORS: dict[str, Callable[[Network, int], int]] = {
    "fast": radix.select,
    "paper": selection.select,
    "klw": klw.select,
    "gather": gathering.select,
}
METHODS: dict[Query, tuple[str, ...]] = {
    "select": tuple(SELECTORS),
    "distinct": ("fast", "paper", "gather"),
    "mode": ("fast", "paper", "paper-simple", "gather"),
}


class Answer(NamedTuple):
    value: int
    frequency: int | None = None


def check_query(query: Query, method: str, n: int, rank: int | None = None) -> None:
    if method not in METHODS[query]:
        raise InputError(f"{query} has no method {method!r}; use {', '.join(METHODS[query])}")
    if query == "select" and not (rank is not None and 1 <= rank <= n):
        raise InputError(f"rank {rank} is impossible: ranks of {n:,} values run from 1 to {n:,}")


def require_room(query: Query, method: str, n: int, ports: int) -> None:
    """Refuse a query whose nodes' queues, which grow as it runs, would not fit."""
    routed = query != "select" and method != "gather"
    each = (4000 if method.startswith("paper") else 1500) if routed else 400  # bytes a node
    job = f"{query} by method {method} on {n:,} nodes"
    require_memory(n * each + 100 * ports, job, "use fewer values or a lower degree")


def prepare(graph: Graph, keys: Integers, **settings: Any) -> Network:
    """A network in which node v holds keys[v], with its tree built. `settings` go to `Network`."""
    network = Network(graph, **settings)
    network.load(Element, value=keys)
    build_tree(network)
    return network


def ask(
    network: Network, query: Query, method: str, rank: int | None = None, oracle: bool = False
) -> Answer:
    """`oracle` lets `fast` use the routing oracle. The paper's DISTINCT and MODE always use it."""
    network.load(Element, excluded=False)
    if query == "select":
        assert rank is not None
        return Answer(SELECTORS[method](network, rank))
    found = _frequencies(network, query == "mode", method, oracle)
    return Answer(found.mode, found.frequency) if query == "mode" else Answer(found.distinct)


def _frequencies(network: Network, wants_mode: bool, method: str, oracle: bool) -> Frequencies:
    if method == "gather":
        return gathering.frequencies(network)
    if method == "fast":
        return (combine if oracle else landmarks).frequencies(network, wants_mode)
    if method == "paper" and wants_mode:
        return mode.mode(network)
    return distinct.frequencies(network, wants_mode)
