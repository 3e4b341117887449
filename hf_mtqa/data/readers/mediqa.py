"""The XML files of MEDIQA 2019, tasks 2 (RQE) and 3 (QA), with or without labels."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ...errors import MtqaError
from ...files import open_bytes
from ...registry import READERS
from ..examples import BadRow, Example, Pair
from ..question_types import TYPES, types_of
from ..source import Source
from ..titles import split_title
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


def _title_as_question(title: str) -> str | None:
    """A page's title alone is left out: the page may hold an answer that the question "What is X?" does not ask for."""
    if title.endswith("?"):
        return title
    found = re.fullmatch(r"(.+) \(([^()]+)\)", title)
    if not found:
        return None
    page, section = found.groups()
    if section.endswith("?"):
        return section if page.casefold() in section.casefold() else f"{page}: {section}"
    kinds = types_of(section)
    return TYPES[kinds[0]].faqs.partition("|")[0].format(page) if len(kinds) == 1 else None


@READERS.register("mediqa-titles")
def read_titles(source: Source, kind: str) -> Iterator[Example | BadRow]:
    """Entailment pairs with same-topic negatives, from a QA file: each answer's title as an FAQ, with its label."""
    seen = set()
    for row in read_qa(source, kind):
        if not isinstance(row, Pair):
            yield row
        elif (faq := _title_as_question(split_title(row.text_pair)[0] or "")) and (row.text, faq) not in seen:
            seen.add((row.text, faq))
            yield Pair(row.id, row.text, faq, row.label, where=row.where)
