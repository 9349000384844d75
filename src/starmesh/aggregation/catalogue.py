"""The aggregation algorithms. Each is a function `(network, query, rank) -> Answer`."""

from dataclasses import dataclass
from typing import Literal, get_args

from starmesh.support.method import Method

Query = Literal["select", "distinct", "mode"]
QUERIES: tuple[Query, ...] = get_args(Query)


@dataclass(frozen=True)
class Algorithm(Method):
    """An algorithm, the queries that it answers, and what it needs to simulate.

    Attributes:
        queries: Those of SELECTION, DISTINCT and MODE that it answers.
        bytes_per_node: Its peak memory in DISTINCT and MODE, whose queues grow as they run.
        microseconds_per_node: Its time at degree 4, rounded up from `make paper`.
    """

    queries: tuple[Query, ...] = QUERIES
    bytes_per_node: int = 1500
    microseconds_per_node: int = 60

    POSITIONAL = 3


def _entry(
    name: str, label: str, queries: tuple[Query, ...], size: int, microseconds: int
) -> tuple[str, Algorithm]:
    address = f"starmesh.aggregation.algorithms:{name.replace('-', '_')}"
    return name, Algorithm(name, label, address, (), queries, size, microseconds)


METHODS = dict(
    [
        _entry("fast", "fast", QUERIES, 3000, 100),
        _entry("paper", "paper", QUERIES, 4000, 400),
        _entry("fast-oracle", "fast with oracle", ("distinct", "mode"), 1500, 60),
        _entry("klw", "klw", ("select",), 400, 10),
        _entry("paper-simple", "paper's Simple MODE", ("mode",), 4000, 170),
        _entry("gather", "gather", QUERIES, 400, 10),
        _entry("direct", "paper, sent direct", ("distinct", "mode"), 4000, 200),
        _entry("direct-simple", "Simple MODE, sent direct", ("mode",), 4000, 90),
        _entry("merge", "gather and merge", ("distinct", "mode"), 800, 20),
    ]
)
