"""Filtering and ranking a question's candidate answers."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt
from scipy.special import expit

from ..data.examples import Pair
from ..data.labels import label_index
from ..data.titles import split_title
from ..errors import MtqaError
from ..metrics.ranking import tally_rankings
from ..metrics.tally import Tally
from ..models.configuration import Head
from ..registry import TASKS
from .base import Item, Prediction
from .calibration import Signals, fit_weights, log_odds
from .classification import Note, Outputs, PairClassification, PairSettings, Rows
from .encoding import Feature

_LIST_ROWS = 10  # a longer list is trained in pieces


class RankingSettings(PairSettings):
    symmetric: Literal[False] = False
    ranking_loss: NonNegativeFloat = 0
    train_on_titles: bool = False
    title: bool = False
    max_windows: PositiveInt = 1
    list_signals: bool = False
    calibration_with_rank: dict[str, float] | None = None


def answer_lists(pairs: Sequence[Pair]) -> list[list[int]]:
    """The indices of each question's candidates. Files reuse question ids, so the text counts too."""
    lists = defaultdict(list)
    for index, pair in enumerate(pairs):
        lists[pair.group, pair.text].append(index)
    return list(lists.values())


def ranks_answers(head: Head) -> bool:
    return issubclass(TASKS.get(head.task), AnswerRanking)


@TASKS.register("answer-ranking")
class AnswerRanking(PairClassification):
    """Each answer is correct or not, and a list is ordered by the probability of being correct."""

    settings_class = RankingSettings

    def __init__(self, head: Head, tokenizer: Any, config: Any) -> None:
        super().__init__(head, tokenizer, config)
        if len(head.labels) != 2:
            raise MtqaError(f"Head {head.name!r} ranks answers, which takes two labels, not {list(head.labels)}.")

    def list_key(self, example: Pair) -> Hashable:
        return example.group, example.text

    def featurize(self, examples: Sequence[Pair]) -> list[list[Feature]]:
        return self._views(examples, self.settings.title, self.settings.max_windows)

    def _views(self, examples: Sequence[Pair], with_title: bool, max_windows: int) -> list[list[Feature]]:
        """An answer's opening, its later windows behind the title, and the title alone."""
        features = super().featurize(examples)
        if not with_title and max_windows == 1:
            return features
        answers = [self._second_text(pair) for pair in examples]
        titles = [split_title(answer)[0] or "" for answer in answers]
        ids = self.encoder.ids([*titles, *(answers if max_windows > 1 else ())])
        questions = self.encoder.ids(pair.text for pair in examples)
        for rows, pair, answer, title in zip(features, examples, answers, titles, strict=True):
            question, opening = rows[0].first, rows[0].second
            lead = ids[title][: len(opening) // 2]
            if max_windows > 1 and len(opening):
                rest, size = ids[answer][len(opening) :], len(opening) - len(lead)
                pieces = [rest[start : start + size] for start in range(0, len(rest), size)]
                cut = len(pieces) >= max_windows or len(question) < len(questions[pair.text])
                rows[0] = replace(rows[0], note=Note(cut))
                later = [np.concatenate([lead, piece]) for piece in pieces[: max_windows - 1]]
                rows += [Feature(question, window, note=Note(cut, "window")) for window in later]
            if with_title and title:
                rows.append(Feature(question, ids[title][: len(opening)], note=Note(False, "title")))
        return features

    def training_items(self, examples: Sequence[Pair]) -> list[Item]:
        """Later windows are not trained on: few of a correct answer's are correct. A ranking loss takes whole lists."""
        answers = [
            [replace(row, target=self.target(pair)) for row in rows]
            for pair, rows in zip(examples, self._views(examples, self.settings.train_on_titles, 1), strict=True)
        ]
        if not self.settings.ranking_loss:
            return [[row] for rows in answers for row in rows]
        lists = [
            [row for index in members for row in answers[index] if row.note.view == view]
            for members in answer_lists(examples)
            for view in ("pair", "title")
        ]
        return [rows[start : start + _LIST_ROWS] for rows in lists for start in range(0, len(rows), _LIST_ROWS)]

    def loss(self, output: Any, items: Sequence[Item], inputs: Any) -> torch.Tensor:
        """The ranking loss is logistic, over a list's pairs of answers, weighted by their gap in grade."""
        if not self.settings.ranking_loss:
            return output.loss
        sizes = [len(item) for item in items]
        odds = (output.logits[:, 1] - output.logits[:, 0]).float()
        losses = []
        for scores, grades in zip(odds.split(sizes), inputs["labels"][:, 1].split(sizes), strict=True):
            gaps = (grades[:, None] - grades).clamp(min=0)
            pairwise = (gaps * torch.nn.functional.softplus(scores - scores[:, None])).sum() / gaps.sum().clamp(min=1)
            pointwise = torch.nn.functional.binary_cross_entropy_with_logits(scores, grades)
            losses.append(pointwise + self.settings.ranking_loss * pairwise)
        return torch.stack(losses).mean()

    def signals(self, examples: Sequence[Pair], features: Rows, outputs: Outputs) -> Signals:
        def best_of(*views: str) -> np.ndarray:
            """The opening stands in for a view that an answer lacks."""
            odds = [
                [logits[1] - logits[0] for row, logits in zip(rows, results, strict=True) if row.note.view in views]
                or [results[0][1] - results[0][0]]
                for rows, results in zip(features, outputs, strict=True)
            ]
            return np.array([max(row) for row in odds])

        score = best_of("pair")
        signals = {"score": score}
        if self.settings.title:
            signals["title"] = best_of("title")
        if self.settings.max_windows > 1:
            signals["best_window"] = best_of("pair", "window")
        if self.settings.list_signals:
            best, mean = np.zeros((2, len(score)))
            length = np.log(np.clip([len(" ".join(pair.text_pair.split())) for pair in examples], 200, 10_000))
            for members in answer_lists(examples):
                best[members], mean[members] = score[members].max(), score[members].mean()
                length[members] -= length[members].mean()  # or a source of short answers would have no correct one
            signals |= {"below_best": score - best, "above_mean": score - mean, "relative_length": length}
            signals["log_rank"] = np.log([pair.rank or np.nan for pair in examples])
        return signals

    def probabilities(self, signals: Signals) -> np.ndarray:
        """The retriever's rank is used where an example has one and the head was fitted with it."""
        plain = super().probabilities(signals)
        if self.settings.calibration_with_rank is None:
            return plain
        ranked = expit(log_odds(signals, self.settings.calibration_with_rank))
        return np.where(np.isnan(ranked), plain, ranked)

    def fit(self, signals: Signals, labels: np.ndarray) -> dict[str, Any]:
        fitted = super().fit({name: column for name, column in signals.items() if name != "log_rank"}, labels)
        ranked = np.isfinite(signals.get("log_rank", np.nan))
        if not ranked.any():
            return fitted | {"calibration_with_rank": None}
        with_rank = fit_weights({name: column[ranked] for name, column in signals.items()}, labels[ranked])
        return fitted | {"calibration_with_rank": with_rank}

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
