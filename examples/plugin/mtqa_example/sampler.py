"""A sampler that stays with a task for several batches."""

from collections.abc import Mapping

import numpy as np
from pydantic import PositiveInt


def blocks(counts: Mapping[str, int], rng: np.random.Generator, progress: float, *, size: PositiveInt = 4) -> list[str]:
    runs = [[task] * min(size, count - start) for task, count in counts.items() for start in range(0, count, size)]
    return [task for index in rng.permutation(len(runs)) for task in runs[index]]
