"""A picture of a dataset: its edges by site, its boundary and its terminals."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from starmesh.graphs.graph import Graph
from starmesh.io.drawing import layout
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import describe
from starmesh.studies.exhibits.style import COLOURS, panels
from starmesh.studies.graphs.archive import Archive
from starmesh.support.arrays import Floats

MAX_EDGES = 60_000
INK = 450  # the total length of the edges drawn, in sides of the picture
OBLIQUE = np.array([[0.41, 0.27]])  # where a third coordinate's unit is drawn
SITE_COLOURS = [colour for colour in COLOURS if colour != "#000000"]


def draw_dataset(
    dataset: Path, split: Path, exact: Path, labels: dict[str, Any], notes: str
) -> Exhibit:
    """The first run, in three panels, since marks for the boundary would hide the edges."""
    places = _places(Archive(dataset))
    graphs = Archive(split).site_graphs(0)
    terminals = Archive(exact).array("0/terminals")
    touched = np.array([graph.degrees() > 0 for graph in graphs])
    boundary = touched.sum(axis=0) > 1
    edges = sum(graph.m for graph in graphs)
    stride = _stride(graphs, places)
    width, height = np.ptp(places, axis=0) + 1e-9
    figure, (row,) = panels(1, 3, height=float(np.clip(2.3 * height / width, 1.6, 3.6)))
    for site, graph in enumerate(graphs):
        segments = list(_segments(graph, places, stride))
        colour = SITE_COLOURS[site % len(SITE_COLOURS)]
        row[0].add_collection(LineCollection(segments, color=colour, lw=0.3, rasterized=True))
    size = float(np.clip(6000 / len(places), 0.3, 12))
    dots = {"linewidths": 0, "rasterized": True}
    for axes, marked, colour in ((row[1], boundary, "black"), (row[2], terminals, COLOURS[1])):
        axes.scatter(*places.T, s=size, color="#d0d0d0", **dots)
        axes.scatter(*places[marked].T, s=1.6 * size, color=colour, **dots)
    titles = (
        f"{edges:,} edges at {len(graphs)} sites",
        f"{boundary.sum():,} boundary vertices",
        f"{len(terminals):,} terminals",
    )
    for axes, title in zip(row, titles, strict=True):
        axes.update_datalim(places)
        axes.autoscale_view()
        axes.set(title=title, aspect="equal")
        axes.set_axis_off()
    name = labels["dataset"] + (" (reconstruction)" if labels["reconstruction"] else "")
    variant = [key for key in labels if key.startswith("dataset_")]
    name = ", ".join([name, *describe(variant, map(labels.get, variant))])
    figure.suptitle(f"{name}, {len(places):,} vertices")
    data = pd.DataFrame(
        {
            "site": range(len(graphs)),
            "edges": [graph.m for graph in graphs],
            "vertices": touched.sum(axis=1),
            "boundary": touched[:, boundary].sum(axis=1),
            "terminals": touched[:, terminals].sum(axis=1),
        }
    )
    dealt = (
        "At their own sites"
        if labels["assignment"] == "own"
        else f"Dealt by {labels['assignment']}"
    )
    caption = (
        f"{dealt}, the edges leave {boundary.mean():.0%} of the vertices "
        "on the boundary, which no site may eliminate. "
        + (f"One edge in {stride:,} is drawn. " if stride > 1 else "")
        + notes
    )
    return Exhibit(f"Dataset {name}", caption.strip(), data, figure)


def _segments(graph: Graph, places: Floats, stride: int) -> Floats:
    shown = graph.edges()[::stride]
    return np.stack([places[shown.sources], places[shown.targets]], axis=1)


def _stride(graphs: list[Graph], places: Floats) -> int:
    """How thinly to draw the edges, so that they do not merge into solid colour."""
    least = sum(graph.m for graph in graphs) // MAX_EDGES + 1
    segments = np.concatenate([_segments(graph, places, least) for graph in graphs])
    length = least * np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1).sum()
    return max(least, round(length / (INK * (np.ptp(places, axis=0).mean() or 1))))


def _places(dataset: Archive) -> Floats:
    drawn = dataset.draw(0)
    graph, points = drawn.graph, drawn.points
    if points is None:
        places, edges = layout(graph), graph.edges()
        # A layout by hops puts alike vertices on one spot: spread them by a part of a long edge.
        lengths = np.linalg.norm(places[edges.sources] - places[edges.targets], axis=1)
        scatter = 0.08 * np.quantile(lengths, 0.99) if graph.m else 0
        return places + np.random.default_rng(0).normal(0, scatter, places.shape)
    if points.shape[1] == 5:  # a photo's row, column and colour
        return np.column_stack([points[:, 1], -points[:, 0]])
    return points[:, :2] + points[:, 2:3] @ OBLIQUE if points.shape[1] > 2 else points
