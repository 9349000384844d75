"""Traffic against the number of sites, above the lower bound that holds in both models."""

from pathlib import Path

from starmesh.reduction.blackboard.catalogue import ALL_METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import describe, heading, legend, named_with
from starmesh.studies.exhibits.style import GREY, draw_series, finish, panels
from starmesh.studies.exhibits.tables import number
from starmesh.studies.schur import summary as sweeps

PANELS = {"edges_sent": "edges sent", "bytes_sent": "bytes sent", "error": "error"}


def plot_growth(runs: list[Path], sweep: str, notes: str) -> Exhibit:
    """A row of panels per dataset and value of each other setting that varies."""
    summary = sweeps.summarise_sweep(runs)
    others = [key for key in sweeps.settings(summary) if key != "sites"]
    lines = named_with(summary, "method", sweeps.knobs(summary))
    labels, sentences = legend(lines, ALL_METHODS), []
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
        changes = [
            f"{labels[str(method)][1]} from {number(edges.iloc[0])} to {number(edges.iloc[-1])}"
            for method, edges in facet.sort_values("sites").groupby("line")["edges_sent"]
        ]
        sentences.append(
            f"Edges sent on {title}, from {sweeps.span(facet['sites'])} sites: "
            f"{'; '.join(changes)}."
        )
    caption = (
        f"{' '.join(sentences)} {sweeps.guarantee(summary)} A post on the blackboard counts once. "
        f"The dotted line is |T| + s, the trivial lower bound with its constant taken as 1. {notes}"
    )
    title = f"{sweeps.sweep_label(sweep)}: traffic against sites"
    return Exhibit(title, caption.strip(), summary, finish(figure))
