"""The pipeline that ranks a question's candidate answers."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..data.examples import Pair
from ..errors import MtqaError
from ..models.configuration import Head
from ..tasks.base import Prediction
from .base import StreamingPipeline, fields


class AnswerRankingPipeline(StreamingPipeline):
    """Returns `[{"corpus_id", "score", "label"}]`, best first, for a `question` and its `answers`."""

    input_names = ("question", "answers")
    output_options = ("top_k", "return_documents")

    def suitability(self, head: Head) -> Any:
        return head.task == "answer-ranking", len(head.labels) == 2

    def from_parts(self, first: Any, second: Any) -> Any:
        if isinstance(first, str):
            return {"question": first, "answers": second}
        second = list(second)
        return super().from_parts(first, [second] * len(first) if second and isinstance(second[0], str) else second)

    def preprocess(self, value: Any, number: int = 0) -> list[Pair]:
        question, answers = fields(value, self.input_names, f"Input {number}")
        if isinstance(answers, str) or not isinstance(answers, Iterable):
            raise MtqaError(f"Input {number}: answers must be a list of texts, not {answers!r:.80}.")
        return [
            Pair(str(index), question, answer, group=str(number), where=f"Input {number}, question and answer {index}")
            for index, answer in enumerate(answers)
        ]

    def postprocess(self, predictions: Sequence[Prediction], examples: Sequence[Any] = (), **options: Any) -> Any:
        if options.get("top_k", 1) < 1:
            raise MtqaError(f"top_k must be 1 or more, not {options['top_k']}.")
        results = [
            {"corpus_id": index, **self.result(prediction, "score", "label")}
            | ({"text": pair.text_pair} if options.get("return_documents") else {})
            for index, (pair, prediction) in enumerate(zip(examples, predictions, strict=True))
        ]
        return sorted(results, key=lambda result: -result["score"])[: options.get("top_k")]
