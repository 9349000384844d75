"""The paper's kind of table: the share of edges sent and the error, a row per setting."""

from pathlib import Path

import pandas as pd

from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.tables import number, span, spread
from starmesh.studies.schur import summary as sweeps


def tabulate_sweep(runs: list[Path], published: Path, sweep: str, notes: str) -> Exhibit:
    summary = sweeps.with_published(
        sweeps.summarise_sweep(runs), sweeps.read_published(published), sweep
    )
    keys = [key for key in ("dataset", "method") if summary[key].nunique() > 1]
    keys += sweeps.settings(summary)
    keys += [key for key in sweeps.knobs(summary) if key != "epsilon"]
    table = pd.DataFrame({key.replace("_", " ").capitalize(): summary[key] for key in keys})
    table["ε"] = summary["epsilon"]
    error, _ = sweeps.error_measure(summary)
    for metric, heading in {"percent_sent": "Edges sent, %", error: "Error"}.items():
        for column, suffix in ((metric, ""), (f"paper_{metric}", ", published")):
            if column in summary:
                table[heading + suffix] = list(
                    map(spread, summary[column], summary[f"{column}_std"])
                )
    graphs = [
        f"{sweeps.dataset_label(rows)}, {span(rows['n'])} vertices and "
        f"{number(rows['edges'].mean())} edges"
        for _, rows in summary.groupby("dataset", sort=False)
    ]
    reading = f"Cells are means and standard deviations of {span(summary['runs'])} runs."
    title = f"{sweeps.sweep_label(sweep)}: {'; '.join(graphs)}"
    definitions = f"{sweeps.definitions(summary)} {reading} {notes}"
    return Exhibit(title, sweeps.finding(summary), summary, table=table, definitions=definitions)
