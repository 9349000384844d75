"""Nothing that a user has is lost, and whatever is documented can be written."""

import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest
from labelled_edges import edges_of

import starmesh
from starmesh.io.destination import GRAPH_FORMATS
from starmesh.io.drawing import draw
from starmesh.io.text import COMPRESSIONS

FILES = {"g": "a,b,4\nb,c,4\n", "t": "a\nc\n", "u": "0,a,c,1\n"}


@pytest.mark.parametrize(
    "line",
    [
        "reduce g.csv --terminals t.csv -o g.csv",
        "reduce g.csv --terminals t.csv -o ./new/../t.csv",
        "reduce g.csv --terminals t.csv --updates u.csv -o u.csv",
        "reduce g.csv --terminals t.csv -o soft.csv",
        "sparsify g.csv --epsilon 0.5 -o hard.csv",
        "spanner g.csv --sources t.csv --stretch 1 -o t.csv",
        "resistance g.csv -o g.csv",
    ],
)
def test_an_output_never_replaces_an_input(starmesh_cli, line):
    starmesh_cli("--version", **FILES)
    Path("soft.csv").symlink_to("g.csv")
    Path("hard.csv").hardlink_to("g.csv")
    assert "would replace" in starmesh_cli(line).stderr
    assert {name: Path(f"{name}.csv").read_text() for name in FILES} == FILES


@pytest.mark.parametrize(
    "outputs", ["-o r.csv --plot x.png.gz", f"-o {'r' * 300}.csv", "-o r.csv.zip", "-o pipe.csv"]
)
def test_a_bad_output_name_is_found_before_any_input_is_read(starmesh_cli, outputs):
    os.mkfifo("pipe.csv")
    assert "cannot write" in starmesh_cli(f"reduce none.csv --terminals t.csv {outputs}").stderr
    assert [path.name for path in Path().iterdir()] == ["pipe.csv"]


def test_a_replaced_output_keeps_its_mode_and_its_link(starmesh_cli):
    Path("private.csv").touch(0o600)
    Path("latest.csv").symlink_to("private.csv")
    starmesh_cli("reduce g.csv --terminals t.csv -o latest.csv", **FILES)
    assert Path("latest.csv").is_symlink()
    assert Path("private.csv").read_text() == "source,target,conductance\na,c,2\n"
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("compression", ["", *COMPRESSIONS])
@pytest.mark.parametrize("suffix", GRAPH_FORMATS)
@pytest.mark.parametrize("edges", [{("a", "b"): 0.1}, {}])
def test_every_format_and_compression_writes_and_reads(tmp_path, suffix, compression, edges):
    graph = nx.empty_graph("ab")
    graph.add_weighted_edges_from((*ends, weight) for ends, weight in edges.items())
    starmesh.write_graph(tmp_path / f"g{suffix}{compression}", graph)
    assert edges_of(starmesh.read_graph(tmp_path / f"g{suffix}{compression}")) == edges


def test_networkx_reads_a_written_edge_list(starmesh_cli):
    starmesh_cli("reduce g.csv --terminals t.csv -o out.txt", **FILES)
    assert list(nx.read_weighted_edgelist("out.txt").edges(data="weight")) == [("a", "c", 2)]
    assert starmesh.read_graph("out.txt").meaning == "conductance"


@pytest.mark.parametrize("labels", [(1, "1"), ("a", "a "), ("", "a")])
def test_labels_that_would_not_come_back_are_refused(tmp_path, labels):
    with pytest.raises(starmesh.InputError, match=r"several vertices|blank"):
        starmesh.write_graph(tmp_path / "g.csv", nx.Graph([labels]))


def test_a_site_may_have_only_a_header(starmesh_cli):
    starmesh_cli("reduce g.csv e.csv --terminals t.csv -o out.csv", e="from,to,weight\n", **FILES)
    assert edges_of(starmesh.read_graph("out.csv")) == {("a", "c"): 2}
    assert starmesh_cli("info e.csv").stdout.split()[:2] == ["vertices", "0"]


@pytest.mark.parametrize(("names", "called"), [("12", "1"), ("xy", "x"), ("xy", "0")])
def test_sites_that_have_names_are_called_by_them(starmesh_cli, names, called):
    graph = f"from,to,area\na,b,{names[0]}\nb,c,{names[1]}\n"
    line = "reduce g.csv --site-column area --terminals t.csv --updates u.csv -o out.csv"
    starmesh_cli(line, g=graph, t="a\nc", u=f"site,from,to,change\n{called},a,b,-0.5\n")
    assert edges_of(starmesh.read_graph("out.csv")) == pytest.approx({("a", "c"): 1 / 3})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_disk_under_standard_output_is_one_line(tmp_path):
    (tmp_path / "g.csv").write_text("a,b\n")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "starmesh", "resistance", tmp_path / "g.csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == "error: cannot write the result: No space left on device"


@pytest.mark.parametrize("heading", ["conductance", "length"])
@pytest.mark.parametrize("weights", [(1e-320, 3e-315), (1e-310, 1e308)])
def test_extreme_weights_are_drawn(tmp_path, heading, weights):
    (tmp_path / "g.csv").write_text("from,to,{}\na,b,{}\nb,c,{}\n".format(heading, *weights))
    draw(tmp_path / "g.png", starmesh.read_graph(tmp_path / "g.csv"))
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
