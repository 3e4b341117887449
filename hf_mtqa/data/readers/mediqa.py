"""The XML files of MEDIQA 2019, tasks 2 (RQE) and 3 (QA), with or without labels."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ...errors import MtqaError
from ...files import open_bytes
from ...registry import READERS
from ..examples import BadRow, Example
from ..source import Source
from .records import to_example
from .text import check_size
from .xml import parse_xml, text_of

# The reference scores are 1 incorrect, 2 related, 3 incomplete and 4 excellent. The last two count as correct.
_LABEL_AND_GRADE = {None: (None, None), "1": (0, 0.0), "2": (0, 0.2), "3": (1, 0.8), "4": (1, 1.0)}


def _root(path: Path) -> Element:
    check_size(path, path.stat().st_size)
    with open_bytes(path) as file:
        return parse_xml(file, path)


def reader_for(path: Path) -> str:
    root = _root(path)
    if root.find("pair") is None and root.find("Question") is None:
        raise MtqaError(f"{path} is not a MEDIQA file: it has no <pair> or <Question> elements.")
    return "mediqa-qa" if root.find("pair") is None else "mediqa-rqe"


@READERS.register("mediqa-rqe")
def read_rqe(source: Source, kind: str) -> Iterator[Example | BadRow]:
    """Pair 5860 of the official training file has no FAQ, so a pair with an empty text is skipped and counted."""
    for number, pair in enumerate(_root(Path(str(source))).findall("pair"), 1):
        cells = {
            "id": pair.get("pid"),
            "text": text_of(pair.find("chq")),
            "text_pair": text_of(pair.find("faq")),
            "label": pair.get("value"),
        }
        row = to_example("pair", cells, number, f"{source}, pair {pair.get('pid', number)}")
        yield row._replace(expected=True) if isinstance(row, BadRow) else row


@READERS.register("mediqa-qa")
def read_qa(source: Source, kind: str) -> Iterator[Example | BadRow]:
    """One pair for each answer. Without `SystemRank`, the file's order is the retriever's."""
    for question in _root(Path(str(source))).findall("Question"):
        for place, answer in enumerate(question.iter("Answer"), 1):
            where, score = f"{source}, answer {answer.get('AID', place)}", answer.get("ReferenceScore")
            if score not in _LABEL_AND_GRADE:
                yield BadRow(f"{where}: ReferenceScore must be 1, 2, 3 or 4, not {score!r}.")
                continue
            label, grade = _LABEL_AND_GRADE[score]
            cells = {
                "id": answer.get("AID"),
                "text": text_of(question.find("QuestionText")),
                "text_pair": text_of(answer.find("AnswerText")),
                "label": label,
                "grade": grade,
                "group": question.get("QID"),
                "rank": answer.get("SystemRank", place),
                "reference_rank": answer.get("ReferenceRank"),
            }
            yield to_example("pair", cells, place, where)
