"""MedQuAD: questions with their focus, synonyms and type, from a folder or an archive of its XML files."""

import logging
import random
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from pydantic import NonNegativeInt, PositiveInt

from ...errors import MtqaError
from ...registry import READERS
from ..examples import Pair
from ..hard_pairs import Topic
from ..source import Source
from .xml import parse_xml, text_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MedquadEntry:
    id: str  # folder, file and qid: only together are they unique
    question: str
    answer: str  # empty in the three collections whose answers were removed
    question_type: str
    topic: Topic
    url: str


def _documents(path: Path) -> Iterator[tuple[PurePosixPath, Element]]:
    """An archive is read in place, so it writes nothing."""
    if path.is_dir():
        for name in path.rglob("*.xml"):
            with name.open("rb") as file:
                yield PurePosixPath(name.as_posix()), parse_xml(file, name)
        return
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.isfile() and member.name.endswith(".xml") and (content := archive.extractfile(member)):
                    yield PurePosixPath(member.name), parse_xml(content, path / member.name)
    except (OSError, EOFError, tarfile.TarError) as error:
        raise MtqaError(f"{path} is neither MedQuAD's folder nor its archive: {error}") from error


def read_entries(path: Path) -> list[MedquadEntry]:
    entries = []
    for name, root in _documents(path):
        for element in root.iter():
            element.tag = element.tag.lower()  # a few files have their own spelling
        names = [text_of(element) for tag in ("focus", "doctitle-focus", "synonym") for element in root.iter(tag)]
        drug = text_of(root.find(".//category")) == "Drug" or "Herbs" in root.get("source", "")
        topic = Topic(tuple(dict.fromkeys(filter(None, names))), "drug" if drug else "disease")
        for pair in (*root.iter("qapair"), *root.iter("pair")):
            if (question := pair.find("question")) is not None:
                key = f"{name.parent.name}/{name.stem}/{question.get('qid')}"
                answer, kind = text_of(pair.find("answer")), question.get("qtype", "")
                entries.append(MedquadEntry(key, text_of(question), answer, kind, topic, root.get("url", "")))
    if not entries:
        raise MtqaError(f"{path} has no MedQuAD questions.")
    return sorted(entries, key=lambda entry: entry.id)


def read_topics(path: Path) -> list[Topic]:
    """The foci that are short enough to stand in a sentence, with their synonyms."""
    topics = dict.fromkeys(entry.topic for entry in read_entries(path) if entry.topic.names)
    return [
        Topic(tuple(name for name in topic.names if len(name.split()) <= 5), topic.about)
        for topic in topics
        if len(topic.names[0].split()) <= 4 and " - " not in topic.names[0]
    ]


@READERS.register("medquad")
def read_medquad(
    source: Source, kind: str, *, negatives: NonNegativeInt = 1, questions: PositiveInt | None = None
) -> Iterator[Pair]:
    """Answer lists: each of `questions` (by default all) has its answer and `negatives`, on its focus if possible."""
    entries = read_entries(Path(str(source)))
    answered = [entry for entry in entries if entry.answer]
    logger.info("%s: %d of %d questions have an answer", source, len(answered), len(entries))
    by_topic, correct = defaultdict(list), defaultdict(set)
    for entry in answered:
        by_topic[entry.topic].append(entry)
        correct[entry.question.casefold()].add(entry.answer)
    rng = random.Random(0)
    for entry in answered if questions is None else rng.sample(answered, min(questions, len(answered))):
        related = [e for e in by_topic[entry.topic] if e.question_type not in (entry.question_type, "information")]
        strangers = [e for e in rng.choices(answered, k=negatives + 2) if e.topic != entry.topic]
        answers = (e.answer for e in (*rng.sample(related, len(related)), *strangers))
        wrong = list(dict.fromkeys(a for a in answers if a not in correct[entry.question.casefold()]))[:negatives]
        for number, answer in enumerate([entry.answer, *wrong]):
            label, where = str(int(number == 0)), f"{source}, {entry.id}"
            yield Pair(f"{entry.id}/{number}", entry.question, answer, label, entry.id, where=where)
