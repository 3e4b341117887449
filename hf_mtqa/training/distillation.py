"""Learning from another model's predictions."""

import logging
from dataclasses import replace
from typing import Any

import torch

from ..data.examples import Answer
from ..data.labels import label_index
from ..errors import MtqaError
from ..inference.loading import choose_head, load_model
from ..inference.predictor import Predictor
from ..tasks.base import Task, task_for
from .recipe import TeacherRecipe

logger = logging.getLogger(__name__)


def taught(examples: list[Any], student: Task, teacher: TeacherRecipe, device: torch.device) -> list[Any]:
    """A pair's target moves `weight` of the way to the teacher's. An unlabelled example takes the teacher's."""
    model, tokenizer = load_model(teacher.model)
    task = task_for(
        choose_head(model, teacher.head, f"tasks.{student.head.name}.teacher.head"), tokenizer, model.config
    )
    if len(task.head.labels) != len(student.head.labels) or len(task.head.labels) > 2:
        raise MtqaError(f"tasks.{student.head.name}.teacher: both heads must point at spans, or both have two labels.")
    logger.info("%s: asking the teacher %s", student.head.name, teacher.model)
    predictor = Predictor(model.to(device), task, shared=True)
    if student.kind == "span":
        said = predictor.predict([example for example in examples if example.answers is None])
        answers = ((Answer(prediction["answer"], prediction["start"]),) for prediction in said)
        return [replace(e, answers=next(answers)) if e.answers is None else e for e in examples]

    pairs = []
    for pair, prediction in zip(examples, list(predictor.predict(examples)), strict=True):
        own = score = prediction["score"]
        if pair.label is not None:
            own = (
                pair.grade
                if pair.grade is not None and student.settings.graded
                else label_index(pair, student.head.labels)
            )
        pairs.append(replace(pair, soft_label=own + teacher.weight * (score - own)))
    return pairs
