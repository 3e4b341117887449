"""Settings of the word-vector encoder."""

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig


@strict
class WordVectorsConfig(PreTrainedConfig):
    """A table of `vocab_size` vectors, each `hidden_size` wide."""

    model_type = "word-vectors"

    vocab_size: int = 4
    hidden_size: int = 300
    initializer_range: float = 0.4  # about the spread of GloVe's values
