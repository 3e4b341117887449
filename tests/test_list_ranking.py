"""List-aware ranking, calibration and distillation."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import SAMPLES, SHORT, json_lines, make_model, make_task, write_lines
from scipy.special import expit
from test_training import trainer_for

import hf_mtqa
from hf_mtqa.data.examples import Pair
from hf_mtqa.data.titles import split_title
from hf_mtqa.inference.loading import load_model
from hf_mtqa.inference.predictor import Predictor
from hf_mtqa.tasks.calibration import fit_threshold, fit_weights


@pytest.fixture(scope="module")
def ranking(encoders):
    model, tokenizer = make_model("amtn", encoders["bert"])
    return lambda **settings: make_task(model, tokenizer, "qa", **settings)


@pytest.mark.parametrize(
    ("answer", "title"),
    [
        ("Gout (Treatment): Rest.", "Gout (Treatment)"),
        ("What is gout?: Pain.", "What is gout?"),
        ("Gout\n\nIt hurts.", "Gout"),
        ("Gout hurts. Try this: rest.", None),
        ("Take it at 8:30.", None),
    ],
)
def test_titles(answer, title):
    assert split_title(answer)[0] == title


@pytest.mark.parametrize(("max_windows", "cut"), [(9, False), (2, True)])
def test_windows_follow_the_opening_behind_the_title(ranking, max_windows, cut):
    task = ranking(max_length=16, title=True, train_on_titles=True, max_windows=max_windows)
    pair = Pair("", "what is flu", "gout: " + "rest " * 30 + "virus", "1")
    (rows,) = task.featurize([pair])
    opening, *later, title = [task.encoder.backend.decode(row.second.tolist()).split() for row in rows]
    assert title == ["gout"] and all(window[0] == "gout" for window in later) and max(map(len, rows)) <= 13
    assert rows[0].note.cut == cut
    assert (sum(words.count("rest") for words in (opening, *later)) == 30 and later[-1][-1] == "virus") != cut
    assert [item[0].note.view for item in task.training_items([pair])] == ["pair", "title"]


def test_the_ranking_loss_prefers_the_graded_order(ranking):
    pairs = [Pair("", "flu", text, "1", grade=grade) for text, grade in [("a", 1.0), ("b", 0.8)]]
    losses = {}
    for weight in (1, 2):
        task = ranking(graded=True, ranking_loss=weight)
        items = task.training_items(pairs)
        for odds in ((2.0, 1.0), (1.0, 2.0)):
            output = SimpleNamespace(logits=torch.tensor([[0, odds[0]], [0, odds[1]]]))
            losses[weight, odds] = float(task.loss(output, items, task.targets(items[0])))
    assert len(items) == 1
    assert losses[2, (2, 1)] - losses[1, (2, 1)] == pytest.approx(0.2 * np.log1p(np.exp(-1)), abs=1e-6)
    assert losses[2, (1, 2)] - losses[1, (1, 2)] == pytest.approx(0.2 * np.log1p(np.exp(1)), abs=1e-6)


def test_calibration_recovers_the_true_odds():
    rng = np.random.default_rng(0)
    signals = {"score": rng.normal(size=20_000) * 4, "other": rng.normal(size=20_000), "flat": np.ones(20_000)}
    labels = rng.random(20_000) < expit(0.5 * signals["score"] - signals["other"] + 1)
    assert fit_weights(signals, labels) == pytest.approx({"score": 0.5, "other": -1, "flat": 0, "bias": 1}, abs=0.06)


def test_thresholds(caplog):
    scores, labels = np.array([0.9, 0.8, 0.7, 0.7, 0.4, 0.1]), np.array([1, 1, 1, 0, 1, 0])
    assert [fit_threshold(scores, labels, goal) for goal in ("accuracy", "f1", 0.9)] == pytest.approx([0.5, 0.25, 0.75])
    assert "only 2 accepted" in caplog.text
    assert fit_threshold(scores, 1 - labels, 0.9) == 1


def test_the_list_and_the_rank_count_only_as_fitted(ranking):
    """Each list has its own offset, and its first answer is the correct one."""
    rng, task = np.random.default_rng(0), ranking(list_signals=True)
    pairs = [Pair("", f"q{n}", "a", str(int(rank == 1)), rank=rank) for n in range(200) for rank in (1, 2, 3)]
    odds = np.repeat(rng.normal(size=200) * 9, 3) + np.tile([2, 0, 0], 200) + rng.normal(size=600)
    features, outputs = task.featurize(pairs), [[np.array([0, value])] for value in odds]

    def accuracy(examples):
        return task.tally(examples, task.decode(examples, features, outputs))["accuracy"].value()

    before = accuracy(pairs)
    task.calibrate(pairs, features, outputs, "accuracy")
    assert before < 0.65 and 0.85 < accuracy([replace(pair, rank=None) for pair in pairs]) < 0.95 < accuracy(pairs)


def test_calibration_is_saved_and_used_but_not_inherited(tmp_path):
    settings = "tasks.qa={calibrate: f1, settings: {list_signals: true}}"
    results = hf_mtqa.train("quickstart", [settings, "training.max_steps=60"], output=tmp_path)
    model, tokenizer = load_model(str(tmp_path))
    saved = model.config.get_head("qa").settings
    assert saved["threshold"] != 0.5 and saved["calibration"]["above_mean"] != 0
    trainer = trainer_for("quickstart", f"model.init={tmp_path}")
    tally = Predictor(model, make_task(model, tokenizer, "qa")).evaluate(trainer.data["qa"].validation)
    assert tally["f1"].value() == results["validation"]["qa"]["f1"]
    assert trainer.model.config.get_head("qa").settings["calibration"] == {"score": 1}


def test_the_pipeline_takes_the_retrievers_order_on_request(amtn_run):
    ranker = hf_mtqa.pipeline("answer-ranking", amtn_run)
    ranker.model.config.heads[1]["settings"] |= {"list_signals": True, "calibration_with_rank": {"log_rank": -1.0}}
    answers = ["People with gout often notice it early.", "Gout is treated with rest and medicine."]
    assert ranker("How is gout treated?", answers)[0]["corpus_id"] == 1
    assert [r["score"] for r in ranker("How is gout treated?", answers, retriever_order=True)] == pytest.approx(
        [1 / 2, 1 / 3]
    )


def test_a_teacher_softens_labels_and_supplies_missing_ones(amtn_run, tmp_path):
    rows = json_lines((SAMPLES / "rqe.jsonl").read_text())[:6]
    scores = [result["score"] for result in hf_mtqa.pipeline("question-entailment", amtn_run)(rows)]
    data = write_lines(tmp_path / "rows.jsonl", [row | {"label": 0 if n < 3 else None} for n, row in enumerate(rows)])
    task = {"train": str(data), "holdout": 0, "teacher": {"model": str(amtn_run), "head": "rqe", "weight": 0.25}}
    items = trainer_for("quickstart", f"tasks.rqe={json.dumps(task)}", *SHORT).data["rqe"].items
    assert [item[0].target[1] for item in items] == pytest.approx([s / 4 for s in scores[:3]] + scores[3:], abs=1e-5)


def test_a_teacher_answers_unlabelled_questions(dcn_run, tmp_path):
    data = write_lines(
        tmp_path / "rows.jsonl", [{"question": "Where is the clinic?", "context": "The clinic lies in Oslo."}]
    )
    task = {"train": str(data), "holdout": 0, "teacher": {"model": str(dcn_run), "head": "squad"}}
    assert trainer_for("quickstart-dcn", f"tasks.squad={json.dumps(task)}").data["squad"].items[0][0].target == (4, 4)


@pytest.mark.parametrize("labelled", [0, 30])
def test_unlabelled_rows_for_a_teacher_stay_out_of_validation(amtn_run, tmp_path, labelled):
    rows = json_lines((SAMPLES / "rqe.jsonl").read_text())[:60]
    data = write_lines(tmp_path / "rows.jsonl", rows[:labelled] + [row | {"label": None} for row in rows[labelled:]])
    task = {"train": str(data), "teacher": {"model": str(amtn_run), "head": "rqe"}} | (
        {"holdout": 0.5} if labelled else {}
    )
    found = trainer_for("quickstart", f"tasks.mine={json.dumps(task)}", *SHORT).data["mine"]
    assert all(pair.label for pair in found.validation) and bool(found.validation) == bool(labelled)


def test_length_counts_only_beside_the_other_answers_and_without_padding(ranking):
    task = ranking(list_signals=True)

    def lengths(*answers):
        pairs = [Pair("", "Why?", answer) for answer in answers]
        return task.signals(pairs, task.featurize(pairs), [[np.zeros(2)]] * len(pairs))["relative_length"].tolist()

    assert lengths("Rest.", "Sleep." + " " * 9999) == lengths("a" * 900, "b" * 900) == [0, 0]
    assert lengths("a" * 300, "b" * 1200) == pytest.approx([-np.log(2), np.log(2)])


def test_calibration_needs_both_labels_and_warns_if_it_reverses_the_model(ranking, tmp_path, caplog):
    data = write_lines(tmp_path / "yes.jsonl", [{"text": "Why?", "text_pair": "So.", "label": 1}])
    with pytest.raises(hf_mtqa.MtqaError, match="validation data with both"):
        trainer_for("quickstart", f"tasks.qa={{calibrate: accuracy, validation: {data}, holdout: 0}}")
    task, pairs = ranking(), [Pair("", "q", "a", str(n % 2)) for n in range(40)]
    task.calibrate(pairs, task.featurize(pairs), [[np.array([n % 2, 0])] for n in range(40)], "accuracy")
    assert "reverses" in caplog.text
