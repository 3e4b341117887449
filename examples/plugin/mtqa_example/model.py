"""An architecture: the two texts' mean states, compared."""

import torch
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn

from hf_mtqa.plugins import (
    Classifier,
    Head,
    MultiTaskConfig,
    MultiTaskModel,
    MultiTaskOutput,
    SequenceClassificationView,
    masked_mean,
    register_model,
)


@strict
class PooledConfig(MultiTaskConfig):
    model_type = "pooled"

    classifier_size: int = 64  # a field is a key of a recipe's model.settings


class PooledModel(MultiTaskModel):
    config: PooledConfig

    def __init__(self, config: PooledConfig) -> None:
        super().__init__(config)
        self.feature_size = 2 * config.get_text_config().hidden_size
        self.heads = nn.ModuleDict(
            {
                head.name: Classifier(self.feature_size, config.classifier_size, len(head.labels))
                for head in config.all_heads()
            }
        )
        self.post_init()

    def run_head(self, head: Head, input_ids: Tensor, attention_mask: Tensor, **inputs: Tensor) -> MultiTaskOutput:
        states = self.encode(input_ids, attention_mask, inputs.get("token_type_ids"))
        a, b = (masked_mean(states, mask) for mask in self.segment_masks(input_ids, attention_mask))
        features = torch.cat([(a - b).abs(), a * b], -1)
        return MultiTaskOutput(logits=self.heads[head.name](features), pooler_output=features, last_hidden_state=states)


class PooledForSequenceClassification(SequenceClassificationView, PooledModel):
    config: PooledConfig


register_model(PooledModel, PooledForSequenceClassification)
