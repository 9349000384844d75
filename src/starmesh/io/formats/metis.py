"""METIS graph files, whose vertices are numbered from 1."""

import re

import numpy as np

from starmesh.graphs.graph import Edges
from starmesh.io.formats.word_lines import WordLines
from starmesh.io.listing import Listing
from starmesh.io.matrices import numbered_labels, require_vertices
from starmesh.io.options import Meaning
from starmesh.support.errors import InputError


def list_metis(text: str, origin: str) -> Listing:
    """A header "n m [fmt [ncon]]", then for each vertex a line of its neighbours."""
    lines = WordLines(text, origin, skip=r"^%")
    first = int(np.argmax(lines.counts > 0))
    header = re.fullmatch(
        r"(\d{1,99}) (\d{1,99})(?: ([01]{1,3})(?: (\d{1,99}))?)?", lines.text(first)
    )
    if not header:
        raise InputError(f"{lines.locate(first)}: a METIS file starts with 'VERTICES EDGES [FMT]'")
    n, m = int(header[1]), int(header[2])
    require_vertices(n, origin)
    sized, vertex_weighted, weighted = map(int, (header[3] or "").zfill(3))
    leading, stride = sized + vertex_weighted * int(header[4] or 1), 1 + weighted
    if leading > len(lines.words):
        raise InputError(
            f"{lines.locate(first)}: the file is too short for {leading:,} vertex weights"
        )
    counts = lines.counts[first + 1 : first + 1 + n] - leading
    if len(counts) < n or lines.counts[first + 1 + n :].any():
        found = np.flatnonzero(lines.counts)[-1]
        raise InputError(
            f"{lines.locate(found)}: the file ends after {found - first:,} vertices, "
            f"but its header promises {n:,}"
        )
    lines.refuse((counts < 0) | (counts % stride > 0), first + 1, "a weight is missing")
    degrees = counts // stride
    sources = np.repeat(np.arange(n), degrees)
    if len(sources) != 2 * m:
        raise InputError(
            f"{lines.locate(first)}: the header promises {m:,} edges, each in both directions, "
            f"but the file lists {len(sources):,} neighbours"
        )
    within = np.arange(2 * m) - (np.cumsum(degrees) - degrees)[sources]
    words = lines.starts[first + 1 + sources] + leading + stride * within

    def locate(row: int) -> str:
        return lines.locate(first + 1 + sources[row])

    weights = lines.numbers(words + 1, locate) if weighted else None
    edges = Edges.of(sources, lines.vertices(words, n, locate), weights)
    meaning: Meaning | None = None if weighted else "none"
    notes = ("vertex weights ignored",) if leading else ()
    return Listing(origin, numbered_labels(n), edges, locate, meaning, True, None, notes)
