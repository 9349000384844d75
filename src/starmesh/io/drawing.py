"""A picture of a graph, for a first look at a result."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

from starmesh.graphs.graph import Edges, Graph
from starmesh.graphs.labelled import LabelledGraph
from starmesh.support.arrays import Floats
from starmesh.support.atomic import atomic_path
from starmesh.support.wording import counted

MOST_EDGES = 20_000
MOST_LABELS = 100
MOST_RELAXED = 600  # vertices of a component; relaxing costs their square
RELAXATION_BUDGET = 3 * MOST_RELAXED**2  # for all components, which takes about a second
RELAXATION_OVERHEAD = 2000  # per component, in the same unit
DRAWABLE = 1e-250, 1e250  # weights that a logarithmic colour bar can mark
NEIGHBOURS = 3
PIVOTS = 30


def draw(path: Path, labelled: LabelledGraph) -> None:
    """Strongly joined vertices lie close together, and strong edges are dark and wide."""
    from matplotlib import colormaps, colors
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    graph, edges = labelled.graph, labelled.graph.edges()
    conducts = labelled.meaning in (None, "conductance")
    if not graph.is_plain:  # a short looks like the strongest edge
        sizes = np.abs(edges.weights)
        edges = edges.with_weights(sizes.clip(max=sizes[sizes < np.inf].max(initial=1e-250)))
    strength = edges.weights if conducts else -edges.weights
    edges = edges[np.argsort(strength, kind="stable")]
    points = layout(_skeleton(graph.n, edges))
    edges = edges[-MOST_EDGES:]

    figure = Figure(figsize=(8, 7), layout="constrained")
    axes = figure.add_subplot(aspect="equal")
    scale = min(1.0, 12 / np.sqrt(graph.n))
    segments = np.stack([points[edges.sources], points[edges.targets]], axis=1)
    lines = LineCollection(list(segments), linewidths=0.3 + scale, colors="#3b6ea5")
    if len(edges) and edges.weights.max() > edges.weights.min():
        coloured = np.clip(edges.weights, *DRAWABLE)
        low, high = coloured.min(), coloured.max()
        if conducts:
            low = np.clip(low, high / 1e4, high / 30)
        else:
            high = np.clip(high, low * 30, low * 1e4)
        norm = colors.LogNorm(low, high, clip=True)
        shades = colormaps["Blues"](np.linspace(0.15, 1, 256))
        level = np.asarray(norm(coloured))
        if not conducts:
            shades, level = shades[::-1], 1 - level
        widths = (0.3 + 2.5 * level**2 * scale).tolist()
        palette = colors.ListedColormap(shades)
        lines = LineCollection(
            list(segments), array=coloured, norm=norm, cmap=palette, linewidths=widths
        )
        quantity = "absolute " * graph.is_signed + (labelled.meaning or "weight")
        figure.colorbar(lines, ax=axes, label=quantity, shrink=0.6)
    axes.add_collection(lines)
    axes.scatter(
        points[:, 0],
        points[:, 1],
        s=36 * scale**2,
        c="#d95f02",
        lw=0,
        zorder=2,
        rasterized=scale < 0.1,
    )
    if graph.n <= MOST_LABELS:
        for label, point in zip(labelled.labels.values, points, strict=True):
            text = axes.annotate(str(label)[:30], point, (4, 4), textcoords="offset points", size=8)
            text.set(parse_math=False, bbox={"fc": "white", "alpha": 0.8, "pad": 0.5, "lw": 0})
    shown = f", the strongest {len(edges):,} drawn" if len(edges) < graph.m else ""
    axes.set_title(f"{counted(graph.n, 'vertex', 'vertices')}, {counted(graph.m, 'edge')}{shown}")
    axes.set_axis_off()
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=150, bbox_inches="tight")


def _skeleton(n: int, weakest_first: Edges) -> Graph:
    """A strongest spanning forest and each vertex's strongest edges, without weights."""
    ranks = np.arange(len(weakest_first), 0, -1, dtype=np.float64)
    ranked = Graph.from_edges(n, weakest_first.with_weights(ranks))
    if ranked.m <= NEIGHBOURS * n:
        return Graph(ranked.indptr, ranked.indices, np.ones(len(ranked.indices)))
    rows = np.repeat(np.arange(n), ranked.degrees())
    order = np.lexsort((ranked.weights, rows))
    best = order[np.arange(len(rows)) - ranked.indptr[rows] < NEIGHBOURS]
    forest = csgraph.minimum_spanning_tree(ranked.adjacency()).tocoo()
    parts = Edges.of(rows[best], ranked.indices[best]), Edges.of(forest.row, forest.col)
    return Graph.from_edges(n, Edges.concatenate(parts), "min")


def layout(graph: Graph) -> Floats:
    """The largest component by multidimensional scaling, and the others in rows below it."""
    count, component = graph.components()
    order = np.argsort(component, kind="stable").astype(np.int32)
    members = np.split(order, np.cumsum(np.bincount(component))[:-1])
    members.sort(key=len, reverse=True)
    points = np.zeros((graph.n, 2))
    width = 1.3 * np.sqrt(graph.n + count)
    x = y = row_height = 0.0
    grouped = np.concatenate([np.empty(0, np.int32), *members])
    blocks, start, budget = graph.adjacency()[grouped][:, grouped], 0, RELAXATION_BUDGET
    for vertices in members:
        end, cost = start + len(vertices), len(vertices) ** 2 + RELAXATION_OVERHEAD
        relax = len(vertices) <= MOST_RELAXED and cost <= budget
        budget -= relax * cost
        side = np.sqrt(len(vertices))
        if x + side > width:
            x, y, row_height = 0.0, y - row_height, 0.0
        own = (
            _scale(blocks[start:end, start:end], relax)
            if end - start > 2
            else np.eye(end - start, 2)
        )
        own = (own - own.min(axis=0)) / (np.ptp(own, axis=0).max() or 1) * side * 0.85
        points[vertices] = own * (1, -1) + (x, y)
        start = end
        x, row_height = x + side, max(row_height, own[:, 1].max() + side * 0.15)
    return points


def _scale(adjacency: sp.csr_array, relax: bool) -> Floats:
    """Pivot MDS (Brandes and Pich) on hop distances, then stress majorisation, if asked."""
    rng, n = np.random.default_rng(0), adjacency.shape[0]
    pivots = np.arange(n) if relax else rng.choice(n, min(n, PIVOTS), replace=False)
    distances = csgraph.dijkstra(adjacency, indices=pivots)
    centred = distances**2 - (distances**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    points = centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, [-1, -2]]
    if not relax:
        return points
    points = points / np.ptp(points) * distances.max() + rng.normal(0, 0.05, points.shape)
    pull = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solve = np.linalg.pinv(np.diag(pull.sum(axis=1)) - pull)
    for _ in range(100):
        push = pull * distances / (np.hypot(*(points.T[:, :, None] - points.T[:, None])) + 1e-9)
        points = solve @ (push.sum(axis=1)[:, None] * points - push @ points)
    return points
