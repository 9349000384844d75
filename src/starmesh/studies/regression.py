"""Comparing a study's tables and images with baselines.

python -m starmesh.studies.regression FIGURES BASELINES [--accept]
"""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageChops

from starmesh.studies.exhibits.tables import read_runs

# Rounding differs between processors, and may tip a sampled edge in or out.
RELATIVE_TOLERANCE = 2e-3
ABSOLUTE_TOLERANCE = 1e-8
# Images are compared, and kept, at half size, which hides differences in anti-aliasing.
PIXEL_TOLERANCE = 64
CHANGED_PIXELS = 2e-4
SHOWN_CELLS = 8


def compare(figures: Path, baselines: Path, differences: Path) -> dict[Path, list[str]]:
    """What differs, by file. A changed image gets a picture of the change under `differences`."""
    ours, theirs = _compared_files(figures), _compared_files(baselines)
    faults = {name: ["is new, and has no baseline"] for name in ours - theirs}
    faults |= {name: ["has a baseline, but was not made"] for name in theirs - ours}
    for name in ours & theirs:
        if name.suffix == ".csv":
            faults[name] = table_changes(read_runs([baselines / name]), read_runs([figures / name]))
        else:
            faults[name] = _image_changes(baselines / name, figures / name, differences / name)
    return {name: faults[name] for name in sorted(faults) if faults[name]}


def accept(figures: Path, baselines: Path, names: list[Path]) -> None:
    """Make these files the baselines. The others stay, so that noise does not churn them."""
    for name in names:
        (baselines / name).parent.mkdir(parents=True, exist_ok=True)
        if not (figures / name).exists():
            (baselines / name).unlink()
        elif name.suffix == ".png":
            _half_size(figures / name).quantize(256).save(baselines / name, optimize=True)
        else:
            shutil.copyfile(figures / name, baselines / name)


def table_changes(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    if list(before) != list(after):
        return [f"columns were {', '.join(before)}", f"and are now {', '.join(after)}"]
    if len(before) != len(after):
        return [f"had {len(before)} rows and has {len(after)}"]
    changes = []
    for column in before:
        old, new = before[column], after[column]
        if old.dtype.kind in "iuf" and new.dtype.kind in "iuf":
            same = np.isclose(new, old, RELATIVE_TOLERANCE, _slack(before, column), equal_nan=True)
        else:
            same = (old == new) | (old.isna() & new.isna())
        changes += [
            f"line {row + 2}, {column}: {old[row]} is now {new[row]}"
            for row in np.flatnonzero(~same)
        ]
    more = len(changes) - SHOWN_CELLS
    return changes[:SHOWN_CELLS] + ([f"and {more} more cells"] if more > 0 else [])


def _slack(table: pd.DataFrame, column: str) -> float | np.ndarray:
    """A standard deviation may move as far as its mean may."""
    mean = column.removesuffix("_std")
    if mean == column or mean not in table:
        return ABSOLUTE_TOLERANCE
    means = np.nan_to_num(table[mean].abs().to_numpy(float), posinf=0)
    return ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * means


def _image_changes(baseline: Path, figure: Path, difference: Path) -> list[str]:
    with Image.open(baseline) as file:
        before = file.convert("RGB")
    after = _half_size(figure)
    if before.size != after.size:
        return [f"was {before.width} by {before.height} and is {after.width} by {after.height}"]
    changed = np.asarray(ImageChops.difference(before, after)).max(axis=2) > PIXEL_TOLERANCE
    if changed.mean() <= CHANGED_PIXELS:
        return []
    marked = 192 + np.asarray(before) // 4
    marked[changed] = 255, 0, 0
    difference.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.vstack([np.asarray(before), np.asarray(after), marked])).save(difference)
    return [f"{changed.mean():.2%} of pixels changed; {difference} shows before, after and where"]


def _half_size(path: Path) -> Image.Image:
    with Image.open(path) as file:
        return file.convert("RGB").reduce(2)


def _compared_files(folder: Path) -> set[Path]:
    names = (path.relative_to(folder) for path in folder.rglob("*"))
    return {
        name
        for name in names
        if name.suffix in (".csv", ".png") and not any(part.startswith(".") for part in name.parts)
    }


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m starmesh.studies.regression")
    parser.add_argument("figures", type=Path, help="a study's figures folder")
    parser.add_argument("baselines", type=Path)
    parser.add_argument("--accept", action="store_true", help="make what differs the new baseline")
    options = parser.parse_args(arguments)
    if not (count := len(_compared_files(options.figures))):
        parser.error(f"{options.figures} holds no tables or images")
    differences = options.figures.parent / "differences"
    faults = compare(options.figures, options.baselines, differences)
    for name, changes in faults.items():
        print(name, *changes, sep="\n    ")
    if options.accept:
        accept(options.figures, options.baselines, list(faults))
        print(f"Accepted {len(faults)} changes into {options.baselines}.")
    elif faults:
        print(f"{len(faults)} files differ. If that is intended, `make accept` takes the change.")
        return 1
    else:
        print(f"All {count} tables and images match {options.baselines}.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
