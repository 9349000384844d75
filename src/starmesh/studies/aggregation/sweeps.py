"""Rounds and messages against size, degree and distribution, and rounds by phase."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from starmesh.studies.aggregation.config import TRIVIAL
from starmesh.studies.aggregation.rivals import against_best_rival, factors, selection_finding
from starmesh.studies.aggregation.summary import (
    FROM_COLD,
    OURS,
    by_method,
    by_query,
    define_methods,
    define_values,
    named_runs,
    power,
    query_costs,
)
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.style import (
    COLOURS,
    MARKERS,
    MORE_COLOURS,
    draw_series,
    finish,
    look,
    panels,
)

# Phases take these in the order in which they first run, the tree first.
PHASE_COLOURS = [
    "#bbbbbb",
    *COLOURS[:-1],
    *MORE_COLOURS,
    "#eecc66",
    "#aaddcc",
    "#ffaabb",
    "#666666",
]


def plot_aggregation(
    by_size: list[Path], by_degree: list[Path], by_distribution: list[Path]
) -> dict[str, Exhibit]:
    return {
        "size": _against_size(query_costs(by_size)),
        "degree": _against_degree(query_costs(by_degree)),
        "distribution": _against_distribution(query_costs(by_distribution)),
        "phases": _phases(named_runs(by_size)),
    }


def _curves(costs: pd.DataFrame, x: str, label: str, ticks: dict[float, str]) -> Figure:
    """Rounds above and messages per node below, with a column for each query."""
    costs = costs.assign(
        each=costs.messages / costs.nodes, each_std=costs.messages_std / costs.nodes
    )
    queries = by_query(costs)
    offsets = np.linspace(-0.33, 0.33, costs.method.nunique())
    offset = {series: offsets[place] for place, (series, _, _) in enumerate(by_method(costs))}
    figure, grid = panels(2, len(queries), height=2.0)
    for (title, rows), column in zip(queries, grid.T, strict=True):
        for axes, y in zip(column, ("rounds", "each"), strict=True):
            for series, method, points in by_method(rows, costs):
                hollow = {"markerfacecolor": "white"} if series >= len(MARKERS) else {}
                if x == "place":
                    places = points.place + offset[series]
                    style = look(series) | hollow | {"linestyle": "none", "elinewidth": 0.8}
                    axes.errorbar(places, points[y], points[f"{y}_std"], label=method, **style)
                else:
                    draw_series(axes, points, x, y, series, method, **hollow)
            axes.set_yscale("log")
            axes.set_xticks(list(ticks), ticks.values())
            if x == "place":
                _band_categories(axes, len(ticks))
        column[0].set_title(title)
        column[1].set_xlabel(label)
    grid[0, 0].set_ylabel("rounds from cold")
    grid[1, 0].set_ylabel("messages per node")
    return finish(figure, legend_columns=6 if len(offset) <= 6 else 5)


def _band_categories(axes: Axes, count: int) -> None:
    axes.grid(axis="x", visible=False)
    axes.set_xlim(-0.5, count - 0.5)
    for place in range(1, count, 2):
        axes.axvspan(place - 0.5, place + 0.5, color="#f2f2f2", linewidth=0, zorder=0)
    for label in axes.get_xticklabels():
        label.set(rotation=45, ha="right", rotation_mode="anchor")


def _definitions(costs: pd.DataFrame, setting: str) -> str:
    return (
        f"Means over runs on random regular graphs {setting}, with one standard deviation. "
        f"{FROM_COLD} Every answer was checked against NumPy. {define_methods(costs.method)} "
        f"{define_values(costs['values'])}"
    )


def _lead(costs: pd.DataFrame, where: str) -> str:
    """How `fast` compares with the best rival, or else the range of all rounds."""
    if found := factors(against_best_rival(costs)):
        return f"{where}, the best rival's rounds over those of fast are {found}."
    return f"{where}, queries take {costs.rounds.min():,.0f} to {costs.rounds.max():,.0f} rounds."


def _against_size(costs: pd.DataFrame) -> Exhibit:
    costs = costs.assign(size=np.log2(costs.nodes))
    ticks = {size: f"$2^{{{size:.0f}}}$" for size in costs["size"]}
    common = costs.groupby("method").nodes.max().min()
    caption = _lead(costs[costs.nodes == common], f"At N = {power(common)}")
    largest = costs[(costs.nodes == costs.nodes.max()) & (costs.method == OURS)]
    if len(largest):
        rounds = (f"{part.rounds.mean():,.0f} for {title}" for title, part in by_query(largest))
        caption += f" At {power(largest.nodes.iloc[0])}, fast's rounds are {', '.join(rounds)}."
    definitions = _definitions(costs, f"of degree {costs.degree.iloc[0]:.0f}")
    figure = _curves(costs, "size", "N", ticks)
    return Exhibit("Aggregation against N", caption, costs, figure, definitions=definitions)


def _against_degree(costs: pd.DataFrame) -> Exhibit:
    degrees = " to ".join(dict.fromkeys(f"{d:.0f}" for d in costs.degree.agg(["min", "max"])))
    figure = _curves(costs, "degree", "degree", {d: f"{d:.0f}" for d in costs.degree})
    return Exhibit(
        "Aggregation against the degree",
        _lead(costs, f"At degree {degrees}"),
        costs,
        figure,
        definitions=_definitions(costs, f"of {power(costs.nodes.iloc[0])} nodes"),
    )


def _against_distribution(costs: pd.DataFrame) -> Exhibit:
    places, names = pd.factorize(costs["values"])
    counting = costs[costs["query"] != "select"]
    rest = _lead(counting if len(counting) else costs, "By distribution")
    setting = f"of {power(costs.nodes.iloc[0])} nodes and degree {costs.degree.iloc[0]:.0f}"
    return Exhibit(
        "Aggregation against the distribution of values",
        f"{selection_finding(costs)} {rest}".strip(),
        costs,
        _curves(costs.assign(place=places), "place", "", dict(enumerate(names))),
        definitions=_definitions(costs, setting),
    )


def _phases(runs: pd.DataFrame) -> Exhibit:
    """Gathering is left out unless it is alone: its one phase would dwarf the rest."""
    others = runs[~runs.method.isin([TRIVIAL, "merge"])]
    runs = others if len(others) else runs
    nodes = runs.groupby("method").nodes.max().min()
    runs = runs[(runs.nodes == nodes) & (runs.phase != "all")]
    sums = runs.groupby(["query", "method", "phase"], sort=False)[["rounds", "messages", "bits"]]
    data = (sums.sum() / runs.run.nunique()).reset_index().assign(nodes=nodes)
    bars = [
        (f"{title}, {name}", part.set_index("phase").rounds)
        for title, rows in by_query(data)
        for _, name, part in by_method(rows)
    ]
    figure, grid = panels(height=0.27 * len(bars) + 0.7)
    axes, colours = grid[0, 0], dict(zip(data.phase.unique(), cycle(PHASE_COLOURS)))
    for place, (_, rounds) in enumerate(bars):
        start = 0.0
        for phase, length in rounds.items():
            axes.barh(place, length, left=start, color=colours[phase], label=phase)
            start += length
        axes.annotate(f" {start:,.0f}", (start, place), va="center")
    axes.set_yticks(range(len(bars)), [name for name, _ in bars])
    axes.invert_yaxis()
    axes.margins(x=0.07)
    axes.grid(axis="y", visible=False)
    axes.set_xlabel(f"rounds from cold at N = {nodes:,}")
    name, rounds = max(bars, key=lambda bar: bar[1].sum())
    caption = (
        f"At N = {power(nodes)} the tree takes {rounds['tree']:.0f} rounds. The longest run is "
        f"{name}, which spends {rounds.max() / rounds.sum():.0%} of its rounds in "
        f"“{rounds.idxmax()}”."
    )
    definitions = (
        "Mean rounds of each phase, with its announcements and the detection of its end. "
        f"{define_methods(data.method)} {define_values(runs['values'])}"
    )
    figure = finish(figure, legend_columns=5)
    return Exhibit("Rounds by phase", caption, data, figure, definitions=definitions)
