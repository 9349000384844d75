"""Running the methods. Each row of the result is one spanner."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from starmesh.coordinator.ledger import Traffic
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.local.stretch import max_stretch
from starmesh.spanners.methods import build_spanner
from starmesh.spanners.percent import Percent, Stretch, amount
from starmesh.spanners.subgraphs import absent_from, merge
from starmesh.studies.graphs.config import AnySource
from starmesh.studies.graphs.dataset import Dealing, dealing_columns, dealings
from starmesh.studies.graphs.draw import Draw, draw
from starmesh.studies.graphs.sites import deal
from starmesh.studies.pipeline.randomness import derived_seed, stream
from starmesh.studies.spanners.config import PAPER, USUAL_RULE, SpannerBounds, SpannerSweep
from starmesh.support.errors import InputError

CONSTRUCTIONS = [("sources", 2), ("pairs", 2), ("pairs", 4), ("terminals", 2), ("terminals", 4)]


def run_spanners(
    labels: dict[str, Any], graph: AnySource, sweep: SpannerSweep, runs: int, seed: int
) -> pd.DataFrame:
    rows = [labels | row for run in range(runs) for row in _rows(graph, sweep, seed, run)]
    return pd.DataFrame(rows)


def run_spanner_bounds(
    graph: AnySource, bounds: SpannerBounds, runs: int, seed: int
) -> pd.DataFrame:
    rows = []
    for (kind, stretch), axis in product(CONSTRUCTIONS, ("vertices", "count", "sites")):
        grids = {"vertices": bounds.vertices, "count": getattr(bounds, kind), "sites": bounds.sites}
        middles = {key: sorted(grid)[(len(grid) - 1) // 2] for key, grid in grids.items()}
        fixed = {"graphs": bounds.graph, "demand": kind, "stretch": stretch, "methods": PAPER}
        sweep = SpannerSweep.model_validate(fixed | middles | {axis: grids[axis]})
        for run in range(runs):
            rows += [row | {"axis": axis} for row in _rows(graph, sweep, seed, run)]
    return pd.DataFrame(rows).assign(graph=bounds.graph)


def draw_demand(kind: str, n: int, count: int, rng: np.random.Generator) -> Demand:
    if kind == "pairs":
        firsts = rng.integers(n, size=count)
        return Demand.of_pairs(n, firsts, (firsts + rng.integers(1, n, count)) % n)
    if count > n:
        raise InputError(f"a graph of {n:,} vertices cannot have {count:,} {kind}")
    return _demand(kind, n, rng.permutation(n)[:count])


def _demand(kind: str, n: int, vertices: ArrayLike) -> Demand:
    return (Demand.of_sources if kind == "sources" else Demand.of_terminals)(n, vertices)


def _rows(source: AnySource, sweep: SpannerSweep, seed: int, run: int) -> Iterator[dict[str, Any]]:
    for size in sweep.vertices or [None]:
        sized = source.model_copy(update={"n": size}) if size else source
        drawn = draw(sized, "length", stream(seed, run, "graph"))
        graph, rules = drawn.graph, dealings(source, None, USUAL_RULE, sweep.sites)
        for dealing, site_count, count in product(rules, sweep.sites, sweep.count):
            parts = _deal(drawn, dealing, site_count, sweep.copies, stream(seed, run, "sites"))
            if drawn.terminals is None or sweep.demand == "pairs":
                demand = draw_demand(sweep.demand, graph.n, count, stream(seed, run, "demand"))
            else:
                count, demand = (
                    len(drawn.terminals),
                    _demand(sweep.demand, graph.n, drawn.terminals),
                )
            setting: dict[str, Any] = {
                "seed": seed,
                "run": run,
                "vertices": graph.n,
                "graph_edges": graph.m,
            }
            setting |= dealing_columns(dealing) | {"sites": len(parts), "copies": sweep.copies}
            setting |= {"demand": sweep.demand, "count": count, "roots": len(demand.roots)}
            duplicates = sweep.copies > 0 or sum(part.m for part in parts) > graph.m
            for stretch, method in product(sweep.stretches, sweep.methods):
                if not method.entry.can_promise(stretch):
                    continue
                for use, parameters, columns in method.requests():
                    sites = Sites.local(parts, derived_seed(seed, run, "protocol"))
                    keywords = {"duplicates": duplicates} | parameters
                    measures = _measure(graph, sites, demand, stretch, use, keywords)
                    yield (
                        setting
                        | {"stretch": amount(stretch), "percent": sweep.in_percent}
                        | columns
                        | measures
                    )


def _measure(
    graph: Graph, sites: Sites, demand: Demand, stretch: Stretch, use: str, keywords: dict[str, Any]
) -> dict[str, Any]:
    started = time.perf_counter()
    spanner = build_spanner(sites, demand, stretch, use, **keywords)
    seconds = time.perf_counter() - started
    if len(invented := absent_from(graph, spanner.edges())):
        raise InputError(
            f"method {use} returned no subgraph: the graph has no edge {invented.sources[0]}-"
            f"{invented.targets[0]} as short as {invented.weights[0]:g}"
        )
    is_whole = spanner.m == graph.m and np.array_equal(spanner.weights, graph.weights)
    percent = isinstance(stretch, Percent)
    return {
        "edges": spanner.m,
        "total_length": spanner.edges().weights.sum(),
        "max_stretch": 0.0 if is_whole else max_stretch(graph, spanner, demand, percent),
        **asdict(sites.ledger.total),
        "check_bytes": sites.ledger.phases.get("check", Traffic()).bytes_sent,
        "seconds": seconds,
    }


def _deal(
    drawn: Draw, dealing: Dealing, count: int, copies: float, rng: np.random.Generator
) -> list[Graph]:
    graph, (rule, parameters) = drawn.graph, dealing
    parts = deal(drawn, rule.use, parameters, count, rng) if rule else drawn.parts
    if not copies:
        return parts
    edges = graph.edges()
    return [merge(graph.n, [part.edges(), edges[rng.random(graph.m) < copies]]) for part in parts]
