"""What every multi-task model shares: an encoder, named heads and one `forward`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import MODEL_MAPPING, AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput, can_return_tuple

from ..errors import MtqaError
from ..layers.span_loss import span_loss
from .configuration import Head, MultiTaskConfig


@dataclass
class MultiTaskOutput(ModelOutput):
    """A pair head fills `logits`; a span head fills `start_logits` and `end_logits`.

    `pooler_output` is the representation that all heads share, `[batch, model.feature_size]`.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    start_logits: Tensor | None = None
    end_logits: Tensor | None = None
    pooler_output: Tensor | None = None
    last_hidden_state: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    pointers: Tensor | None = None


class MultiTaskModel(PreTrainedModel):
    """A subclass adds its layers and `heads`, sets `feature_size`, calls `post_init` and writes `run_head`."""

    config: MultiTaskConfig
    feature_size: int
    _supports_sdpa = True
    supports_gradient_checkpointing = True  # in the encoder
    accepts_loss_kwargs = False  # or Trainer would not divide the loss by its accumulation steps

    def __init__(self, config: MultiTaskConfig) -> None:
        config.validate()  # overrides given to from_pretrained have not been checked yet
        super().__init__(config)
        encoder_config = config.get_text_config()
        has_pooler = "add_pooling_layer" in inspect.signature(MODEL_MAPPING[type(encoder_config)].__init__).parameters
        self.encoder = AutoModel.from_config(encoder_config, **({"add_pooling_layer": False} if has_pooler else {}))
        self.encoder_cache: Callable[..., Tensor] | None = None

    @classmethod
    def from_encoder(cls, encoder: PreTrainedModel, tokenizer: Any, **settings: Any) -> Self:
        """Build a new model on a copy of `encoder`. `settings` are fields of the configuration."""
        if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
            raise MtqaError(f"{encoder.name_or_path} cannot be the encoder: its tokenizer has no CLS and SEP tokens.")
        encoder_config = encoder.config.to_dict() | {"_name_or_path": "", "dtype": "float32"}
        special = {"cls_token_id": tokenizer.cls_token_id, "sep_token_id": tokenizer.sep_token_id}
        model = cls(cls.config_class(encoder_config=encoder_config, **special, **settings))
        weights = encoder.state_dict()
        model.encoder.load_state_dict({name: weights[name] for name in model.encoder.state_dict()})
        return model

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        return super().from_pretrained(*args, **{**kwargs, "use_safetensors": True})  # never unpickle

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing; see `MultiTaskConfig.register_for_auto_class`."""

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.Conv1d | nn.LSTM | nn.LSTMCell):
            for name, parameter in module.named_parameters():
                (init.xavier_uniform_ if "weight" in name else init.zeros_)(parameter)
        else:
            super()._init_weights(module)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, embeddings: nn.Module) -> None:
        self.encoder.set_input_embeddings(embeddings)

    def encode(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None) -> Tensor:
        """The encoder's states, `[batch, length, width]`."""
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        if token_type_ids is not None:
            inputs["token_type_ids"] = token_type_ids
        return self.encoder_cache(inputs) if self.encoder_cache else self.encoder(**inputs).last_hidden_state

    def segment_masks(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Mark the tokens of the first and of the second text, without special tokens and padding."""
        separator = input_ids == self.config.sep_token_id
        text = attention_mask.bool() & ~separator & (input_ids != self.config.cls_token_id)
        past_separator = separator.long().cumsum(1) > 0
        return text & ~past_separator, text & past_separator

    def run_head(self, head: Head, input_ids: Tensor, attention_mask: Tensor, **inputs: Any) -> MultiTaskOutput:
        raise NotImplementedError

    def run(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        head: str | None = None,
        output_hidden_states: bool | None = None,
        **inputs: Any,
    ) -> MultiTaskOutput:
        """`forward` for any head, whichever view the model was loaded as. `hidden_states` has only the last."""
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        given = {name: value for name, value in inputs.items() if value is not None}
        output = self.run_head(self.config.get_head(head), input_ids, attention_mask, **given)
        if output_hidden_states and output.last_hidden_state is not None:
            output = replace(output, hidden_states=(output.last_hidden_state,))
        if "start_positions" in given and output.loss is None:
            if output.start_logits is None or output.end_logits is None:
                raise MtqaError(f"A {self.config.model_type} model gives no span logits, so it cannot learn spans.")
            mask, gold = attention_mask.bool(), torch.stack([given["start_positions"], given["end_positions"]], 1)
            logits = torch.stack([output.start_logits, output.end_logits], 1).float()
            output = replace(output, loss=span_loss(logits.masked_fill(~mask[:, None], -1e30)[:, None], gold, mask))
        if labels is None:
            return output
        if output.logits is None:
            raise MtqaError("A span head takes start_positions and end_positions, not labels.")
        return replace(output, loss=nn.functional.cross_entropy(output.logits.float(), labels))

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        head: str | None = None,
        **inputs: Any,
    ) -> MultiTaskOutput:
        """Run one head on tokenised pairs. `labels` are class indices or probabilities; `inputs` go to `run_head`."""
        return self.run(input_ids, attention_mask, labels, head, token_type_ids=token_type_ids, **inputs)
