"""Reading raw runs, summarising them, and setting tables as Markdown and LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

TEXT_COLUMNS = ["dataset", "figure", "graph", "sweep", "method", "assignment"]
LATEX = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", "×": r"$\times$", "·": r"$\cdot$"},
    **{"ε": r"$\varepsilon$", "σ": r"$\sigma$", "λ": r"$\lambda$", "β": r"$\beta$"},
    **{"Δ": r"$\Delta$", "Ω": r"$\Omega$", "Θ": r"$\Theta$", "Õ": r"$\tilde{O}$"},
    **{"√": r"$\surd$", "≤": r"$\le$", "≥": r"$\ge$", "²": "$^2$", "³": "$^3$", "∪": r"$\cup$"},
}


def read_runs(paths: Sequence[Path]) -> pd.DataFrame:
    """Several CSV files as one table. Names such as `NA` and `007` stay text."""
    text = dict.fromkeys(TEXT_COLUMNS, str)
    parts = [pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""]) for path in paths]
    return pd.concat(parts, ignore_index=True)


def summarise(runs: pd.DataFrame, by: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """One row a group, in order of appearance: `runs`, and each metric's mean and `METRIC_std`."""
    groups = runs.groupby(list(by), sort=False, dropna=False)
    columns = {"runs": groups.size()}
    for metric in metrics:
        columns[metric] = groups[metric].mean()
        columns[f"{metric}_std"] = groups[metric].std().fillna(0.0)
    return pd.DataFrame(columns).reset_index()


def number(value: Any) -> str:
    """A cell as people read it: whole with separators from 1,000, and three digits below that."""
    if pd.isna(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float | np.number):
        return str(value)
    return f"{value:,.0f}" if abs(float(value)) >= 999.5 else f"{value:.3g}"


def span(values: pd.Series, unit: str = "") -> str:
    """The least and the greatest, as in "3 to 5%", or one of them if they read alike."""
    return " to ".join(dict.fromkeys(map(number, (values.min(), values.max())))) + unit


def spread(mean: float, deviation: float) -> str:
    """A mean with its standard deviation, or nothing where there is no value."""
    if pd.isna(mean) or pd.isna(deviation):
        return number(mean)
    return f"{number(mean)} ± {number(deviation if deviation >= 10 else float(f'{deviation:.2g}'))}"


def markdown_text(text: str) -> str:
    """One line that Markdown shows exactly as typed."""
    return re.sub(r"^(\d*)((?<=\d)[.)](?= |$)|^[-+](?![\d.]))", r"\1\\\2", _escape_inline(text))


def _escape_inline(text: str) -> str:
    marks = r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(marks, r"\\\g<0>", " ".join(text.split()))


def latex_text(text: str) -> str:
    return text.translate(str.maketrans(LATEX))


def markdown_table(table: pd.DataFrame) -> str:
    header, *body = ([markdown_text(cell) for cell in row] for row in _cells(table))
    rule = ["--:" if right else "---" for right in _numeric_columns(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def latex_table(table: pd.DataFrame, caption: str) -> str:
    """A float for a document that loads the booktabs package."""
    header, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in _cells(table))
    alignment = "".join("r" if right else "l" for right in _numeric_columns(table))
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{latex_text(caption)}}}"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _cells(table: pd.DataFrame) -> list[list[str]]:
    rows = [table.columns, *table.itertuples(index=False)]
    return [[number(cell) for cell in row] for row in rows]


def _numeric_columns(table: pd.DataFrame) -> list[bool]:
    return [
        all(re.fullmatch(r"[-+\d.,e ±%×≤]*", cell) for cell in column[1:])
        for column in zip(*_cells(table), strict=True)
    ]
