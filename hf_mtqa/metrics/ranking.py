"""The MEDIQA 2019 measures for filtered and ranked answer lists."""

from collections.abc import Sequence

import numpy as np

from ..errors import MtqaError
from .classification import tally_classes
from .tally import Ratio, values

Ranking = Sequence[tuple[str, int]]
"""One question's answers as (id, label), best first."""


def _spearman(first: Sequence[object], second: Sequence[object]) -> float:
    """Spearman's rho for two sequences without ties."""
    n = len(first)
    gaps = np.argsort(np.argsort(np.asarray(first))) - np.argsort(np.argsort(np.asarray(second)))
    return float(1 - 6 * np.sum(gaps**2) / (n * (n**2 - 1)))


def tally_rankings(predictions: Sequence[Ranking], references: Sequence[Ranking]) -> dict[str, Ratio]:
    """Follow the organisers: order counts among the answers that both sides call correct.

    A question with no such answer has a correlation of 0, and one with a single answer is left out of
    the mean. Their scorer correlates the answers' id strings instead of ranks: `spearman_official`.
    """
    if len(predictions) != len(references):
        raise MtqaError(f"Cannot score {len(predictions)} predicted lists against {len(references)} reference lists.")
    said, was, questions = [], [], []
    reciprocal, rho, rho_official, defined = np.zeros((4, len(references)))
    for question, (submitted, gold) in enumerate(zip(predictions, references, strict=True)):
        labels = dict(submitted)
        for answer, label in gold:
            said.append(labels.get(answer, -1))  # a missing answer is wrong whatever its label
            was.append(label)
            questions.append(question)
        gold_order = [answer for answer, label in gold if label == 1 and labels.get(answer) == 1]
        places = {answer: place for place, answer in enumerate(gold_order)}
        order = [answer for answer in labels if answer in places]
        if order:
            reciprocal[question] = 1 / (list(labels).index(order[0]) + 1)
        if len(order) > 1:
            rho[question] = _spearman([places[answer] for answer in order], range(len(order)))
            rho_official[question] = _spearman(order, gold_order)
        defined[question] = len(order) != 1
    return {
        **tally_classes(said, was, questions),
        "mrr": Ratio(reciprocal, np.ones(len(references))),
        "spearman": Ratio(rho, defined),
        "spearman_official": Ratio(rho_official, defined),
    }


def ranking_metrics(predictions: Sequence[Ranking], references: Sequence[Ranking]) -> dict[str, float]:
    """Score one list of (answer id, label) for each question, best first."""
    return values(tally_rankings(predictions, references))
