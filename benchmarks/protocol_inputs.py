"""The inputs of protocols.py: a graph on 5 sites, with 5% of its vertices as terminals.

Each is built once and stored, so that every checkout is measured on the same arrays.
`python benchmarks/protocol_inputs.py FILE GRAPH SEED` stores one.
"""

import sys
from pathlib import Path

import numpy as np
from kernels.cases import mesh, public

from starmesh import read_graph
from starmesh.graphs import assignment, datasets, families
from starmesh.graphs.graph import Edges, Graph
from starmesh.laplacian.schur.complement import schur_complement

SITES, TERMINAL_FRACTION = 5, 0.05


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
    "Beach": lambda _: photo("china.jpg", k=4000, step=1, resize=(524, 88)),
}


def store(path, name, seed):
    rng = np.random.default_rng(100 + seed)
    graph, parts = BUILDERS[name](rng)
    terminals = rng.permutation(graph.n)[: int(TERMINAL_FRACTION * graph.n)]
    arrays = [array for part in parts for array in part.rows]
    exact = schur_complement(graph, terminals).adjacency().toarray()
    np.savez(path, *arrays, terminals=terminals, exact=exact)


if __name__ == "__main__":
    store(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
