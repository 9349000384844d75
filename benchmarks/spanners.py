"""Spanners of graphs A to E, with their edges dealt at random to 5 sites.

size     Edges kept at +2, beside the paper's construction and the needed paths.
traffic  Bytes sent at +2, beside the paper's construction and send-all.
time     Seconds for `starmesh.spanner`, which include measuring the stretch on the whole graph.
"""

import argparse
import time
from functools import cache

from starmesh.api.spanners import spanner
from starmesh.coordinator.sites import Sites
from starmesh.graphs.assignment import at_random
from starmesh.graphs.families import DENSE_GRAPHS, road_like
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.local.stretch import max_stretch
from starmesh.spanners.methods import build_spanner
from starmesh.studies.pipeline.randomness import stream
from starmesh.studies.spanners.runs import draw_demand

SITES, STRETCH = 5, 2


class Case:
    def __init__(self, make, seed):
        self.seed = seed
        self.graph = make(stream(seed, 0, "graph"))
        self.parts = at_random(self.graph, SITES, stream(seed, 0, "sites"))
        self.run = cache(self._run)

    def demand(self, kind, count):
        return draw_demand(kind, self.graph.n, count, stream(self.seed, 0, "demand"))

    def _run(self, kind, count, method):
        """The spanner's edges, and its bytes without the paper's final check."""
        sites, demand = Sites.local(self.parts, self.seed), self.demand(kind, count)
        result = build_spanner(sites, demand, STRETCH, method)
        if max_stretch(self.graph, result, demand) > STRETCH:
            raise SystemExit(f"{method} broke its stretch for {count} {kind}")
        sites.ledger.phases.pop("check", None)
        return result.m, sites.ledger.total.bytes_sent

    def forest_bound(self, count):
        """No spanner for the pairs has fewer edges than a forest that connects each of them."""
        ends = [Edges.of([root] * len(to), to) for root, to in self.demand("pairs", count).groups()]
        return (
            self.graph.n - Graph.from_edges(self.graph.n, Edges.concatenate(ends)).components()[0]
        )

    def seconds(self, count, method, stretch=STRETCH):
        matrices = [part.adjacency() for part in self.parts]
        start = time.perf_counter()
        result = spanner(
            matrices, stretch, sources=self.demand("sources", count).roots, method=method
        )
        return time.perf_counter() - start, result.graph.nnz // 2


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def size(cases, _seed):
    row("Graph", "Demand", "smallest", "paper, times that", "Share")
    for name, case in cases:
        for kind, count in (("sources", 50), ("terminals", 100), ("pairs", 5000)):
            ours, theirs = (case.run(kind, count, method)[0] for method in ("smallest", "paper"))
            share = f"{ours / case.graph.n:.2f} n"
            if kind == "pairs":
                paths = case.run(kind, count, "needed-paths")[0]
                least = case.forest_bound(count) / paths
                share = f"{ours / paths:.3f} of {paths:,} (none below {least:.3f})"
            row(name, f"{count:,} {kind}", f"{ours:,}", f"{theirs / ours:.1f}", share)


def traffic(cases, _seed):
    row("Graph", "Sources", "cheapest, bytes", "paper, times that", "Subnetwork of send-all")
    for name, case in cases:
        for count in (50, 200):
            methods = "cheapest", "paper", "send-all"
            ours, theirs, whole = (case.run("sources", count, method)[1] for method in methods)
            row(name, str(count), f"{ours:,}", f"{theirs / ours:.0f}", f"{ours / whole:.1%}")


def timing(cases, seed):
    methods = "smallest", "cheapest"
    for method in methods:  # loads or compiles the kernels
        Case(DENSE_GRAPHS["D"], seed).seconds(20, method)
    row("Graph", "Sources", "smallest, s", "cheapest, s", "Edges of smallest")
    for name, case in cases:
        results = [case.seconds(200, method) for method in methods]
        cells = [f"{took:.2f}" for took, _ in results]
        row(name, "200", *cells, f"{results[0][1]:,} of {case.graph.m:,}")
    road = Case(lambda rng: road_like(1000, rng), seed)
    took, edges = road.seconds(20, "smallest")
    row("Road", "20", f"{took:.1f}", "", f"{edges:,} of {road.graph.m:,}")


def main():
    parts = {"size": size, "traffic": traffic, "time": timing}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts, nargs="?")
    parser.add_argument("--graphs", default="ABCDE")
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    for part in [chosen.part] if chosen.part else parts:
        cases = ((name, Case(DENSE_GRAPHS[name], chosen.seed)) for name in chosen.graphs)
        parts[part](cases, chosen.seed)
        print()


if __name__ == "__main__":
    main()
