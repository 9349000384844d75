"""A figure or table, with its caption and the data that it shows."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from starmesh.studies.exhibits.tables import latex_table, markdown_table, markdown_text
from starmesh.support.atomic import atomic_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Exhibit:
    title: str
    caption: str
    """The finding in one or two sentences of plain text, with numbers computed from `data`."""
    data: pd.DataFrame
    """What is drawn or set, without timings: it must be the same on every run."""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    """The table as readers see it. Without this and a figure, `data` is shown."""
    appendix: str = ""
    """Markdown for the end of the page."""
    definitions: str = ""
    """Plain text below the figure or table: what it shows, how to read it, and whose data it is."""

    def write(self, path: Path) -> None:
        """Write the .csv, .md, .tex, .png or .pdf form. The same exhibit gives the same bytes."""
        with atomic_path(path) as scratch:
            if path.suffix == ".csv":
                self.data.to_csv(scratch, index=False, float_format="%.9g", lineterminator="\n")
            elif path.suffix == ".md":
                scratch.write_text(self._page(path.stem), encoding="utf-8")
            elif path.suffix == ".tex":
                table = self.data if self.table is None else self.table
                text = latex_table(
                    table, f"{self.title}. {self.caption} {self.definitions}".strip()
                )
                scratch.write_text(text, encoding="utf-8")
            elif self.figure is not None:
                undated = {"CreationDate": None} if path.suffix == ".pdf" else {"Software": None}
                self.figure.savefig(scratch, metadata=undated)
            else:
                raise ValueError(f"{path} needs a figure, and '{self.title}' has none")

    def _page(self, name: str) -> str:
        blocks = [f"# {markdown_text(self.title)}", markdown_text(self.caption)]
        if self.figure is not None:
            blocks.append(f"![{markdown_text(self.title)}]({name}.png)")
        if self.table is not None or self.figure is None:
            blocks.append(markdown_table(self.data if self.table is None else self.table))
        blocks += [
            markdown_text(self.definitions),
            self.appendix,
            f"Data: [{name}.csv]({name}.csv)",
        ]
        return "\n\n".join(block.strip() for block in blocks if block) + "\n"
