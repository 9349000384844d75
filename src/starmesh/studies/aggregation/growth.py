"""The tables: the paper's Table 1 beside measured growth, crossovers, and users' own graphs."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.aggregation.catalogue import METHODS
from starmesh.studies.aggregation.config import PAPER, TRIVIAL
from starmesh.studies.aggregation.summary import (
    QUERIES,
    by_method,
    by_query,
    label,
    power,
    query_costs,
)
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import legend
from starmesh.studies.exhibits.tables import number, spread

FITTED_SIZES = 4

# Table 1's bounds on random regular graphs, and each as a function of N and L = log₂ N.
SORTING = "O(log³N / log log N)", lambda n, log: log**3 / np.log2(log)
LINEAR = "O(N/d)", lambda n, log: n
BOUNDS = {
    ("select", PAPER): ("Θ(log N)", lambda n, log: log),
    ("select", "klw"): ("O(log²N / log log N)", lambda n, log: log**2 / np.log2(log)),
    ("distinct", PAPER): SORTING,
    ("mode", "paper-simple"): SORTING,
    ("mode", PAPER): ("O(log²N log log N)", lambda n, log: log**2 * np.log2(log)),
    **{(query, TRIVIAL): LINEAR for query in QUERIES},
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
            bound, shape = BOUNDS.get((last["query"], last.method), ("", None))
            rows.append(
                last[["query", "method", "used_oracle", "nodes", "rounds"]].to_dict()
                | {"bound": bound, "fitted_from": part.nodes.min()}
                | {"bound_log_power": _slope(log, shape(part.nodes, log)) if shape else np.nan}
                | {"log_power": _slope(log, part.rounds), "power": _slope(part.nodes, part.rounds)}
            )
    data = pd.DataFrame(rows)
    table = pd.DataFrame(
        {
            "Query": data["query"].map(QUERIES),
            "Method": data.method.map(label),
            "Oracle": data.used_oracle.map({True: "yes", False: "no"}),
            "Bound": data.bound,
            "Bound's a": data.bound_log_power.round(1),
            "Measured a": data.log_power.round(1),
            "Measured b": data.power.round(2),
            "Sizes": data.fitted_from.map(power) + " to " + data.nodes.map(power),
            "Rounds at the last": data.rounds.round(),
        }
    )
    paper = data[data.method == PAPER].dropna(subset="log_power")
    findings = [
        f"The paper's {QUERIES[row['query']]} has a = {row.log_power:.1f} against its bound's "
        f"{row.bound_log_power:.1f}."
        for _, row in paper.iterrows()
    ]
    caption = (
        "The bounds of the paper's Table 1 for random regular graphs, with rounds fitted as "
        "(log N)^a and as N^b. Each bound is fitted over the same sizes. "
        f"{' '.join(findings)} A fit over so few sizes cannot prove or refute a bound. The table's "
        "earlier DISTINCT and MODE algorithms, O(N^2c) and O(N log N), are not implemented."
    )
    return Exhibit("Table 1, with measured growth", caption, data, table=table)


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
        f"The paper's {QUERIES[row['query']]} "
        + (f"beats gathering from {start}." if row.winner == PAPER else "ends behind gathering.")
        for (_, row), start in zip(data.iterrows(), since, strict=True)
        if {row.winner, row.loser} == {PAPER, TRIVIAL}
    ]
    caption = (
        "Which method of each pair needs fewer rounds at the largest size that both ran, and from "
        f"where, by interpolating between the sizes measured. {' '.join(findings)}"
    )
    return Exhibit("Crossovers between aggregation methods", caption.strip(), data, table=table)


def _last_crossing(lead: pd.Series) -> float:
    """log₂ of the N at which a lead last turns positive, or NaN if it always is."""
    behind = np.flatnonzero(lead.to_numpy() <= 0)
    if not len(behind):
        return np.nan
    around = lead.iloc[behind[-1] : behind[-1] + 2]
    return float(np.interp(0, around, np.log2(around.index)))


def tabulate_own_networks(runs: list[Path], notes: str) -> Exhibit:
    data = query_costs(runs)
    table = pd.DataFrame(
        {
            "Network": data.graph.str.removeprefix("own-"),
            "Nodes": data.nodes,
            "Query": data["query"].map(QUERIES),
            "Method": data.method.map(label),
            "Oracle": data.used_oracle.map({True: "yes", False: "no"}),
            "Rounds": list(map(spread, data.rounds, data.rounds_std)),
            "Messages": data.messages.map(number),
        }
    )
    best = data.loc[data.groupby(["graph", "query"]).rounds.idxmin()].method.value_counts()
    caption = (
        "Costs on the study's other networks, without the tree. The fewest rounds go most often to "
        f"{label(best.index[0])}: in {best.iloc[0]} of {best.sum()} queries. {notes}"
    )
    return Exhibit("Aggregation on other networks", caption.strip(), data, table=table)
