"""Graphs between the stages of the chain, as named arrays in .npz files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from starmesh.graphs.graph import Graph

Arrays = dict[str, NDArray[Any]]
PARTS = ("indptr", "indices", "weights")


def pack(name: str, graph: Graph) -> Arrays:
    return {f"{name}/{part}": getattr(graph, part) for part in PARTS}


class Archive:
    """Reads one array at a time. A dataset has a draw for each run, or one for all."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with np.load(path) as file:
            self._names = set(file)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def array(self, name: str) -> NDArray[Any]:
        with np.load(self._path) as file:
            return file[name]

    def graph(self, name: str) -> Graph:
        return Graph(*(self.array(f"{name}/{part}") for part in PARTS))

    @property
    def draws(self) -> int:
        return len({name.split("/")[0] for name in self._names})

    def draw_of(self, run: int) -> int:
        return run % self.draws

    def site_graphs(self, run: int, sites: int) -> list[Graph]:
        draw = self.draw_of(run)
        return [self.graph(f"{draw}/{site}") for site in range(sites)]
