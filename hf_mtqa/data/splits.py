"""Holding out validation data without sharing a question with training."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..errors import MtqaError
from .examples import Example, SpanQuestion


def normalise(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _units(examples: Sequence[Example], symmetric: bool) -> list[str]:
    """Name the unit that each example must stay with."""
    keys = [(e.group or e.context) if isinstance(e, SpanQuestion) else normalise(e.text) for e in examples]
    if not symmetric:
        return keys
    linked = DisjointSet(keys)
    for key, example in zip(keys, examples, strict=True):
        other = normalise(example.texts[1])
        linked.add(other)
        linked.merge(key, other)
    return [linked[key] for key in keys]


def hold_out(examples: Sequence[Example], fraction: float, symmetric: bool = False) -> tuple[list, list]:
    """Split into training and about `fraction` for validation: pairs by question, and spans by article.

    With `symmetric`, pairs that are linked through either text stay together. The split does not depend on a
    run's seed, so runs are compared on the same examples.
    """
    units, inverse, sizes = np.unique(
        np.array(_units(examples, symmetric), dtype=object), return_inverse=True, return_counts=True
    )
    if len(units) < 2:
        raise MtqaError("All examples share one question or article, so none can be held out. Set holdout to 0.")
    held, room = np.zeros(len(units), bool), max(round(fraction * len(examples)), sizes.min())
    for unit in np.random.default_rng(0).permutation(len(units)):
        if sizes[unit] <= room:
            held[unit], room = True, room - sizes[unit]
    sides: tuple[list, list] = [], []
    for example, unit in zip(examples, inverse, strict=True):
        sides[int(held[unit])].append(example)
    return sides
