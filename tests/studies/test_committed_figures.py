"""The committed figures against the README, and two of them against the code.

`make drift` samples every family.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from starmesh.studies.config import load_study
from starmesh.studies.publication.drift import recompute
from starmesh.studies.regression import table_changes
from starmesh.studies.schur.tradeoff import cost_at

pytestmark = pytest.mark.usefixtures("in_checkout")


def table(name):
    return pd.read_csv(f"figures/{name}.csv")


def reproduced():
    card = table("scorecard").query("verdict in ['reproduced', 'missed']")
    verdicts = (card["verdict"][card["metric"] == metric] for metric in ("edges_sent", "error"))
    return [count for one in verdicts for count in ((one == "reproduced").sum(), len(one))]


def gain_at_measured_error(method, cost):
    sweeps = pd.concat(
        table(f"schur/tradeoff{end}") for end in ("", "-networks", "-meshes", "-dense")
    )
    gains = []
    for _, rows in sweeps.groupby("dataset"):
        curves = rows.groupby(["method", "method_weight_bits"], dropna=False)
        paid = pd.Series({key: cost_at(curve, cost, 0.1)[0] for key, curve in curves})
        gains.append(paid.drop(method).min() / paid[method].min())
    return min(gains), max(gains), len(gains)


def dynamics_gain():
    last = table("dynamic/updates").query("updates == updates.max()")
    sent = last.pivot(index="dataset", columns="method", values="bytes_sent")
    return last["updates"].max(), np.exp(np.log(sent["forward-coded"] / sent["dynamic"]).mean())


def beach_edges():
    return [table("schur/table-2")["edges"].mean() / 1e6]


def gap_to_the_optimum():
    rows = table("spanners/optimum").query("method == 'smallest'")
    return np.average(rows["mean_ratio"], weights=rows["runs"]), rows["runs"].sum()


def rounds_saved(*queries):
    rows = table("aggregation/rivals").query("nodes == 2**18").set_index("query")
    return rows.loc[list(queries), "factor"]


# The README's words, with # for each number, and the function that finds those in the tables.
CLAIMS = {
    "# of the Schur paper's # plotted edge counts reproduce, and # of its # errors": reproduced,
    "# to # times fewer bytes on # graphs": lambda: gain_at_measured_error(
        "certified", "bytes_sent"
    ),
    "# to # times fewer edges on # graphs": lambda: gain_at_measured_error("budget", "edges_sent"),
    "after each of # updates, for # times fewer bytes": dynamics_gain,
    "keeps # times the optimum's edges on average over # small instances": gap_to_the_optimum,
    "SELECTION takes # times fewer rounds": lambda: rounds_saved("select"),
    "MODE take # and # times fewer rounds": lambda: rounds_saved("distinct", "mode"),
    "the #-million-edge Table 2": beach_edges,
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_the_readmes_numbers_are_those_of_the_tables(claim):
    readme = " ".join(Path("README.md").read_text(encoding="utf-8").split())
    found = re.search(r"(\d+(?:[,.]\d+)*)".join(map(re.escape, claim.split("#"))), readme)
    assert found, "the README words this claim differently now: update CLAIMS"
    for stated, value in zip(found.groups(), CLAIMS[claim](), strict=True):
        assert stated == f"{value:,.{len(stated.partition('.')[2])}f}"


def paper_job(name):
    jobs = load_study({"extends": "config/paper.yaml"}).jobs()
    return next(job for job in jobs if job.name.startswith(name))


def test_figure_5a_follows_from_the_code(tmp_path):
    drawn = ["method", "epsilon", "edges", "edges_sent", "published_error", "result_edges"]
    fresh = recompute(paper_job("figures/schur/5a"), tmp_path).data
    assert not table_changes(table("schur/5a")[drawn], fresh[drawn])


def test_the_dynamic_figure_starts_as_the_code_does(tmp_path):
    drawn = ["method", "updates", "edges_sent", "bytes_sent", "error"]
    fresh = recompute(paper_job("dynamic/circles"), tmp_path, updates=500)
    committed = table("dynamic/updates").query("dataset == 'circles' and updates <= 500")
    assert not table_changes(committed[drawn], fresh[drawn])
