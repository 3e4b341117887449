"""An encoder: a convolution over letters, which needs no download."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, BertTokenizer, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput


class LettersConfig(PreTrainedConfig):
    model_type = "letters"  # the entry point's name, by which a checkpoint finds this module again

    vocab_size: int = 100
    hidden_size: int = 32


class LettersModel(PreTrainedModel):
    config: LettersConfig
    _supports_sdpa = True

    def __init__(self, config: LettersConfig) -> None:
        super().__init__(config)
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.convolution = nn.Conv1d(config.hidden_size, config.hidden_size, 5, padding="same")
        self.norm = nn.LayerNorm(config.hidden_size)
        self.post_init()

    def forward(self, input_ids: Tensor, attention_mask: Tensor, **unused: Any) -> BaseModelOutput:
        letters = self.embed_tokens(input_ids) * attention_mask[..., None]
        return BaseModelOutput(last_hidden_state=self.norm(self.convolution(letters.mT).mT).relu())


AutoConfig.register("letters", LettersConfig)
AutoModel.register(LettersConfig, LettersModel)


def build(texts: Sequence[str], *, width: int = 32) -> tuple[LettersModel, BertTokenizer]:
    letters = sorted({letter for text in texts for letter in text.lower() if not letter.isspace()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})
    return LettersModel(LettersConfig(vocab_size=len(tokens), hidden_size=width)), tokenizer
