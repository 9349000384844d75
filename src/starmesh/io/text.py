"""Opening files, compressed or not, and turning their faults into one line."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from starmesh.io.options import reading_option
from starmesh.support.errors import InputError

PathLike = str | os.PathLike[str]

COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
PIECE = 2**23  # characters; small pieces reuse memory, which is quicker than getting more
DAMAGE = (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def format_suffix(path: PathLike) -> str:
    """The extension that names the format: ".csv" for "grid.CSV.gz"."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in (*COMPRESSIONS, ".zip") else name.suffix


@contextmanager
def open_binary(path: PathLike) -> Iterator[IO[bytes]]:
    """The file's content, decompressed as its extension says."""
    suffix = Path(path).suffix.lower()
    try:
        with (
            _only_member(path)
            if suffix == ".zip"
            else COMPRESSIONS.get(suffix, open)(path, "rb") as stream
        ):
            yield stream
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"cannot read {path}: {cause}") from None


def read_bytes(path: PathLike) -> bytes:
    with open_binary(path) as stream:
        content = stream.read()
    if not content:
        raise InputError(f"{path} is empty")
    return content


def read_text(path: PathLike, encoding: str) -> str:
    return "".join(read_pieces(path, encoding))


def read_pieces(path: PathLike, encoding: str) -> Iterator[str]:
    """The file's text in pieces of whole rows, with every line ending as "\\n"."""
    blank = True
    try:
        with open_binary(path) as stream, io.TextIOWrapper(stream, encoding) as text:
            while piece := text.read(PIECE) + text.readline():
                if '"' in piece and piece.count('"') % 2:
                    piece += _through_closing_quote(text)
                if "\0" in piece:
                    raise InputError(
                        f"{path} holds NUL bytes: it is not text, or it needs another "
                        f"{reading_option('encoding')}"
                    )
                blank = blank and piece.isspace()
                yield piece
    except LookupError:
        raise InputError(f"{encoding!r} names no text encoding") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as UTF-8, or name its "
            f"encoding, as in {reading_option('encoding', 'cp1252')} or 'utf-16'"
        ) from error
    if blank:
        raise InputError(f"{path} is empty")


def _through_closing_quote(text: IO[str]) -> str:
    lines = []
    for line in text:
        lines.append(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


def _only_member(path: PathLike) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/") and not name.startswith("__MACOSX/")
        ]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files; unpack the one to read")
        return archive.open(names[0])
