"""From a recipe to the model that training starts with."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from huggingface_hub.errors import StrictDataclassError

from ..data.examples import Pair
from ..data.labels import class_of, infer_labels
from ..data.vocabulary import build_vocabulary
from ..errors import MtqaError, unknown
from ..inference.loading import load_config, load_encoder, load_model, load_tokenizer, settle_tokenizer
from ..models.configuration import Head, MultiTaskConfig
from ..models.modeling import MultiTaskModel
from ..models.views import registered_model
from ..models.word_vectors import WordVectorsConfig, WordVectorsModel
from ..models.word_vectors.tokenization_word_vectors import SPECIAL_TOKENS, build_tokenizer, count_words
from ..registry import ENCODERS, TASKS
from ..settings import parse_options
from ..tasks.classification import FITTED_SETTINGS
from .recipe import WORD_VECTORS, Recipe
from .recipe_files import resolve_path
from .splits import Splits

logger = logging.getLogger(__name__)


class Start(NamedTuple):
    model: MultiTaskModel
    tokenizer: Any
    unknown_rates: dict[str, dict[str, float]]


def _head(recipe: Recipe, name: str, splits: Splits, old: Head | None) -> Head:
    """A head that the starting checkpoint has keeps its labels and settings, unless the recipe gives others."""
    task = recipe.tasks[name]
    task_class = TASKS.get(task.type)
    old = old if old and old.task == task.type else None
    labels: tuple[str, ...] = ()
    if task_class.kind == "pair":
        pairs = (pair for pair in splits.train if isinstance(pair, Pair))
        labels = task.labels or (old.labels if old else infer_labels(pairs, f"tasks.{name}.labels"))
        if [class_of(label) for label in labels] == ["1", "0"]:
            raise MtqaError(f"tasks.{name}.labels: the positive label comes last, so write {list(labels[::-1])}.")
    kept = {key: value for key, value in (old.settings if old else {}).items() if key not in FITTED_SETTINGS}
    settings = task_class.settings_class.parse(kept | task.settings, f"tasks.{name}.settings")
    head = {"name": name, "task": task.type, "labels": labels, "settings": settings.model_dump(mode="json")}
    return Head.parse(head, f"tasks.{name}")


def _encoder_settings(recipe: Recipe, config: Any) -> dict[str, Any]:
    for key in recipe.model.encoder_settings:
        if not hasattr(config, key):
            raise unknown("key in model.encoder_settings:", key, config.to_dict())
    return recipe.model.encoder_settings


def _training_texts(data: Mapping[str, Splits]) -> list[str]:
    return list(dict.fromkeys(text for splits in data.values() for example in splits.train for text in example.texts))


def _word_encoder(recipe: Recipe, data: Mapping[str, Splits]) -> tuple[Any, Any, dict]:
    """The vocabulary comes from the training texts. With no file, the vectors start at random."""
    options = recipe.model.vectors
    if recipe.model.encoder_settings:
        raise MtqaError("model.encoder_settings are for a Hub encoder. Word vectors are set up in model.vectors.")
    counts = count_words(_training_texts(data), options.lowercase)
    words, table = sorted(counts), None
    rates: dict[str, dict[str, float]] = {}
    if options.path is not None:
        path = resolve_path(options.path, recipe)
        vectors, rates = build_vocabulary(counts, path, options.unknown_words, options.keep_first)
        words = [word for word in vectors if word not in SPECIAL_TOKENS.values()]
        table = torch.from_numpy(np.stack([vectors[word] for word in words]))
        for level, rate in rates.items():
            logger.info("Unknown after %s: %.2f%% of words, %.2f%% of tokens", level, *(100 * r for r in rate.values()))
    size, special = options.size if table is None else table.shape[1], len(SPECIAL_TOKENS)
    encoder = WordVectorsModel(WordVectorsConfig(vocab_size=special + len(words), hidden_size=size))
    with torch.no_grad():
        encoder.vectors.weight[:special] = 0  # so an unknown word is zero, as in the DCN paper
        if table is not None:
            encoder.vectors.weight[special:] = table
    return encoder, build_tokenizer(words, options.lowercase), rates


def _new_model(recipe: Recipe, data: Mapping[str, Splits]) -> Start:
    model_class, name = registered_model(recipe.model.type or "amtn", recipe.model.settings), str(recipe.model.encoder)
    heads = [_head(recipe, task, splits, None).model_dump(mode="json") for task, splits in data.items()]
    settings = recipe.model.settings | {"heads": heads}
    if name == WORD_VECTORS:
        encoder, tokenizer, rates = _word_encoder(recipe, data)
    elif name in ENCODERS.names():
        build = ENCODERS.get(name)
        options = parse_options(build, recipe.model.encoder_settings, "model.encoder_settings")
        (encoder, tokenizer), rates = build(_training_texts(data), **options), {}
    else:
        config = load_config(name)
        if isinstance(config, MultiTaskConfig):
            raise MtqaError(f"{name} is a whole model, not an encoder. Give it as model.init.")
        encoder, tokenizer, rates = load_encoder(name, **_encoder_settings(recipe, config)), load_tokenizer(name), {}
        settings["base_encoder"] = None if Path(name).exists() else name
    return Start(model_class.from_encoder(encoder, tokenizer, **settings), tokenizer, rates)


def _add_words(model: MultiTaskModel, tokenizer: Any, recipe: Recipe, data: Mapping[str, Splits]) -> Start:
    """Give a model over word vectors the words of its new data too. Those it has keep their vectors."""
    encoder, fresh, rates = _word_encoder(recipe, data)
    table, known, found = model.encoder.vectors.weight.detach(), tokenizer.get_vocab(), fresh.get_vocab()
    same_case = len({t.backend_tokenizer.normalizer.normalize_str("A") for t in (tokenizer, fresh)}) == 1
    if table.shape[1] != encoder.config.hidden_size or not same_case:
        raise MtqaError(f"model.vectors must have the width and the lowercase setting of {recipe.model.init}.")
    new = sorted(found.keys() - known.keys())
    rows = torch.cat([table, encoder.vectors.weight.detach()[[found[word] for word in new]]])
    model.encoder.vectors = torch.nn.Embedding.from_pretrained(rows, freeze=False)
    model.encoder.config.vocab_size = model.config.get_text_config().vocab_size = len(rows)
    words = sorted(known, key=known.get)[len(SPECIAL_TOKENS) :] + new
    return Start(model, build_tokenizer(words, recipe.model.vectors.lowercase), rates)


def _continued_model(recipe: Recipe, data: Mapping[str, Splits]) -> Start:
    """Keep the shared weights. A head starts from its namesake, or else from the first that has its task and size."""
    name = str(recipe.model.init)
    old, tokenizer = load_model(name)
    if not isinstance(old, MultiTaskModel):
        raise MtqaError(f"{name} is not an hf_mtqa checkpoint. Give it as model.encoder.")
    if recipe.model.type not in (None, old.config.model_type):
        raise MtqaError(f"model.type is {recipe.model.type}, but {name} is a {old.config.model_type} model.")
    old_heads = {head.name: head for head in old.config.all_heads()}
    heads = [_head(recipe, task, splits, old_heads.get(task)) for task, splits in data.items()]
    fields = old.config.to_dict() | {"heads": [head.model_dump(mode="json") for head in heads], "active_head": None}
    fields["encoder_config"] |= _encoder_settings(recipe, old.config.get_text_config())
    model_class = registered_model(old.config.model_type, recipe.model.settings)
    model = model_class(model_class.config_class(**fields | recipe.model.settings))

    donors = {}
    for head in heads:
        fitting = [n for n, h in old_heads.items() if (h.task, len(h.labels)) == (head.task, len(head.labels))]
        donors[head.name] = head.name if head.name in fitting else next(iter(fitting), None)
    saved, weights, untrained = old.state_dict(), model.state_dict(), set()
    for key, tensor in weights.items():
        module, *rest = key.split(".")
        if rest and rest[0] in donors and isinstance(getattr(model, module), torch.nn.ModuleDict):
            rest[0] = donors[rest[0]] or ""
        source = saved.get(".".join([module, *rest]))
        if source is not None and source.shape != tensor.shape:
            raise MtqaError(f"model.settings change the shape of {key}, so it cannot start from {name}.")
        weights[key] = tensor if source is None else source
        if source is None:
            untrained.add(".".join(key.split(".")[:2]))
    model.load_state_dict(weights)
    if untrained:
        logger.info("Not in %s, and so starting at random: %s", name, ", ".join(sorted(untrained)))
    if isinstance(model.encoder, WordVectorsModel) and recipe.model.encoder == WORD_VECTORS:
        return _add_words(model, tokenizer, recipe, data)
    return Start(model, tokenizer, {})


def build_model(recipe: Recipe, data: Mapping[str, Splits]) -> Start:
    try:
        start = (_continued_model if recipe.model.init else _new_model)(recipe, data)
    except StrictDataclassError as error:
        raise MtqaError(f"model.settings: {error.__cause__ or error}") from error
    settle_tokenizer(start.tokenizer, start.model.config.get_head().settings["max_length"])
    return start
