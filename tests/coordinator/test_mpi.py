"""Real MPI jobs on this machine. One that hangs is caught by its sites' hour-long sleep."""

import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

from starmesh.cli import build_app
from starmesh.coordinator.mpi_launch import launch
from starmesh.graphs.families import road_like
from starmesh.support.errors import StarmeshError

pytest.importorskip("mpi4py")

JOB = str(Path(__file__).with_name("mpi_job.py"))


@pytest.fixture(autouse=True)
def _site_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for site in range(2):
        graph = nx.gnp_random_graph(70, 0.7, seed=site)
        Path(f"{site}.csv").write_text(
            "".join(f"v{u + 50 * site},v{v + 50 * site},{1 + u % 3}\n" for u, v in graph.edges)
        )
    Path("updates.txt").write_text("0,v1,v119,50\n1,new,v3,9\n0,new,v8,7\n0,v119,v1,-50\n")
    Path("terminals.txt").write_text("\n".join(f"v{v}" for v in range(0, 120, 2)))


@pytest.mark.parametrize(
    "line",
    [
        "reduce 0.csv 1.csv --terminals terminals.txt --epsilon 0.8 --check",
        "reduce 0.csv 1.csv --terminals terminals.txt --epsilon 0.8 --updates updates.txt",
        "spanner 0.csv 1.csv --terminals terminals.txt --stretch 3 --measure",
    ],
)
def test_the_engines_give_the_same_result_and_ledger(line):
    facts_under_both_engines(line)


def test_regions_exchange_distances_under_both_engines():
    edges = road_like(120, np.random.default_rng(0), lengths=True).edges()
    rows = np.column_stack([edges.sources, edges.targets, edges.weights])
    for site, half in enumerate(np.array_split(rows, 2)):
        np.savetxt(f"{site}.csv", half, "%d,%d,%.17g")
    Path("terminals.txt").write_text("5\n7000\n9050\n14000\n")
    line = "spanner 0.csv 1.csv --terminals terminals.txt --stretch 5% --method cheapest --measure"
    facts = facts_under_both_engines(line)
    assert set(facts["phases"]) == {"labels", "census", "boundary", "distances", "paths"}
    assert facts["max_stretch"] <= 5


def facts_under_both_engines(line):
    line += " --seed 3 --json -o"
    local = CliRunner().invoke(build_app(), f"{line} local.csv", catch_exceptions=False)
    command = [sys.executable, "-m", "starmesh", *line.split(), "mpi.csv", "--engine", "mpi"]
    ranks = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
    assert json.loads(ranks.stdout) == json.loads(local.stdout)
    assert Path("mpi.csv").read_text() == Path("local.csv").read_text()
    return json.loads(local.stdout)


@pytest.mark.parametrize("currents", ["all.txt", "at0.txt --currents at1.txt"])
def test_the_engines_move_the_same_currents_through_signs_and_shorts(currents):
    for site, extra in enumerate(["v0,x,-9\nx,v3,0\n", "v60,y,0\n"]):
        Path(f"{site}.csv").write_text(Path(f"{site}.csv").read_text() + extra)
    for name, text in {"at0": "x,2\nv55,1\n", "at1": "y,-4\n", "all": "x,2\ny,-2\n"}.items():
        Path(f"{name}.txt").write_text(text)
    line = (
        f"reduce 0.csv 1.csv --weights resistance --terminals terminals.txt --currents {currents}"
    )
    local = CliRunner().invoke(build_app(), f"{line} --json -o g.csv --moved local.csv")
    line += " --json -o g.csv --moved mpi.csv --engine mpi"
    command = [sys.executable, "-m", "starmesh", *line.split()]
    ranks = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
    assert json.loads(ranks.stdout) == json.loads(local.stdout)
    assert json.loads(ranks.stdout)["phases"]["currents"]["bytes_sent"] > 60 * 6
    assert Path("mpi.csv").read_text() == Path("local.csv").read_text()


def test_ranks_read_only_their_own_file_and_the_ledger_is_what_mpi_carried(capfd):
    assert launch(3, [JOB, "sound", "0.csv", "1.csv"]) == 0
    facts = json.loads(capfd.readouterr().out)
    assert [rank["files"] for rank in facts["ranks"]] == [[], ["0.csv"], ["1.csv"]]
    assert [rank["listening"] for rank in facts["ranks"]] == [[], [], []]
    assert facts["ledger"] == facts["carried"]


@pytest.mark.parametrize(
    ("scenario", "second", "message"),
    [
        ("raises", "1.csv", "error: site 1: ZeroDivisionError('on purpose')"),
        ("garbled", "1.csv", "error: message"),
        ("sound", "none.csv", "error: site 1: cannot read none.csv"),
    ],
)
def test_a_failing_site_ends_the_run(capfd, scenario, second, message):
    assert launch(3, [JOB, scenario, "0.csv", second]) == 1
    printed = capfd.readouterr()
    assert message in printed.err
    assert printed.out == ""


def test_a_killed_site_ends_the_run():
    with pytest.raises(StarmeshError, match="killed"):
        launch(3, [JOB, "killed", "0.csv", "1.csv"])
