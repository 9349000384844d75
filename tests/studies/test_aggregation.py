import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from starmesh.aggregation.workloads import WORKLOADS
from starmesh.studies.aggregation import runs
from starmesh.studies.aggregation.config import AggregationStudy, Topology, Workload
from starmesh.studies.aggregation.growth import tabulate_aggregation, tabulate_own_networks
from starmesh.studies.aggregation.networks import build_network, load_network
from starmesh.studies.aggregation.sweeps import plot_aggregation


def test_sweeps_share_their_common_case_and_respect_limits():
    study = AggregationStudy(
        sizes=[8, 10], size=8, degrees=[3, 4], largest={"paper": 8}, runs_from={10: 1}
    )
    cases = study.cases()
    assert len(cases) == 3
    assert "paper" in cases["size8-degree4.uniform"].methods
    assert "paper" not in cases["size10-degree4.uniform"].methods
    assert [study.runs_on(Topology(size, 4)) for size in (8, 10, 12)] == [3, 1, 1]
    assert set(Workload.__args__) == set(WORKLOADS)


def test_an_impossible_degree_is_refused_before_any_job():
    with pytest.raises(ValidationError, match=r"degree 8 is impossible on 2\^3 nodes"):
        AggregationStudy(sizes=3, degree=8)


def test_growth_and_crossovers_are_recovered_from_known_curves(tmp_path):
    """Paper takes 4·log²N rounds and gather N/4, which cross between 2^10 and 2^12."""
    rows = [
        {"graph": "g", "nodes": 2**size, "degree": 4, "values": "uniform", "run": 0}
        | {"query": "select", "method": method, "used_oracle": False, "phase": phase}
        | dict.fromkeys(["rounds", "messages", "bits"], 30 + rounds * (phase == "all"))
        for size in (8, 10, 12, 14)
        for method, rounds in (("paper", 4 * size**2), ("gather", 2**size / 4))
        for phase in ("tree", "all")
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "runs.csv")
    tables = tabulate_aggregation([tmp_path / "runs.csv"])
    growth = tables["table-1"].data.set_index("method")
    assert growth.log_power["paper"] == pytest.approx(2)
    assert growth.bound_log_power["paper"] == pytest.approx(1)
    assert growth.power["gather"] == pytest.approx(1)
    [crossover] = tables["crossovers"].data.itertuples()
    assert (crossover.winner, crossover.from_size) == ("paper", pytest.approx(10.9, abs=0.1))


@pytest.fixture
def ring(tmp_path):
    (tmp_path / "ring.csv").write_text("".join(f"{v},{(v + 1) % 20}\n" for v in range(20)))
    np.savez(tmp_path / "ring.npz", **build_network(0, 0, 2, 0, [tmp_path / "ring.csv"], None))
    return tmp_path / "ring.npz"


def test_a_users_own_network_with_a_single_method(ring, tmp_path):
    assert load_network(ring, run=1).m == 20
    table = runs.run_aggregation(ring, "own-ring", "zipf", ["klw"], 2, seed=0)
    assert set(table["query"]) == {"select"}
    assert set(table.height) == {10}
    table.to_csv(path := tmp_path / "runs.csv")
    assert tabulate_own_networks([path]).table.Network.tolist() == ["ring"]
    assert tabulate_aggregation([path])["crossovers"].data.empty
    assert len(plot_aggregation([path], [path], [path])["phases"].data) == 2


def test_a_wrong_answer_stops_the_study(ring, monkeypatch):
    monkeypatch.setattr(runs, "ask", lambda *_: (-1, None))
    with pytest.raises(AssertionError, match="fast select gave"):
        runs.run_aggregation(ring, "own-ring", "uniform", ["fast"], 1, seed=0)
