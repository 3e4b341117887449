"""Multi-task question-answering models. Importing the package registers its models and pipelines with transformers."""

from . import metrics
from .errors import MtqaError
from .faq.index import FaqIndex
from .models.amtn import AmtnConfig, AmtnForSequenceClassification, AmtnModel
from .models.dcn import DcnConfig, DcnForQuestionAnswering, DcnForSequenceClassification, DcnModel
from .pipelines import (
    AnswerRankingPipeline,
    DuplicateQuestionsPipeline,
    ExtractiveQaPipeline,
    QuestionEntailmentPipeline,
    pipeline,
)
from .pipelines.base import TruncationWarning
from .reporting.attention import draw_attention
from .training.run import train
from .version import __version__

__all__ = [
    "AmtnConfig",
    "AmtnForSequenceClassification",
    "AmtnModel",
    "AnswerRankingPipeline",
    "DcnConfig",
    "DcnForQuestionAnswering",
    "DcnForSequenceClassification",
    "DcnModel",
    "DuplicateQuestionsPipeline",
    "ExtractiveQaPipeline",
    "FaqIndex",
    "MtqaError",
    "QuestionEntailmentPipeline",
    "TruncationWarning",
    "__version__",
    "draw_attention",
    "metrics",
    "pipeline",
    "train",
]
