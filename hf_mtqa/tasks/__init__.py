"""A task featurises, collates, decodes and scores, for training, evaluation and pipelines alike."""

from .base import Task, task_for
from .classification import PairClassification
from .ranking import AnswerRanking
from .spans import ExtractiveQa

__all__ = ["AnswerRanking", "ExtractiveQa", "PairClassification", "Task", "task_for"]
