"""Measured error against what was sent: the comparison that does not trust any method's ε."""

from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.studies.exhibit import Exhibit
from starmesh.studies.schur import summary as sweeps
from starmesh.studies.style import GREY, finish, look, panels

COSTS = {"edges_sent": "edges sent", "bytes_sent": "bytes sent, both directions"}
EXACT = 1e-3  # the error axis is linear below this, so that exact results stay on it
BASELINE = "local-sc"


def plot_tradeoff(runs: list[Path], sweep: str, weight_bits: int | None, notes: str) -> Exhibit:
    summary = sweeps.summarise_sweep(runs)
    settings = sweeps.varying(summary, ["kernel", "assignment", "n", "sites", "rate"])
    facets = summary.groupby(["dataset", *settings], sort=False)
    figure, grid = panels(len(facets), len(COSTS), height=1.9)
    sentences = []
    for row, ((_, *values), facet) in zip(grid, facets, strict=True):
        where = [f"{key} {value}" for key, value in zip(settings, values, strict=True)]
        name = ", ".join([sweeps.dataset_label(facet), *where])
        bound = facet["terminals"].iloc[0] * facet["sites"].iloc[0]
        for axes, (cost, label) in zip(row, COSTS.items(), strict=True):
            for method, line in facet.sort_values(cost).groupby("method"):
                axes.errorbar(
                    line[cost],
                    line["error"],
                    line["error_std"],
                    label=sweeps.METHODS[str(method)],
                    elinewidth=0.5,
                    **look(list(sweeps.METHODS).index(str(method))),
                )
            axes.axvline(bound, color=GREY, linestyle=":", label="|T|·s, the scale of the bound")
            axes.set_yscale("symlog", linthresh=EXACT, linscale=0.4)
            axes.set(xscale="log", xlabel=label, ylabel="error", ylim=(-EXACT / 3, 1.2), title=name)
            axes.set_yticks([0, 0.01, 0.1, 1])
        if savings := _savings(facet):
            sentences.append(f"{name}: {savings}")
    lead = "At the error that LocalSC delivers, its edges and bytes are these multiples of another "
    lead += f"method's. {'. '.join(sentences)}. "
    wire = (
        f"All methods share one wire format, and all but Send all round to {weight_bits} bits. "
        if weight_bits
        else ""
    )
    caption = (
        f"{lead + sweeps.guarantee(summary) if sentences else sweeps.findings(summary)} {wire}"
        "The lower bound Ω(|T|·s) has no known constant, so the dotted line shows only its scale. "
        f"{notes}"
    )
    title = f"{sweeps.sweep_label(sweep)}: measured error against edges and bytes sent"
    return Exhibit(title, caption.strip(), summary, finish(figure, legend_columns=6))


def _savings(facet: pd.DataFrame) -> str:
    baseline = facet[facet["method"] == BASELINE]
    phrases = []
    for method in ("certified", "budget"):
        rival = facet[facet["method"] == method]
        ratios = [cost_ratio(baseline, rival, cost) for cost in COSTS]
        if not np.isnan(ratios).any():
            phrases.append(f"{ratios[0]:.1f}× and {ratios[1]:.1f}× {sweeps.METHODS[method]}'s")
    return ", ".join(phrases)


def cost_ratio(baseline: pd.DataFrame, rival: pd.DataFrame, cost: str) -> float:
    """The geometric mean of baseline cost over rival cost at equal error, or NaN if none is equal.

    The rival's cost is interpolated in logarithms between its points, and never extrapolated.
    """
    baseline, rival = (
        rows[rows["error"] > EXACT].sort_values("error") for rows in (baseline, rival)
    )
    if rival.empty:
        return np.nan
    errors, costs = np.log(rival["error"]), np.log(rival[cost])
    matched = np.interp(np.log(baseline["error"]), errors, costs, left=np.nan, right=np.nan)
    return float(np.exp((np.log(baseline[cost]) - matched).mean()))
