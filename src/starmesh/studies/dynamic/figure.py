"""Traffic and error against the number of updates."""

from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.reduction.dynamic.catalogue import METHODS as DYNAMIC_METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import named_with, parameters
from starmesh.studies.exhibits.style import GREY, draw_series, finish, panels
from starmesh.studies.exhibits.tables import number, read_runs, span, summarise
from starmesh.studies.schur.summary import EIGENVALUES, varying
from starmesh.support.wording import listed

PANELS = {
    "bytes_sent": "bytes sent in all",
    "update_edges_sent": "edges sent since the start",
    "error": "error",
}
METRICS = ["edges_sent", "update_edges_sent", "error", "bytes_sent", "messages"]
SERIES = {"dynamic": 2, "forward-coded": 6, "forward-plain": 5, "walks": 3, "rerun": 1}  # colours
SETTINGS = ["assignment", "sites", "rate", "epsilon", "far_share", "interval"]


def plot_dynamic(runs: list[Path], notes: str) -> Exhibit:
    """A row of panels per dataset and value of each setting that varies."""
    rows = read_runs(runs)
    rows["dataset"] = named_with(rows, "dataset", varying(rows, parameters(rows) + SETTINGS))
    updates, epsilons = rows["updates"].max(), rows.groupby("dataset")["epsilon"].first()
    first = rows.groupby(["dataset", "run", "method"])["edges_sent"].transform("min")
    rows["update_edges_sent"] = rows["edges_sent"] - first
    summary = summarise(rows, ["dataset", "method", "updates"], METRICS)
    labels = {name: entry.label for name, entry in DYNAMIC_METHODS.items()}
    labels["rerun"] = f"LocalSC every {span(rows['interval'])} updates"
    datasets = summary.groupby("dataset", sort=False)
    figure, grid = panels(len(datasets), len(PANELS), height=1.8)
    for row, (dataset, curves) in zip(grid, datasets, strict=True):
        for axes, (metric, label) in zip(row, PANELS.items(), strict=True):
            for method, line in curves.groupby("method", sort=False):
                line = line if metric == "error" else line[line[metric] > 0]
                series, name = SERIES[str(method)], labels[str(method)]
                draw_series(axes, line, "updates", metric, series, name, marker="")
            axes.set(xlabel="updates", ylabel=label)
            axes.set_yscale("linear" if metric == "error" else "log")
        row[1].set_title(str(dataset))
        epsilon = epsilons[dataset]
        row[-1].axhline(epsilon, color=GREY, linestyle=":", label="ε")
        row[-1].set_ylim(-0.05 * epsilon, 2 * epsilon)

    last = summary[summary["updates"] == updates].set_index(["dataset", "method"])
    last["worst"] = rows.groupby(["dataset", "method"])["error"].max()
    definitions = (
        "An update inserts an edge at one site, deletes one or changes its weight. The edges lie "
        f"at {span(rows['sites'])} sites, and the coordinator keeps the Schur complement on the "
        "terminals within ε. Dynamic sends a change only when a site's check asks for one, "
        "forwarding sends each update with a rounded weight, and random walks are the paper's "
        f"method. Bytes include the start. Error is max(λmax - 1, 1 - λmin), {EIGENVALUES}. It is "
        f"measured every {span(rows['interval'])} updates, for LocalSC just before each rerun, and "
        f"above 2ε it is off the plot. {notes}"
    )
    caption = _finding(last, labels, updates, span(epsilons))
    headings = {
        "edges_sent": "Edges",
        "update_edges_sent": "Edges since the start",
        "bytes_sent": "Bytes",
        "messages": "Messages",
        "worst": "Largest error measured",
    }
    table = last[list(headings)].rename(columns=headings).reset_index(names=["Dataset", "Method"])
    table["Method"] = [labels[method] for method in table["Method"]]
    title = "Dynamic graphs: traffic and error against updates"
    figure = finish(figure, legend_columns=3)
    return Exhibit(title, caption, summary, figure, table, definitions=definitions)


def _finding(last: pd.DataFrame, labels: dict[str, str], updates: int, epsilon: str) -> str:
    """The first method's bytes beside those of its strongest rival on each graph, and its error."""
    first = last.index[0][1]
    sent = last["bytes_sent"].unstack("method")
    rivals = sent.drop(columns=first)
    ratios = (rivals.min(axis=1) / sent[first]).dropna()
    if ratios.empty:
        return f"{labels[first]} has no rival here."
    names = listed((labels[name] for name in rivals.loc[ratios.index].idxmin(axis=1)), "or")
    where = f"on {ratios.index[0]}"
    if len(ratios) > 1:
        where = (
            f"in the geometric mean of {len(ratios)} graphs, from {number(ratios.min())}× on "
            f"{ratios.idxmin()} to {number(ratios.max())}× on {ratios.idxmax()}"
        )
    return (
        f"Over {updates:,} updates, the strongest rival ({names}) sends "
        f"{number(np.exp(np.log(ratios).mean()))}× the bytes of {labels[first]} {where}. "
        f"The largest error measured for {labels[first]} is "
        f"{number(last['worst'].xs(first, level='method').max())}, at ε = {epsilon}."
    )
