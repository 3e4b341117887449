"""From records with named columns to examples."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from typing import Any

from ...errors import MtqaError
from ..examples import Answer, BadRow, Example, Pair, SpanQuestion
from ..source import COLUMNS

Record = tuple[str, Mapping[str, Any]]
"""Where a row stands, for messages, and its cells by column."""

_OTHER_NAMES: dict[str, dict[str, tuple[str, ...]]] = {
    "pair": {
        "text": ("question1", "sentence1", "question"),
        "text_pair": ("question2", "sentence2", "answer"),
        "label": ("is_duplicate",),
    },
    "span": {"group": ("title",)},
    "faq": {"question": ("faq", "text"), "answer": ("text_pair",), "id": ("faq_id",), "source": ("url", "link")},
    "message": {"text": ("message", "question"), "faq": ("faq_id", "text_pair")},
}


def _key(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip(" \t\r\n\xa0\ufeff").casefold())


class Columns:
    """Finds the columns of a kind of example in a header, whatever their case and spacing."""

    def __init__(self, kind: str, named: Mapping[str, str]) -> None:
        fields = COLUMNS[kind]
        self.kind = kind
        self.texts = fields[: 1 if kind == "message" else 2]
        self.required = [field for field in fields if field in self.texts or named.get(field)]
        taken = {_key(name) for name in named.values()}
        self.names = {
            field: [named[field]] * bool(named[field])  # an empty name: do not read this field
            if field in named
            else [name for name in (field, *_OTHER_NAMES[kind].get(field, ())) if name not in taken]
            for field in fields
        }

    def find(self, header: Iterable[Any]) -> dict[str, Any]:
        """Map each field to the header cell that holds it."""
        cells = {_key(cell): cell for cell in header}
        found = {field: [cells[_key(n)] for n in names if _key(n) in cells] for field, names in self.names.items()}
        return {field: matches[0] for field, matches in found.items() if matches}

    def missing(self, header: Iterable[Any]) -> list[str]:
        found = self.find(header)
        return [field for field in self.required if field not in found]

    def require(self, header: Iterable[Any], where: object) -> None:
        cells = [cell for cell in header if cell not in (None, "")]
        if missing := self.missing(cells):
            wanted = " or ".join(repr(next(iter(self.names[field]), field)) for field in missing)
            raise MtqaError(
                f"{where} has no column {wanted}; it has {cells!s:.300}. "
                f"Name yours with --columns {missing[0]}=NAME, or with `columns` in a recipe."
            )
        keys = [_key(cell) for cell in cells]
        for cell in self.find(cells).values():
            if keys.count(_key(cell)) > 1:
                raise MtqaError(f"{where} has two columns named {cell!r}. Rename one.")


def cell_text(value: Any) -> str | None:
    """A cell as text, or None if it is empty. A spreadsheet's 7.0 is "7"."""
    if isinstance(value, float):
        value = None if math.isnan(value) else int(value) if value.is_integer() else value
    if isinstance(value, list | dict):
        raise MtqaError(f"expected text, not {value!r:.60}.")
    return None if value is None else str(value).strip() or None


def _number(cells: Mapping[str, Any], field: str, low: float, high: float = math.inf) -> float | None:
    text = cell_text(cells.get(field))
    if text is None:
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not (low <= number <= high and math.isfinite(number)):
        raise MtqaError(
            f"{field} must be a number from {low}{'' if high == math.inf else f' to {high}'}, not {text!r} "
            f"(to ignore the column: --columns {field}=)."
        )
    return number


def _pair(cells: Mapping[str, Any], number: int) -> dict[str, Any]:
    ranks = {field: _number(cells, field, 1) for field in ("rank", "reference_rank")}
    return {
        **{field: cell_text(cells.get(field)) for field in ("text", "text_pair", "label", "group")},
        **{field: rank and int(rank) for field, rank in ranks.items()},
        "id": cell_text(cells.get("id")) or str(number),
        "grade": _number(cells, "grade", 0, 1),
    }


def _offset(value: Any) -> int:
    """An offset that is no number is as wrong as any other: it is reported later, and never blocks prediction."""
    text = cell_text(value) or ""
    return int(text) if text.isdecimal() else -1


def _answers(cells: Mapping[str, Any], context: str) -> tuple[Answer, ...] | None:
    """Read SQuAD's list of answers, the `datasets` dict of lists, or one `answer` with an optional `answer_start`."""
    answers = cells.get("answers")
    try:
        if isinstance(answers, Mapping):
            starts = chain(answers.get("answer_start") or (), repeat(None))
            return tuple(
                Answer(str(text), _offset(start)) for text, start in zip(answers["text"], starts, strict=False)
            )
        if answers is not None:
            return tuple(Answer(str(answer["text"]), _offset(answer.get("answer_start"))) for answer in answers)
    except (KeyError, TypeError):
        raise MtqaError(f"answers must give text and answer_start, not {answers!r:.60}.") from None
    text, start = cell_text(cells.get("answer")), cell_text(cells.get("answer_start"))
    return None if text is None else (Answer(text, context.find(text) if start is None else _offset(start)),)


def _span_question(cells: Mapping[str, Any], number: int) -> dict[str, Any]:
    context = cells.get("context")
    context = context if isinstance(context, str) else cell_text(context) or ""  # never trimmed: offsets count on it
    return {
        "id": cell_text(cells.get("id")) or str(number),
        "question": cell_text(cells.get("question")),
        "context": context,
        "answers": _answers(cells, context),
        "group": cell_text(cells.get("group")),
    }


def to_example(kind: str, cells: Mapping[str, Any], number: int, where: str) -> Example | BadRow:
    """`cells` are keyed by field. `number` is the id of a row that has none."""
    try:
        fields = (_pair if kind == "pair" else _span_question)(cells, number)
    except MtqaError as error:
        return BadRow(f"{where}: {error}")
    try:
        return Pair(**fields, where=where) if kind == "pair" else SpanQuestion(**fields, where=where)
    except MtqaError as error:
        return BadRow(str(error))


def by_field(records: Iterable[Record | BadRow], columns: Columns) -> Iterator[Record | BadRow]:
    """Key each record's cells by field."""
    header: object = None
    found: dict[str, Any] = {}
    for record in records:
        if isinstance(record, BadRow):
            yield record
            continue
        where, row = record
        if header != row.keys():  # JSON rows may each have their own keys
            found = columns.find(row)
            if header is None and not found.keys() & set(columns.texts):
                columns.require(row, where)
            header = row.keys()
        yield where, {field: row[name] for field, name in found.items()}


def to_examples(records: Iterable[Record | BadRow], columns: Columns) -> Iterator[Example | BadRow]:
    for number, record in enumerate(by_field(records, columns), 1):
        yield record if isinstance(record, BadRow) else to_example(columns.kind, record[1], number, record[0])
