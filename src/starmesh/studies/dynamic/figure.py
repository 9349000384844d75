"""Traffic and error against the number of updates."""

from pathlib import Path

import pandas as pd

from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.series import named_with, parameters
from starmesh.studies.exhibits.style import GREY, draw_series, finish, panels
from starmesh.studies.exhibits.tables import number, read_runs, summarise
from starmesh.studies.schur.summary import span, varying

PANELS = {
    "edges_sent": "edges sent in all",
    "update_edges_sent": "edges sent since the start",
    "error": "error",
}
METRICS = [*PANELS, "bytes_sent", "messages"]
SETTINGS = ["assignment", "sites", "rate", "epsilon", "far_share", "interval"]


def plot_dynamic(runs: list[Path], notes: str) -> Exhibit:
    """A row of panels per dataset and value of each setting that varies."""
    rows = read_runs(runs)
    rows["dataset"] = named_with(rows, "dataset", varying(rows, parameters(rows) + SETTINGS))
    updates, epsilons = rows["updates"].max(), rows.groupby("dataset")["epsilon"].first()
    first = rows.groupby(["dataset", "run", "method"])["edges_sent"].transform("min")
    rows["update_edges_sent"] = rows["edges_sent"] - first
    summary = summarise(rows, ["dataset", "method", "updates"], METRICS)
    methods = {
        "dynamic": (2, "Dynamic"),
        "rerun": (1, f"LocalSC every {span(rows['interval'])} updates"),
        "forward": (6, "Forward every edge and update"),
    }
    datasets = summary.groupby("dataset", sort=False)
    figure, grid = panels(len(datasets), len(PANELS), height=1.8)
    for row, (dataset, curves) in zip(grid, datasets, strict=True):
        for axes, (metric, label) in zip(row, PANELS.items(), strict=True):
            for method, (series, name) in methods.items():
                line = curves[curves["method"] == method]
                line = line if metric == "error" else line[line[metric] > 0]
                draw_series(axes, line, "updates", metric, series, name, marker="")
            axes.set(
                xlabel="updates",
                ylabel=label,
            )
            axes.set_yscale("linear" if metric == "error" else "log")
        row[1].set_title(str(dataset))
        epsilon = epsilons[dataset]
        row[-1].axhline(epsilon, color=GREY, linestyle=":", label="ε")
        row[-1].set_ylim(-0.05 * epsilon, 2 * epsilon)

    last = summary[summary["updates"] == updates].set_index(["dataset", "method"])
    last["worst"] = rows.groupby(["dataset", "method"])["error"].max()
    findings = [_finding(str(name), last.loc[str(name)]) for name, _ in datasets]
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
    table["Method"] = [methods[method][1] for method in table["Method"]]
    title = "Dynamic graphs: traffic and error against updates"
    return Exhibit(title, caption.strip(), summary, finish(figure), table)


def _finding(dataset: str, last: pd.DataFrame) -> str:
    ours, ratios = last.loc["dynamic"], last["edges_sent"] / last["edges_sent"]["dynamic"]
    return (
        f"On {dataset} the dynamic protocol spends {number(ours['update_edges_sent'])} edges on "
        f"them, at a measured error of at most {number(ours['worst'])}; in all, rerunning LocalSC "
        f"sends {number(ratios['rerun'])}× its edges and forwarding {number(ratios['forward'])}×."
    )
