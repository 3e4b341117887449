"""Cutting an answer into passages of whole sentences, and choosing among them."""

import re
from typing import Any

import numpy as np

from ..data.sentences import sentence_spans
from .retrieval import embed, stems

_COMPARED = 6  # passages of an answer that are embedded
_SHORTEST = 40  # characters: a shorter sentence, such as "Yes.", says little without the next
_UNFINISHED = re.compile(r"(?:[?:]|\b(?:approx|ca|incl|excl|max|min|tel|[ap]\.m)\.)$", re.IGNORECASE)


def passage_spans(answer: str) -> list[tuple[int, int]]:
    """A heading, a list's introduction and what may end in an abbreviation join the sentence after them too."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(answer):
        if spans and (
            spans[-1][1] - spans[-1][0] < _SHORTEST or _UNFINISHED.search(answer, spans[-1][1] - 8, spans[-1][1])
        ):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def likely_passages(message: str, answer: str, count: int) -> list[tuple[int, int]]:
    """The opening, and the passages that share most with the message. A word counts less the more passages have it."""
    spans = passage_spans(answer)
    if len(spans) <= count:
        return spans
    asked, *passages = map(set, stems([message, *(answer[start:end] for start, end in spans)]))
    weights = {word: 1 / held for word in asked if (held := sum(word in passage for passage in passages))}
    shared = [sum(weights[word] for word in sorted(passage & asked)) for passage in passages]
    chosen = sorted(range(1, len(spans)), key=lambda index: -shared[index])[: count - 1]
    return [spans[index] for index in (0, *sorted(chosen))]


def best_passage(message: str, query: np.ndarray, answer: str, embedder: Any) -> tuple[int, int]:
    """Of the likely passages, the one closest in meaning to `query`, the message's vector."""
    spans = likely_passages(message, answer, _COMPARED)
    if len(spans) == 1:
        return spans[0]
    return spans[int((embed(embedder, [answer[start:end] for start, end in spans]) @ query).argmax())]
