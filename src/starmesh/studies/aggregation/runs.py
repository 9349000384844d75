"""Running every method on one kind of network and of values, and checking each answer."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from starmesh.aggregation.catalogue import METHODS, QUERIES
from starmesh.aggregation.methods import ask, prepare
from starmesh.aggregation.workloads import WORKLOADS, true_answer
from starmesh.congest.tree import Tree
from starmesh.studies.aggregation.networks import load_network
from starmesh.studies.pipeline.randomness import derived_seed, stream


def run_aggregation(
    network: Path, name: str, distribution: str, methods: list[str], runs: int, seed: int
) -> pd.DataFrame:
    """A row for each phase of each query, and one for phase "all". SELECTION seeks the median."""
    rows = []
    for run in range(runs):
        graph = load_network(network, run)
        keys = WORKLOADS[distribution](graph.n, stream(seed, run, f"values {distribution}"))
        rank = (graph.n + 1) // 2
        for query in QUERIES:
            for method in methods:
                if query not in METHODS[method].queries:
                    continue
                nodes = prepare(graph, keys, seed=derived_seed(seed, run, f"coins {query}"))
                answer = ask(nodes, query, method, rank)
                if answer != (expected := true_answer(keys, query, rank)):
                    raise AssertionError(f"{method} {query} gave {answer}, not {expected}")
                costs = nodes.costs()
                labels = {"graph": name, "nodes": graph.n, "degree": 2 * graph.m / graph.n}
                labels |= {"values": distribution, "seed": seed, "run": run, "query": query}
                labels |= {"method": method, "height": nodes.root(Tree).height}
                labels |= {"budget": costs.budget, "used_oracle": costs.used_oracle}
                total = asdict(costs)
                phases = total.pop("phases") | {"all": total}
                rows += [labels | {"phase": phase} | cost for phase, cost in phases.items()]
    return pd.DataFrame(rows)
