"""The dynamic protocol's traffic and speed, beside rerunning LocalSC and forwarding everything.

Updates go in one at a time. The second speed includes asking for the result every 100 updates, as
often as LocalSC is rerun. The last result is checked against the exact one.
"""

import argparse
import time
from itertools import islice

import numpy as np

from starmesh.coordinator.sites import Sites
from starmesh.graphs import assignment, datasets
from starmesh.graphs.families import road_like
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.laplacian.spectrum.error import spectral_range
from starmesh.reduction.dynamic.coordinator import DynamicProtocol
from starmesh.reduction.dynamic.store import EdgeStore
from starmesh.reduction.dynamic.streams import mixed_updates
from starmesh.reduction.methods import reduce
from starmesh.studies.pipeline.public import fetch, locate

SITES, INTERVAL = 5, 100


def sculpture(k=37):
    path = locate("public:sculpture.jpg")
    if not path.exists():
        fetch("sculpture.jpg")
    photo = datasets.photo(path, k=k)
    return assignment.by_strips(photo.graph, photo.points, SITES), photo.graph.n // 20


def circles():
    drawn = datasets.circles(np.random.default_rng(0))
    return assignment.by_sectors(drawn.graph, drawn.points, SITES), 100


def roads():
    return assignment.by_metis(road_like(300, np.random.default_rng(0)), SITES), 50


# Name: sites and number of terminals, ε, and the share of insertions that go to a random vertex.
CASES = {
    "Sculpture": (sculpture, 0.3, 0.05),
    "Sculpture, all insertions far": (sculpture, 0.3, 1),
    "Sculpture, ε = 0.1": (sculpture, 0.1, 0.05),
    "Sculpture, exact": (sculpture, None, 0.05),
    "Sculpture-1M": (lambda: sculpture(400), 0.3, 0.05),
    "Circles": (circles, 0.3, 0.05),
    "Circles, all insertions far": (circles, 0.3, 1),
    "Road-like, 90,000 vertices": (roads, 0.3, 0.05),
}


def prepare(name, count):
    build, epsilon, far_share = CASES[name]
    (parts, terminals), rng = build(), np.random.default_rng(0)
    terminals = rng.choice(parts[0].n, terminals, replace=False)
    updates = list(islice(mixed_updates(parts, rng, far_share), count))
    batches = [updates[start : start + INTERVAL] for start in range(0, count, INTERVAL)]
    return parts, terminals, epsilon, batches


def follow(parts, terminals, epsilon, batches):
    """Edges at the start and for the updates, and seconds for the updates and for the results."""
    sites, updating, reading = Sites.local(parts), 0.0, 0.0
    reduction = DynamicProtocol(sites, terminals, epsilon)
    for batch in batches:
        started = time.perf_counter()
        for update in batch:
            reduction.update(*update)
        updated = time.perf_counter()
        result = reduction.graph()
        updating, reading = updating + updated - started, reading + time.perf_counter() - updated
    exact = schur_complement(reduction.whole_graph(), terminals)
    assert spectral_range(exact, result).error <= (epsilon or 1e-9), "the guarantee is broken"
    phases = sites.ledger.phases
    return phases["edges"].edges_sent, phases["updates"].edges_sent, updating, reading


def rerun(parts, terminals, epsilon, batches):
    """Edges and seconds after the start. Keeping the sites' graphs current is not timed."""
    stores, edges, seconds = [EdgeStore(part.edges()) for part in parts], 0, 0.0
    for seed, batch in enumerate(batches):
        for site, source, target, change in batch:
            stores[site][source, target] += change
        sites = Sites.local([store.graph(parts[0].n) for store in stores], seed)
        started = time.perf_counter()
        reduce(sites, terminals, "local-sc", epsilon)
        edges, seconds = (
            edges + sites.ledger.total.edges_sent,
            seconds + time.perf_counter() - started,
        )
    return edges, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=10_000)
    count = parser.parse_args().updates
    warm_up = prepare("Circles", 1000)  # loads the compiled kernels
    follow(*warm_up)
    rerun(*warm_up)
    print("| | Graph's edges | Sent at the start | Sent for updates | Updates/s | With results |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in CASES:
        case = prepare(name, count)
        first, later, updating, reading = follow(*case)
        print(
            f"| {name} | {sum(part.m for part in case[0]):,} | {first:,} | {later:,} "
            f"| {count / updating:,.0f} | {count / (updating + reading):,.0f} |",
            flush=True,
        )
    edges, seconds = rerun(*prepare("Sculpture", count))
    print(f"| Sculpture, LocalSC every {INTERVAL} | | | {edges:,} | | {count / seconds:,.0f} |")


if __name__ == "__main__":
    main()
