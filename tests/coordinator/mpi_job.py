"""Small jobs that the MPI tests start as ranks: python mpi_job.py SCENARIO GRAPH..."""

import json
import os
import signal
import sys
import time

import psutil

from starmesh.api.network import open_network
from starmesh.api.site_options import SiteOptions
from starmesh.cli.command import as_command
from starmesh.coordinator.site import site_task

OPENED = []
sys.addaudithook(lambda event, details: event == "open" and OPENED.append(str(details[0])))


@site_task
def describe(site):
    return site.graph.edges(), json.dumps(footprint())


@site_task
def misbehave(site, scenario):
    """Site 1 goes wrong while site 0 is at work for longer than any test waits."""
    if site.index == 0:
        time.sleep(3600)
    if scenario == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    raise ZeroDivisionError("on purpose")


@site_task
def garble(site):
    site.serve = lambda request: b"\x01\xff"


def footprint():
    sockets = psutil.Process().net_connections() + psutil.Process().parent().net_connections()
    return {
        "files": [name for name in OPENED if name.endswith(".csv")],
        "listening": [socket.laddr.ip for socket in sockets if not socket.raddr],
    }


class Tap:
    """Counts the bytes that the coordinator hands to MPI and takes from it."""

    def __init__(self, world):
        self.world, self.size, self.rank = world, world.size, world.rank
        self.bytes = self.messages = 0

    def __getattr__(self, name):
        def call(*arguments, **keywords):
            if name != "Iprobe" and len(arguments[0]):  # heartbeats are empty
                self.bytes += len(arguments[0])
                self.messages += 1
            return getattr(self.world, name)(*arguments, **keywords)

        return call


def job():
    from starmesh.coordinator.mpi import Channel

    scenario, *graphs = sys.argv[1:]
    taps, construct = [], Channel.__init__

    def tapped(self, world, timeout):
        taps.append(Tap(world))
        construct(self, taps[0], timeout)

    Channel.__init__ = tapped
    with open_network(graphs, options=SiteOptions(engine="mpi")) as network:
        if scenario == "garbled":
            network.sites.ask(garble)
        elif scenario != "sound":
            network.sites.ask(misbehave, scenario)
        sites = [json.loads(text) for _, text in network.sites.ask(describe)]
        total = network.sites.ledger.total
        facts = {
            "ranks": [footprint(), *sites],
            "ledger": [total.bytes_sent, total.messages],
            "carried": [taps[0].bytes, taps[0].messages],
        }
    print(json.dumps(facts))


if __name__ == "__main__":
    import typer

    try:
        as_command(job)()
    except typer.Exit as stop:
        sys.exit(stop.exit_code)
