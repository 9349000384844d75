"""Raw runs as means, and the names and looks that all the figures share."""

from pathlib import Path

import pandas as pd

from starmesh.aggregation.catalogue import METHODS
from starmesh.studies.exhibits.series import legend, named_with, parameters, with_usual_size
from starmesh.studies.exhibits.tables import read_runs, summarise

QUERIES = {"select": "SELECTION", "distinct": "DISTINCT", "mode": "MODE"}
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


def query_costs(paths: list[Path]) -> pd.DataFrame:
    """Mean costs of each query without the tree, which is the same for all methods."""
    runs = named_runs(paths)
    total, tree = (
        runs[runs.phase == name].set_index([*SETTING, "run"]) for name in ("all", "tree")
    )
    costs = total[["rounds", "messages", "bits"]] - tree[["rounds", "messages", "bits"]]
    costs = costs.assign(tree_rounds=tree.rounds, used_oracle=total.used_oracle.astype(float))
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
