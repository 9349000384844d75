"""Measured error against what was sent: the comparison that does not trust any method's ε."""

from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.style import GREY, finish, look, panels
from starmesh.studies.exhibits.tables import number
from starmesh.studies.schur import summary as sweeps

COSTS = {"edges_sent": "edges sent", "bytes_sent": "bytes sent, both directions"}
EXACT = 1e-3  # the error axis is linear below this, so that exact results stay on it
SMALL_ERROR = 0.05
BASELINE = "local-sc"


def plot_tradeoff(runs: list[Path], sweep: str, weight_bits: int | None, notes: str) -> Exhibit:
    summary = sweeps.summarise_sweep(runs)
    settings = sweeps.varying(summary, ["kernel", "assignment", "n", "sites", "rate"])
    facets = summary.groupby(["dataset", *settings], sort=False)
    figure, grid = panels(len(facets), len(COSTS), height=1.9)
    floor = 2.0 ** -(weight_bits + 1) if weight_bits else EXACT
    sentences = []
    for row, ((_, *values), facet) in zip(grid, facets, strict=True):
        where = [f"{key} {value}" for key, value in zip(settings, values, strict=True)]
        name = ", ".join([sweeps.dataset_label(facet), *where])
        bound = facet["terminals"].iloc[0] * facet["sites"].iloc[0]
        for axes, (cost, label) in zip(row, COSTS.items(), strict=True):
            for method, line in facet.sort_values("edges_sent").groupby("method"):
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
        sentences.append(f"On {name}, {_finding(facet, floor)}.")
    sentences.append(sweeps.guarantee(summary))
    sentences.append(f"Runs a point: {sweeps.span(summary['runs'])}.")
    if weight_bits:
        sentences.append(
            f"All methods share one wire format. Those that sample round weights to {weight_bits} "
            f"bits, which alone can cost an error of {floor:.2g}."
        )
    sentences.append(
        "The dotted line shows only the scale of Ω(|T|·s), a worst-case bound with no constant."
    )
    title = f"{sweeps.sweep_label(sweep)}: measured error against edges and bytes sent"
    caption = " ".join([*sentences, notes]).strip()
    return Exhibit(title, caption, summary, finish(figure, legend_columns=6))


def _finding(facet: pd.DataFrame, floor: float) -> str:
    """How LocalSC compares at equal error, and what is cheapest for a small error."""
    sampled = facet[facet["error"] > floor]
    baseline = sampled[sampled["method"] == BASELINE]
    ratios = {
        name: cost_ratio(baseline, sampled[sampled["method"] == method], "edges_sent")
        for method, name in sweeps.METHODS.items()
        if method in ("certified", "budget")
    }
    phrases = []
    if known := [f"{ratio:.1f}× {name}'s" for name, ratio in ratios.items() if ratio > 0]:
        phrases.append(f"LocalSC's edges at equal error are {' and '.join(known)}")
    if len(accurate := facet[facet["error"] < SMALL_ERROR]):
        best = accurate.loc[accurate["bytes_sent"].idxmin()]
        phrases.append(
            f"the fewest bytes for an error under {SMALL_ERROR} are "
            f"{sweeps.METHODS[best['method']]}'s {number(best['bytes_sent'])}"
        )
    return ", and ".join(phrases) or f"no method reaches an error under {SMALL_ERROR}"


def cost_ratio(baseline: pd.DataFrame, rival: pd.DataFrame, cost: str) -> float:
    """The geometric mean of baseline cost over rival cost at equal error, or NaN if none is equal.

    The rival's cost is interpolated in logarithms between its points, and never extrapolated.
    """
    rival = rival.sort_values("error")
    if rival.empty:
        return np.nan
    errors, costs = np.log(rival["error"]), np.log(rival[cost])
    matched = np.interp(np.log(baseline["error"]), errors, costs, left=np.nan, right=np.nan)
    return float(np.exp((np.log(baseline[cost]) - matched).mean()))
