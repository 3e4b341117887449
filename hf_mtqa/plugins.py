"""What a plugin builds on. docs/plugins.md says how each kind is written."""

from .data.examples import Answer, BadRow, Pair, SpanQuestion
from .data.source import Source
from .layers.classifier import Classifier
from .layers.masking import masked_max, masked_mean
from .models.configuration import Head, MultiTaskConfig
from .models.modeling import MultiTaskModel, MultiTaskOutput
from .models.views import QuestionAnsweringView, SequenceClassificationView, register_model
from .tasks import AnswerRanking, ExtractiveQa, PairClassification
from .training.objectives import Batch, Phase, Supervised

__all__ = [
    "Answer",
    "AnswerRanking",
    "BadRow",
    "Batch",
    "Classifier",
    "ExtractiveQa",
    "Head",
    "MultiTaskConfig",
    "MultiTaskModel",
    "MultiTaskOutput",
    "Pair",
    "PairClassification",
    "Phase",
    "QuestionAnsweringView",
    "SequenceClassificationView",
    "Source",
    "SpanQuestion",
    "Supervised",
    "masked_max",
    "masked_mean",
    "register_model",
]
