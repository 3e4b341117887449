"""Fitting probabilities and thresholds on validation data."""

import logging
from collections.abc import Mapping
from typing import Literal

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

Signals = Mapping[str, np.ndarray]
"""Named numbers for each example. `score` is the model's log-odds."""

Goal = Literal["accuracy", "f1"] | float

_PENALTY = 2.0  # on standardised weights: it matters only where the labels are few
_ENOUGH_ACCEPTED = 50

logger = logging.getLogger(__name__)


def log_odds(signals: Signals, weights: Mapping[str, float]) -> np.ndarray:
    terms = (weight * signals[name] for name, weight in weights.items() if name != "bias")
    return sum(terms, np.full(len(next(iter(signals.values()))), weights.get("bias", 0.0)))


def fit_weights(signals: Signals, labels: np.ndarray) -> dict[str, float]:
    """Logistic regression, drawn towards the model's own score so that a few labels change little."""
    table = np.column_stack(list(signals.values()))
    mean, scale = table.mean(0), np.where(table.std(0) > 1e-6, table.std(0), np.inf)
    inputs = np.column_stack([(table - mean) / scale, np.ones(len(table))])

    def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
        odds = signals["score"] + inputs @ change
        loss = np.logaddexp(0, odds).sum() - odds @ labels + _PENALTY * change @ change / 2
        return loss, inputs.T @ (expit(odds) - labels) + _PENALTY * change

    change = minimize(objective, np.zeros(inputs.shape[1]), jac=True).x
    slopes = change[:-1] / scale
    weights = {name: float(slope + (name == "score")) for name, slope in zip(signals, slopes, strict=True)}
    return weights | {"bias": float(change[-1] - slopes @ mean)}


def fit_threshold(scores: np.ndarray, labels: np.ndarray, goal: Goal) -> float:
    """The threshold with the best F1, or the lowest that reaches a precision. Calibrated accuracy peaks at 0.5."""
    if goal == "accuracy":
        return 0.5
    order = np.argsort(-scores)
    ranked, hits, accepted = scores[order], np.cumsum(labels[order]), np.arange(1, len(scores) + 1)
    cuts = np.flatnonzero(ranked > np.append(ranked[1:], -1))  # never between equal scores
    if goal == "f1":
        cut = cuts[np.argmax((hits / (accepted + labels.sum()))[cuts])]
    else:
        reaching = cuts[(hits / accepted)[cuts] >= goal]
        if not len(reaching):
            logger.warning("No threshold reaches a precision of %s on these labels, so nothing is accepted.", goal)
            return 1.0
        cut = reaching[-1]
    if accepted[cut] < _ENOUGH_ACCEPTED:
        logger.warning("The threshold rests on only %d accepted examples. Label more to trust it.", accepted[cut])
    return float((ranked[cut] + ranked[min(cut + 1, len(ranked) - 1)]) / 2)
