"""Bytes that the Schur protocols send, in both directions, on 5 sites with 5% terminals.

promised  Bytes, error and CPU time at a promised ε of 0.01, 0.1 and 0.3.
measured  Bytes at a measured error of 0.01, 0.1 and 0.3, interpolated between two settings.
trials    Violations of ε on awkward graphs, by the independent judges of the tests.

Figures are geometric means over seeds that differ in every random choice. Inputs and runs are
stored under --cache; delete a checkout's file of runs there to measure it again.
"""

import argparse
import json
import subprocess
import sys
import time
from functools import cached_property, lru_cache
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import scipy.linalg

HERE = Path(__file__).resolve().parent
TUNING = [
    *("Circles", "Gaussians", "Rome", "2-D mesh", "3-D mesh"),
    *("Facebook", "Sculpture", "Sculpture-1M"),
]
HELD_OUT = ["Power grid", "GrQc", "Flower", "3-D kNN"]  # chosen before any tuning
ERRORS = (0.01, 0.1, 0.3)
WEIGHT_BITS = {0.01: (5, 6), 0.1: (2, 3), 0.3: (0, 1)}  # tried by a rival, for each measured error
RUNGS = 24  # of a ladder of settings, from the cheapest up, each √2 times finer than the last


class Input:
    """One stored input, and the protocols of whichever checkout is first on the path."""

    def __init__(self, cache, name, seed):
        from starmesh.graphs.graph import Graph

        path, self.seed = cache / f"{name}-{seed}.npz", seed
        if not path.exists():
            command = sys.executable, HERE / "protocol_inputs.py", path, name, str(seed)
            subprocess.run(command, check=True)
        stored = np.load(path)
        self.terminals, self.exact = stored["terminals"], stored["exact"]
        rows = [stored[key] for key in stored if key.startswith("arr_")]
        self.parts = [Graph(*rows[i : i + 3]) for i in range(0, len(rows), 3)]

    def fresh_sites(self):
        from starmesh.coordinator.sites import Sites

        return Sites.local(self.parts, self.seed)

    @cached_property
    def used_sites(self):
        """They remember their eliminations, which saves time and changes no result."""
        return self.fresh_sites()

    @cached_property
    def whitening(self):
        values, vectors = scipy.linalg.eigh(laplacian(self.exact))
        positive = values > 1e-11 * values[-1]
        return vectors[:, positive] / np.sqrt(values[positive])

    def run(self, method, timed=False, **settings):
        from starmesh.reduction.budget import BudgetError
        from starmesh.reduction.methods import reduce

        sites = self.fresh_sites() if timed else self.used_sites
        if "budget" in settings:
            settings["budget"] = int(settings["budget"] * sum(part.m for part in self.parts))
        sites.take_ledger()
        start = time.process_time()
        try:
            if method == "plain-rounded":
                result = plain_rounded(sites, self.terminals, **settings)
            else:
                result = reduce(sites, self.terminals, method, **settings)
        except BudgetError:
            return {"bytes": np.inf, "error": np.inf}
        seconds, traffic = time.process_time() - start, sites.ledger.total
        difference = laplacian(result.adjacency().toarray() - self.exact)
        error = np.abs(scipy.linalg.eigvalsh(self.whitening.T @ difference @ self.whitening)).max()
        return {
            "bytes": traffic.bytes_sent,
            "edges": traffic.edges_sent,
            "error": max(error, 1e-16),
            "seconds": seconds,
        }


def laplacian(weights):
    return np.diag(weights.sum(axis=1)) - weights


def plain_rounded(sites, terminals, epsilon):
    """Rounded send-all in plain arrays, for a checkout that has no `send-rounded`."""
    from starmesh.coordinator.site import site_task
    from starmesh.coordinator.sites import Sites
    from starmesh.graphs.graph import union
    from starmesh.reduction.methods import reduce

    epsilon = min(epsilon, 0.9)
    step = np.log((1 + epsilon) / (1 - epsilon))

    @site_task
    def send_levels(site):
        edges = site.graph.edges()
        if (edges.weights == 1).all():
            return edges
        logs = np.log(edges.weights)
        levels = ((logs - logs.min()) // step).astype(np.int64)
        return edges.with_weights(np.ones(len(edges))), levels, logs.min() + np.log1p(epsilon)

    parts = [
        reply[0].with_weights(np.exp(reply[2] + step * reply[1])) if type(reply) is tuple else reply
        for reply in sites.ask(send_levels)
    ]
    whole = union(sites.n, parts)
    return reduce(Sites.local([whole]), terminals, "send-all")


class Bench:
    """The stored runs of one checkout, made when first asked for."""

    def __init__(self, chosen):
        self.cache, self.seeds = chosen.cache, range(chosen.seeds)
        self.file = chosen.cache / f"runs-{chosen.checkout.resolve().name}.jsonl"
        self.file.touch()
        self.runs = dict(map(json.loads, self.file.read_text().splitlines()))
        self.input = lru_cache(1)(lambda name, seed: Input(self.cache, name, seed))

    def run(self, name, seed, method, **settings):
        key = json.dumps([name, seed, method, settings], sort_keys=True)
        if key not in self.runs:
            self.runs[key] = self.input(name, seed).run(method, **settings)
            with self.file.open("a") as file:
                print(json.dumps([key, self.runs[key]]), file=file)
        return self.runs[key]

    def at_error(self, name, seed, goal, method, settings, rung):
        """Bytes at a measured error, and the cheapest rung that meets it."""

        def run(rung):
            knob = {"budget": 2 ** (rung / 2 - 8)} if method == "budget" else {}
            return self.run(
                name, seed, method, **(knob or {"epsilon": 2 ** (-rung / 2)}), **settings
            )

        while run(rung)["error"] > goal:
            if (rung := rung + 1) == RUNGS:
                return np.inf, 0
        while rung > 0 and run(rung - 1)["error"] <= goal:
            rung -= 1
        fine, coarse = run(rung), run(max(rung - 1, 0))
        if not coarse["bytes"] < fine["bytes"]:
            return fine["bytes"], rung
        errors, sizes = np.log(
            [[each[key] for each in (fine, coarse)] for key in ("error", "bytes")]
        )
        return np.exp(np.interp(np.log(goal), errors, sizes)), rung

    def best_at_error(self, name, methods):
        """For each error, the bytes and name of the method that is cheapest on the first seed."""
        best, rungs = {}, {}
        for goal in ERRORS[::-1]:
            for method in methods:
                for settings in variants(method, goal):
                    start = rungs.get(method, 9 if method == "budget" else 1)
                    size, rungs[method] = self.at_error(name, 0, goal, method, settings, start)
                    if goal not in best or size < best[goal][0]:
                        best[goal] = size, method, settings, rungs[method]
        sizes = [
            [self.at_error(name, seed, goal, *best[goal][1:])[0] for goal in ERRORS]
            for seed in self.seeds
        ]
        means = map(geometric_mean, zip(*sizes, strict=True))
        return [(mean, best[goal][1]) for mean, goal in zip(means, ERRORS, strict=True)]


def variants(method, goal):
    if method in ("local-ss", "local-sc", "budget"):
        return [{"weight_bits": bits} for bits in WEIGHT_BITS[goal]]
    return [{}]


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def promised(chosen):
    bench = Bench(chosen)
    for method in chosen.methods or ["certified"]:
        bench.input("Gaussians", 0).run(method, epsilon=0.3)  # loads or compiles the kernels
        row(method, *(f"ε = {epsilon}: KB, error, CPU seconds" for epsilon in chosen.epsilons))
        for name in chosen.graphs:
            runs = [
                [bench.run(name, seed, method, epsilon=e, timed=True) for e in chosen.epsilons]
                for seed in bench.seeds
            ]
            cells = []
            for epsilon, group in zip(chosen.epsilons, zip(*runs, strict=True), strict=True):
                if max(run["error"] for run in group) > epsilon * (1 + 1e-9):
                    raise SystemExit(f"{method} broke ε = {epsilon} on {name}")
                size, error, seconds = (
                    geometric_mean(run[key] for run in group)
                    for key in ("bytes", "error", "seconds")
                )
                cells.append(f"{size / 1000:.2f}, {error:.2g}, {seconds:.2f}")
            row(name, *cells)


def measured(chosen):
    bench = Bench(chosen)
    row("Graph", *(f"KB at error {goal}" for goal in ERRORS))
    for name in chosen.graphs:
        best = bench.best_at_error(name, chosen.methods or ["certified"])
        row(name, *(f"{size / 1000:.2f} {method}" for size, method in best))


def trials(chosen):
    sys.path.append(str(HERE.parent / "tests"))
    from certified_trials import run_large_trial, run_trial

    for run, count, checks in (
        (run_trial, chosen.trials, "exact"),
        (run_large_trial, chosen.large_trials, "probabilistic"),
    ):
        kept, checked = np.array([run(seed) for seed in range(count)]).T
        print(f"{count:,} trials, {checked.sum():,} with {checks} checks, {sum(~kept)} violations")
        if not kept.all():
            raise SystemExit(f"seeds that failed: {np.flatnonzero(~kept).tolist()}")


def main():
    parts = {"promised": promised, "measured": measured, "trials": trials}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts, nargs="?")
    names = [*TUNING, *HELD_OUT]
    parser.add_argument("--graphs", nargs="+", choices=[*names, "Beach"], default=names)
    parser.add_argument("--methods", nargs="+", help="`measured` reports the best of them")
    parser.add_argument("--epsilons", nargs="+", type=float, default=ERRORS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--checkout", type=Path, default=HERE.parent, help="whose protocols run")
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/protocols"))
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--large-trials", type=int, default=120)
    chosen = parser.parse_args()
    chosen.cache.mkdir(parents=True, exist_ok=True)
    sys.path.insert(0, str(chosen.checkout / "src"))
    for part in [chosen.part] if chosen.part else parts:
        parts[part](chosen)


if __name__ == "__main__":
    main()
