"""Extractive question answering."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from scipy.special import log_softmax

from ..data.examples import SpanQuestion
from ..errors import MtqaError
from ..metrics.squad import tally_answers
from ..metrics.tally import Tally
from ..registry import TASKS
from ..settings import Settings
from .base import Item, Prediction, Task
from .encoding import Feature
from .windows import Passage, window_starts

logger = logging.getLogger(__name__)


class SpanSettings(Settings):
    max_length: PositiveInt = 384
    overlap: NonNegativeInt | None = None  # half the window, and at most 128
    max_question_length: PositiveInt = 64
    max_answer_length: PositiveInt = 15
    top_k: PositiveInt = 1
    whole_words: bool = True
    allow_no_answer: bool = False
    ordered: bool = True  # False takes the two argmaxes as they are, like the papers


class Window(NamedTuple):
    passage: Passage
    start: int  # in the passage's tokens
    cut: bool  # the question; a context never is


def warn_of_wrong_offsets(examples: Sequence[SpanQuestion]) -> None:
    wrong = [e.id for e in examples if any(not e.context.startswith(a.text, a.start) for a in e.answers or ())]
    if wrong:
        logger.warning("%d answers are not at their answer_start. Ids: %s", len(wrong), ", ".join(wrong[:20]))


def gold_answers(examples: Sequence[SpanQuestion]) -> list[list[str]]:
    unlabelled = next((example for example in examples if example.answers is None), None)
    if unlabelled or (examples and not any(example.answers for example in examples)):
        raise MtqaError(f"{(unlabelled or examples[0]).where} has no answers. Scoring needs labelled data.")
    return [[answer.text for answer in example.answers or ()] for example in examples]


@TASKS.register("extractive-qa")
class ExtractiveQa(Task):
    kind = "span"
    settings_class = SpanSettings
    main_metric = ("f1", 100.0)

    def check_labelled(self, examples: Sequence[SpanQuestion]) -> None:
        gold_answers(examples)
        warn_of_wrong_offsets(examples)

    def featurize(self, examples: Sequence[SpanQuestion]) -> list[list[Feature]]:
        """Where the passage is encoded alone, its windows do not depend on the question, and can be shared."""
        settings, encoder = self.settings, self.encoder
        questions = encoder.ids(example.question for example in examples)
        encodings = encoder.with_offsets(example.context for example in examples)
        passages = {text: Passage.of(text, encoding) for text, encoding in encodings.items()}
        space = settings.max_length - encoder.num_special
        features = []
        for example in examples:
            whole, passage = questions[example.question], passages[example.context]
            question = whole[: min(settings.max_question_length, space if encoder.apart else space // 2)]
            room = space if encoder.apart else space - len(question)
            overlap = min(room // 2, 128) if settings.overlap is None else settings.overlap
            cut = len(question) < len(whole)
            features.append(
                [
                    Feature(question, passage.ids[start : start + room], note=Window(passage, start, cut))
                    for start in window_starts(len(passage.ids), room, overlap)
                ]
            )
        return features

    def training_items(self, examples: Sequence[SpanQuestion]) -> list[Item]:
        """The windows that hold the first answer. A question with none, or with a wrong offset, is left out."""
        warn_of_wrong_offsets(examples)
        items: list[Item] = []
        left_out = []
        for example, rows in zip(examples, self.featurize(examples), strict=True):
            found = list(self._windows_with_answer(example, rows))
            items.extend([feature] for feature in found)
            if not found:
                left_out.append(example.id)
        if left_out:
            ids = ", ".join(left_out[:20])
            logger.warning("Left out %d questions with no usable answer in any window. Ids: %s", len(left_out), ids)
        return items

    def _windows_with_answer(self, example: SpanQuestion, rows: Sequence[Feature]) -> Iterator[Feature]:
        answer = next((a for a in example.answers or () if a.start >= 0 and example.context.startswith(*a)), None)
        if answer is None:
            return
        first, last = rows[0].note.passage.tokens(answer.start, answer.start + len(answer.text))
        for row in rows:
            if row.note.start <= first <= last < row.note.start + len(row.second):
                yield Feature(row.first, row.second, (first - row.note.start, last - row.note.start))

    def targets(self, features: Sequence[Feature]) -> dict[str, torch.Tensor]:
        spans = torch.tensor([[self.encoder.second_start(f) + token for token in f.target] for f in features])
        return {"start_positions": spans[:, 0], "end_positions": spans[:, 1]}

    def unbatch(self, output: Any) -> np.ndarray:
        return torch.stack([output.start_logits, output.end_logits], 1).float().cpu().numpy()

    def _log_probabilities(self, rows: Sequence[Feature], outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each window `[2, 1 + tokens]`: start and end, over "no answer" and the window's own tokens.

        A stock model can tell that a window has no answer. DCN cannot, so its windows compete in one softmax,
        in which a token that two windows hold counts once.
        """
        windows = []
        for row, logits in zip(rows, outputs, strict=True):
            offset = self.encoder.second_start(row)
            windows.append(
                np.concatenate([logits[:, :1], logits[:, offset : offset + len(row.second)]], 1, dtype=float)
            )
        if not self.encoder.apart:
            return [log_softmax(window, 1) for window in windows]
        merged = np.full((2, 1 + len(rows[0].note.passage.ids)), -np.inf)
        for row, window in zip(rows, windows, strict=True):
            places = np.r_[0, 1 + row.note.start : 1 + row.note.start + len(row.second)]
            merged[:, places] = np.maximum(merged[:, places], window)
        total = np.logaddexp.reduce(merged, 1, keepdims=True)
        return [window - total for window in windows]

    def _best_spans(self, row: Feature, scores: np.ndarray) -> Iterator[tuple[tuple[int, int], float]]:
        """A window's character spans with their log-probabilities, best first."""
        (passage, offset, _), (starts, ends) = row.note, scores[:, 1:]
        if not len(starts):
            return
        if self.settings.ordered:
            reach = min(self.settings.max_answer_length, len(ends))
            ahead = np.lib.stride_tricks.sliding_window_view(np.append(ends, [-np.inf] * (reach - 1)), reach)
            table = (starts[:, None] + ahead).ravel()
            order = np.argsort(-table)[: np.isfinite(table).sum()]
            spans: Any = ((index // reach, index // reach + index % reach) for index in order)
        else:
            spans = [(starts.argmax(), ends.argmax())] if starts.argmax() <= ends.argmax() else []
        for first, last in spans:
            start, end = passage.characters(offset + first, offset + last, self.settings.whole_words)
            if start < end:
                yield (start, end), starts[first] + ends[last]

    def _answers(self, context: str, rows: Sequence[Feature], outputs: Sequence[np.ndarray]) -> list[Prediction]:
        top_k, windows = self.settings.top_k, self._log_probabilities(rows, outputs)
        best: dict[tuple[int, int], float] = {}
        for row, scores in zip(rows, windows, strict=True):
            distinct = set()  # each window offers top_k distinct spans, so top_k are left after merging
            for span, score in self._best_spans(row, scores):
                best[span] = max(score, best.get(span, -np.inf))
                distinct.add(span)
                if len(distinct) == top_k:
                    break
        if self.settings.allow_no_answer or not best:
            best[0, 0] = min(scores[:, 0].sum() for scores in windows)
        return [
            {"answer": context[start:end], "start": start, "end": end, "score": float(np.exp(score))}
            for (start, end), score in sorted(best.items(), key=lambda entry: -entry[1])[:top_k]
        ]

    def decode(
        self,
        examples: Sequence[SpanQuestion],
        features: Sequence[Sequence[Feature]],
        outputs: Sequence[Sequence[np.ndarray]],
    ) -> list[Prediction]:
        """With `top_k` above 1, `answers` lists them all, best first. Only a question is ever `truncated`."""
        predictions = []
        for example, rows, logits in zip(examples, features, outputs, strict=True):
            answers = self._answers(example.context, rows, logits)
            prediction = {"id": example.id, **answers[0], "truncated": rows[0].note.cut}
            predictions.append(prediction | ({"answers": answers} if self.settings.top_k > 1 else {}))
        return predictions

    def tally(self, examples: Sequence[SpanQuestion], predictions: Sequence[Prediction]) -> Tally:
        return tally_answers([prediction["answer"] for prediction in predictions], gold_answers(examples))
