"""Quora Question Pairs: the release, which has CSV quoting, and GLUE's copy, which has none."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...registry import READERS
from ..examples import BadRow, Example
from ..source import Source
from .records import Columns, to_example
from .text import open_text

_ROW_START = re.compile(r'"?\d+"?\t')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def _header(line: str) -> list[str]:
    return line.strip().replace('"', "").split("\t")


def is_release(path: Path) -> bool:
    with open_text(path) as file:
        header = _header(file.readline())
    return header[0] == "id" and {"question1", "question2"} <= set(header)


def _records(lines: Iterable[str], width: int) -> Iterator[tuple[int, str]]:
    """Join the lines of each row. Rows are told by their leading id, not by quotes, so none swallows the next."""
    start, record = 0, ""
    for number, line in enumerate(lines, 2):
        if record and (_ROW_START.match(line) or record.count("\t") >= width - 1):
            yield start, record.rstrip("\r\n")
            record = ""
        if record or line.strip():
            start, record = (start if record else number), record + line
    if record:
        yield start, record.rstrip("\r\n")


def _cells(record: str, width: int) -> list[str]:
    cells = record.split("\t")
    if len(cells) > width:  # a quoted tab
        return next(csv.reader([record.replace("\r", " ").replace("\n", " ")], delimiter="\t"))
    return [quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell for cell in cells]


@READERS.register("quora")
def read_quora(source: Source, kind: str) -> Iterator[Example | BadRow]:
    """Both copies have a few broken rows and empty questions; those are skipped and counted."""
    with open_text(Path(str(source)), source.encoding) as file:
        header = _header(file.readline())
        columns = Columns("pair", source.columns)
        columns.require(header, source)
        places = {field: header.index(name) for field, name in columns.find(header).items()}
        for number, record in _records(file, len(header)):
            where, cells = f"{source}, line {number}", _cells(record, len(header))
            if len(cells) != len(header):
                yield BadRow(f"{where} has {len(cells)} fields, not {len(header)}.", expected=True)
                continue
            row = to_example("pair", {field: cells[place] for field, place in places.items()}, number, where)
            yield row._replace(expected=True) if isinstance(row, BadRow) else row
