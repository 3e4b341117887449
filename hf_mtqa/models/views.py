"""Views of a model's weights with one active head, shaped as stock pipelines and `Trainer` expect."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from torch import Tensor, nn
from transformers import (
    CONFIG_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForQuestionAnswering,
    AutoModelForSequenceClassification,
)
from transformers.modeling_outputs import QuestionAnsweringModelOutput, SequenceClassifierOutput
from transformers.utils import can_return_tuple

from ..errors import MtqaError, unknown
from ..registry import MODELS
from .configuration import Head, MultiTaskConfig
from .modeling import MultiTaskModel


def _choose(config: MultiTaskConfig, name: str | None, kind: str) -> Head:
    """The named head, or else the first of `kind`."""
    fitting = [head.name for head in config.all_heads() if bool(head.labels) == (kind == "pair")]
    head = config.get_head(name or config.active_head or next(iter(fitting), None))
    if head.name not in fitting:
        raise MtqaError(f"Head {head.name!r} is not a {kind} head. This model's: {', '.join(fitting) or 'none'}.")
    return head


class SequenceClassificationView(MultiTaskModel):
    """Put this first among the bases of an architecture's `...ForSequenceClassification`."""

    def __init__(self, config: MultiTaskConfig) -> None:
        labels = _choose(config, None, "pair").labels
        if config.single_logit and len(labels) == 2:
            labels = labels[1:]
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: index for index, label in enumerate(labels)}
        super().__init__(config)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        head: str | None = None,
        **inputs: Any,
    ) -> SequenceClassifierOutput:
        chosen = _choose(self.config, head, "pair")
        single = self.config.single_logit and len(chosen.labels) == 2
        classes = None if single else labels
        output = self.run(input_ids, attention_mask, classes, chosen.name, token_type_ids=token_type_ids, **inputs)
        logits, loss = output["logits"], output.loss
        if single:
            logits = logits[:, 1:] - logits[:, :1]
            if labels is not None:
                loss = nn.functional.binary_cross_entropy_with_logits(
                    logits.float().flatten(), labels.float().flatten()
                )
        return SequenceClassifierOutput(
            loss=loss, logits=logits, hidden_states=output.hidden_states, attentions=output.attentions
        )


class QuestionAnsweringView(MultiTaskModel):
    """Put this first among the bases of an architecture's `...ForQuestionAnswering`."""

    def __init__(self, config: MultiTaskConfig) -> None:
        _choose(config, None, "span")
        super().__init__(config)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        start_positions: Tensor | None = None,
        end_positions: Tensor | None = None,
        head: str | None = None,
        **inputs: Any,
    ) -> QuestionAnsweringModelOutput:
        inputs |= {"token_type_ids": token_type_ids, "start_positions": start_positions, "end_positions": end_positions}
        output = self.run(input_ids, attention_mask, head=_choose(self.config, head, "span").name, **inputs)
        return QuestionAnsweringModelOutput(
            loss=output.loss,
            start_logits=output.start_logits,
            end_logits=output.end_logits,
            hidden_states=output.hidden_states,
            attentions=output.attentions,
        )


def register_model(model: type[MultiTaskModel], *views: type[MultiTaskModel]) -> None:
    """Make an architecture and its views known to recipes and to the Auto classes."""
    config = model.config_class
    MODELS.register(config.model_type)(model)
    AutoConfig.register(config.model_type, config)
    AutoModel.register(config, model)
    for view in views:
        spans = issubclass(view, QuestionAnsweringView)
        (AutoModelForQuestionAnswering if spans else AutoModelForSequenceClassification).register(config, view)


def registered_model(model_type: str, settings: Iterable[str]) -> Any:
    """The class of a model that can be loaded again once trained, and that has these settings."""
    model = MODELS.get(model_type)
    if model.config_class.model_type != model_type:
        raise MtqaError(
            f"The entry point {model_type!r} must be named {model.config_class.model_type!r}, its model_type."
        )
    if model_type not in CONFIG_MAPPING:
        raise MtqaError(f"The module of the model {model_type!r} must call register_model.")
    inherited = {field.name for field in dataclasses.fields(MultiTaskConfig)} - {"active_head"}
    known = [field.name for field in dataclasses.fields(model.config_class) if field.name not in inherited]
    for key in settings:  # transformers would keep a mistyped one as an attribute
        if key not in known:
            raise unknown("key in model.settings:", key, known)
    return model
