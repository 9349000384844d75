"""Rounds and messages against size, degree and distribution, and rounds by phase."""

from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from starmesh.studies.aggregation.config import TRIVIAL
from starmesh.studies.aggregation.summary import by_method, by_query, named_runs, power, query_costs
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.style import COLOURS, MORE_COLOURS, draw_series, finish, look, panels
from starmesh.studies.exhibits.tables import number

COMMON = (
    " Costs leave out the tree, and every answer was checked against NumPy. For DISTINCT and MODE"
    " the paper's methods use the routing oracle."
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
                if x == "place":
                    places = points.place + offset[series]
                    style = look(series) | {"linestyle": "none", "elinewidth": 0.8}
                    axes.errorbar(places, points[y], points[f"{y}_std"], label=method, **style)
                else:
                    draw_series(axes, points, x, y, series, method)
            axes.set_yscale("log")
            axes.set_xticks(list(ticks), ticks.values())
            if x == "place":
                _band_categories(axes, len(ticks))
        column[0].set_title(title)
        column[1].set_xlabel(label)
    grid[0, 0].set_ylabel("rounds")
    grid[1, 0].set_ylabel("messages per node")
    return finish(figure, legend_columns=6 if len(offset) <= 6 else 4)


def _band_categories(axes: Axes, count: int) -> None:
    axes.grid(axis="x", visible=False)
    axes.set_xlim(-0.5, count - 0.5)
    for place in range(1, count, 2):
        axes.axvspan(place - 0.5, place + 0.5, color="#f2f2f2", linewidth=0, zorder=0)
    for label in axes.get_xticklabels():
        label.set(rotation=45, ha="right", rotation_mode="anchor")


def _listing(costs: pd.DataFrame, describe: Callable[[pd.DataFrame], str]) -> str:
    """Such as "SELECTION: fast 80, paper 900. DISTINCT: ..."."""
    return " ".join(
        f"{title}: {', '.join(f'{name} {describe(part)}' for _, name, part in by_method(rows))}."
        for title, rows in by_query(costs)
    )


def _against_size(costs: pd.DataFrame) -> Exhibit:
    costs = costs.assign(size=np.log2(costs.nodes))
    ticks = {size: f"$2^{{{size:.0f}}}$" for size in costs["size"]}
    common = costs.groupby("method").nodes.max().min()
    rounds = _listing(costs[costs.nodes == common], lambda part: number(round(part.rounds.mean())))
    caption = (
        f"Mean rounds at N = {power(common)}, degree {costs.degree.iloc[0]:.0f} and "
        f"{costs['values'].iloc[0]} values. {rounds}{COMMON}"
    )
    return Exhibit("Aggregation against N", caption, costs, _curves(costs, "size", "N", ticks))


def _against_degree(costs: pd.DataFrame) -> Exhibit:
    def change(part: pd.DataFrame) -> str:
        first, last = part.sort_values("degree").rounds.iloc[[0, -1]].round()
        return f"{number(first)} to {number(last)}"

    caption = (
        f"Mean rounds at N = {power(costs.nodes.iloc[0])}, from degree {costs.degree.min():.0f} "
        f"to {costs.degree.max():.0f}. {_listing(costs, change)}{COMMON}"
    )
    figure = _curves(costs, "degree", "degree", {d: f"{d:.0f}" for d in costs.degree})
    return Exhibit("Aggregation against the degree", caption, costs, figure)


def _against_distribution(costs: pd.DataFrame) -> Exhibit:
    def worst(part: pd.DataFrame) -> str:
        row = part.sort_values("rounds", kind="stable").iloc[-1]
        return f"{number(round(row.rounds))} ({row['values']})"

    places, names = pd.factorize(costs["values"])
    caption = (
        f"Mean rounds on each method's worst distribution, at N = {power(costs.nodes.iloc[0])}. "
        f"{_listing(costs, worst)}{COMMON}"
    )
    figure = _curves(costs.assign(place=places), "place", "", dict(enumerate(names)))
    return Exhibit("Aggregation against the distribution of values", caption, costs, figure)


def _phases(runs: pd.DataFrame) -> Exhibit:
    """Gathering is left out unless it is alone: it has one phase, and would dwarf the rest."""
    others = runs[runs.method != TRIVIAL]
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
        f"Mean rounds of each phase at N = {power(nodes)}, with its announcements and the "
        f"detection of its end. The tree takes {rounds['tree']:.0f}. The longest run is {name}, "
        f"which spends {rounds.max() / rounds.sum():.0%} of its rounds in “{rounds.idxmax()}”."
    )
    return Exhibit("Rounds by phase", caption, data, finish(figure, legend_columns=5))
