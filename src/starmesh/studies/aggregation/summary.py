"""Raw runs as means, and the names and looks that all the figures share."""

from pathlib import Path

import pandas as pd

from starmesh.studies.exhibits.tables import read_runs, summarise

QUERIES = {"select": "SELECTION", "distinct": "DISTINCT", "mode": "MODE"}
METHODS = {
    "fast": "fast",
    "paper": "paper",
    "fast-oracle": "fast with oracle",
    "klw": "klw",
    "paper-simple": "paper's Simple MODE",
    "gather": "gather",
}
SETTING = ["graph", "nodes", "degree", "values", "query", "method"]


def query_costs(paths: list[Path]) -> pd.DataFrame:
    """Mean costs of each query without the tree, which is the same for all methods."""
    runs = read_runs(paths)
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


def by_method(costs: pd.DataFrame) -> list[tuple[int, str, pd.DataFrame]]:
    """The series number, label and rows of each method that was run."""
    parts = [
        (series, label, costs[costs.method == method])
        for series, (method, label) in enumerate(METHODS.items())
    ]
    return [part for part in parts if len(part[2])]
