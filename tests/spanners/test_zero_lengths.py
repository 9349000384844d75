"""Edges and cycles of length 0, against NetworkX's Dijkstra."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spanner_oracle import deal, demand_of, edge_set, graph_of

from starmesh.graphs.graph import Edges, Graph
from starmesh.spanners.catalogue import METHODS
from starmesh.spanners.local.stretch import max_stretch
from starmesh.spanners.methods import build_spanner
from starmesh.spanners.search.allowance import Allowance
from starmesh.spanners.search.mirror import search_by_relay
from starmesh.spanners.search.regions import search_by_regions
from starmesh.spanners.subgraphs import merge

TAKE_LENGTHS = [
    name for name, entry in METHODS.items() if not entry.hops_only and name != "optimum"
]


def dijkstra(n, edges):
    network = nx.empty_graph(n, nx.MultiGraph)
    network.add_weighted_edges_from(zip(edges.sources, edges.targets, edges.weights, strict=True))
    table = np.full((n, n), np.inf)
    for root, lengths in nx.all_pairs_dijkstra_path_length(network):
        table[root, list(lengths)] = list(lengths.values())
    return table


def growth(n, edges, spanner, table):
    exact = dijkstra(n, edges)
    needed = table & np.isfinite(exact)
    return (dijkstra(n, spanner.edges())[needed] - exact[needed]).max(initial=0)


@st.composite
def cases(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n = int(rng.integers(2, 25))
    m = int(n * rng.choice([1, 2, 8]))
    lengths = rng.integers(1, 4, m) * (rng.random(m) > rng.choice([0.1, 0.4, 0.8, 1]))
    edges = Edges.of(*rng.integers(n, size=(2, m)), lengths)
    sites = deal(merge(n, [edges]), int(rng.integers(1, 4)), copies=rng.choice([0, 0.5]))
    kind = draw(st.sampled_from(["sources", "pairs", "terminals"]))
    return n, edges, sites, *demand_of(kind, n, rng.integers(n, size=rng.integers(2, 8)))


@pytest.mark.parametrize("method", TAKE_LENGTHS)
@given(cases(), st.sampled_from([0, 1, 3]))
def test_the_stretch_holds(method, case, stretch):
    n, edges, sites, demand, table = case
    graph, spanner = merge(n, [edges]), build_spanner(sites, demand, stretch, method)
    assert edge_set(spanner) <= edge_set(graph)
    assert max_stretch(graph, spanner, demand) == growth(n, edges, spanner, table) <= stretch


@given(cases())
def test_the_searches_across_sites_are_exact(case):
    n, edges, sites, demand, table = case
    assert growth(n, edges, search_by_regions(Allowance(sites, 10**9), demand, 0), table) == 0
    assert growth(n, edges, search_by_relay(Allowance(sites, 10**9), demand), table) == 0


def test_a_cycle_of_length_zero_loses_one_edge():
    graph = graph_of(5, [(v, (v + 1) % 5) for v in range(5)], np.zeros(5))
    assert build_spanner(deal(graph, 2), demand_of("sources", 5, [0])[0], 0).m == 4


@pytest.mark.parametrize("method", ["smallest", "optimum"])
def test_no_percentage_lengthens_a_distance_of_zero(method):
    graph = graph_of(3, [(0, 1), (1, 2), (0, 2)], [0, 0, 1e-9])
    spanner = build_spanner(deal(graph, 2), demand_of("pairs", 3, [0, 2])[0], "500%", method)
    assert edge_set(spanner) == {(0, 1), (1, 2)}


def test_zero_is_a_length_but_not_a_conductance():
    edges = Edges.of([0, 1, 1], [1, 0, 2], [4, 0, 0])
    assert Graph.from_edges(3, edges, "min").edges().weights.tolist() == [0, 0]
    assert Graph.from_edges(3, edges, "sum").edges().weights.tolist() == [4]
