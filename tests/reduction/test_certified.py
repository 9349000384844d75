import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from certified_trials import is_within, run_trial
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    graph_of,
    graphs,
    graphs_with_terminals,
    grid_graph,
    laplacian,
    random_graph,
    rational_schur,
)

import starmesh
from starmesh.coordinator.sites import Sites
from starmesh.graphs.assignment import at_random, by_sectors, by_vertex
from starmesh.graphs.datasets import circles
from starmesh.graphs.graph import Graph
from starmesh.laplacian.iterative import IterativeSolver
from starmesh.laplacian.schur.complement import schur_complement
from starmesh.laplacian.spectrum.pencil import IterativePencil
from starmesh.laplacian.spread import normalised, rescaled
from starmesh.reduction.low_fill import peel
from starmesh.reduction.methods import reduce
from starmesh.sparsifiers import verified
from starmesh.sparsifiers.stratified import StratifiedSampler
from starmesh.support.errors import InputError

DENSE = random_graph(200, 15_000, 0, orders=1)
PARTS = by_vertex(DENSE, np.arange(200) // 70, 3)
TERMINALS = np.arange(199, 0, -7)


def eigenvalues(exact, approximate):
    return scipy.linalg.eigvalsh(laplacian(approximate)[1:, 1:], laplacian(exact)[1:, 1:])


def sent(parts, terminals, method="certified", epsilon=None):
    sites = Sites.local(parts)
    reduce(sites, terminals, method, epsilon)
    return sites.ledger.total.edges_sent


def test_awkward_graphs_meet_epsilon():
    kept, sampled = np.array([run_trial(seed) for seed in range(140)]).T
    assert np.flatnonzero(~kept).tolist() == []
    assert sampled.mean() > 0.4


@pytest.mark.parametrize(("weight", "verdict"), [(0.69, 0), (0.71, 1), (1.29, 1), (1.31, 0)])
def test_the_judge_sees_a_faint_bridge(weight, verdict):
    def chain(bridge):
        return graph_of(4, [(0, 1, 1e100), (1, 2, bridge * 1e-100), (2, 3, 1e100)])

    assert is_within(chain(1), np.arange(4), chain(weight), 0.3) == verdict


@given(graphs_with_terminals(orders=50), st.integers(1, 3))
def test_without_epsilon_the_result_is_exact(case, count):
    graph, terminals = case
    sites = Sites.local(at_random(graph, count, np.random.default_rng(0)))
    found = reduce(sites, terminals).adjacency().toarray()
    for pair, weight in rational_schur(graph, terminals).items():
        assert found[pair] == pytest.approx(float(weight), rel=1e-12, abs=0)
    assert sites.ledger.total.edges_sent <= graph.m


@pytest.mark.parametrize("epsilon", [None, 0.3])
def test_sites_eliminate_only_what_shortens_their_message(epsilon):
    arms = [(0, i, 1) for i in range(1, 101)] + [(i, i + 100, 1) for i in range(1, 101)]
    blob = [(u + 201, v + 201, 1) for u, v in nx.complete_graph(40).edges]
    graph = graph_of(241, [*arms, *blob, (101, 201, 1), (102, 202, 1)])
    assert sent([graph], np.arange(101, 201), epsilon=epsilon) == 100 + 1


@given(graphs(most=40, orders=0), st.integers(0, 2**32))
def test_peeling_saves_at_least_what_it_claims(graph, seed):
    kept = np.random.default_rng(seed).random(graph.n) < 0.3
    gone, saved = peel(graph, kept)
    assert not (gone & kept).any()
    assert 0 <= saved <= graph.m - schur_complement(graph, np.flatnonzero(~gone)).m


def test_it_sends_far_fewer_edges_than_local_sc():
    rng = np.random.default_rng(0)
    data, terminals = circles(rng), rng.permutation(2000)[:100]
    parts = by_sectors(data.graph, data.points, 5)
    assert 2 * sent(parts, terminals, epsilon=0.3) < sent(parts, terminals, "local-sc", 0.3)


@pytest.mark.parametrize("bits", [None, 0, 52])
def test_rounding_never_breaks_the_guarantee(bits):
    sites = Sites.local(PARTS)
    found = reduce(sites, TERMINALS, epsilon=0.2, weight_bits=bits)
    assert np.abs(eigenvalues(schur_complement(DENSE, TERMINALS), found) - 1).max() <= 0.2
    traffic = sites.ledger.total
    assert (traffic.bytes_sent < 3 * traffic.edges_sent) == (bits != 52)


def test_what_sites_remember_does_not_change_a_result():
    used, fresh = Sites.local(PARTS), Sites.local(PARTS)
    reduce(used, [1, 2], epsilon=0.5)
    reduce(used, TERMINALS, epsilon=0.05)
    again, first = (reduce(sites, TERMINALS, epsilon=0.4) for sites in (used, fresh))
    assert np.array_equal(again.weights, first.weights)


@pytest.mark.parametrize("exact_check", [True, False])
def test_sparsify_gives_a_small_subgraph_within_epsilon(exact_check, monkeypatch):
    if not exact_check:
        monkeypatch.setattr(verified, "choose_plan", lambda *_, **__: None)
    sparse = verified.sparsify(DENSE, 0.4, np.random.default_rng(0))
    assert 0.3 < np.abs(eigenvalues(DENSE, sparse) - 1).max() <= 0.4
    assert sparse.m < DENSE.m / 4
    assert DENSE.aligned(sparse)[0].m == DENSE.m


@pytest.mark.parametrize("graph", [grid_graph(9, 9), random_graph(50, 30, 0), graph_of(3, [])])
def test_sparsify_leaves_a_sparse_graph_as_it_is(graph):
    assert np.array_equal(
        verified.sparsify(graph, 0.3, np.random.default_rng(0)).weights, graph.weights
    )


@pytest.mark.parametrize("scale", [1e-320, 1e-300, 1e300, 1e307])
def test_sparsify_holds_at_the_ends_of_the_float_range(scale):
    graph = graph_of(30, [(u, v, scale) for u, v in nx.complete_graph(30).edges])
    assert is_within(
        graph, np.arange(30), verified.sparsify(graph, 0.5, np.random.default_rng(0)), 0.5
    )


def test_the_iterative_check_finds_the_true_range():
    sparse = verified.sparsify(DENSE, 0.5, np.random.default_rng(0))
    low, *_, high = eigenvalues(DENSE, sparse)
    exact, exponent = normalised(DENSE)
    sparse, rng = rescaled(sparse, exponent), np.random.default_rng(0)
    pencil = IterativePencil(exact, sparse, IterativeSolver(exact), rng)
    assert [pencil.is_above(low + step) for step in (-1e-3, 1e-6)] == [True, False]
    assert [pencil.is_below(high + step) for step in (1e-3, -1e-6)] == [True, False]


def test_each_edge_is_drawn_with_its_own_chance():
    graph, rng = random_graph(12, 60, 0), np.random.default_rng(0)
    sampler = StratifiedSampler.of(graph, rng.random(graph.m) ** 2)
    draws = [sampler.draw(20, rng)[0] for _ in range(3000)]
    assert {len(edges) for edges in draws} <= {19, 20}
    mean = sum(Graph.from_edges(12, edges).adjacency() for edges in draws) / len(draws)
    edges, chances = graph.edges(), np.minimum(1, sampler.rate_for(20) * sampler.scores)
    deviations = np.abs(mean[edges.sources, edges.targets] / edges.weights - 1)
    assert (deviations <= 4 * np.sqrt((1 / chances - 1) / len(draws)) + 1e-9).all()


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="choose from certified, spielman-srivastava"):
        starmesh.sparsify(DENSE.adjacency(), 0.3, method="x")
    with pytest.raises(InputError, match="weight bits"):
        reduce(Sites.local(PARTS), TERMINALS, epsilon=0.3, weight_bits=-1)
