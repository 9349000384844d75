"""Traffic against the number of sites, above the lower bound that holds in both models."""

from pathlib import Path

import pandas as pd

from starmesh.reduction.blackboard.catalogue import ALL_METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import describe, heading, legend, named_with
from starmesh.studies.exhibits.style import GREY, draw_series, finish, panels
from starmesh.studies.exhibits.tables import number, span
from starmesh.studies.schur import summary as sweeps

PANELS = {"edges_sent": "edges sent", "bytes_sent": "bytes sent", "error": "error"}


def plot_growth(runs: list[Path], sweep: str, notes: str) -> Exhibit:
    """A row of panels per dataset and value of each other setting that varies."""
    summary = sweeps.summarise_sweep(runs)
    others = [key for key in sweeps.settings(summary) if key != "sites"]
    lines = named_with(summary, "method", sweeps.knobs(summary))
    labels, clauses = legend(lines, ALL_METHODS), []
    facets = summary.assign(line=lines).groupby(["dataset", *others], sort=False, dropna=False)
    figure, grid = panels(len(facets), len(PANELS))
    for row, ((_, *values), facet) in zip(grid, facets, strict=True):
        terminals = facet.groupby("sites")["terminals"].mean()
        for axes, (metric, label) in zip(row, PANELS.items(), strict=True):
            for place, (method, line) in enumerate(facet.groupby("line", sort=False)):
                style = "--" if place % 2 else "-"  # methods that send every edge coincide
                draw_series(axes, line, "sites", metric, *labels[str(method)], linestyle=style)
            axes.set(xlabel="sites", ylabel=label, xscale="log")
            axes.set_xticks(terminals.index, map(number, terminals.index))
            axes.set_yscale("linear" if metric == "error" else "log")
        row[0].plot(terminals + terminals.index, color=GREY, linestyle=":", label="Ω(|T| + s)")
        row[-1].set_ylim(bottom=0)
        title = ", ".join([sweeps.dataset_label(facet), *describe(map(heading, others), values)])
        row[1].set_title(title)
        clauses.append(
            _finding(title, facet.assign(label=[labels[line][1] for line in facet["line"]]))
        )
    caption = f"{sweeps.sentence(clauses)} {sweeps.guarantee(summary)}".strip()
    definitions = (
        f"{sweeps.definitions(summary)} A post on the blackboard counts once. The dotted line is "
        "|T| + s, terminals plus sites: the trivial lower bound, with its constant taken as 1. "
        f"Runs per point: {span(summary['runs'])}. {notes}"
    )
    title = f"{sweeps.sweep_label(sweep)}: traffic against sites"
    return Exhibit(title, caption, summary, finish(figure), definitions=definitions)


def _finding(where: str, facet: pd.DataFrame) -> str:
    """The two methods with the fewest bytes at the most sites."""
    sites = facet["sites"].max()
    ranked = facet[facet["sites"] == sites].nsmallest(2, "bytes_sent")
    first, *rival = (
        f"{label} ({number(sent)} at error {number(round(error, 4))})"
        for label, sent, error in ranked[["label", "bytes_sent", "error"]].to_numpy()
    )
    return ", ahead of ".join(
        [f"on {where} at {sites} sites and equal ε, {first} sends the fewest bytes", *rival]
    )
