"""Writing rows to a file in which a user's text stays text."""

import csv
import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import MtqaError
from ..files import atomic

Rows = Iterable[Mapping[str, Any]]

_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_CELL = 32_767  # characters, in Excel

logger = logging.getLogger(__name__)


def _inert(value: Any) -> Any:
    """CSV has no cell types, so an apostrophe must tell a spreadsheet that this is no formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value


def _delimited(path: Path, columns: Sequence[str], rows: Rows, delimiter: str = ",") -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(columns)
        writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)


def _workbook(path: Path, columns: Sequence[str], rows: Rows) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: Any, number: int) -> Any:
        if not isinstance(value, str):
            return value
        if len(value) > _LONGEST_CELL:
            logger.warning(
                "Row %d was cut to the %d characters of an xlsx cell. CSV keeps it all.", number, _LONGEST_CELL
            )
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))  # XML cannot hold control characters
        text.data_type = "s"
        return text

    sheet.append(list(columns))
    for number, row in enumerate(rows, 2):
        sheet.append([cell(row.get(column), number) for column in columns])
    book.save(path)


def _json_lines(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({column: row.get(column) for column in columns}) + "\n" for row in rows)


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".csv": _delimited,
    ".tsv": partial(_delimited, delimiter="\t"),
    ".xlsx": _workbook,
    ".jsonl": _json_lines,
}


def check_sheet_name(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise MtqaError(f"{path}: a sheet's name must end in one of {', '.join(_WRITERS)}.")


def write_sheet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    check_sheet_name(path)
    with atomic(path) as scratch:
        _WRITERS[path.suffix.lower()](scratch, columns, rows)
