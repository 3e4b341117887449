"""The interface of a task."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from ..errors import MtqaError
from ..metrics.tally import Tally
from ..models.configuration import Head
from ..registry import TASKS
from ..settings import Settings
from .encoding import Feature, PairEncoder

Prediction = dict[str, Any]
Item = Sequence[Feature]
"""Rows that training keeps in one batch. A batch size counts items."""


class Task:
    """Has no weights. Its settings are saved with its head."""

    kind: ClassVar[str]  # of example: "pair" or "span"
    settings_class: ClassVar[type[Settings]]
    main_metric: ClassVar[tuple[str, float]]  # the name and best value of the metric that chooses checkpoints

    settings: Any

    def __init__(self, head: Head, tokenizer: Any, config: Any) -> None:
        self.head = head
        self.settings = self.settings_class.parse(head.settings, f"tasks.{head.name}.settings")
        self.encoder = PairEncoder(tokenizer, apart=getattr(config, "encodes_texts_apart", False))
        self.check_length(self.settings.max_length, config)

    def check_length(self, length: int, config: Any) -> None:
        encoder = config.get_text_config()
        least, most = self.encoder.num_special + 2, getattr(encoder, "max_position_embeddings", None)
        if most is not None and most % 8 == 2:  # RoBERTa and MPNet count positions from 2
            most -= 2
        if length < least or (most is not None and length > most):
            limits = f"at least {least}" if most is None else f"from {least} to {most}"
            raise MtqaError(
                f"The max_length of head {self.head.name!r} must be {limits} for this encoder, not {length}."
            )

    def list_key(self, example: Any) -> Hashable | None:
        """Neighbouring examples with the same key are decoded together."""
        return None

    def check_labelled(self, examples: Sequence[Any]) -> None:
        """Raise, before any work is spent on them, if `examples` cannot be scored."""
        raise NotImplementedError

    def featurize(self, examples: Sequence[Any]) -> list[list[Feature]]:
        """The rows that predict each example."""
        raise NotImplementedError

    def training_items(self, examples: Sequence[Any]) -> list[Item]:
        raise NotImplementedError

    def targets(self, features: Sequence[Feature]) -> dict[str, Tensor]:
        """The arguments that make the model return a loss."""
        raise NotImplementedError

    def loss(self, output: Any, items: Sequence[Item], inputs: Any) -> Tensor:
        """The mean loss of `items`, from which the model's `inputs` were made."""
        return output.loss

    def unbatch(self, output: Any) -> np.ndarray:
        """The part of the model's output that `decode` needs, with one entry for each row."""
        raise NotImplementedError

    def decode(
        self, examples: Sequence[Any], features: Sequence[Sequence[Feature]], outputs: Sequence[Sequence[np.ndarray]]
    ) -> list[Prediction]:
        raise NotImplementedError

    def tally(self, examples: Sequence[Any], predictions: Sequence[Prediction]) -> Tally:
        raise NotImplementedError


def task_for(head: Head, tokenizer: Any, config: Any) -> Task:
    return TASKS.get(head.task)(head, tokenizer, config)
