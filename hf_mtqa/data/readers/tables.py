"""CSV, TSV, xlsx, JSON, JSONL and Parquet files."""

import csv
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...errors import MtqaError, unknown
from ...files import plain_suffix
from ...registry import READERS
from ..examples import MAX_TEXT_LENGTH, BadRow, Example
from ..source import Source
from .records import Columns, Record, to_examples
from .text import check_size, load_json, open_text

_HEADER_SEARCH = 30  # rows: a title and notes may stand above the header
_DELIMITERS = ",\t;|"

Row = tuple[int, Sequence[Any]]


def _blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)


def _header_fit(cells: Sequence[Any], columns: Columns) -> tuple[bool, int, int]:
    """Orders rows by how much they look like the header."""
    return not columns.missing(cells), len(columns.find(cells)), sum(not _blank([cell]) for cell in cells)


def _under_header(rows: Iterator[Row | BadRow], columns: Columns, place: str, unit: str) -> Iterator[Record | BadRow]:
    top = list(islice(rows, _HEADER_SEARCH))
    candidates = [(index, row[1]) for index, row in enumerate(top) if not isinstance(row, BadRow)]
    if all(_blank(cells) for _, cells in candidates):
        return
    start, header = max(candidates, key=lambda candidate: _header_fit(candidate[1], columns))
    columns.require(header, place)
    for row in chain(top[start + 1 :], rows):
        if isinstance(row, BadRow):
            yield row
            continue
        number, cells = row
        where = f"{place}, {unit} {number}"
        if not _blank(cells[len(header) :]):
            yield BadRow(f"{where} has {len(cells)} cells under {len(header)} columns. Is a separator left unquoted?")
        elif not _blank(cells) and list(cells) != list(header):
            yield where, dict(zip(header, chain(cells, [None] * len(header)), strict=False))


def _split(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Row | BadRow]:
    """Parse CSV quoting. Where that fails, the first line is read alone, so that a stray quote swallows no row."""
    source, pending, taken = iter(lines), list[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := (pending.pop() if pending else next(source, "")):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"):
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if delimiter == "\t":  # tab-separated files are often written without quoting
                yield number, taken[0].rstrip("\r\n").split("\t")
            else:
                yield BadRow(f"{path}, line {number} has an unmatched quote or an over-long cell ({error}).")
            pending.extend(reversed(taken[1:]))
            taken.clear()
            number += 1


def _delimited(path: Path, source: Source, columns: Columns) -> Iterator[Record | BadRow]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_LENGTH))
    with open_text(path, source.encoding) as file:
        top = list(islice(file, _HEADER_SEARCH))

        def fit(delimiter: str) -> tuple[bool, int, int]:
            rows = (row for row in _split(top, delimiter, path) if not isinstance(row, BadRow))
            return max((_header_fit(cells, columns) for _, cells in rows), default=(False, 0, 0))

        yield from _under_header(_split(chain(top, file), max(_DELIMITERS, key=fit), path), columns, str(path), "line")


def _shown(cell: Any) -> Any:
    """A cell as its sheet shows it. An error such as #N/A is empty."""
    from openpyxl.utils.escape import unescape

    if cell.data_type == "e":
        return None
    if cell.data_type == "n" and cell.value is not None and cell.number_format.endswith("%"):
        return f"{100 * cell.value:g}%"
    return unescape(cell.value) if isinstance(cell.value, str) else cell.value


def _workbook(path: Path, source: Source, columns: Columns) -> Iterator[Record | BadRow]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    try:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()  # some writers state them wrongly
        fitting = [
            name
            for name, sheet in sheets.items()
            if any(not columns.missing(cells) for cells in islice(sheet.values, _HEADER_SEARCH))
        ]
        if source.sheet is None and len(fitting) > 1:
            raise MtqaError(f"{path} has several sheets that fit: {', '.join(fitting)}. Choose one with `sheet`.")
        name = source.sheet or next(iter(fitting or sheets))
        if name not in sheets:
            raise unknown(f"sheet in {path}:", name, sheets)
        others = f" (`sheet` chooses among {list(sheets)})" if len(sheets) > 1 and not fitting else ""
        rows = ([_shown(cell) for cell in row] for row in sheets[name].rows)
        yield from _under_header(enumerate(rows, 1), columns, f"{path}, sheet {name!r}{others}", "row")
    finally:
        book.close()


def _object(where: str, value: Any) -> Record | BadRow:
    return (where, value) if isinstance(value, dict) else BadRow(f"{where} is not a JSON object.")


def _json_lines(path: Path, source: Source, columns: Columns) -> Iterator[Record | BadRow]:
    with open_text(path, source.encoding) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    yield _object(f"{path}, line {number}", json.loads(line))
                except json.JSONDecodeError as error:
                    yield BadRow(f"{path}, line {number}: not valid JSON ({error.msg}).")


def _json(path: Path, source: Source, columns: Columns) -> Iterator[Record | BadRow]:
    with open_text(path, source.encoding) as file:
        top = [line.strip() for line in islice(file, 2)]
    if len(top) == 2 and all(line.startswith("{") and line.endswith("}") for line in top):
        yield from _json_lines(path, source, columns)  # what Dataset.to_json writes
        return
    content = load_json(path, source.encoding)
    if isinstance(content, dict):
        content = content.get("data", [content])
    if not isinstance(content, list):
        raise MtqaError(f"{path} must hold a list of objects.")
    yield from (_object(f"{path}, item {number}", item) for number, item in enumerate(content, 1))


def _parquet(path: Path, source: Source, columns: Columns) -> Iterator[Record | BadRow]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            columns.require(file.schema_arrow.names, path)
            rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
            yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    except pyarrow.ArrowInvalid as error:
        raise MtqaError(f"{path} is not a Parquet file: {error}") from error


SUFFIXES = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".xlsx": _workbook,
    ".json": _json,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}


@READERS.register("table")
def read_table(source: Source, kind: str) -> Iterator[Example | BadRow]:
    path, columns = Path(str(source)), Columns(kind, source.columns)
    return to_examples(SUFFIXES.get(plain_suffix(path), _delimited)(path, source, columns), columns)
