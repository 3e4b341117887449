"""MeQSum: consumers' messages with an expert's summary of each, as xlsx or CSV."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...registry import READERS
from ..examples import BadRow, Example, Pair
from ..source import Source
from .tables import read_table

_FORM_FIELDS = re.compile(r"^SUBJECT:\s*(?P<subject>.*?)[.\s]*MESSAGE:\s*|^MESSAGE:\s*", re.DOTALL)


@READERS.register("meqsum")
def read_meqsum(source: Source, kind: str) -> Iterator[Example | BadRow]:
    """A message entails its summary. Subject and body are joined as in MEDIQA's files."""
    columns = {"text": "CHQ", "text_pair": "Summary"} | source.columns
    for row in read_table(source.model_copy(update={"columns": columns}), "pair"):
        if isinstance(row, Pair):
            message = _FORM_FIELDS.sub(lambda form: f"{form['subject']}. " if form["subject"] else "", row.text)
            row = replace(row, text=" ".join(message.split()) or row.text, label="1")
        yield row
