"""A sweep as a figure: one column a graph, and rows for size, stretch, traffic and rounds."""

import math
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.ticker import NullLocator

from starmesh.spanners.catalogue import METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import (
    heading,
    legend,
    named_with,
    parameters,
    with_usual_size,
)
from starmesh.studies.exhibits.style import draw_series, finish, panels, short_number
from starmesh.studies.exhibits.tables import read_runs, summarise
from starmesh.studies.spanners.captions import definitions, findings
from starmesh.studies.spanners.config import POINT, SpannerSweep, is_baseline

METRICS = {
    "edges": "Spanner edges",
    "total_length": "Total length",
    "max_stretch": "Measured stretch",
    "bytes_sent": "Bytes sent",
    "rounds": "Rounds",
}
TRAFFIC = ("bytes_sent", "rounds")
LOG_ABOVE = 4  # the ratio of a panel's values from which its scale is logarithmic
# Other methods often cost just as much as keeping every edge does, and must not hide it.
WIDE_BAND = {"linewidth": 4, "alpha": 0.45, "marker": "", "zorder": 1.5}
KINDS = {"sources": "Sourcewise", "pairs": "Pairwise", "terminals": "Subsetwise"}


def plot_spanner_sweep(sweep: SpannerSweep, runs: list[Path], notes: str) -> Exhibit:
    raw = read_runs(runs)
    numbers = [key for key in parameters(raw) if raw[key].dtype.kind in "if"]
    axis, *_ = sweep.varied or [key for key in numbers if raw[key].nunique() > 1]
    raw = with_parameters_in_names(raw, axis)
    keys = list(dict.fromkeys([*POINT, axis, "method"]))
    raw = with_usual_size(raw, "vertices", [key for key in keys if key != "vertices"])
    metrics = dict(METRICS)
    if (raw["total_length"] == raw["edges"]).all():
        del metrics["total_length"]
    unit = " (%)" * sweep.in_percent
    metrics["max_stretch"] += unit
    data = summarise(raw, keys, [*metrics, "check_bytes"])
    label = sweep.demand if axis == "count" else heading(axis)
    methods, graphs = legend(data["method"], METHODS), data.groupby("graph", sort=False)
    keeps_all = (raw["edges"] == raw["graph_edges"]).groupby(raw["method"]).all()
    figure, grid = panels(len(metrics), len(graphs), height=1.45)
    for column, (name, rows) in zip(grid.T, graphs, strict=True):
        ticks = sorted(set(rows[axis].dropna()))
        for axes, metric in zip(column, metrics, strict=True):
            shown = rows
            if metric not in TRAFFIC and not keeps_all.all():  # the whole graph would dwarf them
                shown = rows[~rows["method"].map(keeps_all)]
            for method, (series, text) in reversed(methods.items()):
                line: dict[str, Any] = {}
                if is_baseline(method):
                    line = WIDE_BAND if keeps_all[method] else {"linestyle": "--", "linewidth": 0.9}
                own = shown[shown["method"] == method]
                draw_series(axes, own, axis, metric, series, text, **line)
            values = shown[metric][shown[metric] < math.inf]
            if metric == "max_stretch":
                top = max([1.0, *rows["stretch"], *values])
                axes.set_ylim(-0.08 * top, 1.08 * top)
            elif values.max() > LOG_ABOVE * values.min() > 0:
                axes.set_yscale("log")
            else:
                axes.set_ylim(0, 1.12 * max(1, values.max()))
            if axis != "stretch" and min(ticks, default=0) > 0:
                axes.set_xscale("log")
                axes.set_xticks(ticks, map(short_number, ticks))
                axes.xaxis.set_minor_locator(NullLocator())
        column[0].set_title(graph_title(str(name), raw), fontsize=7.5)
        column[-1].set_xlabel(label.capitalize() + unit * (axis == "stretch"))
    for axes, text in zip(grid[:, 0], metrics.values(), strict=True):
        axes.set_ylabel(text)
    title = f"{KINDS[sweep.demand]} spanners against {label}"
    title += ", with duplicated edges" if sweep.copies else ""
    title += ", in percent" * (sweep.in_percent and axis == "stretch")
    title += f" ({', '.join(sweep.graphs)})"
    finish(figure, legend_columns=5 if set(methods) <= set(METHODS) else 4)
    explained = f"{definitions(sweep, raw, axis)} {notes}".strip()
    if keeps_all.any() and not keeps_all.all():
        explained += " Methods that keep every edge are drawn only under bytes and rounds."
    return Exhibit(title, findings(data, axis), data, figure, definitions=explained)


def graph_title(name: str, raw: pd.DataFrame) -> str:
    """A graph's name, over its mean size if that is the same at all points."""
    own = raw[raw["graph"] == name]
    if own["vertices"].nunique() > 1:
        return name
    n, m = (short_number(float(f"{own[key].mean():.2g}")) for key in ("vertices", "graph_edges"))
    return f"{name}\nn {n}, m {m}"


def with_parameters_in_names(raw: pd.DataFrame, axis: str = "") -> pd.DataFrame:
    """Each graph and method named with its parameters, other than the figure's axis."""
    rules = ["assignment"] * int(raw.groupby("graph")["assignment"].nunique().max() > 1)
    of_graph = [key for key in rules + parameters(raw, "dataset", "assignment") if key != axis]
    of_method = [key for key in parameters(raw, "method") if key != axis]
    return raw.assign(
        graph=named_with(raw, "graph", of_graph), method=named_with(raw, "method", of_method)
    )
