"""Raw runs as means, and the names and looks that all the figures share."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from starmesh.aggregation.catalogue import METHODS
from starmesh.studies.exhibits.series import legend, named_with, parameters, with_usual_size
from starmesh.studies.exhibits.tables import read_runs, summarise

QUERIES = {"select": "SELECTION", "distinct": "DISTINCT", "mode": "MODE"}
OURS = "fast"
COSTS = ["rounds", "messages", "bits"]
FROM_COLD = "Costs are from cold, tree included, and SELECTION asks for the median."
METHOD_DEFINITIONS = {
    "fast": "selects by interpolation, and hashes values to landmarks for DISTINCT and MODE",
    "paper": "is Algorithms 2, 4 and 5 of Jia and others, the last two with the routing oracle",
    "fast-oracle": "hashes values to any node",
    "klw": "selects by random pivots, after Kuhn, Locher and Wattenhofer",
    "paper-simple": "is Algorithm 4 with a maximum in place of the sum",
    "gather": "sends all values to the root",
    "direct": "is Algorithms 4 and 5 with the oracle, exact places and no balancing",
    "direct-simple": "is Algorithm 4 for MODE with the oracle, exact places and no balancing",
    "merge": "sends all values to the root, and equal ones that meet as one",
}
VALUE_DEFINITIONS = {
    "uniform": "random 32-bit words",
    "sorted": "random words that rise with the vertex number",
    "distinct": "0 to N − 1 shuffled",
    "repeated": "drawn from N/4 random words",
    "zipf": "Zipf with exponent 1.2",
    "clustered": "90% among 64 adjacent words, the rest random",
    "near-tied": "two words of 21.5% each, the rest random",
    "equal": "one word everywhere",
}
SETTING = ["graph", "nodes", "degree", "values", "query", "method"]


def named_runs(paths: list[Path]) -> pd.DataFrame:
    """Raw runs in which each graph and method is named with its parameters."""
    runs = read_runs(paths)
    runs["graph"] = named_with(runs, "graph", parameters(runs, "dataset"))
    runs["method"] = named_with(runs, "method", parameters(runs, "method"))
    for size in ("nodes", "degree"):
        runs = with_usual_size(runs, size, ["graph", "values", "query", "method", "phase"])
    return runs


def label(method: str) -> str:
    return legend([method], METHODS)[method][1]


def define_methods(methods: Iterable[str]) -> str:
    """A sentence on each built-in method among these."""
    shown = set(methods)
    parts = [
        f"“{label(name)}” {text}" for name, text in METHOD_DEFINITIONS.items() if name in shown
    ]
    return f"Methods: {'; '.join(parts)}." if parts else ""


def define_values(distributions: Iterable[str]) -> str:
    parts = [f"“{name}” is {VALUE_DEFINITIONS[name]}" for name in dict.fromkeys(distributions)]
    return f"Values: {'; '.join(parts)}." if parts else ""


def query_costs(paths: list[Path]) -> pd.DataFrame:
    """Mean costs of each query from cold, and as `query_rounds` and so on without the tree."""
    runs = named_runs(paths)
    total, tree = (
        runs[runs.phase == name].set_index([*SETTING, "run"]) for name in ("all", "tree")
    )
    costs = total[COSTS].join((total[COSTS] - tree[COSTS]).add_prefix("query_"))
    costs = costs.assign(used_oracle=total.used_oracle.astype(float))
    means = summarise(costs.reset_index(), SETTING, list(costs))
    return means.assign(used_oracle=means.used_oracle > 0).drop(columns="used_oracle_std")


def power(nodes: float) -> str:
    """2^k for a power of two."""
    return f"2^{int(nodes).bit_length() - 1}"


def by_query(costs: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The title and rows of each query that was run."""
    parts = [(title, costs[costs["query"] == query]) for query, title in QUERIES.items()]
    return [(title, rows) for title, rows in parts if len(rows)]


def by_method(
    costs: pd.DataFrame, among: pd.DataFrame | None = None
) -> list[tuple[int, str, pd.DataFrame]]:
    """The series number, label and rows of each method. Numbers hold across all of `among`."""
    methods = legend((costs if among is None else among).method, METHODS)
    parts = [(*entry, costs[costs.method == method]) for method, entry in methods.items()]
    return [part for part in parts if len(part[2])]
