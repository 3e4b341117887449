"""What the pipelines share: the forms of input, the choice of a head, and streaming."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from transformers import Pipeline

from ..data.examples import Example
from ..errors import MtqaError, unknown
from ..inference.batching import windows
from ..inference.loading import heads_of
from ..inference.predictor import Predictor
from ..inference.zoo import DEFAULTS
from ..models.configuration import Head
from ..registry import TASKS
from ..tasks.base import Prediction, Task, task_for


class TruncationWarning(UserWarning):
    """Some text was longer than the model's limit."""


def is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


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
    default_model: ClassVar[str] = DEFAULTS["pair"]
    input_names: ClassVar[tuple[str, str]]
    forced_settings: ClassVar[dict[str, Any]] = {}
    setting_options: ClassVar[dict[str, str]] = {"max_length": "max_length", "threshold": "threshold"}
    """The options of a call that change a setting of the head, with that setting's name."""
    input_options: ClassVar[tuple[str, ...]] = ()
    output_options: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._tasks: dict[str, Task] = {}
        super().__init__(*args, **{key: value for key, value in kwargs.items() if key != "trust_remote_code"})
        self.model.eval()
        self._task(self._forward_params)  # so that a wrong head or setting fails now

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        stages = self.input_options, ("head", "token_budget", *self.setting_options), self.output_options
        known = [name for names in stages for name in names]
        for name in options:
            if name not in known:
                raise unknown("option", name, known)
        for name in ("top_k", "token_budget"):
            if (value := options.get(name)) is not None and not (isinstance(value, Integral) and int(value) > 0):
                raise MtqaError(f"{name} must be a whole number from 1, not {value!r}.")
        return tuple({name: options[name] for name in names if options.get(name) is not None} for names in stages)

    def suitability(self, head: Head) -> Any:
        """Unless one is named, the first head of the right kind with the highest value answers."""
        return 0

    def _head(self, name: str | None) -> Head:
        heads = heads_of(self.model.config, type(self.model).__name__)
        fitting = {head.name: head for head in heads if TASKS.get(head.task).kind == self.kind}
        if not fitting:
            raise MtqaError(f"This model has no {self.kind} head, only {', '.join(head.name for head in heads)}.")
        if name is not None and name not in fitting:
            raise MtqaError(f"This model has no {self.kind} head {name!r}. Known: {', '.join(fitting)}.")
        active = fitting.get(name or getattr(self.model.config, "active_head", None) or "")
        return active or max(fitting.values(), key=self.suitability)

    def _task(self, options: Mapping[str, Any]) -> Task:
        head = self._head(options.get("head"))
        changes = {setting: options[name] for name, setting in self.setting_options.items() if name in options}
        head = head.model_copy(update={"settings": head.settings | changes | self.forced_settings})
        if (key := repr(head)) not in self._tasks:  # building a task copies the tokenizer, so the last one is kept
            try:
                self._tasks = {key: task_for(head, self.tokenizer, self.model.config)}
            except MtqaError as error:
                given = ", ".join(f"{name}={options[name]!r}" for name in self.setting_options if name in options)
                raise MtqaError(f"With {given}: {error}" if given else error) from None
        return self._tasks[key]

    def preprocess(self, value: Any, number: int = 0, **options: Any) -> Sequence[Example]:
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

    def _stream(self, inputs: Iterable[Any], reading: dict, forward: dict, output: dict) -> Iterator[Any]:
        prepared = (self.preprocess(value, number, **reading) for number, value in enumerate(inputs))
        for window in windows(prepared, lambda examples: sum(len(text) for e in examples for text in e.texts)):
            predictions = iter(self._forward([example for examples in window for example in examples], **forward))
            for examples in window:
                yield self.postprocess(list(islice(predictions, len(examples))), examples, **output)

    def from_parts(self, first: Any, second: Any) -> Any:
        """Turn the two arguments into one input or a list. A single text pairs with each of the other's."""
        firsts, seconds = (list(part) if is_many(part) else None for part in (first, second))
        if firsts is None and seconds is None:
            return dict(zip(self.input_names, (first, second), strict=True))
        if firsts is not None and seconds is not None and len(firsts) != len(seconds):
            raise MtqaError(f"There are {len(firsts)} of {self.input_names[0]}, but {len(seconds)} of the other.")
        return list(
            zip(
                repeat(first) if firsts is None else firsts,
                repeat(second) if seconds is None else seconds,
                strict=False,
            )
        )

    def gather(self, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """One input or many, from the arguments of a call. Those that are named leave `options`."""
        named = self.input_names[len(args) :]
        if len(args) <= 2 and all(name in options for name in named):
            return self.from_parts(*args, *(options.pop(name) for name in named))
        if (
            len(args) == 1
            and not options.keys() & set(self.input_names)
            and (is_many(args[0]) or isinstance(args[0], Mapping))
        ):
            return args[0]
        raise MtqaError(f"Give both {' and '.join(self.input_names)}: as arguments, in a dict, or in many dicts.")

    def __call__(
        self, *args: Any, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """One input gives one result, a list gives a list, and a generator or a `Dataset` gives an iterator.

        `batch_size` and `num_workers` are accepted and unused: `token_budget` sizes the batches.
        """
        inputs = self.gather(args, options)
        defaults = self._preprocess_params, self._forward_params, self._postprocess_params
        stages = [own | given for own, given in zip(defaults, self._sanitize_parameters(**options), strict=True)]
        if isinstance(inputs, Mapping) or (
            isinstance(inputs, tuple) and inputs and not isinstance(inputs[0], Mapping | tuple | list)
        ):
            return next(self._stream([inputs], *stages))
        results = self._stream(inputs, *stages)
        return list(results) if isinstance(inputs, list | tuple | np.ndarray) else results

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """The stock method would copy this file into the folder, and make loading it need `trust_remote_code`."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.tokenizer.save_pretrained(save_directory)
