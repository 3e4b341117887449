"""Every metric here is a ratio of sums over questions, which makes resampling cheap."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binomtest

RESAMPLES = 2000


@dataclass(frozen=True)
class Ratio:
    """A metric's terms for each question: `[questions]`, or `[questions, classes]` for a macro average."""

    numerator: np.ndarray
    denominator: np.ndarray

    def value(self, weights: np.ndarray | None = None) -> float:
        """The metric, with each question counted `weights` times. An empty ratio is 0."""
        weights = np.ones(len(self.numerator)) if weights is None else weights
        top, bottom = weights @ self.numerator, weights @ self.denominator
        return float(np.mean(top / np.where(bottom == 0, 1, bottom)))


Tally = Mapping[str, Ratio]


def values(tally: Tally) -> dict[str, float]:
    return {name: ratio.value() for name, ratio in tally.items()}


def intervals(tally: Tally, baseline: Tally | None = None) -> dict[str, list[float]]:
    """95% bootstrap intervals over questions; with `baseline`, of the paired difference from it."""
    size = len(next(iter(tally.values())).numerator)
    rng = np.random.default_rng(0)
    samples: dict[str, list[float]] = {name: [] for name in tally if baseline is None or name in baseline}
    for _ in range(RESAMPLES):
        weights = np.bincount(rng.integers(size, size=size), minlength=size).astype(float)
        for name, drawn in samples.items():
            drawn.append(tally[name].value(weights) - (baseline[name].value(weights) if baseline else 0))
    found = {name: np.percentile(drawn, [2.5, 97.5]).tolist() for name, drawn in samples.items()}
    return {name: ends if baseline or ends[0] < ends[1] else _exact(tally[name]) for name, ends in found.items()}


def _exact(ratio: Ratio) -> list[float]:
    """Resampling questions that all fare alike would claim certainty, so each counts as one trial instead."""
    value, scale = ratio.value(), 100 if (ratio.numerator > ratio.denominator).any() else 1
    trials = int(ratio.denominator.reshape(len(ratio.denominator), -1).any(1).sum())
    if not trials or value < 0:
        return [value, value]
    low, high = binomtest(round(value / scale * trials), trials).proportion_ci()
    return [min(float(scale * low), value), max(float(scale * high), value)]


def summarise(tally: Tally) -> dict[str, Any]:
    return {**values(tally), "intervals": intervals(tally)}
