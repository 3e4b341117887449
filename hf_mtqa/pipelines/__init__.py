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
    """Open a folder, a Hub id, an ONNX export or a zoo name; by default the zoo's model for the task.

    `options` are `device` and the pipeline's own, such as `head`. For a model object, use `transformers.pipeline`.
    """
    if task not in PIPELINES:
        raise unknown("pipeline", task, PIPELINES)
    if not isinstance(model, str | os.PathLike | None) or "tokenizer" in options:
        raise MtqaError("hf_mtqa.pipeline takes a model's name or folder. Give objects to transformers.pipeline.")
    model = PIPELINES[task].default_model if model is None else model
    loaded, tokenizer = load_model(os.fspath(model))
    return PIPELINES[task](model=loaded, tokenizer=tokenizer, task=task, **options)
