"""The certified and budget protocols beside LocalSC at ε = 0.3, on 5 sites with 5% terminals.

compare  Edges, bytes, error and time of `certified`, and how few edges `budget` needs for LocalSC's
         measured error. Figures are geometric means over runs that differ in every random choice.
trials   Violations of ε on awkward graphs, by the independent judge of the tests.
"""

import argparse
import sys
import time
from functools import cache
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from kernels.cases import public

from starmesh.coordinator.sites import Sites
from starmesh.graphs import assignment, datasets
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.laplacian.spectrum.error import spectral_range
from starmesh.reduction.methods import reduce

EPSILON, SITES, TERMINAL_SHARE = 0.3, 5, 0.05
CERTIFIED_BITS = 4  # what `certified` keeps of a weight at this ε
GAINS = (1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 3, 4, 5, 6, 8, 10, 12, 16)


@cache
def sculpture(k):
    return datasets.photo(public("sculpture.jpg"), k=k)


def beach(_):
    return datasets.photo(datasets.bundled_photo("china.jpg"), k=4000, step=1, resize=(524, 88))


DATASETS = {
    "Circles": datasets.circles,
    "Gaussians": datasets.gaussians,
    "Sculpture": lambda _: sculpture(37),
    "Sculpture-1M": lambda _: sculpture(400),
    "Beach": beach,
}


class Run:
    def __init__(self, name, seed):
        rng = np.random.default_rng(seed)
        data = DATASETS[name](rng)
        split = assignment.by_sectors if name == "Circles" else assignment.by_strips
        self.seed, self.parts = seed, split(data.graph, data.points, SITES)
        self.terminals = rng.permutation(data.graph.n)[: int(TERMINAL_SHARE * data.graph.n)]
        self.exact = schur_complement(data.graph, self.terminals)

    def sites(self):
        return Sites.local(self.parts, self.seed)

    def measure(self, sites, method, **settings):
        """Edges and bytes in both directions, error, and seconds on the clock and the CPU."""
        start = np.array([time.perf_counter(), time.process_time()])
        result = reduce(sites, self.terminals, method, **settings)
        seconds = [time.perf_counter(), time.process_time()] - start
        traffic = sites.take_ledger().total
        error = spectral_range(self.exact, result).error
        return traffic.edges_sent, traffic.bytes_sent, max(error, 1e-16), *seconds

    def local_sc(self):
        """As published, and with its weights rounded as `certified` rounds them."""
        sites = self.sites()
        return [
            self.measure(sites, "local-sc", epsilon=EPSILON, weight_bits=bits)
            for bits in (None, CERTIFIED_BITS)
        ]


def row(name, method, results, rival=None, timed=True):
    edges, size, error, *seconds = map(geometric_mean, zip(*results, strict=True))
    gain = geometric_mean(result[0] for result in rival) / edges if rival else 1
    cells = f"{edges:,.0f}", f"{gain:.2f}", f"{size / edges:.2f}", f"{error:.3f}"
    times = [f"{value:.3g}" if timed else "" for value in seconds]
    print("", name, method, *cells, *times, "", sep=" | ", flush=True)


def least_budget(runs, rival):
    """Bisect the gains for the largest whose mean error is no more than the rival's."""
    networks, goal = [run.sites() for run in runs], geometric_mean(result[2] for result in rival)
    low, high, best = -1, len(GAINS), None
    while high - low > 1:
        middle = (low + high) // 2
        budgets = [int(result[0] / GAINS[middle]) for result in rival]
        results = [
            run.measure(sites, "budget", budget=budget)
            for run, sites, budget in zip(runs, networks, budgets, strict=True)
        ]
        error, seconds = (geometric_mean(result[i] for result in results) for i in (2, 3))
        print(f"  1/{GAINS[middle]} of the edges: {error:.4f}, {seconds:.2f} s", file=sys.stderr)
        if error <= goal:
            low, best = middle, results
        else:
            high = middle
    return best or results


def compare(chosen):
    warm = Run("Gaussians", 0)  # loads or compiles the kernels
    warm.local_sc()
    warm.measure(warm.sites(), "certified", epsilon=EPSILON)
    print(" | Dataset | Method | Edges | Gain | Bytes an edge | Error | Seconds | CPU seconds | ")
    for name in chosen.datasets:
        runs = [Run(name, chosen.seed + index) for index in range(chosen.runs)]
        rival, rounded = zip(*(run.local_sc() for run in runs), strict=True)
        row(name, "local-sc", rival)
        row(name, "local-sc, rounded", rounded, timed=False)
        ours = [run.measure(run.sites(), "certified", epsilon=EPSILON) for run in runs]
        if max(result[2] for result in ours) > EPSILON:
            raise SystemExit(f"certified broke its ε on {name}")
        row(name, "certified", ours, rival)
        row(name, "budget", least_budget(runs, rival), rival, timed=False)


def trials(chosen):
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from certified_trials import run_trial

    kept, sampled = np.array([run_trial(seed) for seed in range(chosen.trials)]).T
    print(f"{len(kept):,} trials, {sampled.sum():,} with edges dropped, {(~kept).sum()} violations")
    if not kept.all():
        raise SystemExit(f"seeds that failed: {np.flatnonzero(~kept).tolist()}")


def main():
    parts = {"compare": compare, "trials": trials}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts, nargs="?")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=list(DATASETS)[:-1])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--trials", type=int, default=10_000)
    chosen = parser.parse_args()
    for part in [chosen.part] if chosen.part else parts:
        parts[part](chosen)


if __name__ == "__main__":
    main()
