"""Opening text and JSON files as people save them."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet

from ...errors import MtqaError
from ...files import open_bytes

MAX_WHOLE_FILE = 2**30  # bytes, unpacked, of a format that cannot be streamed
_SAMPLE = 2**22
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open UTF-8, UTF-16 or Windows-1252 text, as its first 4 MB suggest, or text in `encoding`."""
    with open_bytes(path) as file:
        found = chardet.detect(file.read(_SAMPLE), max_bytes=_SAMPLE, include_encodings=_ENCODINGS)["encoding"]
        file.seek(0)
        text = io.TextIOWrapper(file, encoding or found or "utf-8", newline="")
        try:
            yield text
        except UnicodeError as error:
            raise MtqaError(
                f"{path} is not {text.encoding} text throughout. Save it as UTF-8, or name its encoding."
            ) from error


def check_size(path: Path, size: int) -> None:
    if size > MAX_WHOLE_FILE:
        raise MtqaError(f"{path} is over the limit of 1 GiB for its format. Use JSONL, CSV or Parquet, which stream.")


def load_json(path: Path, encoding: str | None = None) -> Any:
    check_size(path, path.stat().st_size)
    with open_text(path, encoding) as file:
        text = file.read(MAX_WHOLE_FILE + 1)
    check_size(path, len(text))
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        advice = " If it has one object on each line, name it .jsonl." if error.msg == "Extra data" else ""
        raise MtqaError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).{advice}") from None
