"""The paper's kind of figure: traffic, error and the result's size along one setting."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.style import GREY, draw_series, finish, look, panels
from starmesh.studies.schur import summary as sweeps

AXES = {"epsilon": "ε", "sites": "sites", "rate": "terminal rate", "n": "vertices"}
NOISE = 1e-3  # an axis reaches at least this far, so that rounding errors look like 0
LINE_STYLES = ["-", "--", "-.", ":"]


def plot_curves(runs: list[Path], published: Path, sweep: str, notes: str) -> Exhibit:
    """The first setting that varies is the axis, and the other numbers make rows of panels."""
    summary = sweeps.with_published(
        sweeps.summarise_sweep(runs), sweeps.read_published(published), sweep
    )
    x, *others = sweeps.varying(summary, AXES) or ["epsilon"]
    styles = sweeps.varying(summary, ["kernel", "assignment"])
    error, _ = sweeps.error_measure(summary)
    metrics = {"edges_sent": "edges sent", error: "error", "result_edges": "edges in the result"}
    facets = summary.dropna(subset="epsilon").groupby(["dataset", *others], sort=False)
    figure, grid = panels(max(1, len(facets)), len(metrics), height=1.9)
    for row, ((_, *values), facet) in zip(grid, facets, strict=False):
        for axes, (metric, label) in zip(row, metrics.items(), strict=True):
            _draw_methods(axes, facet, x, metric, styles)
            if metric == "edges_sent":
                whole = facet.groupby(x)["edges"].max()
                axes.plot(whole.index, whole, color=GREY, linewidth=0.8, label="edges in the graph")
            axes.set(xlabel=AXES[x], ylabel=label)
            axes.set_ylim(0, 1.08 * max(axes.dataLim.y1, NOISE))
            if x != "epsilon" and facet[x].nunique() <= 6:
                axes.set_xticks(facet[x].unique())
        settings = [f"{AXES[key]} {value:g}" for key, value in zip(others, values, strict=True)]
        row[1].set_title(", ".join([sweeps.dataset_label(facet), *settings]))
    title = f"{sweeps.sweep_label(sweep)}: cost and error against {AXES[x]}"
    reading = (
        f"Lines and bands are means and standard deviations of {sweeps.span(summary['runs'])} runs"
    )
    if error == "published_error":
        reading += "; open marks are the authors' values"
    caption = f"{sweeps.findings(summary)} {reading}. {notes}"
    columns = 3 if styles else 5
    return Exhibit(title, caption.strip(), summary, finish(figure, legend_columns=columns))


def _draw_methods(axes: Axes, facet: pd.DataFrame, x: str, metric: str, styles: list[str]) -> None:
    for method, rows in facet.groupby("method", sort=False):
        name, series = sweeps.METHODS[str(method)], list(sweeps.METHODS).index(str(method))
        for index, ((_, *variant), line) in enumerate(
            rows.groupby(["method", *styles], sort=False)
        ):
            label = ", ".join([name, *map(str, variant)])
            style = LINE_STYLES[index % len(LINE_STYLES)]
            draw_series(axes, line, x, metric, series, label, linestyle=style, markersize=2.5)
        if f"paper_{metric}" in rows:
            axes.errorbar(
                rows[x],
                rows[f"paper_{metric}"],
                rows[f"paper_{metric}_std"],
                label=f"{name}, published",
                linestyle="none",
                markerfacecolor="none",
                markersize=6,
                markeredgewidth=0.8,
                elinewidth=0.6,
                **look(series),
            )
