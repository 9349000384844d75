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
from starmesh.studies.exhibits.tables import number, read_runs, summarise
from starmesh.studies.spanners.config import AXES, SpannerSweep, is_baseline

METRICS = {
    "edges": "Spanner edges",
    "max_stretch": "Measured stretch",
    "bytes_sent": "Bytes sent",
    "rounds": "Rounds",
}
# Other methods often cost just as much as keeping every edge does, and must not hide it.
WIDE_BAND = {"linewidth": 4, "alpha": 0.45, "marker": "", "zorder": 1.5}
KINDS = {"sources": "Sourcewise", "pairs": "Pairwise", "terminals": "Subsetwise"}
POINT = ["graph", *AXES]


def plot_spanner_sweep(sweep: SpannerSweep, runs: list[Path], notes: str) -> Exhibit:
    raw = read_runs(runs)
    numbers = [key for key in parameters(raw) if raw[key].dtype.kind in "if"]
    axis, *_ = sweep.varied or [key for key in numbers if raw[key].nunique() > 1]
    raw = with_parameters_in_names(raw, axis)
    keys = list(dict.fromkeys([*POINT, axis, "method"]))
    raw = with_usual_size(raw, "vertices", [key for key in keys if key != "vertices"])
    data = summarise(raw, keys, [*METRICS, "check_bytes"])
    label = sweep.demand if axis == "count" else heading(axis)
    methods, graphs = legend(data["method"], METHODS), data.groupby("graph", sort=False)
    keeps_all = (raw["edges"] == raw["graph_edges"]).groupby(raw["method"]).all()
    figure, grid = panels(len(METRICS), len(graphs), height=1.45)
    for column, (name, rows) in zip(grid.T, graphs, strict=True):
        ticks = sorted(set(rows[axis].dropna()))
        for axes, metric in zip(column, METRICS, strict=True):
            for method, (series, text) in reversed(methods.items()):
                line: dict[str, Any] = {}
                if is_baseline(method):
                    line = WIDE_BAND if keeps_all[method] else {"linestyle": "--", "linewidth": 0.9}
                draw_series(
                    axes, rows[rows["method"] == method], axis, metric, series, text, **line
                )
            if metric == "max_stretch":
                top = max([1.0, *sweep.stretch, *rows[metric][rows[metric] < math.inf]])
                axes.set_ylim(-0.08 * top, 1.08 * top)
            elif rows[metric].min() > 0:
                axes.set_yscale("log")
            if axis != "stretch" and min(ticks, default=0) > 0:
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
    caption = f"{_caption(sweep, raw, data, axis)} {notes}".strip()
    columns = 7 if set(methods) <= set(METHODS) else 4
    return Exhibit(title, caption, data, finish(figure, legend_columns=columns))


def with_parameters_in_names(raw: pd.DataFrame, axis: str = "") -> pd.DataFrame:
    """Each graph and method named with its parameters, other than the figure's axis."""
    rules = ["assignment"] * int(raw.groupby("graph")["assignment"].nunique().max() > 1)
    of_graph = [key for key in rules + parameters(raw, "dataset", "assignment") if key != axis]
    of_method = [key for key in parameters(raw, "method") if key != axis]
    return raw.assign(
        graph=named_with(raw, "graph", of_graph), method=named_with(raw, "method", of_method)
    )


def _caption(sweep: SpannerSweep, raw: pd.DataFrame, data: pd.DataFrame, axis: str) -> str:
    settings = {
        "count": f"{_span(raw['count'])} {sweep.demand}",
        "sites": f"{_span(raw['sites'])} sites",
        "stretch": f"stretch +{sweep.stretch[0]:g}",
    }
    fixed = ", ".join(text for key, text in settings.items() if key != axis)
    copied = f", and each other site holds {sweep.copies:.0%} of them too" if sweep.copies else ""
    rules = " or ".join(raw["assignment"].unique())
    sentences = [f"{fixed}. Edges go to {rules} sites{copied}."]
    point = POINT + [axis] * (axis not in POINT and not axis.startswith("method_"))
    is_rival = data["method"].map(is_baseline)
    best = data[is_rival].groupby(point, dropna=False)[["edges", "bytes_sent"]].min()
    both = data[~is_rival].merge(best.clip(lower=1).reset_index(), on=point, suffixes=("", "_best"))
    if len(both):
        sentences.append(
            "Ratios are to the best baseline at each point, for edges and bytes apart."
        )
    for method, rows in both.groupby("method", sort=False):
        edges, sent = (rows[key] / rows[f"{key}_best"] for key in ("edges", "bytes_sent"))
        sentences.append(
            f"Method {method} keeps {_span(edges, '.2g')} times the edges and sends "
            f"{_span(sent, '.2g')} times the bytes."
        )
    broken = raw["method"][raw["max_stretch"] > raw["stretch"]]
    culprits = f" ({'; '.join(broken.unique())})" if len(broken) else ""
    sentences.append(f"Of {len(raw)} spanners, {len(broken)} break their stretch{culprits}.")
    return " ".join(sentences)


def _span(values: pd.Series, digits: str = "") -> str:
    ends = (number(float(f"{end:{digits}}")) for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))
