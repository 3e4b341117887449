"""What may be wrong with labelled files, before any training is spent on them."""

import contextlib
import logging
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np

from ..data.examples import BadRow, Pair, SpanQuestion
from ..data.labels import class_of
from ..data.overlap import leak_text, overlapping
from ..data.readers import read_rows
from ..data.sentences import sentence_spans
from ..data.source import Source
from ..data.splits import normalise
from ..errors import MtqaError
from ..inference.batching import windows
from ..inference.loading import choose_head, heads_of, load_model
from ..inference.zoo import DEFAULTS
from ..registry import TASKS
from ..tasks.base import task_for

logger = logging.getLogger(__name__)


def _kind(source: Source) -> str:
    with contextlib.suppress(MtqaError):
        if any(isinstance(row, SpanQuestion) for row in islice(read_rows(source, "span"), 100)):
            return "span"
    return "pair"


def _place(where: str, source: Source) -> str:
    return where.removeprefix(f"{source}, ")


def _target(example: Any) -> Hashable:
    if isinstance(example, Pair):
        return None if example.label is None else class_of(example.label)
    return frozenset(normalise(answer.text) for answer in example.answers or ()) or None


def _repeats(examples: Iterable[Any]) -> tuple[list[list[Any]], list[list[Any]]]:
    """Rows with the same words: those that agree, and those whose labels conflict."""
    groups = defaultdict(list)
    for example in examples:
        groups[tuple(normalise(text) or text for text in example.texts)].append(example)
    sides: tuple[list, list] = [], []
    for rows in (rows for rows in groups.values() if len(rows) > 1):
        sides[len({_target(row) for row in rows} - {None}) > 1].append(rows)
    return sides


def _shared_words(first: str, second: str) -> float:
    a, b = (set(normalise(text).split()) for text in (first, second))
    return len(a & b) / max(len(a | b), 1)


def _word_overlap(examples: Sequence[Any]) -> dict[str, float] | None:
    """The accuracy of the best cut on the share of common words, or of taking the sentence with the highest share."""
    labelled = [example for example in examples if _target(example) is not None]
    if labelled and isinstance(labelled[0], SpanQuestion):
        hits, chances = [], []
        for example in labelled:
            spans = sentence_spans(example.context)
            holds = [any(start <= answer.start < end for answer in example.answers) for start, end in spans]
            shares = [_shared_words(example.question, example.context[start:end]) for start, end in spans]
            hits.append(holds[np.argmax(shares)])
            chances.append(np.mean(holds))
        return {"accuracy": float(np.mean(hits)), "chance": float(np.mean(chances))}
    classes, labels = np.unique([str(_target(example)) for example in labelled], return_inverse=True)
    if len(classes) < 2:
        return None
    levels, places = np.unique([_shared_words(*example.texts) for example in labelled], return_inverse=True)
    counts = np.zeros((len(levels), len(classes)))
    np.add.at(counts, (places, labels), 1)
    below = counts.cumsum(0)
    accuracy = (below.max(1) + (below[-1] - below).max(1)).max() / len(labels)
    return {"accuracy": float(accuracy), "chance": float(below[-1].max() / len(labels))}


def _cut(examples: Sequence[Any], kind: str, name: str | None, head: str | None) -> list[Any] | None:
    """The examples that a model would cut. Without a network the default model may be missing, which is no fault."""
    try:
        model, tokenizer = load_model(name or DEFAULTS[kind])
    except MtqaError as error:
        if name:
            raise
        logger.warning("Lengths were not checked. %s", error)
        return None
    fitting = (h.name for h in heads_of(model.config, type(model).__name__) if TASKS.get(h.task).kind == kind)
    task = task_for(choose_head(model, head or next(fitting, None)), tokenizer, model.config)
    if task.kind != kind:
        raise MtqaError(f"Head {task.head.name!r} does not read {kind} examples. Choose another --model or --head.")
    return [
        example
        for window in windows(examples, lambda example: sum(map(len, example.texts)))
        for example, rows in zip(window, task.featurize(window), strict=True)
        if rows[0].note.cut
    ]


def _check_file(source: Source, model: str | None, head: str | None) -> tuple[dict[str, Any], list[Any]]:
    def places(examples: Iterable[Any]) -> list[str]:
        return [_place(example.where, source) for example in examples]

    kind = _kind(source)
    rows: list[Any] = list(read_rows(source, kind))
    examples = [row for row in rows if not isinstance(row, BadRow)]
    unlabelled = [example for example in examples if _target(example) is None]
    spellings = {_target(pair): pair.label for pair in reversed(examples) if kind == "pair" and pair.label}
    labels = Counter(spellings[_target(pair)] for pair in examples if _target(pair) in spellings)
    (duplicates, conflicts), cut = _repeats(examples), _cut(examples, kind, model, head)
    misplaced = (
        e
        for e in examples
        if kind == "span" and not all(a.start >= 0 and e.context.startswith(*a) for a in e.answers or ())
    )
    findings = {
        "file": str(source),
        "kind": kind,
        "rows": len(rows),
        "labels": dict(labels.most_common()),
        "bad_rows": [_place(row.message, source) for row in rows if isinstance(row, BadRow)],
        "unlabelled": places(unlabelled) if len(unlabelled) < len(examples) else [],
        "wrong_offsets": places(misplaced),
        "duplicates": [places(group) for group in duplicates],
        "conflicts": [places(group) for group in conflicts],
        "cut": None if cut is None else places(cut),
        "word_overlap": _word_overlap(examples),
    }
    return findings, examples


def _leaks(first: Sequence[Any], second: Sequence[Any]) -> list[list[str]]:
    """Each row of the second file that resembles one of the first, with that one."""
    places = {leak_text(example): example.where for example in reversed(first)}
    found = overlapping([leak_text(example) for example in second], list(places))
    return [[e.where, places[found[leak_text(e)]]] for e in second if leak_text(e) in found]


def check_files(sources: Sequence[Source], model: str | None = None, head: str | None = None) -> dict[str, Any]:
    """Findings for each file, and the leaks between any two. `model` and `head` set the length limit."""
    findings, examples = zip(*(_check_file(source, model, head) for source in sources), strict=True)
    return {"files": list(findings), "leaks": [leak for both in combinations(examples, 2) for leak in _leaks(*both)]}
