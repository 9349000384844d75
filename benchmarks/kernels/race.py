"""Race the Laplacian kernels against their peers, check the answers, and write a CSV for each.

Every contestant has the same cores. A peer is tried with each of its settings and credited with the
best. A setting is stopped once it is well behind the fastest peer so far.
"""

import argparse
import json
import os
import select
import subprocess
import sys
import tempfile
from pathlib import Path

import cases
import numpy as np
import pandas as pd
import scipy.sparse as sp

import starmesh
from starmesh.support.atomic import atomic_path

WORKER = Path(__file__).with_name("contestants.py")
MODULES = {"mumps": "mumps", "cholmod": "sksparse", "superlu": "scipy"}
PEERS = {
    "schur": {
        "mumps": ["amd", "amf", "qamd", "metis", "scotch"],
        "cholmod": ["block-amd", "block-metis", "solve-default"],
        "superlu": ["MMD_AT_PLUS_A"],
        "pygsp": ["default"],
    },
    "sparsify": {"scipy": ["MMD_AT_PLUS_A"]},
    "pairs": {"networkx": ["default"], "networkit": ["default"]},
    "edges": {"networkx": ["default"], "networkit": ["0.1"]},
}
LONGEST_RUN = 30
LARGEST_FOR_NETWORKX = 5000  # it builds a dense inverse, and then a dictionary of that size


def run(python, name, setting, folder, limit):
    """The contestant's time, memory and answer, or None if it passes the limit."""
    command = [python, WORKER, name, setting, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.readline()
        if not select.select([process.stdout], [], [], limit)[0]:
            process.kill()
            return None
        lines = process.stdout.read().splitlines()
    if process.returncode:
        sys.exit(f"{name} failed with setting {setting}")
    (path,) = Path(folder).glob("answer.*")
    answer = sp.load_npz(path) if path.suffix == ".npz" else np.load(path)
    path.unlink()
    return json.loads(lines[-1]), answer


def disagreement(operation, adjacency, ours, theirs):
    """The largest difference, relative to the largest weight or to each resistance."""
    if operation == "sparsify":
        return starmesh.approximation_error(adjacency, theirs)
    if operation == "schur":
        ours, theirs = (np.abs(sp.csr_array(each).toarray()) for each in (ours, theirs))
        return np.tril(np.abs(ours - theirs), -1).max() / ours.max()
    ours, theirs = (sp.triu(each).data if sp.issparse(each) else each for each in (ours, theirs))
    return np.abs(theirs / ours - 1).max()


def race(operation, graph, adjacency, query, peers, python):
    case = {"graph": graph, "vertices": adjacency.shape[0], "edges": adjacency.nnz // 2}
    small = cases.mesh(40, 40).adjacency()
    warm = np.array([[0, 1], [5, 900]]) if query.ndim == 2 else np.arange(0, 1600, 9)
    rows, reference, best = [], None, LONGEST_RUN
    own = ["certified", "spielman-srivastava"] if operation == "sparsify" else ["default"]
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix, asked in (("case", adjacency, query), ("warm-up", small, warm)):
            sp.save_npz(Path(folder, f"{name}.npz"), matrix, compressed=False)
            np.save(Path(folder, f"{name}.npy"), asked)
        for tool, settings in {"starmesh": own, **peers}.items():
            if tool == "networkx" and case["vertices"] > LARGEST_FOR_NETWORKX:
                continue
            for setting in settings:
                ours, limit = tool == "starmesh", min(1.25 * best + 0.3, LONGEST_RUN)
                worker = sys.executable if ours else python
                found = run(worker, f"{operation}_{tool}", setting, folder, None if ours else limit)
                row = case | {"asked": len(query), "tool": tool, "setting": setting}
                if found is None:
                    rows.append(row | {"seconds": limit, "stopped": True})
                    continue
                reference = found[1] if reference is None else reference
                difference = disagreement(operation, adjacency, reference, found[1])
                rows.append(row | found[0] | {"stopped": False, "difference": difference})
                if not ours:
                    best = min(best, found[0]["seconds"])
                if difference > {"schur": 1e-8, "pairs": 1e-3}.get(operation, 0.5):
                    print(f"DISAGREEMENT: {tool} {setting} differs by {difference:.2g} on {graph}")
    table = pd.DataFrame(rows).sort_values(["stopped", "seconds"])
    table = table[(table.tool == "starmesh") | ~table.duplicated("tool")].sort_index()
    print(
        table.drop(columns=["vertices", "edges"]).to_string(header=False, index=False), flush=True
    )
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
            yield graph, adjacency, shuffled[: 2 * cases.PAIRS[graph]].reshape(-1, 2)
        else:
            yield graph, adjacency, np.column_stack(sp.triu(adjacency).coords)


def installed(peers, python):
    for tool, settings in peers.items():
        probe = [python, "-c", f"import {MODULES.get(tool, tool)}"]
        if subprocess.run(probe, capture_output=True).returncode:
            print(f"skipping {tool}: it is not installed for {python}")
        else:
            yield tool, settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operations", nargs="*", default=list(PEERS))
    parser.add_argument("--graph", action="append", choices=cases.GRAPHS)
    parser.add_argument("--output", type=Path, default=Path("results/benchmarks"))
    arguments = parser.parse_args()
    python = os.environ.get("PEERS_PYTHON", sys.executable)
    for operation in arguments.operations:
        peers = dict(installed(PEERS[operation], python))
        tables = [
            race(operation, *case, peers, python) for case in queries(operation, arguments.graph)
        ]
        with atomic_path(arguments.output / f"{operation}.csv") as path:
            pd.concat(tables).to_csv(path, index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
