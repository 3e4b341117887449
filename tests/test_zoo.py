import json

import pytest
import transformers
from helpers import ROOT, SHORT, python

import hf_mtqa
from hf_mtqa.data.readers import read_examples
from hf_mtqa.data.source import Source
from hf_mtqa.inference.zoo import ZOO, zoo_names
from hf_mtqa.training.recipe_files import load_recipe

MESSAGE = "My son was told last week that he has asthma. Is there anything we can give him for it?"
ANSWERS = [
    "Gout is a form of arthritis that is caused by a build-up of uric acid in the joints.",
    "Asthma is treated with inhalers: relievers that open the airways, and steroids that calm them.",
]


def test_the_default_pipelines_answer_without_training():
    entails = hf_mtqa.pipeline("question-entailment")
    faqs = ["How is asthma treated?", "Is asthma inherited?", "How is gout treated?"]
    results = entails("My son has asthma. What treatments are there?", faqs)
    assert [result["label"] for result in results] == ["entailed", "not_entailed", "not_entailed"]
    first, second = hf_mtqa.pipeline("answer-ranking")(question=MESSAGE, answers=ANSWERS)
    assert first["corpus_id"] == 1 and first["score"] > 5 * second["score"] and second["label"] == "incorrect"
    assert "uric acid" in hf_mtqa.pipeline("extractive-qa")("What causes gout?", " ".join(ANSWERS))["answer"]
    others = ["What is the best way to learn Python?", "How do I feed a python?"]
    results = hf_mtqa.pipeline("duplicate-questions")("How can I learn Python?", others)
    assert [result["label"] for result in results] == ["duplicate", "different"]


def test_a_mistyped_zoo_name_gets_a_suggestion():
    done = python(
        "-c",
        "import hf_mtqa; hf_mtqa.pipeline('answer-ranking', 'amtn-medqa')",
        env={"HF_HUB_OFFLINE": "1"},
        check=False,
    )
    assert "Did you mean 'amtn-mediqa'" in done.stderr


def test_the_zoo_is_small_and_holds_no_third_party_weights():
    from safetensors.torch import load_file

    assert zoo_names() == ["amtn-mediqa", "dcn-squad-quora"]
    assert sum(path.stat().st_size for path in ZOO.rglob("*")) < 20e6
    for path in ZOO.glob("*/*.safetensors"):
        assert all("low_rank" in name for name in load_file(path) if name.startswith("encoder."))


@pytest.mark.parametrize("name", zoo_names())
def test_a_card_states_the_shipped_results_and_recipe(name):
    card = (ROOT / "model_cards" / f"{name}.md").read_text(encoding="utf-8")
    assert card == (ZOO / name / "README.md").read_text(encoding="utf-8")
    assert all(f"{s['f1']:.3f}" in card for s in json.loads((ZOO / name / "results.json").read_text())["test"].values())
    assert load_recipe(str(ZOO / name / "recipe.yaml")) == load_recipe(name)


def test_the_shipped_weights_give_the_cards_figure(data_dir):
    path = data_dir / "mediqa2019/MEDIQA2019-Task2-RQE-TestSet-wLabels.xml"
    pairs = read_examples([Source(path=str(path))], "pair")
    results = hf_mtqa.pipeline("question-entailment")([pair.texts for pair in pairs])
    right = sum((r["label"] == "entailed") == (pair.label == "true") for r, pair in zip(results, pairs, strict=True))
    stated = json.loads((ZOO / "amtn-mediqa/results.json").read_text())["test"]["rqe"]["accuracy"]
    assert right == pytest.approx(230 * stated, abs=1)


def test_a_zoo_name_exports_to_a_hub_folder_and_starts_a_recipe(cli, tmp_path):
    assert cli("export", "amtn-mediqa", tmp_path / "hub")[0] == 0
    expected = hf_mtqa.pipeline("answer-ranking")(MESSAGE, ANSWERS)
    found = transformers.pipeline("answer-ranking", model=str(tmp_path / "hub"))(MESSAGE, ANSWERS)
    assert [r["score"] for r in found] == pytest.approx([r["score"] for r in expected], abs=1e-5)
    assert (tmp_path / "hub/README.md").is_file()

    (tmp_path / "mine.yaml").write_text("model: {init: amtn-mediqa}\ntasks: {mine: {train: '{samples}/rqe.jsonl'}}\n")
    results = hf_mtqa.train(tmp_path / "mine.yaml", [*SHORT, "training.learning_rate=1e-6"], output=tmp_path / "run")
    assert results["validation"]["mine"]["accuracy"] > 0.7  # from the rqe head, as six such steps teach nothing


def test_without_a_network_the_error_says_what_to_download(tmp_path):
    env = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = python("-m", "hf_mtqa", "export", "amtn-mediqa", tmp_path / "out", env=env, check=False)
    assert done.returncode == 2
    assert "`hf download cross-encoder/ms-marco-MiniLM-L6-v2`" in done.stderr
