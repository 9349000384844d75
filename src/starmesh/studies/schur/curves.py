"""The paper's kind of figure: traffic, error and the result's size along one setting."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from starmesh.reduction.blackboard.catalogue import ALL_METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import describe, heading, legend, named_with
from starmesh.studies.exhibits.style import GREY, draw_series, finish, look, panels
from starmesh.studies.exhibits.tables import span
from starmesh.studies.schur import summary as sweeps

AXES = {"rate": "terminal rate", "n": "vertices"}
NOISE = 1e-3  # an axis reaches at least this far, so that rounding errors look like 0
LINE_STYLES = ["-", "--", "-.", ":"]


def plot_curves(runs: list[Path], published: Path, sweep: str, notes: str) -> Exhibit:
    """The first number that varies is the axis. Other settings make rows of panels, or lines."""
    summary = sweeps.with_published(
        sweeps.summarise_sweep(runs), sweeps.read_published(published), sweep
    )
    settings, knobs = sweeps.settings(summary), sweeps.knobs(summary)
    styles = [key for key in settings if key in ("kernel", "assignment")]
    varied = sorted(settings + knobs, key=lambda key: key != "epsilon")
    numbers = [key for key in varied if summary[key].dtype.kind in "if"]
    x = next(iter(numbers), "epsilon" if summary["epsilon"].notna().any() else "sites")
    others = [key for key in settings if key not in (x, *styles)]
    lines = named_with(summary, "method", [key for key in knobs if key != x])
    labels, name = legend(lines, ALL_METHODS), AXES.get(x, heading(x))
    error, _ = sweeps.error_measure(summary)
    metrics = {"edges_sent": "edges sent", error: "error", "result_edges": "edges in the result"}
    facets = summary.assign(line=lines).groupby(["dataset", *others], sort=False, dropna=False)
    figure, grid = panels(len(facets), len(metrics), height=1.9)
    for row, ((_, *values), facet) in zip(grid, facets, strict=True):
        for axes, (metric, label) in zip(row, metrics.items(), strict=True):
            _draw_methods(axes, facet, x, metric, styles, labels)
            if metric == "edges_sent":
                whole = facet.groupby(x)["edges"].max()
                axes.plot(whole.index, whole, color=GREY, linewidth=0.8, label="edges in the graph")
            axes.set(xlabel=name, ylabel=label)
            axes.set_ylim(0, 1.08 * max(axes.dataLim.y1, NOISE))
            if x != "epsilon" and facet[x].nunique() <= 6:
                axes.set_xticks(facet[x].dropna().unique())
        where = describe([AXES.get(key, key) for key in others], values)
        row[1].set_title(", ".join([sweeps.dataset_label(facet), *where]))
    title = f"{sweeps.sweep_label(sweep)}: cost and error against {name}"
    reading = f"Lines and bands are means and standard deviations of {span(summary['runs'])} runs"
    if error == "published_error":
        reading += "; open marks are the authors' values"
    definitions = f"{sweeps.definitions(summary)} {reading}. {notes}"
    columns = 3 if styles or any(len(text) > 20 for _, text in labels.values()) else 5
    figure = finish(figure, legend_columns=columns)
    return Exhibit(title, sweeps.finding(summary), summary, figure, definitions=definitions)


def _draw_methods(
    axes: Axes,
    facet: pd.DataFrame,
    x: str,
    metric: str,
    styles: list[str],
    labels: dict[str, tuple[int, str]],
) -> None:
    for method, rows in facet.groupby("line", sort=False):
        series, name = labels[str(method)]
        for index, ((_, *variant), line) in enumerate(
            rows.groupby(["method", *styles], sort=False)
        ):
            label = ", ".join([name, *map(str, variant)])
            style = LINE_STYLES[index % len(LINE_STYLES)]
            draw_series(axes, line, x, metric, series, label, linestyle=style, markersize=2.5)
        if f"paper_{metric}" in rows and rows[f"paper_{metric}"].notna().any():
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
