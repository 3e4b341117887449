from ..views import register_model
from .configuration_dcn import DcnConfig
from .modeling_dcn import DcnForQuestionAnswering, DcnForSequenceClassification, DcnModel

__all__ = ["DcnConfig", "DcnForQuestionAnswering", "DcnForSequenceClassification", "DcnModel"]

register_model(DcnModel, DcnForQuestionAnswering, DcnForSequenceClassification)
