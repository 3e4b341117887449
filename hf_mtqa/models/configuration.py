"""What every multi-task configuration holds: an encoder and an ordered list of named heads."""

import dataclasses
import os
from pathlib import Path
from typing import Any, ClassVar

from huggingface_hub.dataclasses import strict
from pydantic import field_validator
from torch import nn
from transformers import CONFIG_MAPPING, AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ..errors import MtqaError, unknown
from ..registry import ENCODERS
from ..settings import Settings
from .companions import write_companions

FORMAT_VERSION = 1


class Head(Settings):
    """One output of a model. A head with labels classifies a pair; one without points at a span."""

    name: str
    task: str = "pair-classification"
    labels: tuple[str, ...] = ()
    settings: dict[str, Any] = {}

    @field_validator("name")
    @classmethod
    def _usable_as_attribute(cls, name: str) -> str:
        if not name or "." in name or hasattr(nn.ModuleDict(), name):
            raise MtqaError(f"{name!r} cannot name a head: it is empty, has a dot or is reserved by torch.")
        return name

    @field_validator("labels")
    @classmethod
    def _distinct(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if len(labels) == 1 or len({label.casefold() for label in labels}) < len(labels):
            raise MtqaError(f"A head needs two or more distinct labels, not {list(labels)}.")
        return labels


@strict
class MultiTaskConfig(PreTrainedConfig):
    """Base of the architectures' configurations.

    Args:
        encoder_config: Any model that gives `last_hidden_state`.
        heads: Dicts with `name`, `task`, `labels` and the task's `settings`. A list, as JSON keys get sorted.
        active_head: The head that answers when a call names none; by default the first that fits.
        single_logit: Let `...ForSequenceClassification` give a two-label head's log-odds, as rerankers expect.
        cls_token_id, sep_token_id: Where the joined pair is split. Not every tokenizer has segment ids.
        base_encoder: The Hub id that the encoder started from.
    """

    sub_configs_defaults = {"encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")}
    encodes_texts_apart: ClassVar[bool] = False
    """Whether the model also takes the two texts as separate sequences, which lets questions share a passage."""

    encoder_config: dict | PreTrainedConfig | None = None
    heads: list[dict] = dataclasses.field(default_factory=list)
    active_head: str | None = None
    single_logit: bool = False
    cls_token_id: int = 101
    sep_token_id: int = 102
    base_encoder: str | None = None
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        encoder_type = self.encoder_config.get("model_type") if isinstance(self.encoder_config, dict) else None
        if encoder_type and encoder_type not in CONFIG_MAPPING:
            ENCODERS.get(encoder_type)  # imports a plugin
        super().__post_init__(**kwargs)

    def validate_format_version(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise MtqaError(f"This checkpoint has format {self.format_version}; upgrade hf_mtqa to read it.")

    def validate_heads(self) -> None:
        names = [head.name for head in self.all_heads()]
        if len(set(names)) < len(names):
            raise MtqaError(f"Head names must differ: {names}.")
        if self.active_head is not None and self.active_head not in names:
            raise unknown("active_head", self.active_head, names)

    def require(self, condition: bool, field: str, expected: str) -> None:
        if not condition:
            raise MtqaError(f"{field} must be {expected}, not {getattr(self, field)!r}.")

    def all_heads(self) -> list[Head]:
        return [Head.parse(head, "heads") for head in self.heads]

    def get_head(self, name: str | None = None) -> Head:
        heads = {head.name: head for head in self.all_heads()}
        name = name or self.active_head or next(iter(heads), "")
        if name not in heads:
            raise unknown("head", name, heads)
        return heads[name]

    def get_text_config(self, *args: Any, **kwargs: Any) -> Any:
        return self.encoder_config

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing: transformers calls this on a `trust_remote_code` load, and would then copy our sources."""

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        write_companions(self, Path(save_directory))
        super().save_pretrained(save_directory, **kwargs)
