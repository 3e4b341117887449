"""SQuAD's nested JSON. The flat layout of `datasets` is an ordinary table."""

from collections.abc import Iterator
from pathlib import Path

from ...errors import MtqaError
from ...registry import READERS
from ..examples import BadRow, Example
from ..source import Source
from .records import to_example
from .text import load_json, open_text


def is_nested(path: Path) -> bool:
    with open_text(path) as file:
        return '"paragraphs"' in file.read(2**16)


@READERS.register("squad")
def read_squad(source: Source, kind: str) -> Iterator[Example | BadRow]:
    content = load_json(Path(str(source)), source.encoding)
    number = 0
    try:
        for index, article in enumerate(content["data"]):
            for paragraph in article["paragraphs"]:
                shared = {"context": paragraph["context"], "group": article.get("title", index)}
                for question in paragraph["qas"]:
                    number += 1
                    yield to_example("span", question | shared, number, f"{source}, id {question.get('id', number)}")
    except (KeyError, TypeError, AttributeError) as error:
        raise MtqaError(
            f"{source}, after question {number}: expected data > paragraphs > context and qas ({error!r})."
        ) from None
