from ..views import register_model
from .configuration_amtn import AmtnConfig
from .modeling_amtn import AmtnForSequenceClassification, AmtnModel

__all__ = ["AmtnConfig", "AmtnForSequenceClassification", "AmtnModel"]

register_model(AmtnModel, AmtnForSequenceClassification)
