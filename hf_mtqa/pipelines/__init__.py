"""The pipelines, registered with transformers under their task names."""

import os
from typing import Any

from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification
from transformers.pipelines import PIPELINE_REGISTRY

from ..errors import MtqaError, unknown
from ..inference.loading import load_model
from .base import StreamingPipeline
from .pairs import DuplicateQuestionsPipeline, QuestionEntailmentPipeline
from .ranking import AnswerRankingPipeline
from .spans import ExtractiveQaPipeline

__all__ = [
    "AnswerRankingPipeline",
    "DuplicateQuestionsPipeline",
    "ExtractiveQaPipeline",
    "QuestionEntailmentPipeline",
    "pipeline",
]

PIPELINES: dict[str, type[StreamingPipeline]] = {
    "question-entailment": QuestionEntailmentPipeline,
    "answer-ranking": AnswerRankingPipeline,
    "duplicate-questions": DuplicateQuestionsPipeline,
    "extractive-qa": ExtractiveQaPipeline,
}

for _name, _class in PIPELINES.items():
    _auto = AutoModelForQuestionAnswering if _class is ExtractiveQaPipeline else AutoModelForSequenceClassification
    PIPELINE_REGISTRY.register_pipeline(_name, pipeline_class=_class, pt_model=_auto, type="text")


def pipeline(task: str, model: str | os.PathLike | None = None, **options: Any) -> StreamingPipeline:
    """Like `transformers.pipeline`, but `model` may also be an ONNX export. `options` include `head` and `device`."""
    if task not in PIPELINES:
        raise unknown("pipeline", task, PIPELINES)
    if model is None:
        raise MtqaError(f"Give the {task} pipeline a model: a folder or a Hub id.")
    loaded, tokenizer = load_model(os.fspath(model))
    return PIPELINES[task](model=loaded, tokenizer=tokenizer, task=task, **options)
