"""A reader turns a `Source` into examples of a kind, `pair` or `span`, and yields a `BadRow` where it cannot."""

import logging
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ...errors import MtqaError
from ...files import plain_suffix
from ...registry import READERS
from ...settings import parse_options
from ..examples import BadRow, Example, Pair
from ..source import Source
from . import hub, mediqa, medquad, meqsum, quora, squad, tables

__all__ = ["hub", "medquad", "meqsum", "read_examples", "read_rows"]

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


def read_rows(source: Source, kind: str) -> Iterator[Example | BadRow]:
    """Stream a source's examples, with a `BadRow` in place of each one that is unusable."""
    if source.path is not None and not Path(source.path).exists():
        raise MtqaError(f"{source.path}: no such file. `hf-mtqa data download` fetches the public data sets.")
    try:
        reader = READERS.get(source.reader or _reader_for(source))
        rows = reader(source, kind, **parse_options(reader, source.options, f"{source}: options"))
        count = 0
        for count, row in enumerate(islice(rows, source.limit), 1):
            if count > MAX_ROWS:
                raise MtqaError(f"{source}: the limit is {MAX_ROWS:,} rows. Split the file.")
            if not isinstance(row, BadRow) and isinstance(row, Pair) != (kind == "pair"):
                raise MtqaError(f"{source} does not hold {kind} examples. Is this the right head?")
            if isinstance(row, Pair) and row.label in source.label_map:
                row = replace(row, label=source.label_map[row.label])
            yield row
    except (OSError, zipfile.BadZipFile) as error:
        raise MtqaError(f"{source} cannot be read: {error}") from error
    if not count:
        raise MtqaError(f"{source} has no examples.")


def read_examples(sources: Iterable[Source], kind: str) -> list[Example]:
    """Read sources whole. A bad row is an error, unless its source says to skip it."""
    examples: list[Example] = []
    for source in sources:
        bad: list[BadRow] = []
        for row in read_rows(source, kind):
            if isinstance(row, BadRow):
                bad.append(row)
            else:
                examples.append(row)
        fatal = [row for row in bad if not (row.expected or source.skip_bad_rows)]
        if fatal:
            more = f" And {len(fatal) - 3} more." if len(fatal) > 3 else ""
            messages = " ".join(row.message for row in fatal[:3])
            raise MtqaError(f"{messages}{more} Mend these rows, or set skip_bad_rows.")
        if bad:
            logger.warning("Skipped %d bad rows, the first being %s", len(bad), bad[0].message)
    return examples
