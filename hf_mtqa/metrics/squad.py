"""SQuAD's exact match and F1, in percent."""

import re
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..errors import MtqaError
from .tally import Ratio, values

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


def _words(answer: str) -> list[str]:
    return _ARTICLES.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _compare(prediction: str | None, answers: Sequence[str]) -> tuple[float, float]:
    if prediction is None:
        return 0, 0
    said = _words(prediction)
    if not answers:
        return not said, not said
    golds = [_words(answer) for answer in answers]
    f1 = max(2 * (Counter(said) & Counter(gold)).total() / max(len(said) + len(gold), 1) for gold in golds)
    return said in golds, f1


def tally_answers(predictions: Sequence[str | None], references: Sequence[Sequence[str]]) -> dict[str, Ratio]:
    """A missing prediction scores 0. A question with no reference is answered by the empty string."""
    if len(predictions) != len(references) or not references:
        raise MtqaError(f"Cannot score {len(predictions)} predictions against {len(references)} references.")
    exact, f1 = 100.0 * np.array([_compare(*pair) for pair in zip(predictions, references, strict=True)]).T
    return {"exact_match": Ratio(exact, np.ones(len(exact))), "f1": Ratio(f1, np.ones(len(f1)))}


def squad_metrics(predictions: Sequence[str | None], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """Score one answer for each question against that question's reference answers."""
    return values(tally_answers(predictions, references))
