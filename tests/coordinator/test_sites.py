import pytest

from starmesh.coordinator.ledger import Traffic
from starmesh.coordinator.site import Site, site_task
from starmesh.coordinator.sites import LocalEngine, Sites
from starmesh.graphs.graph import Edges, Graph
from starmesh.support.errors import MessageError

GRAPHS = [
    Graph.from_edges(4, Edges.of([0, 1], [1, 2])),
    Graph.from_edges(4, Edges.of([2], [3])),
]


@site_task
def own_edges_and(site, extra):
    return site.graph.edges(), len(extra)


@site_task
def draw(site):
    return site.rng("test").random()


class TappedEngine(LocalEngine):
    seen = 0

    def exchange(self, requests):
        replies = super().exchange(requests)
        self.seen += len(b"".join([*requests.values(), *replies.values()]))
        return replies


def test_the_ledger_counts_what_the_engine_carried_in_both_directions():
    engine = TappedEngine([Site(index, graph) for index, graph in enumerate(GRAPHS)])
    sites = Sites(engine, count=2, n=4)
    with sites.phase("first"):
        sites.ask(own_edges_and, Edges.of([0], [3]))
    sites.ask_each(draw, {1: ()})
    assert list(sites.ledger.phases) == ["first", "protocol"]
    assert sites.take_ledger().total == Traffic(5, engine.seen, messages=6, rounds=2)
    assert sites.ledger.total == Traffic()


def test_streams_depend_on_seed_and_site_but_not_on_earlier_requests():
    sites = Sites.local(GRAPHS, seed=1)
    draws = sites.ask(draw)
    assert draws == sites.ask(draw)
    assert len({*draws, *Sites.local(GRAPHS, seed=2).ask(draw), sites.rng().random()}) == 5


def test_a_site_runs_only_registered_tasks():
    with pytest.raises(MessageError, match="no known task"):
        Sites.local(GRAPHS).ask(lambda site: site.graph.edges())
