"""Pairs' resistances beside the few lines of SciPy that a user could write, in CPU seconds."""

import time

import numpy as np
import scipy.sparse as sp
from cases import PAIRS, adjacency
from scipy.sparse.linalg import cg, splu

import starmesh


def laplacian(matrix):
    return sp.diags_array(matrix.sum(axis=1)) - matrix


def dipoles(n, pairs):
    columns = np.zeros((n, len(pairs)), order="F")
    columns[pairs.T, np.arange(len(pairs))] = [[1], [-1]]
    return columns


def by_splu(matrix, pairs):
    demands = dipoles(matrix.shape[0], pairs)[1:]
    factor = splu(
        laplacian(matrix)[1:, 1:].tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    return (demands * factor.solve(demands)).sum(axis=0)


def by_cg(matrix, pairs):
    """Without a preconditioner. The resistance errs by about the square of the residual."""
    system = laplacian(matrix).tocsr()
    return np.array([b @ cg(system, b, rtol=1e-5)[0] for b in dipoles(matrix.shape[0], pairs).T])


def least_time(function, *arguments):
    """The least of 7 calls, the first of which may compile."""
    times = []
    for _ in range(7):
        start = time.process_time()
        result = function(*arguments)
        times.append(time.process_time() - start)
    return min(times), result


def main():
    print("| Graph | Pairs | starmesh, ms | SciPy | Its ms | Ratio | Largest relative difference |")
    print("|---|--:|--:|---|--:|--:|--:|")
    for name, count in PAIRS.items():
        matrix = adjacency(name, weighted=False)
        pairs = np.random.default_rng(0).choice(matrix.shape[0], (count, 2), replace=False)
        rival = by_cg if "expander" in name else by_splu  # an expander's factor fills in
        ours, expected = least_time(starmesh.effective_resistance, matrix, pairs)
        theirs, found = least_time(rival, matrix, pairs)
        print(
            f"| {name} | {count} | {1e3 * ours:,.1f} | `{rival.__name__[3:]}` "
            f"| {1e3 * theirs:,.1f} | {theirs / ours:.2g} "
            f"| {np.abs(found / expected - 1).max():.0e} |"
        )


if __name__ == "__main__":
    main()
