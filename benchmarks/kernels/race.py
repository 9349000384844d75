"""Race the Laplacian kernels against their peers, check the answers, and print a table for each.

Every contestant has the same cores. A peer is tried with each of its settings and credited with the
best. A setting is stopped once it is well behind the fastest peer so far.

PEERS_PYTHON names the Python that has the peers. Laplacians.jl runs if JULIA names the program and
LAPLACIANS_JL a checkout of its source.
"""

import argparse
import json
import os
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cases
import numpy as np
import pandas as pd
import psutil
import scipy.sparse as sp
import summary
from contestants import EPSILON

import starmesh
from starmesh.support.atomic import atomic_path

WORKER = Path(__file__).with_name("contestants.py")
JULIA_WORKER = Path(__file__).parents[1] / "peers" / "laplacians.jl"
MODULES = {"cholmod": "sksparse", "superlu": "scipy", "cg": "scipy"}
PEERS = {
    "schur": {
        "mumps": ["amd", "amf", "qamd", "metis", "scotch"],
        "cholmod": ["block-amd", "block-metis", "solve-default"],
        "superlu": ["MMD_AT_PLUS_A"],
        "pygsp": ["default"],
    },
    "sparsify": {"laplacians": ["default"], "scipy": ["MMD_AT_PLUS_A"]},
    "pairs": {
        "cg": ["diagonal 1e-4", "plain 1e-4", "diagonal 5e-5", "plain 2e-5"],
        "cholmod": ["simplicial-amd", "supernodal-amd", "supernodal-metis"],
        "superlu": ["MMD_AT_PLUS_A"],
        "networkit": ["default"],
    },
    "edges": {"networkit": ["0.1"], "networkx": ["default"]},
}
LONGEST_RUN = 30  # seconds
FURTHEST_BEHIND = 6  # times starmesh's time for pairs, where many peers would take hours
ACCURACY = {"schur": 1e-8, "pairs": 1e-8, "sparsify": EPSILON, "edges": 0.5}
ROUGH_PAIRS = 1e-3  # NetworKit's solver is less accurate, and is timed all the same
LARGEST_FOR_NETWORKX = 4500  # it builds a dense inverse, and then a dictionary of that size
LARGEST_RACED = 3_000_000  # edges; a larger graph is sparsified by the default method alone


def command_for(operation, tool, setting, python, folder):
    if tool != "laplacians":
        worker = sys.executable if tool == "starmesh" else python
        return [worker, WORKER, f"{operation}_{tool}", setting, folder]
    for name in ("case", "warm-up"):
        entries = sp.load_npz(Path(folder, f"{name}.npz")).tocoo()
        ends = np.array(entries.coords, np.int64)
        Path(folder, f"{name}.bin").write_bytes(ends.tobytes() + entries.data.tobytes())
    return [os.environ["JULIA"], JULIA_WORKER, os.environ["LAPLACIANS_JL"], str(EPSILON), folder]


def load_answer(path):
    if path.suffix == ".bin":
        rows, columns, weights = np.fromfile(path, np.int64).reshape(3, -1)
        return sp.csr_array((weights.view(float), (rows, columns)))
    return sp.load_npz(path) if path.suffix == ".npz" else np.load(path)


def answers_in_time(process, clock, limit):
    worker = psutil.Process(process.pid)
    now = (lambda: sum(worker.cpu_times()[:2])) if clock == "cpu" else time.perf_counter
    started = now()
    while not select.select([process.stdout], [], [], 0.1)[0]:
        if now() - started > limit:
            return False
    return True


def run(command, folder, clock, limit):
    """The contestant's time, memory and answer, or None if it passes the limit."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.readline()
        if limit and not answers_in_time(process, clock, limit):
            process.kill()
            return None
        lines = process.stdout.read().splitlines()
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    (path,) = Path(folder).glob("answer.*")
    answer = load_answer(path)
    path.unlink()
    return json.loads(lines[-1]), answer


def disagreement(operation, adjacency, ours, theirs):
    """The largest difference, relative to the largest weight or to each resistance."""
    if operation == "sparsify":
        small = adjacency.nnz <= 2 * LARGEST_RACED
        return starmesh.approximation_error(adjacency, theirs) if small else np.nan
    if operation == "schur":
        ours, theirs = (np.abs(sp.csr_array(each).toarray()) for each in (ours, theirs))
        return np.tril(np.abs(ours - theirs), -1).max() / ours.max()
    ours, theirs = (sp.triu(each).data if sp.issparse(each) else each for each in (ours, theirs))
    return np.abs(theirs / ours - 1).max()


def race(operation, graph, adjacency, query, peers, python, clock):
    case = {"graph": graph, "vertices": adjacency.shape[0], "edges": adjacency.nnz // 2}
    small = cases.mesh(40, 40).adjacency()
    warm = np.array([[0, 1], [5, 900]]) if query.ndim == 2 else np.arange(0, 1600, 9)
    rows, reference, best = [], None, LONGEST_RUN
    own = ["default"]
    if operation == "sparsify":
        own = ["certified", "spielman-srivastava"]
        if case["edges"] > LARGEST_RACED:
            own, peers = own[:1], {}
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix, asked in (("case", adjacency, query), ("warm-up", small, warm)):
            sp.save_npz(Path(folder, f"{name}.npz"), matrix, compressed=False)
            np.save(Path(folder, f"{name}.npy"), asked)
        for tool, settings in {"starmesh": own, **peers}.items():
            if tool == "networkx" and case["vertices"] > LARGEST_FOR_NETWORKX:
                continue
            for setting in settings:
                ours, limit = tool == "starmesh", min(1.25 * best + 0.3, LONGEST_RUN)
                command = command_for(operation, tool, setting, python, folder)
                found = run([*command, clock], folder, clock, None if ours else limit)
                row = case | {"asked": len(query), "tool": tool, "setting": setting}
                if found is None:
                    rows.append(row | {"seconds": limit, "stopped": True})
                    continue
                measured, answer = found
                reference = answer if reference is None else reference
                checked = operation != "sparsify" or setting in ("certified", "default")
                difference = (
                    disagreement(operation, adjacency, reference, answer) if checked else np.nan
                )
                allowed = (
                    ROUGH_PAIRS
                    if (operation, tool) == ("pairs", "networkit")
                    else ACCURACY[operation]
                )
                if difference > allowed:
                    if tool == "cg":  # its stricter settings will count
                        continue
                    print(f"DISAGREEMENT: {tool} {setting} differs by {difference:.2g} on {graph}")
                if operation == "sparsify":
                    measured["kept"] = answer.nnz // 2
                rows.append(row | measured | {"stopped": False, "difference": difference})
                if not ours:
                    best = min(best, measured["seconds"])
                elif operation == "pairs":
                    best = FURTHEST_BEHIND * measured["seconds"]
    table = pd.DataFrame(rows).sort_values(["stopped", "seconds"])
    table = table[(table.tool == "starmesh") | ~table.duplicated("tool")].sort_index()
    shown = table.drop(columns=["vertices", "edges"])
    print(shown.to_string(header=False, index=False), file=sys.stderr, flush=True)
    return table


def queries(operation, chosen):
    """Each case's name, matrix, and terminals or pairs."""
    listed = {"schur": cases.SCHUR, "sparsify": cases.SPARSIFY, "pairs": cases.PAIRS}
    for graph in listed.get(operation, cases.EDGES):
        if chosen and graph not in chosen:
            continue
        # NetworKit's resistances are for unweighted graphs.
        adjacency = cases.adjacency(graph, weighted=operation in ("schur", "sparsify"))
        shuffled = np.random.default_rng(1).permutation(adjacency.shape[0])
        if operation == "schur":
            yield from ((graph, adjacency, shuffled[:count]) for count in cases.SCHUR[graph])
        elif operation == "pairs":
            for count in cases.PAIRS[graph]:
                yield graph, adjacency, shuffled[: 2 * count].reshape(-1, 2)
        elif operation == "sparsify":
            yield graph, adjacency, shuffled[:0]
        else:
            yield graph, adjacency, np.column_stack(sp.triu(adjacency).coords)


def installed(peers, python):
    for tool, settings in peers.items():
        if tool == "laplacians":
            missing = not {"JULIA", "LAPLACIANS_JL"} <= os.environ.keys()
            reason = "set JULIA and LAPLACIANS_JL"
        else:
            probe = [python, "-c", f"import {MODULES.get(tool, tool)}"]
            missing = subprocess.run(probe, capture_output=True).returncode != 0
            reason = f"it is not installed for {python}"
        if missing:
            print(f"skipping {tool}: {reason}")
        else:
            yield tool, settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operations", nargs="*", default=list(PEERS))
    parser.add_argument("--graph", action="append", choices=cases.GRAPHS)
    parser.add_argument("--output", type=Path, default=Path("results/benchmarks"))
    parser.add_argument(
        "--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine"
    )
    arguments = parser.parse_args()
    python = os.environ.get("PEERS_PYTHON", sys.executable)
    for operation in arguments.operations:
        peers = dict(installed(PEERS[operation], python))
        tables = [
            race(operation, *case, peers, python, arguments.clock)
            for case in queries(operation, arguments.graph)
        ]
        if tables:
            with atomic_path(arguments.output / f"{operation}.csv") as path:
                pd.concat(tables).to_csv(path, index=False, float_format="%.4g")
            print(f"\n{summary.markdown(operation, pd.concat(tables))}\n", flush=True)


if __name__ == "__main__":
    main()
