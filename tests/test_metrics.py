import json
import random

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, precision_score, recall_score

from hf_mtqa import metrics
from hf_mtqa.data.readers import read_examples
from hf_mtqa.data.source import Source
from hf_mtqa.inference.submissions import read_labels
from hf_mtqa.metrics.classification import tally_classes
from hf_mtqa.metrics.tally import intervals

QA_TEST = "mediqa2019/MEDIQA2019-Task3-QA-TestSet"


@pytest.mark.parametrize("classes", [2, 4])
def test_classification_agrees_with_scikit_learn(classes):
    said, gold = np.random.default_rng(0).integers(classes, size=(2, 200))
    average = "binary" if classes == 2 else "macro"
    expected = {"precision": precision_score, "recall": recall_score, "f1": f1_score}
    expected = {name: score(gold, said, average=average) for name, score in expected.items()}
    assert metrics.classification_metrics(said, gold) == pytest.approx(expected | {"accuracy": np.mean(said == gold)})


def test_the_official_spearman_compares_id_strings():
    gold = [("Answer1", 1), ("Answer3", 1), ("Answer2", 1)]
    scores = metrics.ranking_metrics([gold[::-1]], [gold])
    assert (scores["spearman_official"], scores["spearman"]) == (0.5, -1.0)


def test_both_spearmans_agree_with_scipy():
    rng = random.Random(0)
    for size in range(2, 14):
        gold, said = (rng.sample([f"A{n}" for n in range(size)], size) for _ in range(2))
        scores = metrics.ranking_metrics([[(a, 1) for a in said]], [[(a, 1) for a in gold]])
        assert scores["spearman"] == pytest.approx(spearmanr([gold.index(a) for a in said], range(size))[0])
        assert scores["spearman_official"] == pytest.approx(
            spearmanr(*(np.unique(s, return_inverse=True)[1] for s in (said, gold)))[0]
        )


def test_a_question_without_a_correct_answer_has_reciprocal_rank_zero():
    gold = [[("a", 0), ("b", 0)], [("c", 1), ("d", 0)]]
    assert metrics.ranking_metrics([[("a", 1), ("b", 0)], [("d", 1), ("c", 1)]], gold)["mrr"] == 0.25


def test_intervals_resample_questions_not_rows():
    said, gold = [1] * 200, [1] * 100 + [0] * 100
    by_row = intervals(tally_classes(said, gold))["accuracy"]
    by_question = intervals(tally_classes(said, gold, [row // 20 for row in range(200)]))["accuracy"]
    assert by_row == pytest.approx([0.43, 0.57], abs=0.01)
    assert by_question == pytest.approx([0.2, 0.8])


def test_evaluate_metrics_work_offline():
    classification = metrics.load("classification")
    classification.add_batch(predictions=[1, 1], references=[1, 0])
    assert classification.compute(predictions=[0], references=[0])["precision"] == 0.5
    answers = [{"id": "a", "label": 0}, {"id": "b", "label": 1}]
    assert metrics.load("ranking").compute(predictions=[answers], references=[answers[::-1]])["mrr"] == 0.5
    reference = {"id": "1", "answers": {"text": ["the red fox"], "answer_start": [0]}}
    scores = metrics.load("squad").compute(predictions=[{"id": "1", "prediction_text": "Fox!"}], references=[reference])
    assert scores == pytest.approx({"exact_match": 0, "f1": 200 / 3})


@pytest.mark.parametrize("gold", ["mediqa2019/QA_testSet_ground_truth_round_2.txt", f"{QA_TEST}-wLabels.xml"])
def test_score_reproduces_the_organisers_baseline(cli, data_dir, tmp_path, gold):
    pairs = read_examples([Source(path=str(data_dir / f"{QA_TEST}.xml"))], "pair")
    (tmp_path / "all.csv").write_text("".join(f"{pair.group},{pair.id},1\n" for pair in pairs))
    scores = json.loads(cli("score", data_dir / gold, tmp_path / "all.csv", "--json")[1])
    assert [round(scores[name], 4) for name in ("accuracy", "precision")] == [0.5167, 0.5167]
    assert [round(scores[name], 3) for name in ("mrr", "spearman_official")] == [0.895, 0.315]


def test_gold_files_with_and_without_a_header(data_dir):
    files = sorted((data_dir / "mediqa2019").glob("*ground_truth*"))
    assert [len(read_labels(path)) for path in files] == [1107, 234, 230, 302]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("span_classifier", [65.714, 74.694]),
        ("bert_ensemble", [86.206, 92.196]),
        ("logistic_regression", [40.142, 50.982]),
    ],
)
def test_score_reproduces_published_squad_scores(cli, data_dir, name, expected):
    _, out, err = cli("score", data_dir / "squad/dev-v1.1.json", data_dir / f"squad/predictions/{name}.json", "--json")
    assert [round(json.loads(out)[metric], 3) for metric in ("exact_match", "f1")] == expected
    assert ("lacks 13 ids, which count as wrong, and has 28 unknown" in err) == (name == "logistic_regression")


def test_a_few_questions_that_fare_alike_give_no_certainty():
    found = intervals(tally_classes([1] * 5, [1] * 5))
    assert found["precision"] == pytest.approx([0.025 ** (1 / 5), 1])
