"""How far each method's spanners are from the fewest edges possible, instance by instance."""

from pathlib import Path

import numpy as np

from starmesh.spanners.catalogue import METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import legend
from starmesh.studies.exhibits.style import finish, look, panels
from starmesh.studies.exhibits.tables import read_runs
from starmesh.studies.spanners.captions import definitions
from starmesh.studies.spanners.config import OPTIMUM, POINT, SpannerSweep
from starmesh.studies.spanners.figures import graph_title, with_parameters_in_names


def plot_spanner_gap(sweep: SpannerSweep, runs: list[Path], notes: str) -> Exhibit:
    raw, instance = with_parameters_in_names(read_runs(runs)), [*POINT, "run"]
    is_optimum = raw["method"] == OPTIMUM
    both = raw[~is_optimum].merge(raw[is_optimum], on=instance, suffixes=("", "_least"))
    both["ratio"] = both["edges"].clip(lower=1) / both["edges_least"].clip(lower=1)
    figures = {"runs": "size", "mean_ratio": "mean", "worst_ratio": "max"}
    data = both.groupby(["graph", "method"], sort=False)["ratio"].agg(**figures).reset_index()

    methods, graphs = legend(both["method"], METHODS), both.groupby("graph", sort=False)
    figure, (row,) = panels(1, len(graphs), height=2.4)
    for axes, (name, rows) in zip(row, graphs, strict=True):
        for method, (series, text) in reversed(methods.items()):
            ratios = np.sort(rows.loc[rows["method"] == method, "ratio"])
            places = 100 * np.arange(1, len(ratios) + 1) / max(1, len(ratios))
            axes.plot(places, ratios, label=text, **look(series), markersize=2, linewidth=0.8)
        axes.set(title=graph_title(str(name), raw), xlabel="Percentile", yscale="log")
        axes.set(xlim=(0, 104), ylim=(0.93, max(2, 1.1 * both["ratio"].max())))
    row[0].set_ylabel("Edges over the optimum's")

    overall = both.groupby("method")["ratio"].agg(**figures).sort_values("mean_ratio")
    best, *others = (
        f"{method} keeps {own.mean_ratio:.3f} times the optimum's edges on average, and "
        f"{own.worst_ratio:.2f} at worst"
        for method, own in overall.iterrows()
    )
    caption = f"Over {is_optimum.sum()} instances, method {best}."
    caption += f" Next, {others[0]}." if others else ""
    explained = f"Each line sorts one method's instances. {definitions(sweep, raw)} {notes}".strip()
    title = "The gap to the smallest possible spanner"
    return Exhibit(title, caption, data, finish(figure), definitions=explained)
