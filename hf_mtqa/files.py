"""Reading compressed files, and writing files and folders that appear whole or not at all."""

import gzip
import lzma
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import fsspec
from fsspec.utils import infer_compression

from .errors import MtqaError

PARTIAL = ".partial"


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a local file, unpacking .gz, .bz2, .xz and .zip on the fly."""
    if not path.is_file():
        raise MtqaError(f"{path}: no such file.")
    compression = infer_compression(path.name)
    with path.open("rb") as packed:
        try:
            if compression == "zip" and len(names := zipfile.ZipFile(packed).namelist()) != 1:
                raise MtqaError(f"{path} holds {len(names)} files, not one. Unpack the one you need: {names!s:.200}")
            yield fsspec.compression.compr[compression](packed, mode="rb")
        except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
            raise MtqaError(f"{path} cannot be read; it may be cut short: {error}") from error


def plain_suffix(path: Path) -> str:
    """The suffix that tells a file's format: `.json` for `train.json.gz`."""
    return (path.with_suffix("") if infer_compression(path.name) else path).suffix.lower()


def require_unused(directory: Path, advice: str = "Choose another folder.") -> None:
    """Refuse a folder that holds anything but the leftovers of an interrupted write."""
    if directory.exists() and (directory.is_file() or any(p.suffix != PARTIAL for p in directory.iterdir())):
        raise MtqaError(f"{directory} already exists and is not empty. {advice}")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(target: Path, replace_folder: bool = False) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to `target` once the block has succeeded."""
    target = target.resolve()
    scratch = target.with_name(f".{target.name}{PARTIAL}")
    target.parent.mkdir(parents=True, exist_ok=True)
    remove(scratch)
    try:
        yield scratch
        for path in (scratch, *scratch.rglob("*")):
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        if replace_folder and target.is_dir():  # no rename replaces a folder that has files
            old = target.with_name(f".{target.name}.old{PARTIAL}")
            remove(old)
            target.rename(old)
            scratch.rename(target)
            remove(old)
        else:
            scratch.replace(target)
    finally:
        remove(scratch)
