"""A word-level tokenizer that reloads from `tokenizer.json` without this package."""

from collections import Counter
from collections.abc import Iterable

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

SPECIAL_TOKENS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
# As in GloVe's vocabulary, "co-inventor" and "1,500" stay whole, and 's stands alone.
_WORD = r"'s\b|\w+(?:(?:[-./:=+*|^<>]|(?<=\d),(?=\d))\w+)*|\S"


def build_tokenizer(words: Iterable[str], lowercase: bool) -> PreTrainedTokenizerFast:
    """The special tokens take ids 0 to 3, and `words` follow in order."""
    vocabulary = {word: index for index, word in enumerate([*SPECIAL_TOKENS.values(), *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    steps = [normalizers.Replace("’", "'"), *([normalizers.Lowercase()] if lowercase else [])]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[(token, vocabulary[token]) for token in ("[CLS]", "[SEP]")],
    )
    names = ["input_ids", "token_type_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_input_names=names, **SPECIAL_TOKENS)


def count_words(texts: Iterable[str], lowercase: bool) -> Counter[str]:
    """Count words as `build_tokenizer` will cut them."""
    backend = build_tokenizer([], lowercase).backend_tokenizer
    normalize, split = backend.normalizer.normalize_str, backend.pre_tokenizer.pre_tokenize_str
    return Counter(word for text in texts for word, _ in split(normalize(text)))
