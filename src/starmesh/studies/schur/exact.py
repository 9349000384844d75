"""Stage 3: each run's terminals, and the exact Schur complement of the whole graph onto them."""

from pathlib import Path

import numpy as np

from starmesh.laplacian.schur.complement import schur_complement
from starmesh.studies.pipeline.randomness import stream
from starmesh.studies.schur.archive import Archive, Arrays, pack
from starmesh.studies.schur.config import terminal_count


def solve_exact(dataset: Path, rate: float, runs: list[int], seed: int) -> Arrays:
    archive = Archive(dataset)
    arrays: Arrays = {}
    for run in runs:
        draw = archive.draw_of(run)
        graph = archive.graph(f"{draw}")
        count = min(graph.n, max(2, terminal_count(graph.n, rate)))
        chosen = stream(seed, run, "terminals").choice(graph.n, count, replace=False)
        kept = archive.array(f"{draw}/ground") if f"{draw}/ground" in archive else chosen
        terminals = np.union1d(chosen, kept).astype(np.int32)
        arrays |= pack(f"{run}", schur_complement(graph, terminals))
        arrays[f"{run}/terminals"] = terminals
    return arrays
