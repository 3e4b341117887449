"""Reading each task's training, validation and test examples, and keeping them apart."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..data.examples import Example, Pair
from ..data.hard_pairs import add_hard_pairs
from ..data.overlap import leak_text, overlapping
from ..data.readers import read_examples
from ..data.readers.medquad import read_topics
from ..data.source import Source
from ..data.splits import hold_out
from ..errors import MtqaError
from ..registry import TASKS
from .recipe import Recipe
from .recipe_files import resolve_path

DEFAULT_HOLDOUT = 0.1

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    validation: list[Example]
    test: list[Example]
    overlap: int = 0  # training examples whose question resembles an evaluation question of any task


def _located(source: Source, recipe: Recipe) -> list[Source]:
    """A `*` in a file's name stands for every file that matches."""
    if source.path is None:
        return [source]
    path = resolve_path(source.path, recipe)
    matches = sorted(p for p in path.parent.glob(path.name) if not p.name.startswith(".")) if "*" in path.name else []
    return [source.model_copy(update={"path": str(match)}) for match in matches or [path]]


def _questions(examples: Sequence[Example]) -> list[str]:
    return [leak_text(example) for example in examples]


def _leaks(examples: Sequence[Example], references: Sequence[Example]) -> dict[str, str]:
    """Questions are compared with questions, and contexts with contexts."""
    kinds = {type(example) for example in examples}
    return overlapping(_questions(examples), _questions([other for other in references if type(other) in kinds]))


def _labelled(example: Example) -> bool:
    return (example.label if isinstance(example, Pair) else example.answers) is not None


def _without_overlap(examples: list[Any], references: Sequence[Example], source: Source) -> list[Any]:
    leaked = _leaks(examples, references)
    kept = [example for example, text in zip(examples, _questions(examples), strict=True) if text not in leaked]
    if leaked:
        logger.info("%s: dropped %d examples that resemble evaluation questions", source, len(examples) - len(kept))
    return kept


def read_splits(recipe: Recipe) -> dict[str, Splits]:
    topics = cache(lambda path: read_topics(resolve_path(path, recipe)) if path else [])

    def read(name: str, split: str, references: Sequence[Example] = ()) -> list[Example]:
        task, everything = recipe.tasks[name], []
        kind = TASKS.get(task.type).kind
        for source in (found for given in getattr(task, split) for found in _located(given, recipe)):
            examples: list[Any] = read_examples([source], kind)
            if source.drop_overlap:  # before pairs are derived, as a reworded leak would be harder to find
                examples = _without_overlap(examples, references, source)
            if hard := source.hard_pairs:
                if kind != "pair":
                    raise MtqaError(f"tasks.{name}.{split}: hard_pairs needs a pair task.")
                positive = task.labels[-1] if task.labels else "yes"
                examples = add_hard_pairs(examples, topics(hard.medquad), hard.rounds, hard.composed, positive)
                examples = _without_overlap(examples, references, source) if source.drop_overlap else examples
            everything += examples
        return everything

    tests = {name: read(name, "test") for name in recipe.tasks}
    references = [example for examples in tests.values() for example in examples]
    validations = {name: read(name, "validation", references) for name in recipe.tasks}
    references += [example for examples in validations.values() for example in examples]
    splits = {}
    for name, validation in validations.items():
        task, train = recipe.tasks[name], read(name, "train", references)
        if not train:
            raise MtqaError(f"tasks.{name}.train has no examples left.")
        unscorable = task.teacher and not any(map(_labelled, train))
        if fraction := task.holdout if task.holdout is not None else 0 if validation or unscorable else DEFAULT_HOLDOUT:
            train, held_out = hold_out(train, fraction, symmetric=bool(task.settings.get("symmetric")))
            validation = validation + [example for example in held_out if not task.teacher or _labelled(example)]
        leaked = _leaks(train, references) if recipe.training.check_overlap else {}
        overlap = sum(question in leaked for question in _questions(train))
        if overlap:
            logger.warning(
                "%s: %d of %d training examples resemble an evaluation question, such as %.60r and %.60r. "
                "`drop_overlap: true` on a source leaves them out.",
                *(name, overlap, len(train), *next(iter(leaked.items()))),
            )
        splits[name] = Splits(train, validation, tests[name], overlap)
    return splits
