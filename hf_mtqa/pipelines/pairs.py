"""Pipelines that classify one pair of texts."""

from collections.abc import Sequence
from typing import Any

from ..data.examples import Pair
from ..inference.zoo import DEFAULTS
from ..models.configuration import Head
from ..tasks.base import Prediction
from ..tasks.ranking import ranks_answers
from .base import StreamingPipeline, fields


class QuestionEntailmentPipeline(StreamingPipeline):
    """Does the message `text` entail the FAQ `text_pair`? Returns `{"label", "score"}`."""

    input_names = ("text", "text_pair")

    def suitability(self, head: Head) -> Any:
        return not ranks_answers(head), not head.settings.get("symmetric")

    def preprocess(self, value: Any, number: int = 0, **options: Any) -> list[Pair]:
        where = f"Input {number}"
        return [Pair(str(number), *fields(value, self.input_names, where), where=where)]

    def postprocess(self, predictions: Sequence[Prediction], examples: Sequence[Any] = (), **options: Any) -> Any:
        return self.result(predictions[0], "label", "score")


class DuplicateQuestionsPipeline(QuestionEntailmentPipeline):
    """Do two questions ask the same? Both orders are scored and averaged, so the order does not matter."""

    default_model = DEFAULTS["span"]  # the DCN, which learnt Quora too
    forced_settings = {"symmetric": True}

    def suitability(self, head: Head) -> Any:
        return not ranks_answers(head), bool(head.settings.get("symmetric"))
