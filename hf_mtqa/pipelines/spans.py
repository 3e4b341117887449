"""The pipeline that replaces transformers' removed `question-answering`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..data.examples import SpanQuestion
from ..inference.zoo import DEFAULTS
from ..tasks.base import Prediction
from .base import StreamingPipeline, fields


class ExtractiveQaPipeline(StreamingPipeline):
    """Returns `{"score", "start", "end", "answer"}` for a `question` and a `context`, or a list of `top_k`."""

    kind = "span"
    default_model = DEFAULTS["span"]
    input_names = ("question", "context")
    setting_options = {
        "top_k": "top_k",
        "doc_stride": "overlap",
        "max_answer_len": "max_answer_length",
        "max_seq_len": "max_length",
        "max_question_len": "max_question_length",
        "handle_impossible_answer": "allow_no_answer",
        "align_to_words": "whole_words",
    }

    def preprocess(self, value: Any, number: int = 0, **options: Any) -> list[SpanQuestion]:
        where = f"Input {number}"
        return [SpanQuestion(str(number), *fields(value, self.input_names, where), where=where)]

    def postprocess(self, predictions: Sequence[Prediction], examples: Sequence[Any] = (), **options: Any) -> Any:
        best, keys = predictions[0], ("score", "start", "end", "answer")
        if len(best.get("answers", ())) > 1:
            return [self.result(best | answer, *keys) for answer in best["answers"]]
        return self.result(best, *keys)

    def __call__(self, *args: Any, **options: Any) -> Any:
        """Like the removed pipeline, this unwraps a list of one input, and takes lists of questions in a dict."""
        inputs = self.gather(args, options)
        if isinstance(inputs, Mapping):
            inputs = self.from_parts(*fields(inputs, self.input_names, "The input"))
        results = super().__call__(inputs, **options)
        return results[0] if isinstance(inputs, list) and len(inputs) == 1 else results
