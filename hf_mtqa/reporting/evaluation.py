"""One head's predictions on labelled examples, and what can be read from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..data.labels import class_of, label_index
from ..errors import MtqaError
from ..inference.predictor import Predictor
from ..metrics.tally import Tally, intervals, summarise
from ..tasks.base import Prediction, Task
from ..tasks.ranking import ranks_answers


def with_labels_of(task: Task, other: Task) -> Task:
    """Let `other` read and name two labels as `task` does, so that a tuned model compares with the one it came from."""
    ours, theirs = ([class_of(label) for label in t.head.labels] for t in (task, other))
    if len(ours) == len(theirs) == 2 and set(ours) != set(theirs):
        other.head = other.head.model_copy(update={"labels": task.head.labels})
    elif ours != theirs:
        raise MtqaError(f"Heads with the labels {list(task.head.labels)} and {list(other.head.labels)} do not compare.")
    if other.main_metric != task.main_metric or ranks_answers(other.head) != ranks_answers(task.head):
        raise MtqaError(f"Heads for {task.head.task} and {other.head.task} do not compare. See --compare-head.")
    return other


@dataclass(frozen=True)
class Evaluation:
    model: str
    task: Task
    examples: Sequence[Any]
    predictions: Sequence[Prediction]

    @classmethod
    def of(cls, model: str, predictor: Predictor, examples: Sequence[Any]) -> Self:
        return cls(model, predictor.task, examples, list(predictor.predict(examples)))

    @cached_property
    def tally(self) -> Tally:
        return self.task.tally(self.examples, self.predictions)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self.tally) | {"examples": len(self.examples)}

    def against(self, other: "Evaluation") -> dict[str, Any]:
        """The other's scores, and this one's lead with a paired interval."""
        paired = intervals(self.tally, other.tally)
        lead = {name: self.summary[name] - other.summary[name] for name in paired}
        return {"model": other.model, **other.summary, "difference": lead | {"intervals": paired}}

    @cached_property
    def scores(self) -> np.ndarray:
        return np.array([prediction["score"] for prediction in self.predictions])

    @cached_property
    def classes(self) -> tuple[np.ndarray, np.ndarray]:
        """Of a pair head: the true and the predicted class of each example."""
        labels = self.task.head.labels
        said = [labels.index(prediction["label"]) for prediction in self.predictions]
        return np.array([label_index(pair, labels) for pair in self.examples]), np.array(said)

    @cached_property
    def right(self) -> np.ndarray:
        return np.equal(*self.classes) if self.task.kind == "pair" else self.tally["exact_match"].numerator > 0

    @property
    def binary(self) -> bool:
        return len(self.task.head.labels) == 2

    @property
    def outcomes(self) -> np.ndarray:
        """Whether what `score` is the probability of came true: the positive label of two, or else the prediction."""
        return self.classes[0] == 1 if self.binary else self.right

    def errors(self) -> list[dict[str, Any]]:
        """The wrong predictions, the surest first, as rows that can be relabelled and read again."""
        if self.task.kind == "pair":
            severity = np.abs(self.scores - self.outcomes)
        else:
            severity = self.scores * (100 - self.tally["f1"].numerator)
        return [self._row(index) for index in np.argsort(-severity, kind="stable") if not self.right[index]]

    @property
    def error_columns(self) -> list[str]:
        return list(self._row(0))

    def _row(self, index: int) -> dict[str, Any]:
        example, prediction = self.examples[index], self.predictions[index]
        if self.task.kind == "pair":
            label = self.task.head.labels[self.classes[0][index]]
            cells = {
                "text": example.text,
                "text_pair": example.text_pair,
                "label": label,
                "predicted": prediction["label"],
            }
        else:
            answer = example.answers[0].text if example.answers else ""
            cells = {"question": example.question, "context": example.context, "answer": answer}
            cells["predicted"] = prediction["answer"]
        return {
            "id": example.id,
            **cells,
            "score": prediction["score"],
            "group": example.group,
            "found_in": example.where,
        }
