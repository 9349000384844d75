"""Measured error against what was sent: the comparison that does not trust any method's ε."""

from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.reduction.blackboard.catalogue import ALL_METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import describe, legend, named_with
from starmesh.studies.exhibits.style import GREY, finish, look, panels
from starmesh.studies.exhibits.tables import number
from starmesh.studies.schur import summary as sweeps

COSTS = {"edges_sent": "edges sent", "bytes_sent": "bytes sent, both directions"}
EXACT = 1e-3  # the error axis is linear below this, so that exact results stay on it
ERRORS = (0.01, 0.03, 0.1)  # costs are tabulated at these, and the caption quotes the last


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
    sentences, table = [], []
    for row, ((_, *values), facet) in zip(grid, facets, strict=True):
        name = ", ".join([sweeps.dataset_label(facet), *describe(settings, values)])
        lines = {curve: facet[facet["curve"] == curve] for curve in curves}
        lines = {curve: line for curve, line in lines.items() if len(line)}
        for axes, (cost, label) in zip(row, COSTS.items(), strict=True):
            for curve, line in lines.items():
                line = line.sort_values([cost, "error"], ascending=[True, False])
                series, text = curves[curve]
                points = line[cost], line["error"], line["error_std"]
                axes.errorbar(*points, label=text, elinewidth=0.5, **look(series))
            axes.set_yscale("symlog", linthresh=EXACT, linscale=0.4)
            axes.set(xscale="log", xlabel=label, ylabel="error", ylim=(-EXACT / 3, 1.2), title=name)
            axes.set_yticks([0, 0.01, 0.1, 1])
        bound = facet["terminals"].iloc[0] * facet["sites"].iloc[0]
        row[0].axvline(bound, color=GREY, linestyle=":", label="|T|·s edges")
        labelled = {curves[curve][1]: line for curve, line in lines.items()}
        findings = [_finding(labelled, cost) for cost in reversed(COSTS)]
        sentences.append(f"On {name}, {'; '.join(dict.fromkeys(findings))}.")
        if coarse := [key for key, line in labelled.items() if line["error"].min() > ERRORS[-1]]:
            sentences.append(f"That leaves out {' and '.join(coarse)}, with no run so accurate.")
        table += [{"Dataset": name, "Method": key} | _cells(line) for key, line in labelled.items()]
    sentences.append(sweeps.guarantee(summary))
    sentences.append(f"Runs per point: {sweeps.span(summary['runs'])}.")
    if len(weight_bits) == 1:
        sentences.append(
            f"Where the legend gives no weight_bits, methods that take it keep {weight_bits[0]}. "
            "Rounding to b bits can by itself cost an error of 1/2^(b+1)."
        )
    sentences.append(
        "The dotted line shows only the scale of Ω(|T|·s), a worst-case bound with no constant. "
        "Costs are interpolated along a method's curve; ≤ marks one that was measured only at a "
        "smaller error. Methods that send the same message hide each other's marks."
    )
    title = f"{sweeps.sweep_label(sweep)}: measured error against edges and bytes sent"
    caption = " ".join(
        [f"Methods are compared at a measured error of {ERRORS[-1]}.", *sentences, notes]
    )
    figure = finish(figure, legend_columns=4)
    return Exhibit(title, caption.strip(), summary, figure, pd.DataFrame(table))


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


def _cells(line: pd.DataFrame) -> dict[str, str]:
    cells = {}
    for cost in reversed(COSTS):
        for error in ERRORS:
            value, is_bound = cost_at(line, cost, error)
            text = "≤ " * is_bound + number(round(value)) if np.isfinite(value) else ""
            cells[f"{cost.removesuffix('_sent').capitalize()} at {error}"] = text
    return cells


def _finding(lines: dict[str, pd.DataFrame], cost: str) -> str:
    """The cheapest method beside its strongest rival."""
    costs = {label: cost_at(line, cost, ERRORS[-1]) for label, line in lines.items()}
    ranked = sorted((label for label in costs if costs[label][0] < np.inf), key=costs.__getitem__)
    if not ranked:
        return "no method is that accurate"
    amounts = [
        f"{label} ({'≤ ' * costs[label][1]}{number(round(costs[label][0]))})" for label in ranked
    ]
    phrase = f"{amounts[0]} sends the fewest {cost.removesuffix('_sent')}"
    if len(ranked) == 1:
        return phrase
    ratio = costs[ranked[1]][0] / costs[ranked[0]][0]
    return f"{phrase} and its strongest rival, {amounts[1]}, {ratio:.2f}× as many"
