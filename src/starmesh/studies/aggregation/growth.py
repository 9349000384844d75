"""The tables: the paper's Table 1 beside measured growth, and crossovers."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.aggregation.catalogue import METHODS
from starmesh.studies.aggregation.config import PAPER, TRIVIAL
from starmesh.studies.aggregation.summary import (
    FROM_COLD,
    QUERIES,
    by_method,
    by_query,
    define_methods,
    label,
    power,
    query_costs,
)
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import legend
from starmesh.support.wording import counted

FITTED_SIZES = 4

# Table 1's bounds on random regular graphs, and each as a function of N and L = log₂ N.
SORTING = "O(log³N / log log N)", lambda n, log: log**3 / np.log2(log)
LINEAR = "O(N/d)", lambda n, log: n
ROUND_BOUNDS = {
    ("select", PAPER): ("Θ(log N)", lambda n, log: log),
    ("select", "klw"): ("O(log²N / log log N)", lambda n, log: log**2 / np.log2(log)),
    ("distinct", PAPER): SORTING,
    ("mode", "paper-simple"): SORTING,
    ("mode", PAPER): ("O(log²N log log N)", lambda n, log: log**2 * np.log2(log)),
    **{(query, TRIVIAL): LINEAR for query in QUERIES},
}
# The theorems' bounds on messages, and each per node.
SORTING_MESSAGES = "O(N log³N / log log N)", SORTING[1]
MESSAGE_BOUNDS = {
    ("select", PAPER): ("O(N log N)", lambda n, log: log),
    ("distinct", PAPER): SORTING_MESSAGES,
    ("mode", "paper-simple"): SORTING_MESSAGES,
    ("mode", PAPER): ("O(N log N log log N)", lambda n, log: log * np.log2(log)),
}


def tabulate_aggregation(runs: list[Path]) -> dict[str, Exhibit]:
    costs = query_costs(runs)
    return {"table-1": _table_1(costs), "crossovers": _crossovers(costs)}


def _slope(x: pd.Series, y: pd.Series) -> float:
    return float(np.polyfit(np.log(x), np.log(y), 1)[0]) if len(x) > 1 else np.nan


def _table_1(costs: pd.DataFrame) -> Exhibit:
    rows = []
    for _, of_query in by_query(costs):
        for _, _, part in by_method(of_query):
            part = part.sort_values("nodes").tail(FITTED_SIZES)
            last, log = part.iloc[-1], np.log2(part.nodes)
            row = last[["query", "method", "used_oracle", "nodes", "rounds"]].to_dict()
            row |= {"fitted_from": part.nodes.min(), "power": _slope(part.nodes, part.query_rounds)}
            for prefix, bounds, cost in (
                ("", ROUND_BOUNDS, part.query_rounds),
                ("message_", MESSAGE_BOUNDS, part.query_messages / part.nodes),
            ):
                bound, shape = bounds.get((last["query"], last.method), ("", None))
                allowed = _slope(log, shape(part.nodes, log)) if shape else np.nan
                row |= {f"{prefix}bound": bound, f"{prefix}bound_log_power": allowed}
                row[f"{prefix}log_power"] = _slope(log, cost)
            rows.append(row | {"messages_per_node": last.messages / last.nodes})
    data = pd.DataFrame(rows)
    table = pd.DataFrame(
        {
            "Query": data["query"].map(QUERIES),
            "Method": data.method.map(label),
            "Sizes": data.fitted_from.map(power) + " to " + data.nodes.map(power),
            "Bound on rounds": data.bound,
            "Its a": data.bound_log_power.round(1),
            "Measured a": data.log_power.round(1),
            "Measured b": data.power.round(2),
            "Bound on messages": data.message_bound,
            "Its c": data.message_bound_log_power.round(1),
            "Measured c": data.message_log_power.round(1),
        }
    )
    paper = data[data.method == PAPER].dropna(subset="log_power")

    def compared(prefix: str) -> str:
        return ", ".join(
            f"{row[f'{prefix}log_power']:.1f} against {row[f'{prefix}bound_log_power']:.1f} for "
            f"{QUERIES[row['query']]}"
            for _, row in paper.iterrows()
        )

    caption = (
        f"As powers of log N, the paper's rounds and their bounds grow by {compared('')}. Its "
        f"messages per node grow by {compared('message_')}."
        if len(paper)
        else "The paper's algorithms did not run at two sizes, so no growth of theirs is fitted."
    )
    definitions = (
        "Rounds after the tree are fitted as (log N)^a and as N^b, and messages as N·(log N)^c. "
        "Each bound is fitted over the same sizes, which are too few to prove or refute it. Bounds "
        "on rounds are from the paper's Table 1 for random regular graphs, and those on messages "
        "from its Theorems 5, 7 and 11. The table's earlier DISTINCT and MODE algorithms are not "
        f"implemented. {define_methods(data.method)}"
    )
    title = "Table 1, with measured growth"
    return Exhibit(title, caption, data, table=table, definitions=definitions)


def _crossovers(costs: pd.DataFrame) -> Exhibit:
    rows = []
    for query, part in costs.groupby("query", sort=False):
        rounds = part.pivot(index="nodes", columns="method", values="rounds")
        for pair in combinations(legend(part.method, METHODS), 2):
            both = rounds[list(pair)].dropna()
            winner, loser = both.iloc[-1].sort_values(kind="stable").index
            lead = np.log2(both[loser] / both[winner])
            rows.append(
                {"query": query, "winner": winner, "loser": loser}
                | {"from_size": _last_crossing(lead), "nodes": both.index[-1]}
                | {"factor": 2 ** lead.iloc[-1]}
            )
    data = pd.DataFrame(rows, columns=["query", "winner", "loser", "from_size", "nodes", "factor"])
    since = [f"2^{size:.1f}" if size == size else "every size" for size in data.from_size]
    table = pd.DataFrame(
        {
            "Query": data["query"].map(QUERIES),
            "Fewer rounds": data.winner.map(label),
            "Than": data.loser.map(label),
            "From about N": since,
            "By a factor of": data.factor.round(1),
            "At N": data.nodes.map(power),
        }
    )
    findings = [
        f"{QUERIES[row['query']]} "
        + (f"beats gathering from {start}" if row.winner == PAPER else "ends behind gathering")
        for (_, row), start in zip(data.iterrows(), since, strict=True)
        if {row.winner, row.loser} == {PAPER, TRIVIAL}
    ]
    caption = (
        f"The paper's {', its '.join(findings)}."
        if findings
        else f"{counted(data.from_size.count(), 'pair')} of methods changed places as N grew."
    )
    definitions = (
        "Which method of each pair needs fewer rounds at the largest size that both ran, and from "
        f"where, by interpolating between the sizes measured. {FROM_COLD} "
        f"{define_methods(costs.method)}"
    )
    title = "Crossovers between aggregation methods"
    return Exhibit(title, caption, data, table=table, definitions=definitions)


def _last_crossing(lead: pd.Series) -> float:
    """log₂ of the N at which a lead last turns positive, or NaN if it always is."""
    behind = np.flatnonzero(lead.to_numpy() <= 0)
    if not len(behind):
        return np.nan
    around = lead.iloc[behind[-1] : behind[-1] + 2]
    return float(np.interp(0, around, np.log2(around.index)))
