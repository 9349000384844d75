import json
from pathlib import Path

import networkx as nx
import pytest
from labelled_edges import edges_of

import starmesh

REDUCE = "reduce one.csv two.csv --terminals t.csv --updates u.csv -o out.csv --check --json"
FILES = {"one": "a,b\nb,c", "two": "c,d", "t": "a\nd"}
UPDATES = "site,source,target,change\n1,a,new,3\n0,new,d,1.5\n0,c,b,-1\n"


@pytest.mark.parametrize(
    "text",
    [
        UPDATES,
        UPDATES.partition("\n")[2],
        "\ufeffToday's changes\n\n"
        + UPDATES.replace(",", ";").replace(".", ",").replace("site", "SITE"),
        "change,to,from,site\n+3,new,a,1\n1.5,d,new,0\n-1,b,c,0\n",
    ],
)
def test_updates_are_applied_in_order(starmesh_cli, text):
    facts = json.loads(starmesh_cli(REDUCE, u=text, **FILES).stdout)
    assert edges_of(starmesh.read_graph("out.csv")) == pytest.approx({("a", "d"): 1})
    assert 0 < facts["update_edges_sent"] < facts["edges_sent"]
    assert facts["error"] < 1e-12


def test_a_file_without_updates_changes_nothing(starmesh_cli):
    facts = json.loads(starmesh_cli(REDUCE, u="site,source,target,change\n", **FILES).stdout)
    assert facts["update_edges_sent"] == 0
    assert edges_of(starmesh.read_graph("out.csv")) == pytest.approx({("a", "d"): 1 / 3})


@pytest.mark.parametrize(
    "row",
    ["0,a,d,-1", "1,a,b,-1", "0,a,b,-2", "2,a,b,1", "-1,a,b,1", "0.5,a,b,1", "0,a,b,nan", "0,a,b"],
)
def test_a_refused_update_names_its_row(starmesh_cli, row):
    result = starmesh_cli(REDUCE, u=UPDATES + row, **FILES)
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("error: u.csv, row 5")
    assert not Path("out.csv").exists()


def test_an_id_that_was_saved_as_a_float_is_no_new_vertex(starmesh_cli):
    result = starmesh_cli(REDUCE, one="1,2", two="2,3", t="1\n3", u="0,1.0,3.0,5")
    assert "row 1: vertex '1.0' is not in the graph; labels must match exactly" in result.stderr


def test_the_python_object_survives_a_refusal():
    with starmesh.DynamicReduction([nx.Graph(["ab"]), nx.Graph(["bc"])], ["a", "c"]) as live:
        before = live.traffic
        with pytest.raises(starmesh.InputError, match="edge a-z"):
            live.update(0, "a", "z", -1)
        assert live.traffic == before
        live.update(0, "a", "y", 1)
        live.update(1, "y", "c", 1)
        assert live.graph["a"]["c"]["weight"] == pytest.approx(1)
        assert live.measure_error() < 1e-12
