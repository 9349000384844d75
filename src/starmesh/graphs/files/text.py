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

from starmesh.support.errors import InputError

PathLike = str | os.PathLike[str]

COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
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
    """The file's text, with every line ending as "\\n"."""
    try:
        with open_binary(path) as stream:
            text = io.TextIOWrapper(stream, encoding).read()
    except LookupError:
        raise InputError(f"--encoding {encoding} names no text encoding") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    if not text or text.isspace():
        raise InputError(f"{path} is empty")
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes: it is not text, or it needs another --encoding")
    return text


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
