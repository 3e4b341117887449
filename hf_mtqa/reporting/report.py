"""An evaluation as one HTML page that needs no other file."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ..errors import MtqaError
from ..files import atomic
from . import figures
from .evaluation import Evaluation

SHOWN_ERRORS = 25


def _training_curves(log: Path) -> list[str]:
    """A chart of the losses, one of each head's main validation metric, and one of the discriminator."""
    if not log.is_file():
        return []
    lines: dict[tuple[str, ...], list[tuple[int, float]]] = defaultdict(list)
    for number, line in enumerate(log.read_text(encoding="utf-8").splitlines(), 1):
        try:
            entry = json.loads(line)
            for key in (key for key in entry if "/" in key):
                lines[entry["split"], *key.rsplit("/", 1)].append((entry["step"], entry[key]))
        except (ValueError, KeyError, TypeError):
            raise MtqaError(f"{log}, line {number} is damaged. Delete that line, or the file.") from None

    def chosen(split: str, metric: str, scale: float = 1) -> dict[str, list[tuple[int, float]]]:
        found = {key[1]: points for key, points in lines.items() if (key[0], key[2]) == (split, metric)}
        return {name: [(step, value / scale) for step, value in points] for name, points in found.items()}

    spans = {f"{name} (exact match)": points for name, points in chosen("validation", "exact_match", 100).items()}
    charts = (
        ("Training loss", chosen("train", "loss"), False),
        ("Validation accuracy", chosen("validation", "accuracy") | spans, True),
        ("The discriminator's accuracy", chosen("train", "accuracy"), True),
    )
    return [figures.curves(*chart) for chart in charts if chart[1]]


def _confusion(evaluation: Evaluation) -> list[list[int]]:
    table = np.zeros((len(evaluation.task.head.labels),) * 2, int)
    if table.size:
        np.add.at(table, evaluation.classes, 1)
    return table.tolist()


def write_report(path: Path, evaluation: Evaluation, data: str, comparison: Mapping[str, Any] | None) -> None:
    scores, outcomes = evaluation.scores, evaluation.outcomes
    sizes, said, was = figures.calibration_bins(scores, outcomes)
    threshold = evaluation.task.settings.threshold if evaluation.binary else None
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    page = environment.get_template("report.html.jinja").render(
        model=evaluation.model,
        data=data,
        head=evaluation.task.head,
        summary=evaluation.summary,
        comparison=comparison,
        cut=sum(prediction["truncated"] for prediction in evaluation.predictions),
        curves=_training_curves(Path(evaluation.model) / "metrics.jsonl"),
        confusion=_confusion(evaluation),
        coverage=figures.precision_against_coverage(scores, outcomes, threshold),
        calibration=figures.calibration(scores, outcomes),
        calibration_error=np.average(np.abs(said - was), weights=sizes),
        errors=evaluation.errors(),
        shown=SHOWN_ERRORS,
    )
    with atomic(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
