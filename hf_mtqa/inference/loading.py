"""From a folder, a Hub id or a zoo name to a model and its tokenizer."""

import difflib
import json
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import HFValidationError, StrictDataclassError
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import (
    CONFIG_MAPPING,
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
from . import onnx_model, zoo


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
        if name not in zoo.zoo_names() and difflib.get_close_matches(name, zoo.zoo_names(), cutoff=0.8):
            raise unknown("zoo model", name, zoo.zoo_names()) from error
        raise MtqaError(
            f"{name} is not a folder, and could not be fetched from the Hub. "
            f"If it is a Hub id, run `hf download {name}` where there is a network. ({reason})"
        ) from error


def locate(name: str) -> str:
    """A zoo name stands for its folder in the package, unless a model lies in a folder of that name."""
    return str(zoo.ZOO / name) if name in zoo.zoo_names() and not (Path(name) / "config.json").exists() else name


def load_config(name: str) -> Any:
    name = locate(name)
    if Path(name).is_file():
        raise MtqaError(f"{name} is a file, but a model is a folder. Word vectors go in model.vectors.path.")
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise MtqaError(f"{name} is not a model: it has no config.json. If its run was cut short, use --resume.")
    with loading(name):
        model_type = PreTrainedConfig.get_config_dict(name)[0].get("model_type")
        if model_type in MODELS.names():
            MODELS.get(model_type)  # imports a plugin
        elif model_type and model_type not in CONFIG_MAPPING:
            raise MtqaError(f"{name} is a {model_type!r} model, which needs a plugin or a newer transformers.")
        return AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    with loading(name):
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def load_encoder(name: str, **settings: Any) -> Any:
    """Load a pretrained encoder. Only missing weights matter: transformers' report of an unused head is left out."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        with loading(name):
            encoder, report = AutoModel.from_pretrained(name, dtype=torch.float32, output_loading_info=True, **settings)
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise MtqaError(f"{name} lacks {len(missing)} of the encoder's weights, such as {missing[0]}.")
    return encoder


def settle_tokenizer(tokenizer: Any, max_length: int) -> None:
    """Make stock tools cut and split pairs as training did."""
    tokenizer.model_max_length = max_length
    tokenizer.split_special_tokens = tokenizer.init_kwargs["split_special_tokens"] = True
    tokenizer.padding_side = "right"


def base_weights(config: MultiTaskConfig, names: Container[str]) -> dict[str, torch.Tensor]:
    """Those of the base encoder's weights that a model with the weights `names` has."""
    weights = load_encoder(str(config.base_encoder)).state_dict(prefix="encoder.")
    return {name: weight for name, weight in weights.items() if name in names}


def _load_packed(directory: Path, config: MultiTaskConfig) -> tuple[Any, Any]:
    manifest = json.loads((directory / zoo.MANIFEST).read_text(encoding="utf-8"))
    if manifest["format_version"] > zoo.FORMAT_VERSION:
        raise MtqaError(f"{directory} has zoo format {manifest['format_version']}; upgrade hf_mtqa to read it.")
    with torch.random.fork_rng(devices=[]):  # loading should not move the caller's random numbers
        model = AutoModel.from_config(config, dtype=torch.float32)
    base = base_weights(config, model.state_dict())
    if zoo.checksum(base) != manifest["encoder_sha256"]:
        raise MtqaError(f"{config.base_encoder} no longer has the weights that {directory.name} was trained on.")
    model.load_state_dict(zoo.unpack(base, load_file(directory / zoo.TRAINED)))
    tokenizer = load_tokenizer(str(config.base_encoder))
    settle_tokenizer(tokenizer, manifest["max_length"])
    return model.eval(), tokenizer


def load_model(name: str) -> tuple[Any, Any]:
    """Load one of our checkpoints, or a stock question-answering or sequence-classification model."""
    name, config = locate(name), load_config(name)
    if (Path(name) / onnx_model.MANIFEST).is_file():
        return onnx_model.OnnxModel(Path(name), config), load_tokenizer(name)
    if (Path(name) / zoo.MANIFEST).is_file():
        with loading(name):
            return _load_packed(Path(name), config)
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
        model = auto.from_pretrained(name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False)
    return model, load_tokenizer(name)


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


def choose_head(model: Any, name: str | None, option: str = "--head") -> Head:
    """The named head. The name can be left out where there is only one."""
    heads = {head.name: head for head in heads_of(model.config, type(model).__name__)}
    if name is None and len(heads) > 1:
        raise MtqaError(f"This model has several heads; choose one with {option}: {', '.join(heads)}.")
    if name is not None and name not in heads:
        raise unknown("head", name, heads)
    return heads[name or next(iter(heads))]
