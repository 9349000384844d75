"""The gossip of benchmarks/congest.py in PyDistSim. Reads edges as JSON and prints its speed."""

import json
import random
import sys
import time

from pydistsim.algorithm.node_algorithm import NodeAlgorithm, StatusValues
from pydistsim.message import Message
from pydistsim.network.network import BidirectionalNetwork
from pydistsim.simulation import Simulation

ROUNDS = 5


class Gossip(NodeAlgorithm):
    class Status(StatusValues):
        ACTIVE = "ACTIVE"

    S_init = S_term = (Status.ACTIVE,)

    def initializer(self):
        for node in self.network.nodes():
            node.status = self.Status.ACTIVE
            node.memory.update(best=random.getrandbits(32), heard=0)
            node.push_to_inbox(Message(meta_header=NodeAlgorithm.INI, destination=node))

    @Status.ACTIVE
    def spontaneously(self, node, message):
        self.send(node, data=node.memory["best"], destination=list(node.neighbors()))

    @Status.ACTIVE
    def receiving(self, node, message):
        node.memory["best"] = max(node.memory["best"], message.data)
        node.memory["heard"] += 1
        rounds, waiting = divmod(node.memory["heard"], 4)
        if not waiting and rounds < ROUNDS:
            self.send(node, data=node.memory["best"], destination=list(node.neighbors()))


def main():
    edges = json.load(sys.stdin)
    network = BidirectionalNetwork()
    nodes = [network.add_node() for _ in range(max(map(max, edges)) + 1)]
    network.add_edges_from((nodes[u], nodes[v]) for u, v in edges)
    simulation = Simulation(network, (Gossip,), check_restrictions=False)
    started = time.perf_counter()
    simulation.run()
    seconds = time.perf_counter() - started
    print(sum(node.memory["heard"] for node in nodes) / seconds)


if __name__ == "__main__":
    main()
