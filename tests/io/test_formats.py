"""Formats other than tables, the public files, and everything that is written."""

import csv

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled_edges import edges_of

from starmesh import InputError, TooLargeError, read_graph, write_graph

PATH = {("1", "2"): 4, ("2", "3"): 5}
MATRIX = np.array([[0, 4, 0], [4, 0, 5], [0, 5, 0.0]])
MARKET = "%%MatrixMarket matrix coordinate real symmetric\n"


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("rts_gmlc_branch.csv", {"columns": "From Bus,To Bus,X"}, (73, 108, 1, 0)),
        ("1138_bus.mtx", {}, (1138, 1458, 1, 1)),
        ("power.graph", {}, (4941, 6594, 1, 0)),
        ("minnesota.mat", {}, (2642, 3303, 2, 0)),
        ("rome99.gr", {}, (3353, 4831, 1, 0)),
        ("piedmont.graphml", {}, (351, 488, 1, 0)),
        ("facebook_combined.txt", {}, (4039, 88234, 1, 0)),
        ("CA-GrQc.txt", {}, (5242, 14484, 355, 0)),
    ],
)
def test_public_files_have_their_known_counts(public_file, name, options, counts):
    assert tuple(read_graph(public_file(name), **options).counts.values()) == counts


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.mtx", MARKET + "% remark\n3 3 2\n2 1 4\n3 2 5"),
        ("g.txt", MARKET + "3 3 2\n2 1 4\n3 2 5\n"),
        ("g.mtx", MARKET + "3 3 5\n1 1 4\n2 2 9\n3 3 5\n2 1 -4\n3 2 -5\n"),
        ("g.mtx", MARKET.replace("symmetric", "general") + "3 3 3\n1 2 4\n2 3 5\n3 3 1\n"),
        ("g.graph", "% remark\n3 2 1\n2 4 \n1 4 3 5\n2 5\n\n"),
        ("g.graph", "3 2 011 2\n7 7 2 4\n7 7 1 4 3 5\n7 7 2 5\n"),
        ("g.gr", "c remark\np sp 3 3\na 1 2 4\n\na 2 1 9\na 3 2 5\n"),
        ("g.txt", "c remark\np edge 3 2\ne 1 2 4\ne 2 3 5\n"),
    ],
)
def test_numbered_formats(tmp_path, name, text):
    (tmp_path / name).write_text(text.replace("\n", "\r\n"))
    assert edges_of(read_graph(tmp_path / name)) == PATH


def test_an_empty_metis_line_is_an_isolated_vertex(tmp_path):
    (tmp_path / "g.graph").write_text("4 1\n3\n\n1\n\n")
    labelled = read_graph(tmp_path / "g.graph")
    assert (labelled.graph.n, edges_of(labelled)) == (4, {("1", "3"): 1})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.mtx", MARKET + "3 3 2\n2 1 4\n", "cut short"),
        ("g.mtx", MARKET + "3 3 2\n2 1 4\n3 2 nan\n", "row 4.*nan"),
        ("g.mtx", MARKET + "3 3 2\n2 1 4\n3 2 nan\n", "row 4.*not a finite"),
        ("g.mtx", MARKET + "3 3 2\n2 1 4,5\n3 2 1\n", "row 3"),
        ("g.mtx", MARKET + "3 3 2\n2 1 4\n3 2 1.5e-", "row 4.*not a number"),
        ("g.mtx", MARKET + "3 3 2\n2 1 4\n1 2 4\n", r"\(1, 2\) in both triangles"),
        ("g.mtx", MARKET + "3 3 1\n4 1 4\n", "row 3"),
        ("g.mtx", MARKET + "2 2 3\n1 1 1\n2 2 2\n2 1 -2\n", "row 3.*negative shunt"),
        ("g.mtx", MARKET + "3 3 99999999999\n2 1 4\n", "cut short"),
        (
            "g.mtx",
            MARKET.replace("symmetric", "general") + "2 2 2\n1 2 1\n2 1 3\n",
            "repeats='mean'",
        ),
        ("g.graph", "3 2\n2\n1 3", "row 3: the file ends after 2 vertices"),
        ("g.graph", "3 2\n2\n1 3\n", "promises 2 edges"),
        ("g.graph", "3 2\n2\n1 4\n2\n", "row 3: vertex 4"),
        ("g.graph", "2 1 1\n2 1\n1\n", "row 3: a weight is missing"),
        ("g.gr", "p sp 3 2\na 1 2 4\n", "row 2: the file ends after 1 edges"),
        ("g.gr", "p sp 3 2\na 1 2 4\na 2 3", "row 3: expected"),
        ("g.gr", "p sp 3 1\nc\na 1 2 -4\n", "row 3: length -4"),
        ("g.graphml", "<graphml><graph><node id=", "line 1"),
        ("g.mat", "not MATLAB", "MATLAB"),
        ("g.npz", "not NumPy", "save_npz"),
        ("g.parquet", "not Parquet", "Parquet"),
        ("g.xlsx", "PK", "save the sheet as CSV"),
    ],
)
def test_damaged_files_are_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message) as refusal:
        read_graph(tmp_path / name)
    assert name in str(refusal.value)


def test_an_absurd_size_is_refused_before_anything_is_allocated(tmp_path):
    (tmp_path / "g.gr").write_text("p sp 2000000000 1\na 1 2 1\n")
    with pytest.raises(TooLargeError, match="GB"):
        read_graph(tmp_path / "g.gr")


def test_matlab_variables_are_found_but_never_guessed(tmp_path):
    path = tmp_path / "g.mat"
    scipy.io.savemat(path, {"Problem": {"A": sp.csc_array(MATRIX), "id": 7}, "xy": np.ones((3, 2))})
    assert edges_of(read_graph(path)) == PATH
    scipy.io.savemat(path, {"W": MATRIX, "D": 2 * MATRIX})
    assert edges_of(read_graph(path, variable="W")) == PATH
    with pytest.raises(InputError, match=r"variable=.*'W', 'D'"):
        read_graph(path)


def test_graphml_attributes_are_found_but_never_guessed(tmp_path):
    path = tmp_path / "g.graphml"
    nx.write_graphml(nx.Graph([(1, 2, {"x": 4, "r": 1}), (2, 3, {"x": 5})]), path)
    assert edges_of(read_graph(path, columns="source,target,x")) == PATH
    with pytest.raises(InputError, match="could be in"):
        read_graph(path)
    with pytest.raises(InputError, match="edge 2-3: its 'r' is missing"):
        read_graph(path, columns="source,target,r")


def test_other_tools_read_what_is_written(tmp_path):
    for suffix in ("mtx", "npz", "graphml"):
        write_graph(tmp_path / f"g.{suffix}", MATRIX)
    assert (scipy.io.mmread(tmp_path / "g.mtx").toarray() == MATRIX).all()
    assert (sp.load_npz(tmp_path / "g.npz").toarray() == MATRIX).all()
    assert (nx.to_numpy_array(nx.read_graphml(tmp_path / "g.graphml")) == MATRIX).all()


LABELS = st.text("ab07é ,;\"'#%=@(-\\<", min_size=1, max_size=4).filter(lambda s: s == s.strip())


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "mtx", "graphml", "npz"])
@settings(max_examples=25)
@given(st.lists(LABELS, min_size=2, max_size=5, unique=True), st.floats(1e-300, 1e300))
def test_labels_and_weights_survive_a_round_trip(tmp_path_factory, suffix, labels, weight):
    graph = nx.path_graph(labels)
    nx.set_edge_attributes(graph, weight, "weight")
    path = tmp_path_factory.getbasetemp() / f"trip.{suffix}"
    write_graph(path, graph)
    assert edges_of(read_graph(path)) == {tuple(sorted(edge)): weight for edge in graph.edges}


def test_only_labels_that_a_spreadsheet_could_run_are_marked_as_text(tmp_path):
    write_graph(tmp_path / "g.csv", nx.Graph([("=1+1", "@SUM(A1)"), ("-5", "@alice")]))
    with (tmp_path / "g.csv").open() as stream:
        assert list(csv.reader(stream))[1:] == [["'=1+1", "'@SUM(A1)", "1"], ["-5", "@alice", "1"]]
