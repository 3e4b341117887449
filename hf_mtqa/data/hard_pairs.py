"""Pairs on which word overlap fails, for the three kinds of error in section 3.5 of the AMTN paper.

The same focus with another question type is a negative (semantic confusion); a synonym or acronym of the
focus is a positive (acronyms); and a consumer's wording hides the type (ambiguity). Rules make the labels.
"""

import logging
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pydantic import NonNegativeInt, model_validator

from ..settings import Settings
from .examples import Pair
from .labels import class_of, is_yes
from .question_types import ASIDES, CLOSINGS, OPENINGS, TYPES, focus_of, types_of

logger = logging.getLogger(__name__)


class HardPairs(Settings):
    """A source's `hard_pairs` key."""

    medquad: str | None = None  # for synonyms, and for the topics of `composed`
    rounds: NonNegativeInt = 2  # positives and negatives to add for each entailed pair
    composed: NonNegativeInt = 0  # messages to compose from templates, each with a positive and a negative

    @model_validator(mode="after")
    def _has_topics(self) -> Self:
        if self.composed and not self.medquad:
            raise ValueError("composed needs medquad, for its topics")
        return self


@dataclass(frozen=True)
class Topic:
    names: tuple[str, ...]  # the focus, then its synonyms and acronyms
    about: str  # "disease" or "drug"


class _Builder:
    def __init__(self, pairs: Sequence[Pair], topics: Sequence[Topic], positive: str) -> None:
        self.rng = random.Random(0)
        self.topics = topics
        self.by_name = {name.casefold(): topic for topic in topics for name in topic.names if len(name) > 4}
        self.by_word: dict[tuple[str, str], list[Topic]] = {}
        for topic in topics:
            self.by_word.setdefault((topic.about, topic.names[0].split()[-1].casefold()), []).append(topic)
        self.seeds = [
            (pair, focus, types_of(pair.text_pair.replace(focus, "it")))
            for pair in pairs
            if is_yes(pair.label) or class_of(pair.label or "") == class_of(positive)
            if (focus := focus_of(pair.text_pair) or self._known_name(pair.text_pair))
        ]
        self.patterns: dict[str, list[str]] = {}  # people's own wordings, so that style does not give the label away
        for pair, focus, kinds in self.seeds:
            wording = pair.text_pair.replace(focus, "{}")
            if len(kinds) == 1 and wording.endswith("{}?") and len(wording.split()) <= 9:
                self.patterns.setdefault(kinds[0], []).append(wording)

    def _known_name(self, question: str) -> str | None:
        words = question.rstrip("?. ").split()
        spans = (" ".join(words[i : i + n]) for n in range(5, 0, -1) for i in range(len(words) - n + 1))
        return next((span for span in spans if span.casefold() in self.by_name and span in question), None)

    def pick(self, wordings: str) -> str:
        return self.rng.choice(wordings.split("|"))

    def faq(self, kind: str, focus: str) -> str:
        own = self.patterns.get(kind, [])
        wording = self.rng.choice(own) if len(own) > 3 and self.rng.random() < 0.25 else self.pick(TYPES[kind].faqs)
        return wording.replace("{}", focus)

    def other_type(self, kinds: Sequence[str], about: str, mentioned: Sequence[str] = ()) -> str | None:
        """A type that the question does not ask. Any type answers a request for information in part."""
        if list(kinds) == ["information"]:
            return None
        near = " ".join(TYPES[kind].near for kind in kinds)
        others = [
            name
            for name, kind in TYPES.items()
            if kind.about in (about, "any") and name not in (*kinds, *mentioned) and name not in near
        ]
        common = ("information", "treatment", "causes", "symptoms", "diagnosis", "side effects", "dosage")
        return self.rng.choices(others, [3 if name in common else 1 for name in others])[0] if others else None

    def around(self, pair: Pair, focus: str, kinds: Sequence[str]) -> Iterator[tuple[str, str, bool]]:
        """One positive and one negative for a real message."""
        topic = self.by_name.get(focus.casefold())
        drug = any(TYPES[kind].about == "drug" for kind in kinds)
        about = topic.about if topic else "drug" if drug else "disease"
        message, names = pair.text, topic.names if topic else (focus,)
        if self.topics and focus.casefold() in message.casefold() and self.rng.random() < 0.5:
            topic = self.rng.choice([t for t in self.rng.choices(self.topics, k=50) if t.about == about] or self.topics)
            names = topic.names  # the same message about something else
            message = names[0].join(re.split(re.escape(focus), message, flags=re.IGNORECASE))
        name = self.rng.choice(names) if self.rng.random() < 0.3 else focus if message == pair.text else names[0]
        asked = [kind for kind in kinds if kind != "information" or len(kinds) == 1]
        wording = self.faq(self.rng.choice(asked), name) if asked else pair.text_pair.replace(focus, name)
        yield message, wording, True
        mentioned = [kind for kind in types_of(message) if not asked or kind in ("information", "treatment")]
        other = self.other_type(kinds, about, mentioned)
        if other and self.rng.random() < 0.8:
            yield message, self.faq(other, name), False
        elif (stranger := self.rng.choice(self.seeds)[1]).casefold() not in message.casefold():
            yield message, wording.replace(name, stranger), False

    def composed(self) -> Iterator[tuple[str, str, bool]]:
        """A message in a consumer's words, with one positive and one negative."""
        rng, topic = self.rng, self.rng.choice(self.topics)
        fitting = [name for name, kind in TYPES.items() if kind.about in (topic.about, "any")]
        kinds = rng.sample(fitting, rng.choice((1, 1, 2)))
        sentences = [self.pick(OPENINGS[topic.about]), *rng.sample(ASIDES.split("|"), rng.choice((0, 1, 2)))]
        sentences += [self.pick(TYPES[kind].asks) for kind in kinds] + [self.pick(CLOSINGS)] * rng.choice((0, 1))
        said, name = (rng.choice(topic.names) if rng.random() < 0.25 else topic.names[0] for _ in range(2))
        message = " ".join(sentences).replace("{}", said)
        yield message, self.faq(kinds[0], name), True
        other = None if "information" in kinds else self.other_type(kinds, topic.about)
        if other and rng.random() < 0.75:
            yield message, self.faq(other, name), False
            return
        alike = self.by_word[topic.about, topic.names[0].split()[-1].casefold()]  # such as another "... syndrome"
        stranger = rng.choice(alike if len(alike) > 5 else self.topics)
        if not {n.casefold() for n in stranger.names} & {n.casefold() for n in topic.names}:
            yield message, self.faq(kinds[0], stranger.names[0]), False


def add_hard_pairs(
    pairs: Sequence[Pair], topics: Sequence[Topic], rounds: int, composed: int = 0, positive: str = "yes"
) -> list[Pair]:
    """Extend (message, FAQ) pairs. A new pair shares its origin's group, so a split keeps them together."""
    grouped = [replace(pair, group=pair.group or pair.text) for pair in pairs]
    builder = _Builder(grouped, topics, positive)
    if rounds and not builder.seeds:
        logger.warning("hard_pairs found no pair labelled %r whose FAQ has a focus that it recognises.", positive)
    made = [(seed[0].group, *row) for _ in range(rounds) for seed in builder.seeds for row in builder.around(*seed)]
    made += [(None, *row) for _ in range(composed if topics else 0) for row in builder.composed()]
    result = {pair.texts: pair for pair in grouped}
    for number, (group, message, faq, entailed) in enumerate(made, 1):
        result.setdefault((message, faq), Pair(f"hard-{number}", message, faq, str(int(entailed)), group))
    return list(result.values())
