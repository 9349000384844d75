"""One stream of updates, followed by the dynamic protocol and by two baselines."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from starmesh.coordinator.ledger import Traffic
from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph, union
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.laplacian.spectrum.error import spectral_range
from starmesh.reduction.dynamic.coordinator import DynamicProtocol
from starmesh.reduction.dynamic.store import EdgeStore
from starmesh.reduction.dynamic.streams import Update, mixed_updates
from starmesh.reduction.methods import reduce
from starmesh.studies.graphs.archive import Archive
from starmesh.studies.pipeline.randomness import derived_seed, stream
from starmesh.support.arrays import Vertices


def run_dynamic(
    split: Path,
    exact: Path,
    labels: dict[str, Any],
    runs: list[int],
    updates: int,
    epsilon: float,
    far_share: float,
    interval: int,
    seed: int,
) -> pd.DataFrame:
    """One row per run, measurement and method."""
    splits, exacts, rows = Archive(split), Archive(exact), []
    for run in runs:
        parts, terminals = splits.site_graphs(run), exacts.array(f"{run}/terminals")
        changes = islice(mixed_updates(parts, stream(seed, run, "updates"), far_share), updates)
        coins = derived_seed(seed, run, "sites")
        setting = labels | {"sites": len(parts), "epsilon": epsilon, "far_share": far_share}
        setting |= {"interval": interval, "seed": seed, "run": run}
        measurements = follow(parts, terminals, changes, epsilon, interval, coins)
        rows += [setting | row for row in measurements]
    return pd.DataFrame(rows)


def follow(
    parts: Sequence[Graph],
    terminals: Vertices,
    updates: Iterable[Update],
    epsilon: float,
    interval: int,
    seed: int,
) -> Iterator[dict[str, Any]]:
    """Each method's error, and traffic and time so far, at the start and after every interval.

    LocalSC's error is that of the result which it is about to replace.
    """
    ours, forwarding = Sites.local(parts, seed), Sites.local(parts, seed)
    seconds: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def timed(method: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds[method] += time.perf_counter() - started

    with timed("dynamic"):
        reduction = DynamicProtocol(ours, terminals, epsilon)
    with timed("forward"):
        reduce(forwarding, terminals, "send-all")
    stores, waiting = [EdgeStore(part.edges()) for part in parts], iter(updates)
    done, reruns, stale = 0, Traffic(), None
    while True:
        current = [store.graph(ours.n) for store in stores]
        with timed("forward"):
            exact = schur_complement(union(ours.n, (part.edges() for part in current)), terminals)
        rerun = Sites.local(current, seed + done)
        with timed("dynamic"):
            followed = reduction.graph()
        with timed("rerun"):
            fresh = reduce(rerun, terminals, "local-sc", epsilon)
        reruns += rerun.ledger.total
        for method, traffic, result in [
            ("dynamic", ours.ledger.total, followed),
            ("rerun", reruns, stale or fresh),
            ("forward", forwarding.ledger.total, exact),
        ]:
            measures = {"error": spectral_range(exact, result).error, "seconds": seconds[method]}
            yield {"method": method, "updates": done, **vars(traffic), **measures}
        if not (batch := list(islice(waiting, interval))):
            return
        for site, source, target, change in batch:
            with timed("dynamic"):
                reduction.update(site, source, target, change)
            with timed("forward"):
                forwarding.observe(site, forward_update, source, target, change)
            stores[site][source, target] += change
        done, stale = done + len(batch), fresh


@site_task
def forward_update(site: Site, source: int, target: int, change: float) -> Edges:
    return Edges.of([source], [target], [change])
