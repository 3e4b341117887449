"""The files of an FAQ index: the FAQs themselves, and incoming messages."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ...errors import MtqaError
from ...files import plain_suffix
from ..examples import BadRow, Faq, Message
from ..source import Source
from . import bounded
from .medquad import read_entries
from .records import Columns, Record, by_field, cell_text
from .tables import SUFFIXES
from .text import open_text

T = TypeVar("T")

logger = logging.getLogger(__name__)


def _table(source: Source, columns: Columns, make: Callable[[Mapping[str, Any], str], T]) -> Iterator[T | BadRow]:
    path = Path(str(source))
    if plain_suffix(path) not in SUFFIXES:
        raise MtqaError(f"{path}: cannot tell the format. Use one of {', '.join(SUFFIXES)}.")
    return _made(SUFFIXES[plain_suffix(path)](path, source, columns), columns, make)


def _made(
    records: Iterable[Record | BadRow], columns: Columns, make: Callable[[Mapping[str, Any], str], T]
) -> Iterator[T | BadRow]:
    for number, record in enumerate(by_field(records, columns), 1):
        if isinstance(record, BadRow):
            yield record
            continue
        where, cells = record
        try:
            yield make({**cells, "id": cell_text(cells.get("id")) or str(number)}, where)
        except MtqaError as error:
            yield BadRow(f"{where}: {str(error).removeprefix(f'{where}: ')}")


def _faq(cells: Mapping[str, Any], where: str) -> Faq:
    answer = cells.get("answer")
    answer = answer if isinstance(answer, str) else cell_text(answer) or ""  # never trimmed: offsets count on it
    return Faq(cells["id"], cell_text(cells.get("question")) or "", answer, cell_text(cells.get("source")) or "", where)


def _medquad(path: Path) -> list[Faq]:
    entries = read_entries(path)
    faqs = [Faq(e.id, e.question, e.answer, e.url, f"{path}, {e.id}") for e in entries if e.answer]
    logger.info("%s: left out %d of %d questions, which have no answer", path, len(entries) - len(faqs), len(entries))
    return faqs


def read_faqs(source: Source) -> Iterator[Faq | BadRow]:
    """A table, or MedQuAD's folder or archive."""
    path = Path(str(source))
    if path.is_dir() or plain_suffix(path) in (".tar", ".tgz"):
        return bounded(source, lambda: _medquad(path))
    return bounded(source, lambda: _table(source, Columns("faq", source.columns), _faq))


def faqs_from_dicts(rows: Iterable[Any], source: Source) -> Iterator[Faq | BadRow]:
    records = (
        (f"FAQ {number}", row) if isinstance(row, Mapping) else BadRow(f"FAQ {number} is not a dict: {row!r:.60}.")
        for number, row in enumerate(rows, 1)
    )
    return _made(records, Columns("faq", source.columns), _faq)


def _message(cells: Mapping[str, Any], where: str) -> Message:
    text, faq, label = (cell_text(cells.get(field)) for field in ("text", "faq", "label"))
    return Message(cells["id"], text or "", faq, label, where)


def _lines(source: Source) -> Iterator[Message | BadRow]:
    with open_text(Path(str(source)), source.encoding) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield Message(str(number), line.strip(), where=f"{source}, line {number}")
            except MtqaError as error:
                yield BadRow(str(error))


def read_messages(source: Source) -> Iterator[Message | BadRow]:
    """A table, or a .txt file with a message on each line."""
    if plain_suffix(Path(str(source))) == ".txt" and not source.columns:
        return bounded(source, lambda: _lines(source))
    return bounded(source, lambda: _table(source, Columns("message", source.columns), _message))
