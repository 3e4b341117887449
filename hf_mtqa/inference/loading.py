"""From a folder or a Hub id to a model and its tokenizer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import HFValidationError, StrictDataclassError
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForQuestionAnswering,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedConfig,
)

from ..errors import MtqaError, unknown
from ..models.configuration import Head, MultiTaskConfig
from ..registry import MODELS


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn the ways in which loading `name` can fail into one line."""
    try:
        yield
    except StrictDataclassError as error:
        raise MtqaError(f"{name}: {error.__cause__ or error}") from error
    except (OSError, HFValidationError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        if Path(name).is_dir():
            raise MtqaError(f"Cannot load the model in {name}: {reason}") from error
        raise MtqaError(
            f"{name} is not a folder, and could not be fetched from the Hub. "
            f"If it is a Hub id, run `hf download {name}` where there is a network. ({reason})"
        ) from error


def load_config(name: str) -> Any:
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise MtqaError(f"{name} is not a model: it has no config.json. If its run was cut short, use --resume.")
    with loading(name):
        model_type = PreTrainedConfig.get_config_dict(name)[0].get("model_type")
        if model_type in MODELS.names():
            MODELS.get(model_type)  # imports a plugin
        return AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    with loading(name):
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def load_model(name: str, **kwargs: Any) -> tuple[Any, Any]:
    """Load one of our checkpoints, or a stock question-answering or sequence-classification model."""
    config = load_config(name)
    architecture = "".join(config.architectures or [])
    if isinstance(config, MultiTaskConfig):
        auto = AutoModel
    elif architecture.endswith("ForQuestionAnswering"):
        auto = AutoModelForQuestionAnswering
    elif architecture.endswith("ForSequenceClassification"):
        auto = AutoModelForSequenceClassification
    else:
        raise MtqaError(f"{name} is an encoder without a trained head. Train it first, as a recipe's model.encoder.")
    with loading(name):
        options = {"dtype": torch.float32, "use_safetensors": True, "trust_remote_code": False}
        return auto.from_pretrained(name, **options | kwargs), load_tokenizer(name)


def heads_of(config: Any, architecture: str = "") -> list[Head]:
    """A stock model counts as having one head, `default`."""
    if isinstance(config, MultiTaskConfig):
        return config.all_heads()
    length = min(getattr(config, "max_position_embeddings", 512) // 8 * 8, 512)
    if (architecture or "".join(config.architectures or [])).endswith("ForQuestionAnswering"):
        return [Head(name="default", task="extractive-qa", settings={"max_length": min(length, 384)})]
    if config.num_labels == 1:
        return [Head(name="default", task="answer-ranking", labels=("no", "yes"), settings={"max_length": length})]
    labels = tuple(config.id2label[index] for index in range(config.num_labels))
    return [Head(name="default", labels=labels, settings={"max_length": length})]


def choose_head(model: Any, name: str | None) -> Head:
    """The named head. The name can be left out where there is only one."""
    heads = {head.name: head for head in heads_of(model.config, type(model).__name__)}
    if name is None and len(heads) > 1:
        raise MtqaError(f"This model has several heads; choose one with --head: {', '.join(heads)}.")
    if name is not None and name not in heads:
        raise unknown("head", name, heads)
    return heads[name or next(iter(heads))]
