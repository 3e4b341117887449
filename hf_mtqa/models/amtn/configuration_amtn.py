"""AMTN's settings. The defaults are the paper's."""

import dataclasses

from huggingface_hub.dataclasses import strict

from ...errors import MtqaError
from ..configuration import MultiTaskConfig

SENTENCE_ENCODERS = ("interactive", "transformer", "cnn", "lstm")


@strict
class AmtnConfig(MultiTaskConfig):
    """Configuration of the Adversarial Multi-Task Network (Zhou et al., 2019).

    Args:
        hidden_size: Width of the layers above the encoder, by default its own. Another adds a projection.
        sentence_encoder: `interactive`, or a baseline of section 3.4: `transformer`, `cnn` or `lstm`.
        num_blocks, num_attention_heads: Size of the two Transformer variants.
        residual: Add a skip connection and LayerNorm to each block. The paper's equations have neither.
        intermediate_size: Width of a feed-forward layer in each block; 0 for none, as in the equations.
        num_filters, filter_windows: Size of the CNN.
        shared_classifier: One classifier for all heads: the paper's Single-Task Network.
        private_encoders: Give each head its own sentence encoder and combination layer beside the shared ones.
    """

    model_type = "amtn"

    hidden_size: int | None = None
    sentence_encoder: str = "interactive"
    num_blocks: int = 3
    num_attention_heads: int = 16
    residual: bool = False
    intermediate_size: int = 0
    num_filters: int = 256
    filter_windows: list[int] = dataclasses.field(default_factory=lambda: [3, 4, 5])
    shared_classifier: bool = False
    private_encoders: bool = False
    dropout: float | int = 0.1

    @property
    def width(self) -> int:
        return self.hidden_size or self.get_text_config().hidden_size

    def validate_layers(self) -> None:
        self.require(self.sentence_encoder in SENTENCE_ENCODERS, "sentence_encoder", f"one of {SENTENCE_ENCODERS}")
        self.require(self.width > 1, "hidden_size", "at least 2")
        for field in ("num_blocks", "num_attention_heads", "num_filters"):
            self.require(getattr(self, field) > 0, field, "positive")
        self.require(self.intermediate_size >= 0, "intermediate_size", "0 or more")
        self.require(min(self.filter_windows, default=0) > 0, "filter_windows", "a list of positive sizes")
        self.require(0 <= self.dropout < 1, "dropout", "in [0, 1)")
        if self.sentence_encoder in ("interactive", "transformer"):
            self.require(
                self.width % self.num_attention_heads == 0, "num_attention_heads", f"a divisor of {self.width}"
            )

    def validate_classifiers(self) -> None:
        sizes = {head.name: len(head.labels) for head in self.all_heads()}
        if 0 in sizes.values():
            raise MtqaError(f"AMTN classifies pairs, so each head needs labels: {sizes}. Use DCN for spans.")
        if self.shared_classifier and len(set(sizes.values())) > 1:
            raise MtqaError(f"shared_classifier needs heads with equally many labels, not {sizes}.")
