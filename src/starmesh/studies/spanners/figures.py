"""A sweep as a figure: one column a graph, and rows for size, stretch, traffic and rounds."""

from pathlib import Path

import pandas as pd
from matplotlib.ticker import NullLocator

from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.style import draw_series, finish, panels, short_number
from starmesh.studies.exhibits.tables import number, read_runs, summarise
from starmesh.studies.spanners.config import AXES, OURS_AND_PAPER, SpannerSweep

METRICS = {
    "edges": "Spanner edges",
    "max_stretch": "Measured stretch",
    "bytes_sent": "Bytes sent",
    "rounds": "Rounds",
}
SERIES = {
    "smallest": 0,
    "paper": 1,
    "cheapest": 2,
    "bfs-trees": 3,
    "needed-paths": 4,
    "all-pairs": 5,
    "send-all": 7,
}
# Other methods often cost exactly what send-all does, and must not hide it.
WIDE_BAND = {"linewidth": 4, "alpha": 0.45, "marker": "", "zorder": 1.5}
KINDS = {"sources": "Sourcewise", "pairs": "Pairwise", "terminals": "Subsetwise"}
POINT = ["graph", *AXES]


def plot_spanner_sweep(sweep: SpannerSweep, runs: list[Path]) -> Exhibit:
    raw = read_runs(runs)
    data = summarise(raw, [*POINT, "method"], [*METRICS, "check_bytes"])
    axis = sweep.varied[0]
    label = sweep.demand if axis == "count" else axis
    figure, grid = panels(len(METRICS), len(sweep.graphs), height=1.45)
    for column, name in zip(grid.T, sweep.graphs, strict=True):
        rows = data[data["graph"] == name]
        ticks = sorted(set(rows[axis]))
        for axes, metric in zip(column, METRICS, strict=True):
            for method in reversed(sweep.methods):
                line = {} if method in OURS_AND_PAPER else {"linestyle": "--", "linewidth": 0.9}
                line = WIDE_BAND if method == "send-all" else line
                shown = rows[rows["method"] == method]
                draw_series(axes, shown, axis, metric, SERIES[method], method, **line)
            if metric == "max_stretch":
                top = max(1.0, *sweep.stretch)
                axes.set_ylim(-0.08 * top, 1.08 * top)
            elif rows[metric].min() > 0:
                axes.set_yscale("log")
            if axis != "stretch":
                axes.set_xscale("log")
                axes.set_xticks(ticks, map(short_number, ticks))
                axes.xaxis.set_minor_locator(NullLocator())
        column[0].set_title(name)
        column[-1].set_xlabel(label.capitalize())
    for axes, text in zip(grid[:, 0], METRICS.values(), strict=True):
        axes.set_ylabel(text)
    title = f"{KINDS[sweep.demand]} spanners against {label}"
    title += ", with duplicated edges" if sweep.copies else ""
    title += f" ({', '.join(sweep.graphs)})"
    return Exhibit(title, _caption(sweep, raw, data), data, finish(figure, legend_columns=7))


def _caption(sweep: SpannerSweep, raw: pd.DataFrame, data: pd.DataFrame) -> str:
    settings = {
        "count": f"{sweep.count[0]:,} {sweep.demand}",
        "sites": f"{sweep.sites[0]} sites",
        "stretch": f"stretch +{sweep.stretch[0]:g}",
    }
    fixed = ", ".join(text for axis, text in settings.items() if axis not in sweep.varied)
    copied = f", and each other site holds {sweep.copies:.0%} of them too" if sweep.copies else ""
    sentences = [f"{fixed}. Edges go to random sites{copied}."]
    for metric, top, bottom, phrase in [
        ("edges", "paper", "smallest", "keeps {} times the edges of"),
        ("edges", "smallest", "send-all", "keeps {} times the edges of"),
        ("bytes_sent", "paper", "send-all", "sends {} times the bytes of"),
        ("bytes_sent", "cheapest", "send-all", "sends {} times the bytes of"),
    ]:
        wide = data.pivot(index=POINT, columns="method", values=metric)
        if {top, bottom} <= set(wide):
            ratio = (wide[top] / wide[bottom]).dropna()
            span = " to ".join(
                dict.fromkeys(number(float(f"{x:.2g}")) for x in ratio.agg(["min", "max"]))
            )
            sentences.append(f"Method {top} {phrase.format(span)} {bottom}.")
    broken = int((raw["max_stretch"] > raw["stretch"]).sum())
    sentences.append(f"Of {len(raw)} spanners, {broken} break their stretch.")
    return " ".join(sentences)
