"""Accuracy, precision, recall and F1."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..errors import MtqaError
from .tally import Ratio, values


def tally_classes(
    predictions: Sequence[int], references: Sequence[int], questions: Sequence[Hashable] | None = None
) -> dict[str, Ratio]:
    """Class 1 is the positive one of two; more classes are macro-averaged. `questions` groups rows for resampling."""
    if len(predictions) != len(references) or not len(references):
        raise MtqaError(f"Cannot score {len(predictions)} predictions against {len(references)} references.")
    predicted, gold = np.asarray(predictions), np.asarray(references)
    numbers: dict[Hashable, int] = {}
    rows = [numbers.setdefault(key, len(numbers)) for key in (range(len(gold)) if questions is None else questions)]

    def by_question(flags: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(numbers), *flags.shape[1:]))
        np.add.at(sums, rows, flags)
        return sums

    seen = np.union1d(predicted, gold)
    classes = seen if seen.max() > 1 else np.array([1])
    said, was = predicted[:, None] == classes, gold[:, None] == classes
    hits, claimed, actual = by_question(said & was), by_question(said), by_question(was)
    return {
        "accuracy": Ratio(by_question(predicted == gold), by_question(np.ones(len(gold)))),
        "precision": Ratio(hits, claimed),
        "recall": Ratio(hits, actual),
        "f1": Ratio(2 * hits, claimed + actual),
    }


def classification_metrics(predictions: Sequence[int], references: Sequence[int]) -> dict[str, float]:
    """Score class indices."""
    return values(tally_classes(predictions, references))
