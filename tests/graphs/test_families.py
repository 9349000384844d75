import numpy as np
import pytest
from scipy.spatial.distance import cdist

from starmesh.graphs import families
from starmesh.support.errors import InputError


def test_nearest_neighbours_joins_either_way():
    points = np.random.default_rng(0).random((60, 3))
    apart = cdist(points, points)
    chosen = apart <= np.sort(apart)[:, [4]]
    graph = families.nearest_neighbours(60, 4, 3, np.random.default_rng(0), lengths=True)
    assert graph.adjacency().toarray() == pytest.approx(apart * (chosen | chosen.T))


def test_erdos_renyi_can_reach_every_pair():
    rng = np.random.default_rng(0)
    assert families.erdos_renyi(30, 1, rng).m == 435
    assert families.erdos_renyi(400, 0.1, rng).m == pytest.approx(7980, rel=0.04)


def test_barabasi_albert_has_hubs():
    graph = families.barabasi_albert(500, 3, np.random.default_rng(0))
    assert graph.m == 3 * 497
    assert graph.degrees().max() > 30


def test_roads_are_connected_and_sparse():
    graph = families.road_like(40, np.random.default_rng(0), lengths=True)
    assert graph.components()[0] == 1
    assert graph.m / graph.n == pytest.approx(1.35, abs=0.05)
    assert 0.2 <= graph.weights.min() < graph.weights.max() < 2


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_mesh_joins_grid_neighbours_over_two_decades(dimension):
    graph = families.mesh(6, dimension, np.random.default_rng(0))
    places = np.indices((6,) * dimension).reshape(dimension, -1).T
    assert ((graph.adjacency().toarray() > 0) == (cdist(places, places) == 1)).all()
    assert np.log10(np.quantile(graph.weights, [0, 0.5, 1])) == pytest.approx([-1, 0, 1], abs=0.2)


def test_too_many_neighbours_are_refused():
    with pytest.raises(InputError, match="less than"):
        families.nearest_neighbours(5, 5, 2, np.random.default_rng(0))
