"""Spanners at 5 sites. The study compares their sizes and bytes on smaller graphs.

time     Seconds for `starmesh.spanner` at +2, with the measurement of the stretch.
percent  30 depots in Rome at 10%, beside the greedy spanner. STARMESH_DATA holds rome99.gr.
regions  30 terminals at 10% on a million vertices split by METIS, beside sending everything.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np

from starmesh.api.files import read_graph
from starmesh.api.spanners import spanner
from starmesh.coordinator.sites import Sites
from starmesh.graphs.assignment import at_random, by_edge, metis_owners
from starmesh.graphs.families import barabasi_albert, erdos_renyi, nearest_neighbours, road_like
from starmesh.spanners.local.distances import shortest_trees
from starmesh.spanners.local.pruning import prune
from starmesh.spanners.local.stretch import allowed_distances
from starmesh.spanners.methods import build_spanner
from starmesh.spanners.percent import Percent
from starmesh.spanners.subgraphs import merge
from starmesh.studies.pipeline.randomness import stream
from starmesh.studies.spanners.runs import draw_demand

SITES, STRETCH = 5, 2
DEPOT_SETS = 10
GRAPHS = {
    "plane": lambda rng: nearest_neighbours(4000, 100, 2, rng),
    "denser-plane": lambda rng: nearest_neighbours(6000, 2000, 2, rng),
    "cube": lambda rng: nearest_neighbours(3000, 300, 10, rng),
    "erdos-renyi": lambda rng: erdos_renyi(3000, 0.05, rng),
    "scale-free": lambda rng: barabasi_albert(5000, 30, rng),
}


class Case:
    def __init__(self, make, seed):
        self.seed = seed
        self.graph = make(stream(seed, 0, "graph"))
        self.parts = at_random(self.graph, SITES, stream(seed, 0, "sites"))

    def seconds(self, count, method, stretch=STRETCH):
        matrices = [part.adjacency() for part in self.parts]
        demand = draw_demand("sources", self.graph.n, count, stream(self.seed, 0, "demand"))
        start = time.perf_counter()
        result = spanner(matrices, stretch, sources=demand.roots, method=method)
        return time.perf_counter() - start, result.graph.nnz // 2


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def percent(_cases, seed):
    if not (path := Path(os.environ.get("STARMESH_DATA", "data/raw")) / "rome99.gr").is_file():
        print(f"Skipped: there is no {path}")
        return
    roads, stretch = read_graph(path, weights="length", undirected=True).graph, Percent(10)
    sites, results = Sites.local([roads], seed), []
    for run in range(DEPOT_SETS):
        demand = draw_demand("terminals", roads.n, 30, stream(seed, run, "demand"))
        ours, greedy = (
            build_spanner(sites, demand, stretch, own) for own in ("smallest", "greedy")
        )
        allowed = allowed_distances(shortest_trees(roads, demand.roots), demand, stretch)
        pruned = prune(greedy, demand.roots, allowed, merge(roads.n, []), np.ones(greedy.m))
        results.append([(kept.m, kept.weights.sum() / 2000) for kept in (ours, greedy, pruned)])
    row("Method", "Mean edges", "Mean km", "smallest's edges over these, at worst")
    table = np.array(results).transpose(1, 2, 0)
    for name, (edges, km) in zip(("smallest", "greedy", "greedy, pruned"), table, strict=True):
        row(name, f"{edges.mean():.0f}", f"{km.mean():.0f}", f"{max(table[0, 0] / edges):.3f}")


def regions(_cases, seed):
    row("Lengths", "Method", "Edges", "Bytes", "Rounds", "Seconds")
    for lengths in (True, False):
        roads = road_like(1000, stream(seed, 0, "graph"), lengths)
        parts = by_edge(roads, metis_owners(roads, SITES, seed), SITES)
        demand = draw_demand("terminals", roads.n, 30, stream(seed, 0, "demand"))
        for method in ("send-all", "coded-send-all", "cheapest"):
            sites, start = Sites.local(parts, seed), time.perf_counter()
            kept = build_spanner(sites, demand, "10%", method).m
            took, sent = time.perf_counter() - start, sites.ledger.total
            counts = (f"{count:,}" for count in (kept, sent.bytes_sent, sent.rounds))
            row("Euclidean" if lengths else "hops", method, *counts, f"{took:.1f}")


def timing(cases, seed):
    methods = "smallest", "cheapest"
    for method in methods:  # loads or compiles the kernels
        for stretch in (0, STRETCH):
            Case(GRAPHS["erdos-renyi"], seed).seconds(20, method, stretch)
    row("Graph", "Sources", "smallest, s", "cheapest, s", "Edges of smallest")
    for name, case in cases:
        results = [case.seconds(200, method) for method in methods]
        cells = [f"{took:.2f}" for took, _ in results]
        row(name, "200", *cells, f"{results[0][1]:,} of {case.graph.m:,}")
    road = Case(lambda rng: road_like(1000, rng), seed)
    took, edges = road.seconds(20, "smallest")
    row("Road", "20", f"{took:.1f}", "", f"{edges:,} of {road.graph.m:,}")


def main():
    parts = {"time": timing, "percent": percent, "regions": regions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts, nargs="?")
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=list(GRAPHS))
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    for part in [chosen.part] if chosen.part else parts:
        cases = ((name, Case(GRAPHS[name], chosen.seed)) for name in chosen.graphs)
        parts[part](cases, chosen.seed)
        print()


if __name__ == "__main__":
    main()
