"""One look for every figure: a printed page wide, and legible in grey and to the colour-blind."""

from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import NDArray

PAGE_WIDTH = 7.2
# Okabe and Ito's palette
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
# More for a figure with many series, from Tol's "muted" palette and ColorBrewer
MORE_COLOURS = ["#882255", "#332288", "#999933", "#8c510a", "#44AA99", "#AA4499", "#117733"]
MARKERS = "os^DvPX*"
GREY = "#666666"
STYLE: Any = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9.5,
    "font.size": 8,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}


def panels(rows: int = 1, columns: int = 1, height: float = 2.2) -> tuple[Figure, NDArray[Any]]:
    """A figure with a rows-by-columns array of axes, each row `height` inches high."""
    mpl.rcdefaults()  # a user's matplotlibrc must not change the figures
    mpl.rcParams.update(STYLE)
    figure = Figure(figsize=(PAGE_WIDTH, rows * height + 0.5), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def look(series: int) -> dict[str, Any]:
    """The colour and marker of a series. Give a method the same number in every figure."""
    colours = COLOURS[:-1] + MORE_COLOURS  # grey is for marks that are no method
    return {"color": colours[series % len(colours)], "marker": MARKERS[series % len(MARKERS)]}


def draw_series(
    axes: Axes, summary: pd.DataFrame, x: str, y: str, series: int, label: str, **line: Any
) -> None:
    """The means of `y` along `x`, in a band of one standard deviation if there is a `y_std`.

    A series that has no `x`, such as a method without that parameter, is a level line.
    """
    summary = summary.sort_values(x)
    line = look(series) | line
    if len(summary) and summary[x].isna().all():
        axes.update_datalim([(0, summary[y].mean())], updatex=False)
        line["marker"] = ""
        axes.axhline(summary[y].mean(), label=label, **line)
        return
    axes.plot(summary[x], summary[y], label=label, **line)
    if f"{y}_std" in summary:
        low, high = summary[y] - summary[f"{y}_std"], summary[y] + summary[f"{y}_std"]
        axes.fill_between(summary[x], low, high, color=line["color"], alpha=0.15, linewidth=0)


def short_number(value: float, _position: int | None = None) -> str:
    """A tick label such as 0.25, 12k or 1.5M."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def finish(figure: Figure, title: str = "", legend_columns: int = 5) -> Figure:
    """Shorten the tick labels, and add the title and one legend for all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.isDefault_majfmt and axis.get_scale() == "linear":
                continue  # the caller has set its own labels
            if axis.get_scale() == "log" and axis.isDefault_majloc:
                low, high = sorted(axis.get_view_interval())
                if high < 200 * low and getattr(axis.get_transform(), "base", None) == 10:
                    axis.set_major_locator(
                        LogLocator(subs=(1, 3) if high > 15 * low else (1, 2, 5))
                    )
            if axis.isDefault_majfmt:
                axis.set_major_formatter(FuncFormatter(short_number))
                axis.set_minor_formatter(NullFormatter())
    if entries:
        columns = min(len(entries), legend_columns)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
    if title:
        figure.suptitle(title)
    return figure
