"""Metrics as plain functions. `load` wraps them as `evaluate` metrics that work offline."""

from typing import Any

from .classification import classification_metrics
from .ranking import ranking_metrics
from .squad import squad_metrics

__all__ = ["classification_metrics", "load", "ranking_metrics", "squad_metrics"]


def load(name: str) -> Any:
    """Return `classification`, `ranking` or `squad` as an `evaluate.Metric`."""
    from .wrappers import load_metric  # importing evaluate takes seconds

    return load_metric(name)
