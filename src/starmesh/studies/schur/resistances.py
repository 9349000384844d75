"""Whether the authors' projected resistances explain the gap between their errors and ours."""

from pathlib import Path

import numpy as np
import pandas as pd

from starmesh.reduction.catalogue import METHODS
from starmesh.studies.exhibits.exhibit import Exhibit
from starmesh.studies.exhibits.style import GREY, finish, look, panels
from starmesh.studies.schur import summary as sweeps
from starmesh.studies.schur.scorecard import NEGLIGIBLE_ERROR, REPRODUCED, judged

KINDS = {"exact": "our resistances", "projected": "the authors' projections"}
SETTING = ["figure", "dataset", "n", "sites", "rate", "epsilon", "method", "metric"]
DEFINITIONS = (
    "A mark is one published error against our mean at the same setting, both as max(λmax - 1, "
    "1/λmin - 1). The two kinds of run share graphs and terminals. Ours find resistances exactly "
    "unless a sketch costs less; the authors' code estimates them from 4·ln n Gaussian "
    f"projections. Ratios are geometric means, which leave out published errors under "
    f"{NEGLIGIBLE_ERROR} and settings at which a kind has no error. Values count as reproduced by "
    "the scorecard's rules."
)


def plot_resistances(exact: list[Path], projected: list[Path], published: Path) -> Exhibit:
    """Both lists hold runs of the sweeps that are named like published figures."""
    card = sweeps.read_published(published)
    data = card[[*SETTING, "published"]].copy()
    for kind, runs in (("exact", exact), ("projected", projected)):
        data[[kind, f"{kind}_verdict"]] = judged(card, runs)[["ours", "verdict"]]
    data = data.dropna(subset=list(KINDS))
    data = data[data["metric"].isin(["error", "edges_sent"])]
    methods = [name for name in ("local-sc", "local-ss") if name in set(data["method"])]
    figure, (row,) = panels(1, len(methods), height=2.4)
    for axes, method in zip(row, methods, strict=True):
        shown = _comparable(data[(data["method"] == method) & (data["metric"] == "error")])
        axes.axhline(1, color=GREY, linewidth=0.8)
        for series, (kind, label) in enumerate(KINDS.items()):
            ratios = shown[kind] / shown["published"]
            axes.plot(shown["published"], ratios, label=label, linestyle="none", **look(series))
        axes.set(xscale="log", xlabel="published error", ylabel="our error / published")
        axes.set(title=METHODS[method].label, ylim=(0, None))
    table = pd.DataFrame(
        {
            "Method": METHODS[str(method)].label,
            "Metric": str(metric).replace("_", " "),
            "Resistances": label,
        }
        | _cells(rows, kind)
        for (method, metric), rows in data.groupby(["method", "metric"])
        for kind, label in KINDS.items()
    )
    errors = _comparable(data[(data["method"] == methods[0]) & (data["metric"] == "error")])
    caption = (
        f"{METHODS[methods[0]].label}'s errors are {_ratio(errors, 'exact'):.2f} of the published "
        f"ones with our resistances, and {_ratio(errors, 'projected'):.2f} with the authors' "
        f"projections. With ours {_below(errors, 'exact')} of {len(errors)} lie below the "
        f"published value, and with theirs {_below(errors, 'projected')}."
    )
    title = "Resistances: exact against the authors' projections"
    return Exhibit(title, caption, data, finish(figure), table, definitions=DEFINITIONS)


def _comparable(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["published"] >= NEGLIGIBLE_ERROR) & (rows[list(KINDS)] > 1e-9).all(axis=1)]


def _ratio(rows: pd.DataFrame, kind: str) -> float:
    return float(np.exp(np.log(rows[kind] / rows["published"]).mean()))


def _below(rows: pd.DataFrame, kind: str) -> int:
    return int((rows[kind] < rows["published"]).sum())


def _cells(rows: pd.DataFrame, kind: str) -> dict[str, object]:
    compared, reproduced = _comparable(rows), (rows[f"{kind}_verdict"] == REPRODUCED).sum()
    return {
        "Ours / published": _ratio(compared, kind),
        "Below the published": f"{_below(compared, kind)} of {len(compared)}",
        "Reproduced": f"{reproduced} of {len(rows)}",
    }
