"""Running one head over examples."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import distributed

from ..data.examples import Example
from ..errors import MtqaError
from ..metrics.tally import Tally
from ..tasks.base import Prediction, Task
from ..tasks.calibration import Goal
from ..tasks.classification import PairClassification
from ..tasks.encoding import Feature
from .batching import token_batches, windows
from .onednn import fast_linear_layers


def default_token_budget(device: torch.device) -> int:
    """On a CPU a batch should stay in cache; a GPU wants work to fill it."""
    return 1024 if device.type == "cpu" else 32768


class Predictor:
    """Streams predictions in input order. With `shared`, the processes of a distributed run split the batches."""

    def __init__(self, model: Any, task: Task, token_budget: int | None = None, shared: bool = False) -> None:
        if token_budget is not None and token_budget < 1:
            raise MtqaError(f"The token budget must be positive, not {token_budget}.")
        self.model, self.task = model, task
        self.token_budget = token_budget or default_token_budget(model.device)
        if token_budget is None and task.encoder.apart and model.device.type == "cpu":
            self.token_budget *= 4  # rows share passages, and an LSTM needs rows to keep busy
        self.shared = shared and distributed.is_initialized()

    def _batches(self, features: Sequence[Feature]) -> list[list[int]]:
        lengths = [len(feature) + self.task.encoder.num_special for feature in features]
        # Sorting by content too puts a passage's questions together, and makes batches independent of input order.
        keys = [
            (len(f.second) if self.task.encoder.apart else len(f), f.second.tobytes(), f.first.tobytes())
            for f in features
        ]
        order = sorted(range(len(features)), key=keys.__getitem__)
        if self.task.encoder.apart:  # a passage in two batches would be encoded twice
            return token_batches(order, lengths, self.token_budget, lambda index: keys[index][1])
        return token_batches(order, lengths, self.token_budget)

    @torch.inference_mode()
    def _forward(self, features: Sequence[Feature]) -> np.ndarray:
        inputs = {name: tensor.to(self.model.device) for name, tensor in self.task.encoder.collate(features).items()}
        ours = hasattr(self.model, "run")
        with fast_linear_layers(self.model.device):
            output = self.model.run(head=self.task.head.name, **inputs) if ours else self.model(**inputs)
        return self.task.unbatch(output)

    def run(self, features: Sequence[Sequence[Feature]]) -> list[list[np.ndarray]]:
        """The model's output for each row of each example."""
        rows = [row for example in features for row in example]
        batches = self._batches(rows)
        if self.shared:
            batches = batches[distributed.get_rank() :: distributed.get_world_size()]
        outputs: dict[int, np.ndarray] = {}
        for batch in batches:
            outputs.update(zip(batch, self._forward([rows[index] for index in batch]), strict=True))
        if self.shared:
            parts: list[Any] = [None] * distributed.get_world_size()
            distributed.all_gather_object(parts, outputs)
            outputs = {index: output for part in parts for index, output in part.items()}
        ordered = (outputs[index] for index in range(len(rows)))
        return [list(islice(ordered, len(example))) for example in features]

    def predict_windows(self, examples: Iterable[Example]) -> Iterator[tuple[list[Example], list[Prediction]]]:
        for window in windows(examples, lambda example: sum(map(len, example.texts)), self.task.list_key):
            features = self.task.featurize(window)
            yield window, self.task.decode(window, features, self.run(features))

    def predict(self, examples: Iterable[Example]) -> Iterator[Prediction]:
        for _, predictions in self.predict_windows(examples):
            yield from predictions

    def calibrate(self, examples: Sequence[Any], goal: Goal) -> tuple[dict[str, Any], Tally]:
        """Fit a two-label task to labelled examples. Returns the settings that changed, and the fitted scores."""
        assert isinstance(self.task, PairClassification)
        features = self.task.featurize(examples)
        outputs = self.run(features)
        fitted = self.task.calibrate(examples, features, outputs, goal)
        return fitted, self.task.tally(examples, self.task.decode(examples, features, outputs))

    def evaluate(self, examples: Sequence[Example]) -> Tally:
        return self.task.tally(examples, list(self.predict(examples)))
