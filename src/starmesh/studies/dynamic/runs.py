"""One stream of updates, followed by the dynamic protocol and by two baselines."""

from collections.abc import Iterable, Iterator, Sequence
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
from starmesh.studies.dynamic.config import DynamicStudy
from starmesh.studies.pipeline.randomness import derived_seed, stream
from starmesh.studies.schur.archive import Archive
from starmesh.support.arrays import Vertices


def run_dynamic(
    split: Path, exact: Path, dataset: str, runs: list[int], settings: DynamicStudy, seed: int
) -> pd.DataFrame:
    """One row a run, measurement and method."""
    splits, exacts, rows = Archive(split), Archive(exact), []
    for run in runs:
        parts = splits.site_graphs(run, settings.sites)
        endless = mixed_updates(parts, stream(seed, run, "updates"), settings.far_share)
        measurements = follow(
            parts,
            exacts.array(f"{run}/terminals"),
            islice(endless, settings.updates),
            settings.epsilon,
            settings.interval,
            derived_seed(seed, run, "sites"),
        )
        rows += [{"dataset": dataset, "seed": seed, "run": run} | row for row in measurements]
    return pd.DataFrame(rows)


def follow(
    parts: Sequence[Graph],
    terminals: Vertices,
    updates: Iterable[Update],
    epsilon: float,
    interval: int,
    seed: int,
) -> Iterator[dict[str, Any]]:
    """Each method's traffic so far and its error, at the start and after every interval.

    LocalSC's error is that of the result which it is about to replace.
    """
    ours, forwarding = Sites.local(parts, seed), Sites.local(parts, seed)
    reduction = DynamicProtocol(ours, terminals, epsilon)
    reduce(forwarding, terminals, "send-all")
    stores, waiting = [EdgeStore(part.edges()) for part in parts], iter(updates)
    done, reruns, stale = 0, Traffic(), None
    while True:
        current = [store.graph(ours.n) for store in stores]
        exact = schur_complement(union(ours.n, (part.edges() for part in current)), terminals)
        rerun = Sites.local(current, seed + done)
        fresh = reduce(rerun, terminals, "local-sc", epsilon)
        reruns += rerun.ledger.total
        for method, traffic, result in [
            ("dynamic", ours.ledger.total, reduction.graph()),
            ("rerun", reruns, stale or fresh),
            ("forward", forwarding.ledger.total, exact),
        ]:
            error = spectral_range(exact, result).error
            yield {"method": method, "updates": done, **vars(traffic), "error": error}
        if not (batch := list(islice(waiting, interval))):
            return
        for site, source, target, change in batch:
            reduction.update(site, source, target, change)
            forwarding.observe(site, forward_update, source, target, change)
            stores[site][source, target] += change
        done, stale = done + len(batch), fresh


@site_task
def forward_update(site: Site, source: int, target: int, change: float) -> Edges:
    return Edges.of([source], [target], [change])
