"""Running the methods. Each row of the result is one spanner."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from starmesh.coordinator.ledger import Traffic
from starmesh.coordinator.sites import Sites
from starmesh.graphs import families
from starmesh.graphs.assignment import at_random
from starmesh.graphs.graph import Graph
from starmesh.spanners.catalogue import METHODS
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.stretch import max_stretch
from starmesh.spanners.methods import build_spanner
from starmesh.spanners.subgraphs import merge
from starmesh.studies.pipeline.randomness import derived_seed, stream
from starmesh.studies.spanners.config import SpannerBounds, SpannerGraph, SpannerSweep
from starmesh.support.errors import InputError

CONSTRUCTIONS = [("sources", 2), ("pairs", 2), ("pairs", 4), ("terminals", 2), ("terminals", 4)]


def run_spanners(
    name: str, graph: SpannerGraph, sweep: SpannerSweep, file: list[Path], runs: int, seed: int
) -> pd.DataFrame:
    rows = [row for run in range(runs) for row in _rows(graph, file, sweep, seed, run)]
    return pd.DataFrame(rows).assign(graph=name)


def run_spanner_bounds(
    graph: SpannerGraph, bounds: SpannerBounds, runs: int, seed: int
) -> pd.DataFrame:
    rows = []
    for (kind, stretch), axis in product(CONSTRUCTIONS, ("vertices", "count", "sites")):
        grids = {"vertices": bounds.vertices, "count": getattr(bounds, kind), "sites": bounds.sites}
        middles = {key: sorted(grid)[(len(grid) - 1) // 2] for key, grid in grids.items()}
        fixed = {"graphs": bounds.graph, "demand": kind, "stretch": stretch, "methods": "paper"}
        sweep = SpannerSweep.model_validate(fixed | middles | {axis: grids[axis]})
        for run in range(runs):
            rows += [row | {"axis": axis} for row in _rows(graph, [], sweep, seed, run)]
    return pd.DataFrame(rows).assign(graph=bounds.graph)


def draw_demand(kind: str, n: int, count: int, rng: np.random.Generator) -> Demand:
    if kind == "pairs":
        firsts = rng.integers(n, size=count)
        return Demand.of_pairs(n, firsts, (firsts + rng.integers(1, n, count)) % n)
    if count > n:
        raise InputError(f"a graph of {n:,} vertices cannot have {count:,} {kind}")
    make = Demand.of_sources if kind == "sources" else Demand.of_terminals
    return make(n, rng.permutation(n)[:count])


def _rows(
    spec: SpannerGraph, files: list[Path], sweep: SpannerSweep, seed: int, run: int
) -> Iterator[dict[str, Any]]:
    for size in sweep.vertices or [spec.vertices]:
        graph = _build(spec, files, size or 0, stream(seed, run, "graph"))
        for site_count, count in product(sweep.sites, sweep.count):
            parts = _deal(graph, site_count, sweep.copies, stream(seed, run, "sites"))
            demand = draw_demand(sweep.demand, graph.n, count, stream(seed, run, "demand"))
            for stretch, method in product(sweep.stretch, sweep.methods):
                if stretch < METHODS[method].least_stretch:
                    continue
                sites = Sites.local(parts, derived_seed(seed, run, "protocol"))
                spanner = build_spanner(sites, demand, stretch, method, sweep.copies > 0)
                yield {
                    "seed": seed,
                    "run": run,
                    "vertices": graph.n,
                    "graph_edges": graph.m,
                    "sites": site_count,
                    "copies": sweep.copies,
                    "demand": sweep.demand,
                    "count": count,
                    "roots": len(demand.roots),
                    "stretch": stretch,
                    "method": method,
                    "edges": spanner.m,
                    "max_stretch": max_stretch(graph, spanner, demand),
                    **asdict(sites.ledger.total),
                    "check_bytes": sites.ledger.phases.get("check", Traffic()).bytes_sent,
                }


def _build(spec: SpannerGraph, files: list[Path], n: int, rng: np.random.Generator) -> Graph:
    k = spec.k or 0
    match spec.kind:
        case "knn":
            return families.nearest_neighbours(n, k, spec.dimension, rng, spec.lengths)
        case "erdos-renyi":
            return families.erdos_renyi(n, spec.probability or 0, rng)
        case "barabasi-albert":
            return families.barabasi_albert(n, k, rng)
        case "road":
            return families.road_like(math.isqrt(n), rng, spec.lengths)
        case "photo":
            from starmesh.graphs.datasets import photo

            similar = photo(files[0], k, step=spec.step).graph
            return Graph(similar.indptr, similar.indices, np.ones_like(similar.weights))
        case _:
            from starmesh.io.options import ReadOptions
            from starmesh.io.read import read_graph

            reading = ReadOptions(weights="length" if spec.lengths else "none")
            return read_graph(files[0], reading, "length").graph


def _deal(graph: Graph, count: int, copies: float, rng: np.random.Generator) -> list[Graph]:
    parts = at_random(graph, count, rng)
    if not copies:
        return parts
    edges = graph.edges()
    return [merge(graph.n, [part.edges(), edges[rng.random(graph.m) < copies]]) for part in parts]
