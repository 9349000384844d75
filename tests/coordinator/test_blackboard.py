import json
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from starmesh.coordinator import blackboard
from starmesh.coordinator.ledger import Traffic
from starmesh.coordinator.mpi_launch import launch
from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import LocalEngine, Sites
from starmesh.graphs.graph import Edges, Graph

GRAPHS = [Graph.from_edges(5, Edges.of([site], [site + 1], [site + 1.0])) for site in range(4)]
CALLS = []


@site_task
def edges_unless(site, silent):
    return None if site.index == silent else site.edges()


def total_weight(posts):
    CALLS.append(posts)
    return sum(float(edges.weights.sum()) for edges in posts if edges is not None)


@site_task
def read_total(site):
    return site.posts.derived(total_weight)


class Tap(LocalEngine):
    def exchange(self, requests):
        CALLS.append(requests)
        return super().exchange(requests)


def test_posts_reach_every_site_and_count_once():
    CALLS.clear()
    sites = Sites(Tap([Site(index, graph) for index, graph in enumerate(GRAPHS)]), 4, 5)
    posts = sites.post(edges_unless, 2)
    assert [post and post.weights.tolist() for post in posts] == [[1], [2], None, [4]]
    assert [list(requests) for requests in CALLS] == [[0, 1, 2, 3]] * 2
    (request,), (delivery,) = (set(requests.values()) for requests in CALLS)
    assert delivery.startswith(blackboard.DELIVERY)
    assert sites.ledger.total == Traffic(3, len(request) + len(delivery), messages=4, rounds=1)
    assert sites.ask(read_total) == [7.0] * 4


def test_sites_in_one_process_share_what_they_derive_from_posts():
    sites = Sites.local(GRAPHS)
    sites.post(edges_unless, 0)
    CALLS.clear()
    assert sites.ask(read_total) == [9.0] * 4
    assert len(CALLS) == 1


def test_mpi_gives_the_same_result_and_ledger(tmp_path, capfd):
    pytest.importorskip("mpi4py")
    rng, lines = np.random.default_rng(0), [[], [], []]
    for u, v in combinations(range(120), 2):
        lines[rng.integers(3)].append(f"v{u},v{v},{rng.uniform(1, 9)}\n")
    files = [str(tmp_path / f"{site}.csv") for site in range(3)]
    for file, own in zip(files, lines, strict=True):
        Path(file).write_text("".join(own))
    job = str(Path(__file__).with_name("blackboard_job.py"))
    local = json.loads(subprocess.check_output([sys.executable, job, "local", *files]))
    assert launch(4, [job, "mpi", *files]) == 0
    assert json.loads(capfd.readouterr().out) == local
    assert local["ledger"]["edges"]["edges_sent"] < 7140 / 2
    assert "boundary" not in local["ledger"]
