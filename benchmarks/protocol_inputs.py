"""Graphs split among 5 sites, for the benchmarks of the protocols."""

import numpy as np
from kernels.cases import mesh, public

from starmesh import read_graph
from starmesh.graphs import assignment, datasets, families
from starmesh.graphs.graph import Edges, Graph

SITES = 5


def points(data, split=assignment.by_strips):
    return data.graph, split(data.graph, data.points, SITES)


def metis(graph, rng):
    return graph, assignment.by_metis(graph, SITES, int(rng.integers(2**31)))


def reweighted(graph, change):
    edges = graph.edges()
    return Graph.from_edges(graph.n, edges.with_weights(change(edges.weights)))


def rough_mesh(rng, *shape):
    return metis(reweighted(mesh(*shape), lambda w: 10 ** rng.uniform(-1, 1, len(w))), rng)


def rome(rng):
    """Conductance is 1/length, by the shortest of the arcs that join two crossings."""
    lines = public("rome99.gr").read_text().splitlines()
    u, v, length = np.array([line.split()[1:] for line in lines if line[:2] == "a "], int).T
    arcs = Edges.of(u - 1, v - 1, length)
    return metis(reweighted(Graph.from_edges(max(u), arcs, "min"), np.reciprocal), rng)


def photo(name, **settings):
    path = public(name) if name == "sculpture.jpg" else datasets.bundled_photo(name)
    return points(datasets.photo(path, **settings))


BUILDERS = {
    "Circles": lambda rng: points(datasets.circles(rng), assignment.by_sectors),
    "Gaussians": lambda rng: points(datasets.gaussians(rng)),
    "Rome": rome,
    "2-D mesh": lambda rng: rough_mesh(rng, 100, 100),
    "3-D mesh": lambda rng: rough_mesh(rng, 20, 20, 20),
    "Facebook": lambda rng: metis(read_graph(public("facebook_combined.txt")).graph, rng),
    "Sculpture": lambda _: photo("sculpture.jpg", k=37),
    "Sculpture-1M": lambda _: photo("sculpture.jpg", k=400),
    "Power grid": lambda rng: metis(read_graph(public("power.graph")).graph, rng),
    "GrQc": lambda rng: metis(read_graph(public("CA-GrQc.txt")).graph, rng),
    "Flower": lambda _: photo("flower.jpg", k=80, step=8),
    "3-D kNN": lambda rng: metis(families.nearest_neighbours(4000, 30, 3, rng), rng),
}
