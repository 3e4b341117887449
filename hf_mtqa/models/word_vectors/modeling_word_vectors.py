"""Word vectors as one more encoder."""

from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from .configuration_word_vectors import WordVectorsConfig


class WordVectorsModel(PreTrainedModel):
    """Looks each word up, without regard to its context."""

    config: WordVectorsConfig
    _supports_sdpa = True
    _input_embed_layer = "vectors"

    def __init__(self, config: WordVectorsConfig) -> None:
        super().__init__(config)
        self.vectors = nn.Embedding(config.vocab_size, config.hidden_size)
        self.post_init()

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, token_type_ids: Tensor | None = None
    ) -> BaseModelOutput:
        return BaseModelOutput(last_hidden_state=self.vectors(input_ids))
