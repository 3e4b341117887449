"""Samplers: pure functions from each task's number of batches to the order of tasks in one epoch.

`progress` runs from 0 in the first epoch to 1 in the last. Keyword-only parameters are a recipe's options.
"""

from collections.abc import Mapping
from itertools import zip_longest

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from ..registry import SAMPLERS


@SAMPLERS.register("proportional")
def proportional(counts: Mapping[str, int], rng: np.random.Generator, progress: float) -> list[str]:
    """Every batch once, in random order."""
    order = [task for task, count in counts.items() for _ in range(count)]
    rng.shuffle(order)
    return order


@SAMPLERS.register("alternating")
def alternating(counts: Mapping[str, int], rng: np.random.Generator, progress: float) -> list[str]:
    """Every batch once. The tasks take turns, and one that runs out drops out."""
    turns = zip_longest(*([task] * count for task, count in counts.items()))
    return [task for turn in turns for task in turn if task is not None]


def _draw(counts: Mapping[str, int], rng: np.random.Generator, power: float) -> list[str]:
    """As many steps as there are batches, with each task drawn in proportion to its count ** power."""
    sizes = np.array(list(counts.values()))
    shares = (sizes / sizes.max()) ** power
    return rng.choice(list(counts), size=sizes.sum(), p=shares / shares.sum()).tolist()


@SAMPLERS.register("temperature")
def temperature(
    counts: Mapping[str, int], rng: np.random.Generator, progress: float, *, temperature: PositiveFloat = 2.0
) -> list[str]:
    return _draw(counts, rng, 1 / temperature)


@SAMPLERS.register("annealed")
def annealed(
    counts: Mapping[str, int], rng: np.random.Generator, progress: float, *, final_power: NonNegativeFloat = 0.2
) -> list[str]:
    """In proportion to size at first, and more evenly with each epoch (Stickland and Murray, 2019)."""
    return _draw(counts, rng, 1 + progress * (final_power - 1))
