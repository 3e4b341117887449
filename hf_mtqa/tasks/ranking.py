"""Filtering and ranking a question's candidate answers."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from ..data.examples import Pair
from ..data.labels import label_index
from ..errors import MtqaError
from ..metrics.ranking import tally_rankings
from ..metrics.tally import Tally
from ..models.configuration import Head
from ..registry import TASKS
from .base import Prediction
from .classification import PairClassification


def answer_lists(pairs: Sequence[Pair]) -> list[list[int]]:
    """The indices of each question's candidates. Files reuse question ids, so the text counts too."""
    lists = defaultdict(list)
    for index, pair in enumerate(pairs):
        lists[pair.group, pair.text].append(index)
    return list(lists.values())


@TASKS.register("answer-ranking")
class AnswerRanking(PairClassification):
    """Each answer is correct or not, and a list is ordered by the probability of being correct."""

    def __init__(self, head: Head, tokenizer: Any, config: Any) -> None:
        super().__init__(head, tokenizer, config)
        if len(head.labels) != 2:
            raise MtqaError(f"Head {head.name!r} ranks answers, which takes two labels, not {list(head.labels)}.")

    def list_key(self, example: Pair) -> Hashable:
        return example.group, example.text

    def tally(self, examples: Sequence[Pair], predictions: Sequence[Prediction]) -> Tally:
        """The two Spearman correlations need reference ranks, and are left out where the data has none."""
        labels = self.head.labels
        submitted, gold = [], []
        for members in answer_lists(examples):
            distinct = len({examples[i].id for i in members}) == len(members)
            names = {i: examples[i].id if distinct else str(i) for i in members}
            by_score = sorted(members, key=lambda i: -predictions[i]["score"])
            by_reference = sorted(members, key=lambda i: examples[i].reference_rank or 0)
            submitted.append([(names[i], labels.index(predictions[i]["label"])) for i in by_score])
            gold.append([(names[i], label_index(examples[i], labels)) for i in by_reference])
        ranked = all(pair.reference_rank for pair in examples)
        tally = tally_rankings(submitted, gold)
        return {name: ratio for name, ratio in tally.items() if ranked or not name.startswith("spearman")}
