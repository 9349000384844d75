"""A user's file through every stage, checked against a dense solve."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from starmesh.studies.pipeline.job import store
from starmesh.studies.schur import curves, exact, graph_file, picture, runs, splits
from starmesh.studies.schur.archive import Archive
from starmesh.studies.schur.config import GraphFile


def test_a_laplacian_with_a_shunt(tmp_path, in_checkout):
    n = 30
    weights = np.triu(np.random.default_rng(0).uniform(1, 2, (n, n)), 1)
    weights += weights.T
    matrix = np.diag(weights.sum(axis=1) + 5 * (np.arange(n) == 0)) - weights
    scipy.io.mmwrite(tmp_path / "grid.mtx", sp.coo_array(matrix))

    def stored(name, result):
        store(result, [tmp_path / name], "test")
        return tmp_path / name

    recipe = GraphFile(kind="file", file=str(tmp_path / "grid.mtx"))
    dataset = stored("graph.npz", graph_file.build_dataset(recipe, 0, [tmp_path / "grid.mtx"]))
    split = stored("split.npz", splits.assign_sites(dataset, "metis", 3, 0))
    solved = stored("exact.npz", exact.solve_exact(dataset, 0.2, [0, 1], 0))

    *terminals, ground = Archive(solved).array("0/terminals")
    assert (len(terminals), ground) == (6, n)
    reduced = Archive(solved).graph("0").adjacency().toarray()
    laplacian = np.diag(reduced.sum(axis=1)) - reduced
    expected = np.linalg.inv(np.linalg.inv(matrix)[np.ix_(terminals, terminals)])
    np.testing.assert_allclose(laplacian[:-1, :-1], expected, rtol=1e-9)

    labels = {"dataset": "mine", "reconstruction": False, "kernel": "none", "assignment": "metis"}
    labels |= {"sites": 3, "rate": 0.2}
    requests = [("send-all", None, None), ("local-sc", 0.9, None)]
    table = runs.run_protocols(split, solved, labels, [0, 1], requests, None, 0)
    everything = table[table["method"] == "send-all"]
    assert everything["edges_sent"].tolist() == [n * (n - 1) // 2 + 1] * 2
    assert everything["error"].tolist() == pytest.approx([0, 0], abs=1e-10)

    published = in_checkout / "data/published/schur.csv"
    exhibit = curves.plot_curves([stored("runs.csv", table)], published, "mine", "")
    assert "None of the 2 results" in exhibit.caption
    assert picture.draw_dataset(dataset, split, solved, labels, "").data["edges"].sum() == 436
