"""The networks of a study, stored once for all the jobs that run on them."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from starmesh.graphs.graph import Graph
from starmesh.graphs.regular import random_regular
from starmesh.studies.pipeline.randomness import stream


def build_network(
    log_size: int, degree: int, runs: int, seed: int, file: list[Path], columns: str | None
) -> dict[str, NDArray[Any]]:
    """A random regular graph for each run, or the graph in `file` for all of them."""
    if file:
        from starmesh.io.options import ReadOptions
        from starmesh.io.read import read_graph

        graphs = [read_graph(file[0], ReadOptions(columns, "none"), None).without_ground().graph]
    else:
        streams = (stream(seed, run, f"network {log_size} {degree}") for run in range(runs))
        graphs = [random_regular(2**log_size, degree, rng) for rng in streams]
    indices = np.stack([graph.indices for graph in graphs])
    return {"indptr": graphs[0].indptr, "indices": indices}


def load_network(path: Path, run: int) -> Graph:
    with np.load(path) as arrays:
        indptr, indices = arrays["indptr"], arrays["indices"]
    return Graph(indptr, indices[run % len(indices)].copy(), np.ones(indices.shape[1]))
