"""What readers yield and tasks consume."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import MtqaError

MAX_TEXT_LENGTH = 2_000_000  # characters: a long book


def _check_texts(example: "Example | Faq | Message", *names: str) -> None:
    prefix = f"{example.where}: " if example.where else ""
    for name in names:
        text = getattr(example, name)
        if text is not None and not isinstance(text, str):
            raise MtqaError(f"{prefix}{name} must be text, not {type(text).__name__}.")
        if not text or text.isspace():
            raise MtqaError(f"{prefix}{name} is empty.")
        if len(text) > MAX_TEXT_LENGTH:
            raise MtqaError(f"{prefix}{name} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}.")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise MtqaError(f"{prefix}{name} has half a surrogate pair at character {error.start}.") from None


@dataclass(frozen=True, slots=True)
class Pair:
    """Two texts to classify: a message and an FAQ, two questions, or a question and one candidate answer."""

    id: str
    text: str
    text_pair: str
    label: str | None = None  # as the file spells it
    group: str | None = None  # the question's id, where its candidates form a list
    grade: float | None = None  # how good the answer is, from 0 to 1
    rank: int | None = None  # the retriever's, from 1
    reference_rank: int | None = None
    soft_label: float | None = None  # a training target that stands in for label and grade
    where: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        _check_texts(self, "text", "text_pair")

    @property
    def texts(self) -> tuple[str, str]:
        return self.text, self.text_pair


class Answer(NamedTuple):
    text: str
    start: int


@dataclass(frozen=True, slots=True)
class SpanQuestion:
    """A question to be answered with a span of its context."""

    id: str
    question: str
    context: str
    answers: tuple[Answer, ...] | None = None  # None if unlabelled; empty if the context has no answer
    group: str | None = None  # the article
    where: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        _check_texts(self, "question", "context")

    @property
    def texts(self) -> tuple[str, str]:
        return self.question, self.context


Example = Pair | SpanQuestion


@dataclass(frozen=True, slots=True)
class Faq:
    id: str
    question: str
    answer: str
    source: str = ""  # where a reader finds it, such as a link
    where: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        _check_texts(self, "question", "answer")


@dataclass(frozen=True, slots=True)
class Message:
    """An incoming question. A labelled one names an FAQ, by id or by question, and may say that it does not fit."""

    id: str
    text: str
    faq: str | None = None
    label: str | None = None
    where: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        _check_texts(self, "text")


class BadRow(NamedTuple):
    """Stands in for a row that could not be read, so that the rows after it still can be."""

    message: str
    expected: bool = False  # a known flaw of a public data set: skipped and counted, never fatal
