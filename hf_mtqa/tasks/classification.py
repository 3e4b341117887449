"""Classifying a pair of texts: question entailment, duplicate questions, or a user's own labels."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveInt
from scipy.special import expit, softmax

from ..data.examples import Pair
from ..data.labels import label_index
from ..data.sentences import first_sentence
from ..metrics.classification import tally_classes
from ..metrics.tally import Tally
from ..registry import TASKS
from ..settings import Settings
from .base import Item, Prediction, Task
from .calibration import Goal, Signals, fit_threshold, fit_weights, log_odds
from .encoding import Feature, cut_longest

FITTED_SETTINGS = (
    "threshold",
    "calibration",
    "calibration_with_rank",
)  # they hold only for the weights they were fitted to

Rows = Sequence[Sequence[Feature]]
Outputs = Sequence[Sequence[np.ndarray]]

logger = logging.getLogger(__name__)


class PairSettings(Settings):
    max_length: PositiveInt = 128
    first_sentence: bool = False
    symmetric: bool = False
    graded: bool = False
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
    calibration: dict[str, float] = {"score": 1.0}


class Note(NamedTuple):
    cut: bool  # by the length limit
    view: str = "pair"  # which part of the example the row shows


@TASKS.register("pair-classification")
class PairClassification(Task):
    kind = "pair"
    settings_class: ClassVar[type[Settings]] = PairSettings
    main_metric = ("accuracy", 1.0)

    def check_labelled(self, examples: Sequence[Pair]) -> None:
        for pair in examples:
            label_index(pair, self.head.labels)

    def _second_text(self, pair: Pair) -> str:
        return first_sentence(pair.text_pair) if self.settings.first_sentence else pair.text_pair

    def featurize(self, examples: Sequence[Pair]) -> list[list[Feature]]:
        """A symmetric task reads both orders."""
        texts = [(pair.text, self._second_text(pair)) for pair in examples]
        ids = self.encoder.ids(text for both in texts for text in both)
        room = self.settings.max_length - self.encoder.num_special
        return [
            [
                Feature(*cut_longest(ids[a], ids[b], room), note=Note(len(ids[a]) + len(ids[b]) > room))
                for a, b in ((both, both[::-1]) if self.settings.symmetric else (both,))
            ]
            for both in texts
        ]

    def target(self, pair: Pair) -> np.ndarray:
        soft = pair.soft_label if pair.soft_label is not None else pair.grade if self.settings.graded else None
        if soft is not None and len(self.head.labels) == 2:
            return np.array([1 - soft, soft], np.float32)
        return np.eye(len(self.head.labels), dtype=np.float32)[label_index(pair, self.head.labels)]

    def training_items(self, examples: Sequence[Pair]) -> list[Item]:
        targets = [self.target(pair) for pair in examples]
        return [
            [replace(row, target=target)]
            for rows, target in zip(self.featurize(examples), targets, strict=True)
            for row in rows
        ]

    def targets(self, features: Sequence[Feature]) -> dict[str, torch.Tensor]:
        return {"labels": torch.from_numpy(np.stack([feature.target for feature in features]))}

    def unbatch(self, output: Any) -> np.ndarray:
        logits = output.logits.float().cpu().numpy().astype(float)
        return logits if logits.shape[1] > 1 else np.pad(logits, ((0, 0), (1, 0)))  # a reranker's log-odds

    def signals(self, examples: Sequence[Pair], features: Rows, outputs: Outputs) -> Signals:
        return {"score": np.array([sum(row[1] - row[0] for row in rows) / len(rows) for rows in outputs])}

    def probabilities(self, signals: Signals) -> np.ndarray:
        return expit(log_odds(signals, self.settings.calibration))

    def fit(self, signals: Signals, labels: np.ndarray) -> dict[str, Any]:
        return {"calibration": fit_weights(signals, labels)}

    def calibrate(self, examples: Sequence[Pair], features: Rows, outputs: Outputs, goal: Goal) -> dict[str, Any]:
        """Fit the probabilities and then the threshold, use them from now on, and return those settings."""
        signals = self.signals(examples, features, outputs)
        labels = np.array([label_index(pair, self.head.labels) for pair in examples])
        fitted = self.fit(signals, labels)
        if np.cov(signals["score"], log_odds(signals, fitted["calibration"]))[0, 1] < 0:
            logger.warning("%s: the model is worse than chance here, so calibration reverses it.", self.head.name)
        self.settings = self.settings.model_copy(update=fitted)
        fitted["threshold"] = fit_threshold(self.probabilities(signals), labels, goal)
        self.settings = self.settings.model_copy(update=fitted)
        return fitted

    def decode(self, examples: Sequence[Pair], features: Rows, outputs: Outputs) -> list[Prediction]:
        """Of two labels, `score` is the probability of the positive one; of more, that of the likeliest."""
        if len(self.head.labels) == 2:
            scores = self.probabilities(self.signals(examples, features, outputs))
            classes = (scores >= self.settings.threshold).astype(int)
        else:
            table = softmax([np.mean(rows, axis=0) for rows in outputs], 1)
            scores, classes = table.max(1), table.argmax(1)
        return [
            {"id": pair.id, "label": self.head.labels[index], "score": float(score), "truncated": rows[0].note.cut}
            for pair, rows, index, score in zip(examples, features, classes, scores, strict=True)
        ]

    def tally(self, examples: Sequence[Pair], predictions: Sequence[Prediction]) -> Tally:
        labels = self.head.labels
        said = [labels.index(prediction["label"]) for prediction in predictions]
        return tally_classes(said, [label_index(pair, labels) for pair in examples], [pair.text for pair in examples])
