"""How the time of each operation grows when a graph is made ten times as large."""

import time
from pathlib import Path

import cases
import numpy as np
import pandas as pd

import starmesh
from starmesh.graphs import families
from starmesh.graphs.regular import random_regular
from starmesh.support.atomic import atomic_path

# Each family's usual number of vertices, its maker, and whether elimination fills it in.
FAMILIES = {
    "road-like": (100_000, lambda n, rng: families.road_like(round(n**0.5), rng), False),
    "2-D mesh": (100_000, lambda n, _: cases.mesh(round(n**0.5), round(n**0.5)), False),
    "2-D kNN, k = 100": (10_000, lambda n, rng: families.nearest_neighbours(n, 100, 2, rng), False),
    "expander, degree 40": (10_000, lambda n, rng: random_regular(n, 40, rng), True),
    "Barabási-Albert, 5 links": (100_000, lambda n, rng: families.barabasi_albert(n, 5, rng), True),
}
OPERATIONS = {
    "schur_complement": lambda matrix, chosen: starmesh.schur_complement(matrix, chosen),
    "effective_resistance": lambda matrix, chosen: starmesh.effective_resistance(
        matrix, chosen[:20].reshape(10, 2)
    ),
    "sparsify": lambda matrix, _: starmesh.sparsify(matrix, 0.5),
}


def seconds(operation, matrix, repeats):
    chosen, times = np.random.default_rng(1).permutation(matrix.shape[0])[:100], []
    for _ in range(repeats):
        started = time.perf_counter()
        operation(matrix, chosen)
        times.append(time.perf_counter() - started)
    return min(times)


def main():
    rows = []
    print("| Family | Vertices | Edges | Operation | Seconds | Growth |\n|---|--:|--:|---|--:|--:|")
    for family, (n, make, fills_in) in FAMILIES.items():
        usual, large = (make(size, np.random.default_rng(0)).adjacency() for size in (n, 10 * n))
        for name, operation in OPERATIONS.items():
            if fills_in and name == "schur_complement":
                continue
            times = seconds(operation, usual, repeats=2), seconds(operation, large, repeats=1)
            rows.append([family, name, large.shape[0], large.nnz // 2, *times, times[1] / times[0]])
            sizes = f"{large.shape[0]:,} | {large.nnz // 2:,}"
            print(
                f"| {family} | {sizes} | `{name}` | {times[1]:.3g} | {rows[-1][-1]:.0f} |",
                flush=True,
            )
    columns = ["family", "operation", "vertices", "edges", "usual_seconds", "seconds", "growth"]
    with atomic_path(Path("results/benchmarks/growth.csv")) as path:
        pd.DataFrame(rows, columns=columns).to_csv(path, index=False, float_format="%.3g")


if __name__ == "__main__":
    main()
