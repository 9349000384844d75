"""The three techniques, side by side."""

from pathlib import Path

import numpy as np

from starmesh.studies.aggregation.summary import power
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.style import GREY, draw_series, finish, panels
from starmesh.studies.exhibits.tables import read_runs, summarise

PANELS = {
    "partition": ("Pre-order Network Partition", "groups", "most groups on one edge"),
    "walk": ("Random walk of neighbouring pairs", "steps", "distance from uniform"),
    "delivery": ("Random Permutation Delivery", "N", "packets on one edge; rounds"),
}
MIXED = 1.25
"""Pairs count as mixed within this factor of a perfect shuffle's sampling noise."""


def plot_techniques(runs: Path) -> Exhibit:
    data = summarise(read_runs([runs]), ["nodes", "technique", "series", "x"], ["y"])
    series = {name: data[data.series == name] for name in data.series.unique()}
    figure, grid = panels(1, 3)
    for axes, (technique, (title, x, y)) in zip(grid[0], PANELS.items(), strict=True):
        for number, (name, part) in enumerate(series.items()):
            if part.technique.iloc[0] == technique:
                label = f"{name} labels" if technique == "partition" else name
                draw_series(axes, part, "x", "y", number, label)
        axes.set(title=title, xlabel=x, ylabel=y, yscale="log")
        if technique != "walk":
            axes.set_xscale("log")
    sizes = series["congestion"].x.sort_values()
    grid[0, 2].plot(sizes, np.log2(sizes) ** 2, color=GREY, linestyle="--", label="log²N")

    walk, last = series["walk"], series["congestion"].sort_values("x").iloc[-1]
    mixed = walk.x[MIXED * series["perfect shuffle"].y.mean() >= walk.y]
    mixing = f"after {mixed.min()} steps" if len(mixed) else f"later than step {walk.x.max()}"
    caption = (
        f"At N = {power(data.nodes.iloc[0])}, at most {series['pre-order'].y.max():.3g} groups "
        f"share a tree edge, where Lemma 1 allows 2 and random labels give up to "
        f"{series['random'].y.max():,.0f}. Tokens that start as neighbours fall into 8 groups "
        f"nearly as evenly as under a perfect shuffle {mixing} (total variation distance). "
        f"Routing a permutation of {power(last.x)} packets through random nodes puts at most "
        f"{last.y:.0f} on an edge, where log²N is {np.log2(last.x) ** 2:.0f}."
    )
    return Exhibit("The paper's three techniques", caption, data, finish(figure, legend_columns=4))
