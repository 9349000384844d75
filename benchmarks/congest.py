"""The CONGEST engine's speed, and aggregation's rounds and wall time.

Degree 4, 32-bit values and 96 bits a message. Every answer is checked. PEERS_PYTHON names an
interpreter that has PyDistSim.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np

from starmesh.aggregation.methods import ask, prepare
from starmesh.aggregation.workloads import WORKLOADS, true_answer
from starmesh.congest.network import Network
from starmesh.congest.node import Node
from starmesh.congest.protocol import protocol
from starmesh.congest.state import State
from starmesh.graphs.regular import random_regular

GOSSIP_ROUNDS = 20
PEER_SIZE = 10


class Rumour(State):
    best: int


@protocol
def gossip(node: Node, me: Rumour) -> None:
    """Dense traffic: every node tells every neighbour the greatest value that it has heard."""
    if node.round == 0:
        node.finish(GOSSIP_ROUNDS)
        me.best = node.random(1 << 32)
    for port in range(node.degree):
        if node.unread(port):
            me.best = max(me.best, node.read(port, 32))
    if node.round < GOSSIP_ROUNDS:
        for port in range(node.degree):
            node.write(port, me.best, 32)


def nested(n, rng):
    """The worst for radix: one value, with outliers at both ends of its bucket at every scale."""
    values = np.full(n, rng.integers(2**32))
    masks = 2 ** np.arange(1, 33) - 1
    values[:64] = np.r_[values[0] & ~masks, values[0] | masks]
    return values


def show(name, measured):
    digits = 0 if measured >= 100 or measured == round(measured) else 1 if measured > 1 else 3
    print(f"{name:66} {measured:9,.{digits}f}", flush=True)


def network_of(size, seed=0):
    return random_regular(2**size, 4, np.random.default_rng([seed, size]))


@cache
def run(size, query, method="fast", oracle=False, workload="uniform", seed=0):
    """Rounds without the tree, rounds from cold, and seconds from cold."""
    graph, rng = network_of(size, seed), np.random.default_rng(seed)
    values = (WORKLOADS | {"nested": nested})[workload](graph.n, rng)
    started = time.perf_counter()
    network = prepare(graph, values, seed=seed)
    answer = ask(network, query, method, graph.n // 2, oracle)
    costs, seconds = network.costs(), time.perf_counter() - started
    assert answer == true_answer(values, query, graph.n // 2)
    assert costs.widest_message <= 96
    return costs.rounds - costs.phases["tree"].rounds, costs.rounds, seconds


def messages_a_second(size, repeats):
    network, rates = Network(network_of(size)), []
    for _ in range(repeats + 1):
        before, started = network.costs().messages, time.perf_counter()
        network.run(gossip)
        seconds = time.perf_counter() - started
        rates.append((network.costs().messages - before) / seconds)
    return float(np.median(rates[1:]))


def engine():
    ours = messages_a_second(PEER_SIZE, 25)
    show(f"engine at 2^{PEER_SIZE}, million messages a second", ours / 1e6)
    show("engine at 2^16, million messages a second", messages_a_second(16, 9) / 1e6)
    show("engine at 2^20, million messages a second", messages_a_second(20, 3) / 1e6)
    started = time.perf_counter()
    network_of(20)
    show("random regular graph at 2^20, seconds", time.perf_counter() - started)

    python, edges = os.environ.get("PEERS_PYTHON", sys.executable), network_of(PEER_SIZE).edges()
    if subprocess.run([python, "-c", "import pydistsim"], capture_output=True).returncode:
        print("PyDistSim is skipped: PEERS_PYTHON names no interpreter that can import it")
        return
    script = Path(__file__).parent / "peers" / "pydistsim_gossip.py"
    listed = json.dumps(np.c_[edges.sources, edges.targets].tolist())
    theirs = float(subprocess.check_output([python, script], input=listed, text=True))
    show(f"PyDistSim at 2^{PEER_SIZE}, million messages a second", theirs / 1e6)
    show(f"engine over PyDistSim at 2^{PEER_SIZE}", ours / theirs)


def million():
    for query, oracle in [
        ("select", False),
        *((q, o) for q in ("distinct", "mode") for o in (1, 0)),
    ]:
        run(12, query, oracle=oracle)  # compiles
        rounds, cold, seconds = run(20, query, oracle=oracle)
        name = f"fast {query}{' with the oracle' * oracle} at 2^20"
        show(f"{name}, rounds", rounds)
        show(f"{name}, rounds from cold", cold)
        show(f"{name}, seconds", seconds)


def distributions():
    for workload in [*WORKLOADS, "nested"]:
        rounds = run(20, "select", workload=workload)[0]
        show(f"fast select at 2^20, {workload} values, rounds", rounds)


def paper():
    """SELECTION's rounds vary with its luck, so they are means over five seeds."""
    fast, klw, slow = (
        np.mean([run(18, "select", method, seed=seed)[0] for seed in range(5)])
        for method in ("fast", "klw", "paper")
    )
    show("fast select at 2^18, rounds", fast)
    show("klw select at 2^18, rounds", klw)
    show("paper select at 2^18, rounds", slow)
    show("paper over fast select", slow / fast)
    show("klw over fast select", klw / fast)
    for query in "distinct", "mode":
        slow, fast = run(18, query, "paper")[0], run(18, query, oracle=True)[0]
        show(f"paper {query} at 2^18, rounds", slow)
        show(f"fast {query} with the oracle at 2^18, rounds", fast)
        show(f"paper over fast {query} with the oracle", slow / fast)
        show(f"fast {query} at 2^18, rounds from cold", run(18, query)[1])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (engine, million, distributions, paper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(parts), nargs="+", default=list(parts))
    for name in parser.parse_args().only:
        parts[name]()
