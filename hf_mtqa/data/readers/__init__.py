"""A reader turns a `Source` into examples of a kind, `pair` or `span`, and yields a `BadRow` where it cannot."""

import logging
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ...errors import MtqaError
from ...files import plain_suffix
from ...registry import READERS
from ...settings import parse_options
from ..examples import BadRow, Example, Pair
from ..source import Source
from ..splits import in_part
from . import hub, mediqa, medquad, meqsum, quora, squad, tables  # noqa: F401  (registers them)

T = TypeVar("T")

MAX_ROWS = 50_000_000

logger = logging.getLogger(__name__)


def _reader_for(source: Source) -> str:
    if source.path is None or Path(source.path).is_dir():
        return "datasets"
    path = Path(source.path)
    suffix = plain_suffix(path)
    if suffix == ".xml":
        return mediqa.reader_for(path)
    if suffix == ".json" and squad.is_nested(path):
        return "squad"
    if suffix == ".tsv" and not source.columns and quora.is_release(path):
        return "quora"
    if suffix not in tables.SUFFIXES:
        raise MtqaError(f"{path}: cannot tell the format. Use .xml or one of {', '.join(tables.SUFFIXES)}.")
    return "table"


def bounded(source: Source, read: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Stream the rows that `read` finds in `source`, within the limits, and word the ways in which a file fails."""
    if source.path is not None and not Path(source.path).exists():
        raise MtqaError(f"{source.path}: no such file. `hf-mtqa data download` fetches the public data sets.")
    count = 0
    try:
        for count, row in enumerate(islice(read(), source.limit), 1):
            if count > MAX_ROWS:
                raise MtqaError(f"{source}: the limit is {MAX_ROWS:,} rows. Split the file.")
            yield row
    except (OSError, zipfile.BadZipFile) as error:
        raise MtqaError(f"{source} cannot be read: {error}") from error
    if not count:
        raise MtqaError(f"{source} has no examples.")


def good_rows(rows: Iterable[T | BadRow], source: Source) -> list[T]:
    """A bad row is an error, unless its source says to skip it."""
    good: list[T] = []
    bad: list[BadRow] = []
    for row in rows:
        if isinstance(row, BadRow):
            bad.append(row)
        else:
            good.append(row)
    if fatal := [row for row in bad if not (row.expected or source.skip_bad_rows)]:
        more = f" And {len(fatal) - 3} more." if len(fatal) > 3 else ""
        messages = " ".join(row.message for row in fatal[:3])
        raise MtqaError(f"{messages}{more} Mend these rows, or use --skip-bad-rows (in a recipe, skip_bad_rows).")
    if bad:
        logger.warning("Skipped %d bad rows, the first being %s", len(bad), bad[0].message)
    return good


def its_part(examples: list[Any], source: Source) -> list[Any]:
    return [example for example in examples if not source.part or in_part(example, source.part)]


def read_rows(source: Source, kind: str) -> Iterator[Example | BadRow]:
    """Stream a source's examples, with a `BadRow` in place of each one that is unusable."""

    def read() -> Iterable[Example | BadRow]:
        reader = READERS.get(source.reader or _reader_for(source))
        return reader(source, kind, **parse_options(reader, source.options, f"{source}: options"))

    for row in bounded(source, read):
        if not isinstance(row, BadRow) and isinstance(row, Pair) != (kind == "pair"):
            raise MtqaError(f"{source} does not hold {kind} examples. Is this the right head?")
        if isinstance(row, Pair) and row.label in source.label_map:
            row = replace(row, label=source.label_map[row.label])
        yield row


def read_examples(sources: Iterable[Source], kind: str) -> list[Example]:
    return [example for source in sources for example in its_part(good_rows(read_rows(source, kind), source), source)]
