"""`evaluate.Metric` classes around the plain functions."""

from typing import Any

import evaluate
from datasets import Features, List, Value

from ..errors import unknown
from .classification import classification_metrics
from .ranking import ranking_metrics
from .squad import squad_metrics


def _info(metric: object, predictions: Any, references: Any) -> evaluate.MetricInfo:
    features = Features({"predictions": predictions, "references": references})
    return evaluate.MetricInfo(description=metric.__doc__, citation="", features=features)


class Classification(evaluate.Metric):
    """Accuracy, precision, recall and F1 of class indices."""

    def _info(self) -> evaluate.MetricInfo:
        return _info(self, Value("int64"), Value("int64"))

    def _compute(self, predictions: list[int], references: list[int]) -> dict[str, float]:
        return classification_metrics(list(predictions), list(references))


class Ranking(evaluate.Metric):
    """The MEDIQA measures, of one list of {"id", "label"} for each question, best first."""

    def _info(self) -> evaluate.MetricInfo:
        answers = List({"id": Value("string"), "label": Value("int64")})
        return _info(self, answers, answers)

    def _compute(self, predictions: list[Any], references: list[Any]) -> dict[str, float]:
        said, gold = ([[(a["id"], a["label"]) for a in row] for row in side] for side in (predictions, references))
        return ranking_metrics(said, gold)


class Squad(evaluate.Metric):
    """Exact match and F1, with the inputs of the Hub's `squad` metric."""

    def _info(self) -> evaluate.MetricInfo:
        answers = {"text": List(Value("string")), "answer_start": List(Value("int64"))}
        prediction = {"id": Value("string"), "prediction_text": Value("string")}
        return _info(self, prediction, {"id": Value("string"), "answers": answers})

    def _compute(self, predictions: list[Any], references: list[Any]) -> dict[str, float]:
        said = {row["id"]: row["prediction_text"] for row in predictions}
        return squad_metrics([said.get(r["id"]) for r in references], [r["answers"]["text"] for r in references])


def load_metric(name: str) -> evaluate.Metric:
    metrics = {"classification": Classification, "ranking": Ranking, "squad": Squad}
    if name not in metrics:
        raise unknown("metric", name, metrics)
    return metrics[name](keep_in_memory=True)
