import json
from pathlib import Path

import networkx as nx
import pytest

TRIANGLE = "source,target,length\nx,y,4\ny,z,4\nx,z,7\n"


@pytest.mark.parametrize(
    ("option", "listing"),
    [("sources", "x\ny\n"), ("terminals", "x\ny\nz\n"), ("pairs", "x,y\ny,z\nx,z\n")],
)
def test_the_long_side_of_a_triangle_goes(starmesh_cli, option, listing):
    line = f"spanner g.csv --{option} keep.csv --stretch 1 -o out.csv --json"
    facts = json.loads(starmesh_cli(line, g=TRIANGLE, keep=listing).stdout)
    assert (facts["edges"], facts["max_stretch"], facts["edges_sent"]) == (2, 1, 3)
    assert [row[:3] for row in Path("out.csv").read_text().split()[1:]] == ["x,y", "y,z"]


def test_a_percentage(starmesh_cli):
    line = "spanner g.csv --terminals keep.csv -o out.csv --json --stretch"
    facts = json.loads(starmesh_cli(f"{line} 15%", g=TRIANGLE, keep="x\ny\nz\n").stdout)
    assert (facts["total_length"], facts["max_stretch"]) == (8, pytest.approx(100 / 7))
    refused = starmesh_cli(f"{line} 15km")
    assert (refused.exit_code, "such as 10%" in refused.stderr) == (1, True)


def test_the_papers_method_takes_lengths_only_if_told_to_drop_them(starmesh_cli):
    line = "spanner g.csv --sources keep.csv --stretch 2 --method paper -o out.csv"
    refused = starmesh_cli(line, g=TRIANGLE, keep="x\n")
    assert (refused.exit_code, "counts hops" in refused.stderr) == (1, True)
    assert starmesh_cli(f"{line} --weights none").exit_code == 0


def test_a_real_road_network(starmesh_cli, public_file):
    import starmesh

    path = public_file("rome99.gr")
    line = f"spanner {path} --sources keep.csv --stretch 300 --sites 4 --undirected -o out.csv"
    assert starmesh_cli(line, keep="1\n1500\n3000\n").exit_code == 0
    whole = starmesh.read_graph(path, weights="length").to_networkx()
    kept = starmesh.read_graph("out.csv", weights="length").to_networkx()
    for source in ("1", "1500", "3000"):
        exact, ours = (nx.single_source_dijkstra_path_length(g, source) for g in (whole, kept))
        assert max(ours[v] - exact[v] for v in exact) <= 300
    assert kept.number_of_edges() < 0.8 * whole.number_of_edges()
