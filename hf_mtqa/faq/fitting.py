"""Fitting an index's scores and threshold to labelled messages."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import binomtest

from ..errors import MtqaError
from ..tasks.calibration import Signals, fit_threshold, fit_weights, log_odds

_LEAST_THRESHOLD = 0.25  # a precision that is easily met should not let in answers that are very likely wrong

logger = logging.getLogger(__name__)


class JudgedList(NamedTuple):
    """One message's candidates, and whether each fits: None where the labels do not say."""

    signals: Signals
    fits: Sequence[bool | None]


def fit_calibration(lists: Sequence[JudgedList], start: Mapping[str, float]) -> dict[str, float]:
    """The signals' weights. The fewer the labels, the closer they stay to `start`."""
    fits = np.array([fit for judged in lists for fit in judged.fits], float)
    known = ~np.isnan(fits)
    signals = {name: np.concatenate([judged.signals[name] for judged in lists])[known] for name in lists[0].signals}
    change = fit_weights({"score": log_odds(signals, start), **signals}, fits[known])
    return {name: change["score"] * weight + change[name] for name, weight in start.items()}


def fit_index(
    lists: Sequence[JudgedList], start: Mapping[str, float], precision: float | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The manifest's new values, and how each message's first answer fares under them."""
    calibration = fit_calibration(lists, start)
    odds = [log_odds(judged.signals, calibration) for judged in lists]
    firsts = [judged.fits[int(row.argmax())] for judged, row in zip(lists, odds, strict=True)]
    if unjudged := sum(fit is None for fit in firsts):
        logger.warning("No row says whether the first answer to %d messages fits, so it counts as wrong.", unjudged)
    scores, right = expit([row.max() for row in odds]), np.array([bool(fit) for fit in firsts])
    likely = scores >= _LEAST_THRESHOLD
    threshold = fit_threshold(scores[likely], right[likely], precision or "accuracy")
    answered = scores >= threshold
    if precision and not answered.any():
        raise MtqaError(f"No threshold reaches a precision of {precision} on these labels. The index is unchanged.")
    counts = {"precision": (right[answered].sum(), answered.sum()), "coverage": (answered.sum(), len(scores))}
    summary: dict[str, Any] = {"threshold": threshold, "messages": len(scores), "intervals": {}}
    for name, (count, total) in counts.items():
        summary[name] = float(count / max(total, 1))
        # Exact, since resampling a few answers that are all right would claim certainty.
        interval = binomtest(int(count), int(total)).proportion_ci() if total else (0, 1)
        summary["intervals"][name] = [float(end) for end in interval]
    return {"calibration": calibration, "threshold": threshold}, summary
