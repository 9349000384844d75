"""Running every method on one kind of network and of values, and checking each answer."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from starmesh.aggregation.catalogue import QUERIES
from starmesh.aggregation.methods import ask, prepare
from starmesh.aggregation.workloads import WORKLOADS, true_answer
from starmesh.congest.tree import Tree
from starmesh.studies.aggregation.config import AggregationMethod
from starmesh.studies.graphs.archive import Archive
from starmesh.studies.pipeline.randomness import derived_seed, stream
from starmesh.support.errors import StarmeshError


def run_aggregation(
    network: Path,
    labels: dict[str, Any],
    distribution: str,
    methods: list[AggregationMethod],
    runs: int,
    seed: int,
) -> pd.DataFrame:
    """A row for each phase of each query, and one for phase "all". SELECTION seeks the median."""
    rows = []
    for run in range(runs):
        graph = Archive(network).draw(run).graph
        keys = WORKLOADS[distribution](graph.n, stream(seed, run, f"values {distribution}"))
        rank = (graph.n + 1) // 2
        setting = labels | {"nodes": graph.n, "degree": 2 * graph.m / graph.n}
        setting |= {"values": distribution, "seed": seed, "run": run}
        for query in QUERIES:
            able = [method for method in methods if query in method.asked()]
            for use, parameters, columns in (one for method in able for one in method.requests()):
                nodes = prepare(graph, keys, seed=derived_seed(seed, run, f"coins {query}"))
                started = time.perf_counter()
                answer = ask(nodes, query, use, rank, **parameters)
                seconds = time.perf_counter() - started
                if tuple(answer) != (expected := true_answer(keys, query, rank)):
                    raise StarmeshError(f"{use} {query} gave {tuple(answer)}, not {expected}")
                costs = nodes.costs()
                row = setting | {"query": query} | columns | {"height": nodes.root(Tree).height}
                row |= {"budget": costs.budget, "used_oracle": costs.used_oracle}
                total: dict[str, Any] = asdict(costs) | {"seconds": seconds}
                phases = total.pop("phases") | {"all": total}
                rows += [row | {"phase": phase} | cost for phase, cost in phases.items()]
    return pd.DataFrame(rows)
