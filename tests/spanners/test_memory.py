"""What the sites keep follows their own edges."""

import tracemalloc

import numpy as np
import pytest

from starmesh.coordinator.sites import Sites
from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.demand import Demand
from starmesh.spanners.methods import build_spanner


@pytest.mark.parametrize("method", ["smallest", "cheapest", "needed-paths", "send-all"])
def test_a_path_dealt_to_many_sites(method):
    n, count = 20_001, 500
    runs = np.split(np.arange(n - 1), count)
    sites = Sites.local([Graph.from_edges(n, Edges.of(run, run + 1)) for run in runs])
    demand = Demand.of_pairs(n, [48], [51])
    build_spanner(sites, demand, 0, method)  # compiles the kernels
    tracemalloc.start()
    spanner = build_spanner(sites, demand, 0, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert {48, 49, 50} <= set(spanner.edges().sources.tolist())
    assert peak < count * n  # under a byte per site and vertex
