"""Measured error against what was sent: the comparison that does not trust any method's ε."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from starmesh.reduction.blackboard.catalogue import ALL_METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import describe, legend, named_with
from starmesh.studies.exhibits.style import GREY, finish, look, panels
from starmesh.studies.exhibits.tables import number, span
from starmesh.studies.schur import summary as sweeps
from starmesh.support.wording import listed

COSTS = {"edges_sent": "edges sent", "bytes_sent": "bytes sent, both directions"}
EXACT = 1e-3  # the error axis is linear below this, so that exact results stay on it
ERRORS = (0.01, 0.03, 0.1)  # costs are tabulated at these, and the caption quotes the last
COARSER_ERRORS = (0.03, 0.1, 0.3)  # in their place, if that would leave a method without a rival


def plot_tradeoff(runs: list[Path], sweep: str, weight_bits: list[int], notes: str) -> Exhibit:
    """A curve follows a method's first parameter that varies; its others make more curves."""
    summary = sweeps.summarise_sweep(runs)
    shown = pd.concat(
        rows.assign(curve=named_with(rows, "method", sweeps.knobs(rows)[1:]))
        for _, rows in summary.groupby("method", sort=False)
    ).sort_index()
    curves = legend(shown["curve"], ALL_METHODS)
    settings = sweeps.settings(summary)
    facets = shown.groupby(["dataset", *settings], sort=False, dropna=False)
    figure, grid = panels(len(facets), len(COSTS), height=1.9)
    accurate = facets.apply(lambda rows: rows.loc[rows["error"] <= ERRORS[-1], "method"].nunique())
    errors = ERRORS if accurate.min() >= min(2, summary["method"].nunique()) else COARSER_ERRORS
    methods = legend(summary["method"], ALL_METHODS)
    costs: list[dict[str, Any]] = []
    table = []
    for row, ((_, *values), facet) in zip(grid, facets, strict=True):
        name = ", ".join([sweeps.dataset_label(facet), *describe(settings, values)])
        lines = {curve: facet[facet["curve"] == curve] for curve in curves}
        lines = {
            curve: line.sort_values(sweeps.knobs(line))
            for curve, line in lines.items()
            if len(line)
        }
        for axes, (cost, label) in zip(row, COSTS.items(), strict=True):
            for curve, line in lines.items():
                series, text = curves[curve]
                points = line[cost], line["error"], line["error_std"]
                axes.errorbar(*points, label=text, elinewidth=0.5, **look(series))
            axes.set_yscale("symlog", linthresh=EXACT, linscale=0.4)
            axes.set(xscale="log", xlabel=label, ylabel="error", ylim=(-EXACT / 3, 1.2), title=name)
            axes.set_yticks([0, 0.01, 0.1, 1])
        bound = facet["terminals"].iloc[0] * facet["sites"].iloc[0]
        row[0].axvline(bound, color=GREY, linestyle=":", label="|T|·s edges")
        for curve, line in lines.items():
            table.append({"Dataset": name, "Method": curves[curve][1]} | _cells(line, errors))
            paid = {}
            for cost in COSTS:  # whether it is a bound depends only on the errors
                paid[cost], paid["is_bound"] = cost_at(line, cost, errors[-1])
            costs.append({"dataset": name, "method": methods[line["method"].iloc[0]][1]} | paid)
    by_method = pd.DataFrame(costs).groupby(["dataset", "method"], sort=False, as_index=False)
    best = by_method.agg(dict.fromkeys(COSTS, "min") | {"is_bound": "any"})
    caption = f"At a measured error of {errors[-1]}, {_finding(best, 'bytes_sent')}."
    if np.isfinite(best["edges_sent"]).any():
        caption += f" {_finding(best, 'edges_sent')}."
    sentences = [sweeps.definitions(summary), sweeps.guarantee(summary)]
    sentences.append(f"Runs per point: {span(summary['runs'])}.")
    for method, rows in best[np.isinf(best["bytes_sent"])].groupby("method", sort=False):
        sentences.append(f"{method} never reaches {errors[-1]} on {listed(rows['dataset'])}.")
    if len(weight_bits) == 1:
        sentences.append(
            f"Where the legend gives no weight_bits, methods that take it keep {weight_bits[0]}. "
            "Rounding to b bits can by itself cost an error of 1/2^(b+1)."
        )
    sentences.append(
        "The dotted line shows only the scale of Ω(|T|·s), terminals times sites, a worst-case "
        "bound with no constant. Costs are interpolated along a method's curve; ≤ marks one that "
        "was measured only at a smaller error, and is compared as it stands. Methods that send "
        f"the same message hide each other's marks. {notes}"
    )
    title = f"{sweeps.sweep_label(sweep)}: measured error against edges and bytes sent"
    figure = finish(figure, legend_columns=4)
    definitions = " ".join(sentences)
    return Exhibit(title, caption, summary, figure, pd.DataFrame(table), definitions=definitions)


def cost_at(line: pd.DataFrame, cost: str, error: float) -> tuple[float, bool]:
    """The least that a method pays for a measured error, and whether that is only an upper bound.

    Its points that no other beats are joined in logarithms, and never extrapolated. The cost is
    infinite if no point is accurate enough, and a bound if all points are more accurate.
    """
    line = line[np.isfinite(line["error"])].sort_values(["error", cost])
    best = line[line[cost] <= line[cost].cummin()]
    if best.empty or best["error"].iloc[0] > error:
        return np.inf, False
    errors, costs = np.log(best["error"].clip(lower=EXACT)), np.log(best[cost].clip(lower=1))
    return float(np.exp(np.interp(np.log(error), errors, costs))), bool(line["error"].max() < error)


def _cells(line: pd.DataFrame, errors: tuple[float, ...]) -> dict[str, str]:
    cells = {}
    for cost in reversed(COSTS):
        for error in errors:
            value, is_bound = cost_at(line, cost, error)
            text = "≤ " * is_bound + number(round(value)) if np.isfinite(value) else ""
            cells[f"{cost.removesuffix('_sent').capitalize()} at {error}"] = text
    return cells


def _finding(best: pd.DataFrame, cost: str) -> str:
    """Which method is cheapest on which datasets, beside its strongest rivals there."""
    wins: dict[str, list[pd.DataFrame]] = {}
    for _, rows in best[np.isfinite(best[cost])].groupby("dataset", sort=False):
        ranked = rows.nsmallest(2, cost)
        wins.setdefault(ranked["method"].iloc[0], []).append(ranked)
    clauses: list[str] = []
    for method, won in wins.items():
        verb = "does" if clauses else f"sends the fewest {cost.removesuffix('_sent')}"
        clause = f"{method} {verb} on {listed(ranked['dataset'].iloc[0] for ranked in won)}"
        if contested := [ranked for ranked in won if len(ranked) == 2]:
            rivals = listed((ranked["method"].iloc[1] for ranked in contested), "or")
            ratios = pd.Series(
                [ranked[cost].iloc[1] / ranked[cost].iloc[0] for ranked in contested]
            )
            bound = "at most " * any(ranked["is_bound"].iloc[1] for ranked in contested)
            clause += f", where the next best ({rivals}) sends {bound}{span(ratios, '×')} as many"
        clauses.append(clause)
    return "; ".join(clauses) or "no method is accurate enough"
