"""The pipeline that ranks a question's candidate answers."""

from collections.abc import Sequence
from typing import Any

from ..data.examples import Pair
from ..errors import MtqaError
from ..models.configuration import Head
from ..tasks.base import Prediction
from ..tasks.ranking import ranks_answers
from .base import StreamingPipeline, fields, is_many


class AnswerRankingPipeline(StreamingPipeline):
    """Returns `[{"corpus_id", "score", "label"}]`, best first, for a `question` and its `answers`."""

    input_names = ("question", "answers")
    input_options = ("retriever_order",)
    output_options = ("top_k", "return_documents")

    def suitability(self, head: Head) -> Any:
        return ranks_answers(head), len(head.labels) == 2

    def from_parts(self, first: Any, second: Any) -> Any:
        if not is_many(first):
            return {"question": first, "answers": second}
        first, second = list(first), list(second) if is_many(second) else second
        shared = not isinstance(second, list) or not all(map(is_many, second))  # one list of answers for all questions
        return super().from_parts(first, [second] * len(first) if shared else second)

    def preprocess(self, value: Any, number: int = 0, **options: Any) -> list[Pair]:
        question, answers = fields(value, self.input_names, f"Input {number}")
        if not is_many(answers):
            raise MtqaError(f"Input {number}: answers must be a list of texts, not {answers!r:.80}.")
        return [
            Pair(
                str(index),
                question,
                answer,
                group=str(number),
                rank=index + 1 if options.get("retriever_order") else None,
                where=f"Input {number}, question and answer {index}",
            )
            for index, answer in enumerate(answers)
        ]

    def postprocess(self, predictions: Sequence[Prediction], examples: Sequence[Any] = (), **options: Any) -> Any:
        results = [
            {"corpus_id": index, **self.result(prediction, "score", "label")}
            | ({"text": pair.text_pair} if options.get("return_documents") else {})
            for index, (pair, prediction) in enumerate(zip(examples, predictions, strict=True))
        ]
        return sorted(results, key=lambda result: -result["score"])[: options.get("top_k")]
