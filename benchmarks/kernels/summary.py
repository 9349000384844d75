"""Tables and a plot from the CSV files that race.py writes."""

from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.studies.exhibits import style
from starmesh.support.atomic import atomic_path

FOLDER = Path("results/benchmarks")
NAMES = {"mumps": "MUMPS", "cholmod": "CHOLMOD", "superlu": "SuperLU", "pygsp": "PyGSP"}
CASE = ["graph", "vertices", "edges", "asked"]


def against_fastest_peer(operation):
    """One row a starmesh run. A peer that was stopped gives a lower bound on the ratio."""
    runs = pd.read_csv(FOLDER / f"{operation}.csv")
    peers = runs[runs.tool != "starmesh"].sort_values("seconds").drop_duplicates(CASE)
    table = runs[runs.tool == "starmesh"].merge(peers, on=CASE, suffixes=("", "_peer"))
    return table.assign(ratio=table.seconds_peer / table.seconds)


def plot(table):
    runs = (
        pd.read_csv(FOLDER / "schur.csv")
        .query("not stopped")
        .merge(table[[*CASE, "seconds"]], on=CASE)
    )
    figure, ((axes,),) = style.panels(height=5.2)
    place = {(row.graph, row.asked): -i for i, row in enumerate(table.itertuples())}
    for series, (tool, name) in enumerate(NAMES.items()):
        own = runs[runs.tool == tool]
        heights = [place[case] for case in zip(own.graph, own.asked, strict=True)]
        axes.plot(own.seconds_x / own.seconds_y, heights, ls="", label=name, **style.look(series))
    axes.axvline(1, color="black", label="starmesh")
    axes.axvline(2, color=style.GREY, ls=":", label="twice its time")
    axes.set_xscale("log")
    axes.set_xlabel("Time over starmesh's; a peer that was stopped for being slow is not drawn")
    axes.set_yticks(
        list(place.values()), [f"{graph}, {count:,} terminals" for graph, count in place]
    )
    with atomic_path(FOLDER / "schur.png") as path:
        style.finish(figure, "Exact Schur complement", legend_columns=6).savefig(path)


def main():
    for operation in ("schur", "sparsify", "pairs", "edges"):
        table = against_fastest_peer(operation)
        shown = [*CASE, "setting", "seconds", "megabytes", "tool_peer", "seconds_peer", "ratio"]
        print(f"\n{operation}", table[shown].round(4).to_string(index=False), sep="\n")
        mean = np.exp(np.log(table.ratio).mean())
        print(f"geometric mean {mean:.2f}, least {table.ratio.min():.2f}")
        if operation == "schur" and len(table):
            plot(table)


if __name__ == "__main__":
    main()
