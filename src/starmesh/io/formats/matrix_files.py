"""Matrices in Matrix Market, MATLAB and SciPy files."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from starmesh.graphs.labelled import Labels
from starmesh.io.listing import Listing
from starmesh.io.matrices import list_matrix, require_vertices, square_entries
from starmesh.io.options import ReadOptions
from starmesh.io.text import PathLike, read_bytes
from starmesh.support.errors import InputError
from starmesh.support.memory import require_memory
from starmesh.support.wording import quoted

LABEL_COMMENT = "label "


def numbered_labels(n: int, first: int = 1) -> Labels:
    return Labels(list(map(str, range(first, first + n))))


def list_matrix_market(text: str, origin: str) -> Listing:
    import scipy.io

    content = text.encode() + b"\n"
    try:
        rows, _, stored, storage, field, symmetry = scipy.io.mminfo(io.BytesIO(content))
        require_vertices(rows, origin)
        if stored > 2 * len(content):
            raise InputError(f"{origin} is cut short: it promises {stored:,} entries")
        _refuse_stray_signs(content, origin, field)
        matrix = scipy.io.mmread(io.BytesIO(content), spmatrix=False)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        place = re.sub(r"^Line (\d+):", r", row \1:", str(error))
        raise InputError(origin + (place if place.startswith(",") else f": {place}")) from None

    def locate(i: int, j: int) -> str:
        sizes = re.search(r"^[ \t]*\d.*", text, re.MULTILINE)
        pair = re.compile(rf"^[ \t]*({i + 1}[ \t]+{j + 1}|{j + 1}[ \t]+{i + 1})\b", re.MULTILINE)
        entry = pair.search(text, sizes.end() if sizes else 0)
        row = entry and text.count("\n", 0, entry.start()) + 1
        return f"{origin}, row {row}" if row else origin

    entries = square_entries(matrix, origin)
    if (storage, symmetry) == ("coordinate", "symmetric"):
        _refuse_both_triangles(entries, stored, origin)
    listing = list_matrix(entries, _commented_labels(text, rows), origin, locate)
    return replace(listing, meaning="none") if field == "pattern" else listing


def list_matlab(path: PathLike, options: ReadOptions) -> Listing:
    import scipy.io

    content = io.BytesIO(read_bytes(path))
    try:
        variables = scipy.io.loadmat(content, spmatrix=False)
    except NotImplementedError:
        raise InputError(f"{path} is a MATLAB 7.3 file; save it with the -v7 flag") from None
    except Exception as error:  # SciPy raises whatever a damaged file happens to trip
        raise InputError(f"{path} is not a whole MATLAB file: {error}") from None
    matrices = dict(_matlab_matrices(variables))
    square = [name for name, matrix in matrices.items() if 1 < matrix.shape[0] == matrix.shape[1]]
    chosen = [name for name in square if sp.issparse(matrices[name])] or square
    if options.variable is not None:
        chosen = [name for name in matrices if name == options.variable]
    if len(chosen) != 1:
        raise InputError(
            f"{path}: say which square matrix is the graph with --variable; "
            f"it holds {quoted(matrices) or 'no matrix'}"
        )
    entries = square_entries(_well_formed(matrices[chosen[0]], path), f"{path}, {chosen[0]},")
    listing = list_matrix(entries, numbered_labels(entries.shape[0]), str(path))
    return replace(listing, notes=(f"variable {chosen[0]}", *listing.notes))


def list_npz(path: PathLike, options: ReadOptions) -> Listing:
    content = read_bytes(path)
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            size = sum(member.file_size for member in archive.zip.infolist())
            require_memory(size, f"reading {path}", "use a machine with more memory")
            names = archive["labels"].astype(str).tolist() if "labels" in archive else []
        matrix = sp.load_npz(io.BytesIO(content))
    except MemoryError:
        raise
    except Exception:  # NumPy and zipfile raise whatever a damaged file happens to trip
        raise InputError(f"{path} is not a whole file from scipy.sparse.save_npz") from None
    entries = square_entries(_well_formed(matrix, path), str(path))
    return list_matrix(entries, _own_labels(names, entries.shape[0], first=0), str(path))


def _well_formed(matrix: Any, path: PathLike) -> Any:
    """SciPy trusts the index arrays of a compressed matrix unless it is asked to check them."""
    if hasattr(matrix, "check_format"):
        try:
            matrix.check_format(full_check=True)
        except ValueError as error:
            raise InputError(f"{path} holds a damaged matrix: {error}") from None
    return matrix


def _matlab_matrices(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Numeric matrices by name, including those in structs such as SuiteSparse's Problem.A."""
    for name, value in variables.items():
        if not hasattr(value, "dtype"):
            continue
        if value.dtype.names and value.size == 1:
            fields = {field: value.flat[0][field] for field in value.dtype.names}
            yield from _matlab_matrices(fields, f"{prefix}{name}.")
        elif value.ndim == 2 and value.dtype.kind in "fiubc":
            yield prefix + name, value


def _refuse_stray_signs(content: bytes, origin: str, field: str) -> None:
    """SciPy stops a number at the first sign that it does not know, and so reads "1,5" as 1."""
    preamble = re.match(rb"(\s*%.*\n)*", content)
    start = preamble.end() if preamble else 0
    allowed = b"0123456789+- \t\n" + (b"" if field == "integer" else b".eEnaNAifIF")
    if stray := content[start:].translate(None, allowed):
        row = content.count(b"\n", 0, content.index(stray[:1], start)) + 1
        raise InputError(f"{origin}, row {row}: this is no Matrix Market {field} entry")
    if content[-80:].rstrip().endswith((b"e", b"E", b"+", b"-")):
        raise InputError(f"{origin} is cut short inside its last number")


def _refuse_both_triangles(entries: sp.coo_array, stored: int, origin: str) -> None:
    """SciPy puts the mirror images after the stored entries, and would double such a pair."""
    rows, columns = entries.row[:stored].astype(np.int64), entries.col[:stored].astype(np.int64)
    above, below, n = rows < columns, rows > columns, entries.shape[0]
    if above.any() and below.any():
        twice = np.intersect1d((rows * n + columns)[above], (columns * n + rows)[below])
        if len(twice):
            raise InputError(
                f"{origin} says symmetric but lists entry ({twice[0] // n + 1}, "
                f"{twice[0] % n + 1}) in both triangles; change its first line to general"
            )


def _commented_labels(text: str, n: int) -> Labels:
    """The labels that starmesh writes into the comments, one a row."""
    found = re.findall(rf'\n%{LABEL_COMMENT}(".*")', text)
    try:
        return _own_labels(json.loads(f"[{','.join(found)}]"), n, first=1)
    except ValueError:
        return numbered_labels(n)


def _own_labels(names: list[Any], n: int, first: int) -> Labels:
    """Stored names count as labels only if there is a distinct one for every row."""
    usable = len(names) == n and isinstance(names[0], str) and len(set(names)) == n
    return Labels(names) if usable else numbered_labels(n, first)
