"""Times one tool on the cases that it is sent, each in a fork of its own, and saves its answers.

Peers are given the matrix in the form that they like best, outside the timing. starmesh is timed
through its public functions, input checks included. This file runs in the peers' environment too.

A request is a line of tab-separated arguments for `measure`. The reply is the fork's process id,
"answered" after the first call, the result as JSON, and "done", which follows even if it is killed.
"""

import ctypes
import importlib
import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp

EPSILON = 0.5
SECONDS_OF_REPEATS = 4, 0.4  # before and after the second repeat; the fastest one counts
BLOCK = 256


def laplacian(adjacency):
    return (sp.diags_array(adjacency.sum(axis=1)) - adjacency).tocsc()


def split(matrix, terminals):
    rest = np.setdiff1d(np.arange(matrix.shape[0]), terminals)
    return rest, matrix[rest][:, rest], matrix[rest][:, terminals], matrix[terminals][:, terminals]


def by_solves(solve, cross, corner):
    result = corner.toarray()
    for left in range(0, len(result), BLOCK):
        columns = slice(left, left + BLOCK)
        result[:, columns] -= cross.T @ solve(cross[:, columns].toarray(order="F"))
    return result


def superlu(matrix, ordering):
    from scipy.sparse.linalg import splu

    return splu(matrix, ordering, diag_pivot_thresh=0, options={"SymmetricMode": True})


def schur_starmesh(adjacency, terminals, _):
    import starmesh

    return lambda: starmesh.schur_complement(adjacency, terminals)


def schur_mumps(adjacency, terminals, ordering):
    from mumps import Context, _mumps

    upper = sp.triu(laplacian(adjacency), format="coo")

    def run():
        with Context() as context:
            # The wrapper offers only the indefinite mode; the positive definite one is faster.
            context.mumps_instance, context.dtype = _mumps.dmumps(False, 1, None), "d"
            context.set_matrix(upper, overwrite_a=True)
            return context.schur(terminals, ordering=ordering, pivot_tol=0, discard_factors=True)

    return run


def schur_cholmod(adjacency, terminals, setting):
    from sksparse.cholmod import analyze, cholesky

    way, ordering = setting.split("-")
    matrix, count = sp.csc_matrix(laplacian(adjacency)), len(terminals)
    rest, inner, cross, corner = split(matrix, terminals)
    if way == "solve":
        return lambda: by_solves(cholesky(inner, ordering_method=ordering), cross, corner)
    shift = np.zeros(matrix.shape[0])
    shift[terminals] = 1
    shifted = sp.csc_matrix(matrix + sp.diags_array(shift))

    def from_last_block():
        found = analyze(inner, mode="simplicial", ordering_method=ordering).P()
        order = np.concatenate([rest[found], terminals])
        factor = cholesky(shifted[order][:, order], ordering_method="natural")
        last = factor.L()[-count:, -count:].toarray()
        return last @ last.T

    return from_last_block


def schur_superlu(adjacency, terminals, ordering):
    _, inner, cross, corner = split(laplacian(adjacency), terminals)
    return lambda: by_solves(superlu(inner.tocsc(), ordering).solve, cross, corner)


def schur_pygsp(adjacency, terminals, _):
    from pygsp.reduction import kron_reduction

    matrix = sp.csc_matrix(laplacian(adjacency))
    return lambda: kron_reduction(matrix, terminals)


def sparsify_starmesh(adjacency, _, method):
    import starmesh

    return lambda: starmesh.sparsify(adjacency, EPSILON, method=method)


def sparsify_scipy(adjacency, _, ordering):
    """Spielman and Srivastava's algorithm on one sparse factor, with the same constants."""
    n, matrix, upper = adjacency.shape[0], laplacian(adjacency), sp.triu(adjacency, format="coo")

    def run():
        rng, count = np.random.default_rng(0), int(np.ceil(4 * np.log(n)))
        roots, rows = np.sqrt(upper.data), np.tile(np.arange(upper.nnz), 2)
        incidence = sp.csr_array((np.r_[roots, -roots], (rows, np.r_[upper.row, upper.col])))
        demands = incidence.T @ rng.standard_normal((upper.nnz, count), np.float32)
        drops = incidence[:, 1:] @ superlu(matrix[1:, 1:], ordering).solve(demands[1:])
        leverages = np.einsum("ij,ij->i", drops, drops) / count
        chances = np.minimum(1, leverages * 4 * np.log(n) / EPSILON**2)
        kept = rng.random(upper.nnz) < chances
        half = sp.csr_array(
            ((upper.data / chances)[kept], (upper.row[kept], upper.col[kept])), (n, n)
        )
        return half + half.T

    return run


def pairs_starmesh(adjacency, pairs, _):
    import starmesh

    return lambda: starmesh.effective_resistance(adjacency, pairs)


def edges_starmesh(adjacency, _, __):
    import starmesh

    return lambda: starmesh.edge_resistances(adjacency)


def by_dipoles(n, pairs, energies):
    """`energies` of a unit current between each pair, in blocks of columns."""
    found = []
    for some in np.array_split(pairs, -(-len(pairs) // BLOCK)):
        demands = np.zeros((n, len(some)), order="F")
        demands[some.T, np.arange(len(some))] = [[1], [-1]]
        found.append(energies(demands))
    return np.concatenate(found)


def tied_to_ground(adjacency):
    """A definite matrix with the Laplacian's resistances: the tie carries no current."""
    matrix = sp.csc_matrix(laplacian(adjacency))
    matrix[0, 0] *= 2
    return matrix


def pairs_superlu(adjacency, pairs, ordering):
    matrix = tied_to_ground(adjacency)

    def run():
        solve = superlu(matrix, ordering).solve
        return by_dipoles(matrix.shape[0], pairs, lambda b: np.einsum("ij,ij->j", b, solve(b)))

    return run


def pairs_cholmod(adjacency, pairs, setting):
    """A resistance is the squared norm of one forward substitution."""
    from sksparse.cholmod import cholesky

    matrix, (mode, ordering) = tied_to_ground(adjacency), setting.split("-")

    def run():
        factor = cholesky(matrix, mode=mode, ordering_method=ordering)

        def energies(demands):
            half = factor.solve_L(demands, use_LDLt_decomposition=False)
            return np.einsum("ij,ij->j", half, half)

        return by_dipoles(matrix.shape[0], np.argsort(factor.P())[pairs], energies)

    return run


def pairs_cg(adjacency, pairs, setting):
    """A resistance errs by about the square of the residual."""
    from scipy.sparse.linalg import cg

    matrix, (kind, tolerance) = laplacian(adjacency).tocsr(), setting.split(" ")
    scaling = sp.diags_array(1 / matrix.diagonal()) if kind == "diagonal" else None

    def resistance(pair):
        demand = np.zeros(matrix.shape[0])
        demand[pair] = 1, -1
        return demand @ cg(matrix, demand, rtol=float(tolerance), M=scaling)[0]

    return lambda: np.array([resistance(pair) for pair in pairs])


def edges_networkx(adjacency, pairs, _):
    import networkx as nx

    graph = nx.from_scipy_sparse_array(adjacency)

    def run():
        table = nx.resistance_distance(graph)  # one inverse; a call for each pair repeats it
        return np.array([table[u][v] for u, v in pairs.tolist()])

    return run


def networkit_graph(adjacency):
    import networkit

    upper = sp.triu(adjacency, format="coo")
    ends = upper.row.astype(np.uint64), upper.col.astype(np.uint64)
    return networkit, networkit.GraphFromCoo(ends, n=adjacency.shape[0], edgesIndexed=True)


def pairs_networkit(adjacency, pairs, _):
    networkit, graph = networkit_graph(adjacency)

    def run():
        distances = networkit.distance.CommuteTimeDistance(graph)
        found = [distances.runSinglePair(u, v) for u, v in pairs.tolist()]
        return np.square(found) / adjacency.nnz

    return run


def edges_networkit(adjacency, _, tolerance):
    networkit, graph = networkit_graph(adjacency)
    upper = sp.triu(adjacency, format="coo")
    ids = [graph.edgeId(u, v) for u, v in zip(upper.row.tolist(), upper.col.tolist(), strict=True)]

    def run():
        centrality = networkit.centrality.SpanningEdgeCentrality(graph, float(tolerance))
        centrality.runParallelApproximation()
        return np.array(centrality.scores())[ids]

    return run


def status_megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def load(folder, case):
    return sp.csr_array(sp.load_npz(folder / f"{case}.npz")), np.load(folder / f"{case}.npy")


def measure(prepare, setting, folder, clock, hopeless):
    """A setting that takes longer than `hopeless` seconds gets no more than two calls."""
    now, folder = time.process_time if clock == "cpu" else time.perf_counter, Path(folder)
    prepare(*load(folder, "warm-up"), setting)()
    run, times = prepare(*load(folder, "case"), setting), []
    ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed would be used without showing
    Path("/proc/self/clear_refs").write_text("5")  # restart the record of peak memory
    before = status_megabytes("VmRSS")
    print(os.getpid(), flush=True)
    while len(times) < 25 and sum(times) < SECONDS_OF_REPEATS[len(times) >= 2]:
        started = now()
        answer = run()
        times.append(now() - started)
        if len(times) == 1:
            megabytes = status_megabytes("VmHWM") - before
            print("answered", flush=True)
        elif min(times) > float(hopeless):
            break
    if sp.issparse(answer):
        sp.save_npz(folder / "answer.npz", sp.csr_array(answer), compressed=False)
    else:
        np.save(folder / "answer.npy", answer)
    print(json.dumps({"seconds": min(times), "megabytes": megabytes}), flush=True)


def load_kernels(operation, prepare):
    """starmesh loads each compiled kernel on first use, as a peer loads its library on import."""
    from cases import warm_ups

    for adjacency, query in warm_ups(operation):
        prepare(adjacency, query, "certified")()


def main(operation, tool, module):
    prepare = globals()[f"{operation}_{tool}"]
    importlib.import_module(module)
    if tool == "starmesh":
        load_kernels(operation, prepare)
    for request in sys.stdin:
        if os.fork() == 0:
            measure(prepare, *request.rstrip("\n").split("\t"))
            os._exit(0)
        os.wait()
        print("done", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
