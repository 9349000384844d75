"""Start-up, and `starmesh info` on ten million edges beside pandas with SciPy.

Every time is that of a whole process, and the best of some runs. Both contestants number the
labels, merge repeats into a symmetric CSR matrix and count components. The edges are uniformly
random on a million vertices, which is the worst order for caches.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

KINDS = ["unweighted", "weighted", "both-directions", "long-ids", "text"]
PEER = """
import sys, numpy as np, pandas as pd, scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
table = pd.read_csv(sys.argv[1], engine="pyarrow")
ends, labels = pd.factorize(pd.concat([table.source, table.target]))
weights = table.weight.to_numpy() if "weight" in table else np.ones(len(table))
matrix = sp.csr_array((weights, tuple(ends.astype(np.int32).reshape(2, -1))), (len(labels),) * 2)
connected_components(matrix + matrix.T, directed=False)
"""


def write_edges(path, kind, rows):
    rng = np.random.default_rng(0)
    ends, weights = rng.integers(rows // 10, size=(2, rows)), rng.random(rows) + 0.1
    if kind == "both-directions":
        half = rows // 2
        ends[:, half:], weights[half:] = ends[::-1, :half], weights[:half]
    if kind == "long-ids":
        ends = ends * 7919 + 10**10
    if kind == "text":
        names = pa.array([f"bus_{number}" for number in range(rows // 10)])
        ends = [names.take(end) for end in ends]
    table = pa.table({"source": ends[0], "target": ends[1], "weight": weights})
    table = table.drop_columns("weight") if kind == "unweighted" else table
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def seconds(repeats, *arguments):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        graph, terminals, out = (Path(folder, name) for name in ("g.csv", "t.txt", "out.csv"))
        write_edges(graph, "weighted", 1000)
        terminals.write_text("\n".join(map(str, range(10))))
        reduce = ["reduce", graph, "--terminals", terminals, "-o", out]
        for name, line in {
            "--help": ["--help"],
            "reduce, 1,000 edges": reduce,
            "the same, 3 sites, ε = 0.3": [*reduce, "--sites", 3, "--epsilon", 0.3],
        }.items():
            print(f"{name:28}{seconds(3, '-m', 'starmesh', *line):6.2f} s", flush=True)
        for kind in options.kinds:
            write_edges(graph, kind, options.rows)
            ours = seconds(options.repeats, "-m", "starmesh", "info", graph)
            theirs = seconds(options.repeats, "-c", PEER, graph)
            print(f"info, {kind:22}{ours:6.2f} s   pandas and SciPy{theirs:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
