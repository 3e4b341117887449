"""Writing predictions, and scoring those in the official MEDIQA and SQuAD formats."""

import csv
import io
import json
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..data.labels import label_index
from ..data.readers import read_examples
from ..data.readers.text import load_json, open_text
from ..data.source import Source
from ..errors import MtqaError
from ..files import plain_suffix
from ..metrics.classification import tally_classes
from ..metrics.ranking import tally_rankings
from ..metrics.squad import tally_answers
from ..metrics.tally import Tally
from ..tasks.base import Prediction, Task
from ..tasks.ranking import AnswerRanking, answer_lists
from ..tasks.spans import gold_answers

FORMATS = ("jsonl", "mediqa", "squad")

Labels = dict[tuple[str, ...], int]
"""A MEDIQA file in its own order: (pair id,) or (question id, answer id) to 0 or 1."""

logger = logging.getLogger(__name__)


def _mediqa_rows(task: Task, pairs: Sequence[Any], predictions: Sequence[Prediction]) -> Iterator[tuple]:
    labels = [task.head.labels.index(prediction["label"]) for prediction in predictions]
    if pairs[0].group is None and not isinstance(task, AnswerRanking):
        yield from zip((pair.id for pair in pairs), labels, strict=True)
        return
    for members in answer_lists(pairs):
        for index in sorted(members, key=lambda index: -predictions[index]["score"]):
            if pairs[index].group is None:
                raise MtqaError(
                    f"{pairs[index].where}: an answer needs its question's id (group). Is this the right head?"
                )
            yield pairs[index].group, pairs[index].id, labels[index]


def format_predictions(name: str, task: Task, windows: Iterable[tuple[list, list[Prediction]]]) -> Iterator[str]:
    """Stream a file's text. MEDIQA's has no header, and lists each question's answers best first."""
    if (name == "squad" and task.kind != "span") or (name == "mediqa" and len(task.head.labels) != 2):
        raise MtqaError(f"The {name} format does not fit head {task.head.name!r} ({task.head.task}). Use jsonl.")
    opening = "{"
    for examples, predictions in windows:
        if name == "jsonl":
            yield "".join(json.dumps(prediction) + "\n" for prediction in predictions)
        elif name == "squad":
            yield opening + ",\n".join(f"{json.dumps(p['id'])}: {json.dumps(p['answer'])}" for p in predictions)
            opening = ",\n"
        else:
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(_mediqa_rows(task, examples, predictions))
            yield text.getvalue()
    if name == "squad":
        yield "{}\n" if opening == "{" else "}\n"


def read_labels(path: Path) -> Labels:
    """Read ground truth or a submission, with or without a header, or labelled XML. Of repeats the first counts."""
    labels: Labels = {}
    if plain_suffix(path) == ".xml":
        pairs: list[Any] = read_examples([Source(path=str(path))], "pair")
        for pair in sorted(pairs, key=lambda pair: pair.reference_rank or 0):
            labels[(pair.id,) if pair.group is None else (pair.group, pair.id)] = label_index(pair, ("0", "1"))
        return labels
    with open_text(path) as file:
        for number, row in enumerate(csv.reader(file, strict=False), 1):
            *key, label = [cell.strip() for cell in row] or [""]
            if not (label or any(key)) or (not labels and label.casefold() == "label"):
                continue
            if label not in ("0", "1") or len(key) not in (1, 2) or len(key) != len(next(iter(labels), key)):
                raise MtqaError(
                    f"{path}, line {number}: expected pair_id,label or question_id,answer_id,label "
                    f"with a label of 0 or 1, not {','.join(row)!r:.80}."
                )
            labels.setdefault(tuple(key), int(label))
    if not labels:
        raise MtqaError(f"{path} has no rows.")
    return labels


def _compare_ids(gold: Collection, said: Collection, gold_path: Path, path: Path) -> None:
    missing, extra = len(set(gold) - set(said)), len(set(said) - set(gold))
    if extra == len(said):
        raise MtqaError(f"{path} shares no id with {gold_path}. Are they for the same task and set?")
    if missing or extra:
        logger.warning("%s lacks %d ids, which count as wrong, and has %d unknown ones.", path, missing, extra)


def _by_question(labels: Labels) -> dict[str, list[tuple[str, int]]]:
    lists = defaultdict(list)
    for (question, answer), label in labels.items():
        lists[question].append((answer, label))
    return lists


def score_submission(gold_path: Path, path: Path) -> Tally:
    if plain_suffix(gold_path) in (".json", ".jsonl", ".parquet"):
        questions: list[Any] = read_examples([Source(path=str(gold_path))], "span")
        answers = load_json(path)
        if not isinstance(answers, dict) or not all(isinstance(answer, str) for answer in answers.values()):
            raise MtqaError(f"{path} must be one JSON object from ids to answers, as `predict --format squad` writes.")
        _compare_ids([question.id for question in questions], answers, gold_path, path)
        return tally_answers([answers.get(question.id) for question in questions], gold_answers(questions))

    gold, said = read_labels(gold_path), read_labels(path)
    _compare_ids(gold, said, gold_path, path)
    if len(next(iter(gold))) == 1:
        return tally_classes([said.get(key, -1) for key in gold], list(gold.values()))
    gold_lists, lists = _by_question(gold), _by_question(said)
    return tally_rankings([lists.get(question, []) for question in gold_lists], list(gold_lists.values()))
