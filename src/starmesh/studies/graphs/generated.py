"""Graphs that are computed: from points, from a random family, or by a user's function."""

import math
from dataclasses import replace

import numpy as np

from starmesh.graphs import datasets, families
from starmesh.graphs.graph import Graph
from starmesh.graphs.regular import random_regular
from starmesh.studies.graphs import config
from starmesh.studies.graphs.draw import Draw, Weights
from starmesh.support.arrays import Floats
from starmesh.support.errors import InputError


def generate(source: config.Source, weights: Weights, rng: np.random.Generator) -> Draw:
    if isinstance(source, config.Generator):
        return _users_graph(source, rng)
    graph, points = _unpacked(_built_in(source, rng))
    made_in = "length" if isinstance(source, config.Neighbours | config.Road) else "conductance"
    if weights != made_in and source.lengths:
        graph = replace(graph, weights=1 / graph.weights)
    return Draw(graph, points)


def _unpacked(made: Graph | datasets.PointGraph) -> tuple[Graph, Floats | None]:
    if isinstance(made, datasets.PointGraph):
        return made.graph, np.asarray(made.points, np.float64)
    return made, None


def _built_in(source: config.Source, rng: np.random.Generator) -> Graph | datasets.PointGraph:
    match source:
        case config.Synthetic():
            make = datasets.circles if source.kind == "circles" else datasets.gaussians
            return make(rng, source.n, source.k, source.sigma, source.kernel)
        case config.Photo():
            shape = source.k, source.sigma, source.kernel, source.step, source.resize
            return datasets.photo(source.data_files()[0], *shape)
        case config.Mesh(side=side, dimension=dimension):
            graph = families.mesh(side, dimension, rng)
            places = np.indices((side,) * dimension).reshape(dimension, -1).T
            return datasets.PointGraph(graph, places.astype(float) - (side - 1) / 2)
        case config.Neighbours(n=n, k=k, dimension=dimension):
            return families.nearest_neighbours(n, k, dimension, rng, source.lengths)
        case config.Road(n=n):
            return families.road_like(math.isqrt(n), rng, source.lengths)
        case config.ErdosRenyi(n=n, probability=probability):
            return families.erdos_renyi(n, probability, rng)
        case config.BarabasiAlbert(n=n, k=k):
            return families.barabasi_albert(n, k, rng)
        case config.Regular(n=n, degree=degree):
            return random_regular(n, degree, rng)
    raise TypeError(f"{type(source).__name__} is not generated")


def _users_graph(source: config.Generator, rng: np.random.Generator) -> Draw:
    """Its weights are whatever the family works in."""
    made, points = _unpacked(source.entry().load()(rng, **(source.model_extra or {})))
    if not isinstance(made, Graph):
        raise InputError(f"{source.use} must return a Graph, not a {type(made).__name__}")
    if points is not None and not (points.ndim == 2 and len(points) == made.n < points.size):
        raise InputError(f"{source.use} must give each vertex a point of two or more coordinates")
    return Draw(made, points)
