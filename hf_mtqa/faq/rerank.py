"""Reading a message against candidate FAQs with a model's heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.examples import Faq, Pair
from ..errors import MtqaError
from ..inference.loading import choose_head, heads_of
from ..inference.predictor import Predictor
from ..tasks.base import task_for
from ..tasks.calibration import Signals
from ..tasks.classification import PairClassification
from ..tasks.ranking import ranks_answers
from .passages import likely_passages

_DIGEST = 3  # passages: about what fits beside a message


def default_heads(model: Any) -> tuple[str, str]:
    """The heads for an FAQ's question and for its answer. A model with one kind uses it for both."""
    heads = [head for head in heads_of(model.config, type(model).__name__) if len(head.labels) == 2]
    if not heads:
        raise MtqaError("An index needs a model with a head that has two labels, such as amtn-mediqa.")
    match, answer = (max(heads, key=lambda h: ranks_answers(h) == ranks) for ranks in (False, True))
    return match.name, answer.name


def digest(message: str, faq: Faq) -> str:
    """The question as a title, over the parts of the answer that bear on the message, however deep they lie."""
    passages = (faq.answer[start:end] for start, end in likely_passages(message, faq.answer, _DIGEST))
    return f"{faq.question}: {' '.join(passages)}"


class Reader:
    """One head's log-odds, before its own calibration: that was fitted to other lists than an index gives."""

    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        head = choose_head(model, name)
        task = task_for(head, tokenizer, model.config)
        if not isinstance(task, PairClassification) or len(head.labels) != 2:
            raise MtqaError(f"Head {name!r} cannot judge an FAQ: that takes a head with two labels.")
        self.task, self.predictor = task, Predictor(model, task)

    def log_odds(self, message: str, texts: Sequence[str]) -> np.ndarray:
        distinct = list(dict.fromkeys(texts))  # many FAQs share a question
        pairs = [Pair("", message, text) for text in distinct]
        features = self.task.featurize(pairs)
        signals: Signals = self.task.signals(pairs, features, self.predictor.run(features))
        return signals["score"][[distinct.index(text) for text in texts]]

    def cuts(self, message: str, text: str) -> bool:
        return bool(self.task.featurize([Pair("", message, text)])[0][0].note.cut)
