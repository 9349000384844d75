"""`schur_complement` on small graphs, checks included, beside a dense solve in NumPy.

NumPy is handed the Laplacian and the vertices to eliminate. It checks nothing, and subtracts.
"""

import timeit
from functools import partial

import numpy as np
import scipy.sparse as sp

import starmesh


def microseconds(run):
    run()
    return min(timeit.repeat(run, number=5, repeat=200)) / 5 * 1e6


def by_numpy(laplacian, terminals, rest):
    cross = laplacian[np.ix_(rest, terminals)]
    inner, corner = laplacian[np.ix_(rest, rest)], laplacian[np.ix_(terminals, terminals)]
    return corner - cross.T @ np.linalg.solve(inner, cross)


def main():
    print("| Vertices | Edges | NumPy, µs | From CSR, µs | From a dense Laplacian, µs | Ratio |")
    print("|--:|--:|--:|--:|--:|--:|")
    rng = np.random.default_rng(2)
    for n, density in (30, 0.15), (30, 1), (100, 0.05), (200, 0.025), (400, 0.012):
        upper = np.triu(rng.random((n, n)) * (rng.random((n, n)) < density), 1) + np.eye(n, k=1)
        adjacency = sp.csr_array(upper + upper.T)
        laplacian = sp.csgraph.laplacian(adjacency).toarray()
        terminals, rest = np.split(rng.permutation(n), [n // 5])
        rival = partial(by_numpy, laplacian, terminals, rest)
        ours = [
            partial(starmesh.schur_complement, one, terminals) for one in (adjacency, laplacian)
        ]
        assert all(np.allclose(np.triu(run().toarray()), -np.triu(rival(), 1)) for run in ours)
        times = [microseconds(run) for run in (rival, *ours)]
        cells = [n, adjacency.nnz // 2, *map(round, times), f"{max(times[1:]) / times[0]:.1f}"]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
