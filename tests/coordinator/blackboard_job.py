"""The blackboard protocol on one engine: python blackboard_job.py ENGINE GRAPH..."""

import json
import sys
from contextlib import suppress

import typer

from starmesh.api.network import open_network
from starmesh.api.site_options import SiteOptions
from starmesh.cli.command import as_command
from starmesh.reduction.blackboard.catalogue import METHODS
from starmesh.reduction.methods import reduce


def job():
    engine, *graphs = sys.argv[1:]
    METHODS["board"].load()
    with open_network(graphs, options=SiteOptions(engine=engine)) as network:
        result = reduce(network.sites, range(8), epsilon=0.4, model="blackboard")
        ledger = {phase: vars(traffic) for phase, traffic in network.sites.ledger.phases.items()}
    print(json.dumps({"weights": result.weights.tolist(), "ledger": ledger}))


if __name__ == "__main__":
    with suppress(typer.Exit):  # the launcher is told the status
        as_command(job)()
