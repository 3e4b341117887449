"""Multi-task question-answering models. Importing the package registers its models and pipelines with transformers."""

from .errors import MtqaError
from .models.amtn import AmtnConfig, AmtnForSequenceClassification, AmtnModel
from .models.dcn import DcnConfig, DcnForQuestionAnswering, DcnForSequenceClassification, DcnModel
from .training.run import train
from .version import __version__
