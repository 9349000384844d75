"""SuperLU and CHOLMOD on the jobs of benchmarks/solves.py. This runs in the peers' environment."""

import json
import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu

SECONDS_OF_REPEATS = 0.15
BLOCKS = 16, 256  # columns per solve


def query(n, fraction):
    """The kept vertices, a set of currents, the kept potentials, and 100 more sets of currents."""
    rng = np.random.default_rng(2027)
    kept = np.sort(rng.choice(n, round(fraction * n), replace=False))
    return kept, rng.normal(size=n), rng.normal(size=len(kept)), rng.normal(size=(n, 100))


def fastest(job):
    times = []
    while (len(times) < 2 and sum(times) < 1) or sum(times) < SECONDS_OF_REPEATS:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def settings(is_signed):
    """Each peer's ways from a matrix to a solver. CHOLMOD's simplicial LDLᵀ takes signs."""
    symmetric = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    found = {"SuperLU": [lambda matrix: splu(matrix, "MMD_AT_PLUS_A", **symmetric).solve]}
    if find_spec("sksparse"):
        from sksparse.cholmod import cholesky

        modes = ["simplicial"] if is_signed else ["simplicial", "supernodal"]
        found["CHOLMOD"] = [partial(cholesky, mode=mode) for mode in modes]
    return found


def main(folder, fraction):
    adjacency = sp.load_npz(folder / "graph.npz")
    matrix = sp.csc_matrix(sp.diags_array(adjacency.sum(axis=1)) - adjacency)
    kept, currents, held, many = query(matrix.shape[0], fraction)
    rest = np.setdiff1d(np.arange(matrix.shape[0]), kept)
    inner, cross, corner = matrix[rest][:, rest], matrix[rest][:, kept], matrix[kept][:, kept]
    grounded, columns = matrix[1:, 1:], np.asfortranarray(many[1:])

    def equivalent(factor, block):
        solve, reduced, potentials = factor(inner), corner.toarray(), np.empty(len(currents))
        for left in range(0, len(kept), block):
            some = slice(left, left + block)
            reduced[:, some] -= cross.T @ solve(cross[:, some].toarray(order="F"))
        potentials[kept], potentials[rest] = held, solve(currents[rest] - cross @ held)
        return currents[kept] - cross.T @ solve(currents[rest]), potentials

    def solved(factor, block):
        solve = factor(grounded)
        return [solve(columns[:, left : left + block]) for left in range(0, 100, block)]

    peers = settings(adjacency.data.min() < 0)
    first = peers["SuperLU"][0]
    right = *equivalent(first, BLOCKS[0]), np.append(0, solved(first, 100)[0][:, -1])
    for theirs, ours in zip(right, np.load(folder / "ours.npz").values(), strict=True):
        assert np.abs(theirs - ours).max() <= 1e-8 * np.abs(theirs).max()
    times = [
        {
            name: min(fastest(partial(job, way, block)) for way in ways for block in BLOCKS)
            for name, ways in peers.items()
        }
        for job in (equivalent, solved)
    ]
    print(json.dumps(times))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
