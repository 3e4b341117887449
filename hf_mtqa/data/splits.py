"""Holding out validation data without sharing a question with training."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..errors import MtqaError
from .examples import Example, Message, SpanQuestion


def normalise(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _question(example: Example | Message) -> str:
    return (example.group or example.context) if isinstance(example, SpanQuestion) else normalise(example.text)


def in_part(example: Example | Message, part: tuple[float, float]) -> bool:
    """Whether a hash of the question, or of a span's article, falls in `part` of [0, 1). Any file gives the same."""
    digest = hashlib.sha256(_question(example).encode()).digest()
    return part[0] <= int.from_bytes(digest[:4]) / 2**32 < part[1]


def _units(examples: Sequence[Example], symmetric: bool) -> list[str]:
    """Name the unit that each example must stay with."""
    keys = [_question(example) for example in examples]
    linked = DisjointSet(keys)
    for key, example in zip(keys, examples, strict=True):
        others = [normalise(example.texts[1])] * symmetric + [f"#{example.group}"] * (example.group is not None)
        for other in others:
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
        raise MtqaError(
            "All examples share one question, article or `group`, so none can be held out. "
            "Set holdout to 0, or ignore that column with `columns: {group: ''}`."
        )
    held, room = np.zeros(len(units), bool), max(round(fraction * len(examples)), sizes.min())
    for unit in np.random.default_rng(0).permutation(len(units)):
        if sizes[unit] <= room:
            held[unit], room = True, room - sizes[unit]
    sides: tuple[list, list] = [], []
    for example, unit in zip(examples, inverse, strict=True):
        sides[int(held[unit])].append(example)
    return sides
