"""A task: pair classification with label smoothing."""

import numpy as np

from hf_mtqa.plugins import Pair, PairClassification


class SmoothedPairs(PairClassification):
    def target(self, pair: Pair) -> np.ndarray:
        return 0.9 * super().target(pair) + 0.1 / len(self.head.labels)
