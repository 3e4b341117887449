"""Classifying a pair of texts: question entailment, duplicate questions, or a user's own labels."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveInt
from scipy.special import softmax

from ..data.examples import Pair
from ..data.labels import label_index
from ..metrics.classification import tally_classes
from ..metrics.tally import Tally
from ..registry import TASKS
from ..settings import Settings
from .base import Item, Prediction, Task
from .encoding import Feature, cut_longest

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMs)(?<!\bSt)(?<!\bvs)(?<!\bMrs)(?<!\be\.g)(?<!\bi\.e)"
    r"""\.["')\]]*(?=\s+[^a-z\s])|(?<=\b[A-Z])(?<!\.[A-Z])\.(?=\s+(?:[A-Z][a-z]*\s+[a-z]))|[!?]["')\]]*(?=\s)|[。！？]"""
)


def first_sentence(text: str) -> str:
    end = _SENTENCE_END.search(text)
    return text[: end.end()] if end else text


class PairSettings(Settings):
    max_length: PositiveInt = 128
    first_sentence: bool = False
    symmetric: bool = False
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5


@TASKS.register("pair-classification")
class PairClassification(Task):
    kind = "pair"
    settings_class = PairSettings
    main_metric = ("accuracy", 1.0)

    def check_labelled(self, examples: Sequence[Pair]) -> None:
        for pair in examples:
            label_index(pair, self.head.labels)

    def _second_text(self, pair: Pair) -> str:
        return first_sentence(pair.text_pair) if self.settings.first_sentence else pair.text_pair

    def featurize(self, examples: Sequence[Pair]) -> list[list[Feature]]:
        """A feature's note says whether the length limit cut it. A symmetric task reads both orders."""
        texts = [(pair.text, self._second_text(pair)) for pair in examples]
        ids = self.encoder.ids(text for both in texts for text in both)
        room = self.settings.max_length - self.encoder.num_special
        return [
            [
                Feature(*cut_longest(ids[a], ids[b], room), note=len(ids[a]) + len(ids[b]) > room)
                for a, b in ((both, both[::-1]) if self.settings.symmetric else (both,))
            ]
            for both in texts
        ]

    def target(self, pair: Pair) -> np.ndarray:
        return np.eye(len(self.head.labels), dtype=np.float32)[label_index(pair, self.head.labels)]

    def training_items(self, examples: Sequence[Pair]) -> list[Item]:
        targets = [self.target(pair) for pair in examples]
        return [
            [Feature(row.first, row.second, target)]
            for rows, target in zip(self.featurize(examples), targets, strict=True)
            for row in rows
        ]

    def targets(self, features: Sequence[Feature]) -> dict[str, torch.Tensor]:
        return {"labels": torch.from_numpy(np.stack([feature.target for feature in features]))}

    def unbatch(self, output: Any) -> np.ndarray:
        logits = output.logits.float().cpu().numpy().astype(float)
        return logits if logits.shape[1] > 1 else np.pad(logits, ((0, 0), (1, 0)))  # a reranker's log-odds

    def _prediction(self, pair: Pair, logits: np.ndarray, truncated: bool) -> Prediction:
        """Of two labels, `score` is the probability of the positive one; of more, that of the likeliest."""
        probabilities = softmax(logits)
        if len(probabilities) == 2:
            index, score = int(probabilities[1] >= self.settings.threshold), probabilities[1]
        else:
            index, score = int(probabilities.argmax()), probabilities.max()
        return {"id": pair.id, "label": self.head.labels[index], "score": float(score), "truncated": truncated}

    def decode(
        self, examples: Sequence[Pair], features: Sequence[Sequence[Feature]], outputs: Sequence[Sequence[np.ndarray]]
    ) -> list[Prediction]:
        return [
            self._prediction(pair, sum(logits[1:], logits[0]) / len(logits), rows[0].note)
            for pair, rows, logits in zip(examples, features, outputs, strict=True)
        ]

    def tally(self, examples: Sequence[Pair], predictions: Sequence[Prediction]) -> Tally:
        labels = self.head.labels
        said = [labels.index(prediction["label"]) for prediction in predictions]
        return tally_classes(said, [label_index(pair, labels) for pair in examples], [pair.text for pair in examples])
