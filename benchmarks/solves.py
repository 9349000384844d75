"""Solves and DC equivalents on the Power Grid Library's cases, beside SuperLU and CHOLMOD.

    python benchmarks/solves.py [--only accuracy speed] [--cases 9241_pegase ...]

accuracy  Every case's equivalent, in one place and across 5 sites, against a solve of the whole.
speed     Cases of 2,000 buses or more, two meshes and an expander. PEERS_PYTHON names the Python
          that has SciPy and scikit-sparse. Peers get their blocks ready-made, and their best way.

The tables are those of docs/solve.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from kernels.cases import mesh
from peers.solves import fastest, query

import starmesh
from starmesh.graphs.graph import Edges, Graph
from starmesh.graphs.regular import random_regular

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
from pglib import CASES, read_case  # noqa: E402

KEPT = 0.05
OTHERS = {
    "mesh 150²": lambda: mesh(150, 150),
    "mesh 20³": lambda: mesh(20, 20, 20),
    "expander 3,000": lambda: random_regular(3000, 8, np.random.default_rng(0)),
}


def accuracy(names):
    errors = {}
    for name in names:
        grid = read_case(name)
        right, kept, loads = grid.angles(), grid.kept(KEPT), grid.injections
        kron = starmesh.kron(grid.branches, kept)
        across = starmesh.reduce(grid.branches, kept, currents=loads, sites=5)
        errors[name] = []
        for graph, moved in [(kron.graph, kron.move(loads)), (across.graph, across.moved)]:
            angles = kron.extend(starmesh.potentials(graph, moved, fixed={grid.slack: 0}), loads)
            errors[name].append((angles - right).abs().max(skipna=False) / right.abs().max())
    for column, route in enumerate(["`kron`", "`reduce` on 5 sites"]):
        worst = max(errors, key=lambda name: errors[name][column])
        met = sum(found[column] <= 1e-8 for found in errors.values())
        error = errors[worst][column]
        print(f"{route}: {met} of {len(errors)} within 1e-8; worst {error:.1e}, {worst}")


def adjacency_of(name):
    if name in OTHERS:
        return OTHERS[name]().adjacency()
    grid = read_case(name)
    ends = (grid.injections.index.get_indexer(grid.branches[end]) for end in ("from", "to"))
    edges = Edges.of(*ends, 1 / grid.branches["reactance"])
    return Graph.from_edges(len(grid.injections), edges, "signed").adjacency()


def race(adjacency, folder):
    """For each job, our seconds and each peer's. The peers check our answers against their own."""
    kept, currents, held, many = query(adjacency.shape[0], KEPT)

    def equivalent():
        kron = starmesh.kron(adjacency, kept)
        return kron.graph, kron.move(currents), kron.extend(held, currents)

    def solve():
        return starmesh.potentials(adjacency, many, fixed={0: 0})

    sp.save_npz(folder / "graph.npz", adjacency, compressed=False)
    np.savez(folder / "ours.npz", *equivalent()[1:], solve()[:, -1])
    ours = fastest(equivalent), fastest(solve)
    python = os.environ.get("PEERS_PYTHON", sys.executable)
    command = [python, HERE / "peers/solves.py", folder, str(KEPT)]
    peers = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return zip(ours, peers, strict=True)


def speed(names):
    print(f"\nMilliseconds. The equivalent keeps {KEPT:.0%}, and the solve has 100 columns.\n")
    jobs = " | ".join(f"{job} | SuperLU | CHOLMOD | Ratio" for job in ("Equivalent", "Solve"))
    print(f"| Graph | Negative edges | {jobs} |\n|---|{'--:|' * 9}")
    ratios = []
    for name in names:
        adjacency, cells = adjacency_of(name), []
        if adjacency.shape[0] < 2000:
            continue
        with tempfile.TemporaryDirectory() as folder:
            found = list(race(adjacency, Path(folder)))
        for ours, peers in found:
            times = ours, peers["SuperLU"], peers.get("CHOLMOD", np.nan)
            cells += [
                *(f"{1e3 * seconds:,.1f}" for seconds in times),
                f"{min(peers.values()) / ours:.1f}",
            ]
        print(f"| {name} | {(adjacency.data < 0).sum() // 2} | {' | '.join(cells)} |", flush=True)
        if name not in OTHERS:
            (reduced, rivals), _ = found
            ratios.append(
                [
                    rivals["SuperLU"] / reduced,
                    *(min(peers.values()) / ours for ours, peers in found),
                ]
            )
    titles = (
        "Equivalent over SuperLU",
        "Equivalent over the faster peer",
        "Solve over the faster peer",
    )
    for title, column in zip(titles, np.transpose(ratios), strict=False):
        mean = np.exp(np.log(column).mean())
        print(
            f"\n{title}, {len(column)} grids: {mean:.1f} ({min(column):.1f} to {max(column):.1f})"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--only", nargs="+", choices=["accuracy", "speed"], default=["accuracy", "speed"]
    )
    parser.add_argument("--cases", nargs="+", choices=[*CASES, *OTHERS], default=[*CASES, *OTHERS])
    options = parser.parse_args()
    if "accuracy" in options.only:
        accuracy([name for name in options.cases if name in CASES])
    if "speed" in options.only:
        speed(options.cases)


if __name__ == "__main__":
    main()
