"""Every published value, judged by rules that were fixed before the first run."""

from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.tables import markdown_table, read_runs, spread
from starmesh.studies.schur import summary as sweeps

REPRODUCED, MISSED = "reproduced", "missed"
RECONSTRUCTED, NOT_RUN = "reconstructed input", "not run"
NEGLIGIBLE_ERROR = 0.002
METRICS = {"edges_sent": "counts of edges sent", "error": "errors", "result_edges": "result sizes"}
RULES = (
    "A count is reproduced within 3 of our standard deviations or within 5%. An error is "
    "reproduced within a factor of 2, or when both values are under 0.002. Values whose input the "
    "authors did not publish get no verdict: a reconstruction is no evidence for or against them."
)


def verdict(metric: str, published: float, ours: float, ours_std: float) -> str:
    if metric == "error":
        close = published / 2 <= ours <= 2 * published or max(ours, published) < NEGLIGIBLE_ERROR
    else:
        close = abs(ours - published) <= max(3 * ours_std, 0.05 * published)
    return REPRODUCED if close else MISSED


def score_reproduction(runs: list[Path], published: Path, causes: Path) -> Exhibit:
    card = judged(sweeps.read_published(published), runs)
    scored = card[card["verdict"].isin([REPRODUCED, MISSED])]
    shares = [
        f"{(rows['verdict'] == REPRODUCED).sum()} of {len(rows)} {METRICS.get(metric, metric)}"
        for metric, rows in scored.groupby("metric", sort=False)
    ]
    caption = f"Reproduced: {', '.join(shares) or 'nothing was scored'}."
    if skipped := card.loc[card["verdict"] == NOT_RUN, "figure"].unique().tolist():
        caption += f" This study leaves out some or all of {', '.join(skipped)}."
    misses = _misses(card[card["verdict"] == MISSED], read_runs([causes]))
    return Exhibit(
        "Scorecard", caption, card, table=_overview(card), appendix=misses, definitions=RULES
    )


def judged(published: pd.DataFrame, runs: list[Path]) -> pd.DataFrame:
    """The published values with `ours`, `ours_std` and `verdict`.

    `runs` are those of the sweeps named like published figures, each in its sweep's folder.
    """
    summaries = {
        sweep: sweeps.summarise_sweep([path for path in runs if path.parent.name == sweep])
        for sweep in {path.parent.name for path in runs}
    }
    rows = [_judge(value, summaries.get(value["figure"])) for _, value in published.iterrows()]
    return published.join(pd.DataFrame(rows, columns=["ours", "ours_std", "verdict"]))


def _judge(value: pd.Series, summary: pd.DataFrame | None) -> tuple[float, float, str]:
    if summary is None or (index := sweeps.counterpart(summary, value)) is None:
        return np.nan, np.nan, NOT_RUN
    row, metric = summary.loc[index], sweeps.OUR_METRIC.get(value["metric"], value["metric"])
    ours, deviation = row[metric], row[f"{metric}_std"]
    if row["reconstruction"]:
        return ours, deviation, RECONSTRUCTED
    return ours, deviation, verdict(value["metric"], value["published"], ours, deviation)


def _overview(card: pd.DataFrame) -> pd.DataFrame:
    def tally(verdicts: pd.Series) -> str:
        scored = verdicts.isin([REPRODUCED, MISSED]).sum()
        return f"{(verdicts == REPRODUCED).sum()} of {scored}" if scored else verdicts.max()

    cells = card.groupby(["figure", "dataset", "metric"], sort=False)["verdict"].agg(tally)
    table = cells.unstack("metric").reindex(cells.index.droplevel("metric").unique())
    return table[card["metric"].unique()].reset_index()


def _misses(missed: pd.DataFrame, causes: pd.DataFrame) -> str:
    if missed.empty:
        return ""
    table = missed[["figure", "n", "sites", "rate", "epsilon", "method", "metric"]].copy()
    table["published"] = list(map(spread, missed["published"], missed["published_std"]))
    table["ours"] = list(map(spread, missed["ours"], missed["ours_std"]))
    table["cause"] = "not known"
    notes: list[str] = []
    for _, cause in causes.iterrows():
        applies = table["cause"] == "not known"
        for key, value in cause.drop("cause").dropna().items():
            applies &= missed[key] == value
        if applies.any():
            notes.append(f"{len(notes) + 1}. {cause['cause']}")
            table.loc[applies, "cause"] = f"see {len(notes)}"
    return "\n\n".join(["## Every miss", markdown_table(table).strip(), "\n".join(notes)])
