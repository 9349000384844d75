"""Traffic and error against the number of updates."""

from pathlib import Path

import pandas as pd

from starmesh.reduction.dynamic.catalogue import METHODS as DYNAMIC_METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import named_with, parameters
from starmesh.studies.exhibits.style import GREY, draw_series, finish, panels
from starmesh.studies.exhibits.tables import number, read_runs, summarise
from starmesh.studies.schur.summary import span, varying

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
    findings = [_finding(str(name), last.loc[str(name)], labels) for name, _ in datasets]
    caption = (
        f"{updates:,} insertions, deletions and weight changes at "
        f"{span(rows['sites'])} sites, with ε = {span(epsilons)}. "
        f"{' '.join(findings)} LocalSC's error is measured just "
        f"before each rerun, and errors above 2ε are off the plot. {notes}"
    )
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
    return Exhibit(title, caption.strip(), summary, finish(figure, legend_columns=3), table)


def _finding(dataset: str, last: pd.DataFrame, labels: dict[str, str]) -> str:
    """The first method's bytes and error, and the others' bytes beside them."""
    first, sent = last.index[0], last["bytes_sent"]
    others = [f"{labels[name]} {number(sent[name] / sent[first])}×" for name in last.index[1:]]
    return (
        f"On {dataset}, {labels[first]} sends {number(sent[first])} bytes in all, at a measured "
        f"error of at most {number(last['worst'][first])}. Beside that: {'; '.join(others)}."
    )
