"""The Adversarial Multi-Task Network (Zhou et al., 2019). Equation numbers are the paper's.

The task discriminator is used only in training, so it belongs to the `adversarial` objective.
"""

import torch
from torch import Tensor, nn

from ...layers.classifier import Classifier
from ...layers.sentence_encoders import AttentionBlock, CnnEncoder, LstmEncoder, TransformerEncoder
from ..configuration import Head
from ..modeling import MultiTaskModel, MultiTaskOutput
from ..views import SequenceClassificationView
from .configuration_amtn import AmtnConfig


def _sentence_encoder(config: AmtnConfig) -> tuple[nn.Module, int]:
    """The configured encoder and the size of its vectors."""
    width = config.width
    if config.sentence_encoder == "cnn":
        size = config.num_filters * len(config.filter_windows)
        return CnnEncoder(width, config.num_filters, config.filter_windows), size
    if config.sentence_encoder == "lstm":
        return LstmEncoder(width, width // 2), width // 2 * 2
    blocks = [
        AttentionBlock(width, config.num_attention_heads, config.residual, config.intermediate_size, config.dropout)
        for _ in range(config.num_blocks)
    ]
    return TransformerEncoder(blocks, interactive=config.sentence_encoder == "interactive"), width


class AmtnPairEncoder(nn.Module):
    """From the token states of a joined pair to its representation S."""

    def __init__(self, config: AmtnConfig) -> None:
        super().__init__()
        self.sentences, size = _sentence_encoder(config)
        self.combination = nn.Linear(4 * size + config.width, config.width)

    def forward(self, states: Tensor, first: Tensor, second: Tensor, attentions: list[Tensor] | None = None) -> Tensor:
        a, b = self.sentences(states, first, second, attentions)  # equations 1 to 9
        return self.combination(torch.cat([a, b, a - b, a * b, states[:, 0]], -1)).relu()  # equation 10


class AmtnModel(MultiTaskModel):
    """The shared encoder with one classifier for each head."""

    config: AmtnConfig

    def __init__(self, config: AmtnConfig) -> None:
        super().__init__(config)
        self.feature_size = width = config.width
        encoder_width = config.get_text_config().hidden_size
        self.projection = nn.Identity() if encoder_width == width else nn.Linear(encoder_width, width, bias=False)
        self.shared = AmtnPairEncoder(config)
        heads = config.all_heads()
        self.private = nn.ModuleDict({head.name: AmtnPairEncoder(config) for head in heads if config.private_encoders})
        input_size = 2 * width if config.private_encoders else width
        self.heads = nn.ModuleDict(
            {
                head.name: Classifier(input_size, width, len(head.labels), config.dropout)
                for head in (heads[:1] if config.shared_classifier else heads)
            }
        )
        self.post_init()

    def run_head(  # type: ignore[override]
        self,
        head: Head,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        output_attentions: bool = False,
    ) -> MultiTaskOutput:
        """`attentions` are the shared blocks', each `[batch, heads, length, length]` over the joined pair."""
        states = self.projection(self.encode(input_ids, attention_mask, token_type_ids))
        first, second = self.segment_masks(input_ids, attention_mask)
        attentions: list[Tensor] | None = [] if output_attentions else None
        features = shared = self.shared(states, first, second, attentions)
        if self.config.private_encoders:
            features = torch.cat([shared, self.private[head.name](states, first, second)], -1)
        classifier = next(iter(self.heads.values())) if self.config.shared_classifier else self.heads[head.name]
        return MultiTaskOutput(
            logits=classifier(features),  # equation 11
            pooler_output=shared,
            last_hidden_state=states,
            attentions=tuple(attentions) if attentions else None,
        )


class AmtnForSequenceClassification(SequenceClassificationView, AmtnModel):
    """`AmtnModel` with `config.active_head` as its only output."""

    config: AmtnConfig
