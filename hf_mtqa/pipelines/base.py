"""What the pipelines share: the forms of input, the choice of a head, and streaming."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from transformers import Pipeline

from ..data.examples import Example
from ..errors import MtqaError, unknown
from ..inference.batching import windows
from ..inference.loading import heads_of
from ..inference.predictor import Predictor
from ..models.configuration import Head
from ..registry import TASKS
from ..tasks.base import Prediction, Task, task_for


class TruncationWarning(UserWarning):
    """Some text was longer than the model's limit."""


def fields(value: Any, names: tuple[str, str], where: str) -> tuple[Any, Any]:
    """The two parts of one input, given as a dict or a pair."""
    if isinstance(value, Mapping) and all(name in value for name in names):
        return value[names[0]], value[names[1]]
    if isinstance(value, list | tuple) and len(value) == 2:
        return value[0], value[1]
    raise MtqaError(f"{where} must be a dict with {names[0]} and {names[1]}, not {value!r:.80}.")


class StreamingPipeline(Pipeline):
    """Runs inputs in bounded windows, each sorted by length into batches, and answers in input order."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    kind: ClassVar[str] = "pair"
    input_names: ClassVar[tuple[str, str]]
    forced_settings: ClassVar[dict[str, Any]] = {}
    setting_options: ClassVar[dict[str, str]] = {"max_length": "max_length", "threshold": "threshold"}
    """The options of a call that change a setting of the head, with that setting's name."""
    output_options: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._tasks: dict[str, Task] = {}
        super().__init__(*args, **{key: value for key, value in kwargs.items() if key != "trust_remote_code"})
        self.model.eval()
        self._task(self._forward_params)  # so that a wrong head or setting fails now

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        forward = ("head", "token_budget", *self.setting_options)
        for name in options:
            if name not in (*forward, *self.output_options):
                raise unknown("option", name, (*forward, *self.output_options))
        given = {name: value for name, value in options.items() if value is not None}
        return {}, *({name: given[name] for name in names if name in given} for names in (forward, self.output_options))  # type: ignore[return-value]

    def suitability(self, head: Head) -> Any:
        """Unless one is named, the first head of the right kind with the highest value answers."""
        return 0

    def _head(self, name: str | None) -> Head:
        heads = heads_of(self.model.config, type(self.model).__name__)
        fitting = {head.name: head for head in heads if TASKS.get(head.task).kind == self.kind}
        if not fitting:
            raise MtqaError(f"This model has no {self.kind} head, only {', '.join(head.name for head in heads)}.")
        if name is not None and name not in fitting:
            raise unknown(f"{self.kind} head", name, fitting)
        active = fitting.get(name or getattr(self.model.config, "active_head", None) or "")
        return active or max(fitting.values(), key=self.suitability)

    def _task(self, options: Mapping[str, Any]) -> Task:
        head = self._head(options.get("head"))
        changes = {setting: options[name] for name, setting in self.setting_options.items() if name in options}
        head = head.model_copy(update={"settings": head.settings | changes | self.forced_settings})
        if (key := repr(head)) not in self._tasks:  # building a task copies the tokenizer, so the last one is kept
            self._tasks = {key: task_for(head, self.tokenizer, self.model.config)}
        return self._tasks[key]

    def preprocess(self, value: Any, number: int = 0) -> Sequence[Example]:
        """The examples that make up one input."""
        raise NotImplementedError

    def _forward(self, examples: Sequence[Example], **options: Any) -> list[Prediction]:
        predictions = list(Predictor(self.model, self._task(options), options.get("token_budget")).predict(examples))
        if any(prediction["truncated"] for prediction in predictions):
            message = "Some text was cut to the model's length limit; those results have `truncated: True`."
            warnings.warn(message, TruncationWarning, stacklevel=2)
        return predictions

    def postprocess(self, predictions: Sequence[Prediction], examples: Sequence[Any] = (), **options: Any) -> Any:
        """The result for one input."""
        raise NotImplementedError

    @staticmethod
    def result(prediction: Prediction, *keys: str) -> dict[str, Any]:
        return {key: prediction[key] for key in keys} | ({"truncated": True} if prediction["truncated"] else {})

    def _stream(self, inputs: Iterable[Any], forward: dict[str, Any], output: dict[str, Any]) -> Iterator[Any]:
        prepared = (self.preprocess(value, number) for number, value in enumerate(inputs))
        for window in windows(prepared, lambda examples: sum(len(text) for e in examples for text in e.texts)):
            predictions = iter(self._forward([example for examples in window for example in examples], **forward))
            for examples in window:
                yield self.postprocess(list(islice(predictions, len(examples))), examples, **output)

    def from_parts(self, first: Any, second: Any) -> Any:
        """Turn the two named arguments into one input or a list. A single text pairs with each of the other's."""
        lists = [list(part) for part in (first, second) if isinstance(part, Iterable) and not isinstance(part, str)]
        if not lists:
            return dict(zip(self.input_names, (first, second), strict=True))
        if len({len(part) for part in lists}) > 1:
            raise MtqaError(f"There are {len(lists[0])} of {self.input_names[0]}, but {len(lists[1])} of the other.")
        firsts = [first] * len(lists[0]) if isinstance(first, str) else lists[0]
        seconds = [second] * len(lists[0]) if isinstance(second, str) else lists[-1]
        return [dict(zip(self.input_names, both, strict=True)) for both in zip(firsts, seconds, strict=True)]

    def __call__(
        self, *args: Any, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """One input gives one result, a list gives a list, and a generator or a `Dataset` gives an iterator.

        `batch_size` and `num_workers` are accepted and unused: `token_budget` sizes the batches.
        """
        parts = [*args, *(options.pop(name) for name in self.input_names if name in options)]
        if len(parts) not in (1, 2) or (len(parts) == 1 and (not args or isinstance(parts[0], str | None))):
            raise MtqaError(f"Give both {' and '.join(self.input_names)}: as arguments, in a dict, or in many dicts.")
        inputs = self.from_parts(*parts) if len(parts) == 2 else parts[0]
        _, forward, output = self._sanitize_parameters(**options)
        forward, output = self._forward_params | forward, self._postprocess_params | output
        if isinstance(inputs, Mapping) or (isinstance(inputs, tuple) and inputs and isinstance(inputs[0], str)):
            return next(self._stream([inputs], forward, output))
        results = self._stream(inputs, forward, output)
        return list(results) if isinstance(inputs, list | tuple | np.ndarray) else results

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """The stock method would copy this file into the folder, and make loading it need `trust_remote_code`."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.tokenizer.save_pretrained(save_directory)
