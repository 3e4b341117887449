"""Saving, loading, and working with the stock tools."""

import json
import shutil

import pytest
import torch
import transformers
from helpers import PAIR_HEADS, TINY, make_model, python, tokenize, weights
from huggingface_hub import ModelCard
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForQuestionAnswering, AutoModelForSequenceClassification, AutoTokenizer

import hf_mtqa
from hf_mtqa.registry import MODELS
from hf_mtqa.testing import check_model

PAIRS = [("What can I take for gout?", "How is gout treated?"), ("What causes [SEP] flu?", "How is flu treated?")]


@pytest.mark.parametrize("model_type", MODELS.names())
def test_every_registered_model_passes_the_checks(model_type):
    check_model(model_type)


def test_the_checks_catch_a_model_that_reads_padding(monkeypatch):
    monkeypatch.setattr("hf_mtqa.layers.sentence_encoders.masked_max", lambda states, mask: states.mean(1))
    with pytest.raises(AssertionError, match="beside a longer one"):
        check_model("amtn")


COLD_LOAD = """
import sys, torch, transformers
amtn, dcn, again, run, span_run = sys.argv[1:]
assert "hf_mtqa" not in sys.modules
model = transformers.AutoModel.from_pretrained(amtn, trust_remote_code=True)
model.save_pretrained(again)
import hf_mtqa
models = [model, transformers.AutoModel.from_pretrained(again), hf_mtqa.AmtnModel.from_pretrained(amtn)]
models += [transformers.AutoModel.from_pretrained(dcn), hf_mtqa.DcnForQuestionAnswering.from_pretrained(dcn)]
assert type(model) is hf_mtqa.AmtnModel
assert all((p == 0.5).all() for loaded in models for p in loaded.parameters())
qa = transformers.pipeline("question-answering", model=span_run, trust_remote_code=True)
print(qa(question="Where is the clinic?", context="The Oak Clinic is small. The clinic lies in Oslo.")["answer"])
print(transformers.pipeline("question-entailment", model=run)("What causes gout?", "What causes gout?")["label"])
"""


def test_weights_survive_a_fresh_process_with_and_without_the_import(encoders, amtn_run, dcn_run, tmp_path):
    for model_type in ("amtn", "dcn"):
        model, _ = make_model(
            model_type, encoders["bert"], **({"sentence_encoder": "lstm"} if model_type == "amtn" else {})
        )
        for parameter in model.parameters():
            parameter.data.fill_(0.5)
        model.save_pretrained(tmp_path / model_type)
    folders = [tmp_path / "amtn", tmp_path / "dcn", tmp_path / "again", amtn_run, dcn_run]
    env = {"HF_MODULES_CACHE": str(tmp_path / "modules"), "HF_HUB_OFFLINE": "1"}
    assert python("-c", COLD_LOAD, *folders, env=env, cwd=tmp_path).stdout.split() == ["Oslo", "entailed"]


def test_without_the_package_the_error_says_what_to_install(amtn_run):
    done = python("-S", amtn_run / "load_hf_mtqa.py", check=False, cwd=amtn_run)
    assert "This model needs the hf_mtqa package" in done.stderr
    assert "pip install ." in done.stderr


@pytest.mark.parametrize("model_type", TINY)
def test_the_encoder_is_copied_and_its_folder_not_needed(encoders, tmp_path, model_type):
    folder = shutil.copytree(encoders["bert"], tmp_path / "bert")
    model, tokenizer = make_model(model_type, folder, heads=PAIR_HEADS)
    original = weights(folder)
    assert_close(model.encoder.state_dict(), {name: original[name] for name in model.encoder.state_dict()})
    model.save_pretrained(tmp_path / "saved")
    shutil.rmtree(folder)
    loaded, inputs = AutoModel.from_pretrained(tmp_path / "saved"), tokenize(tokenizer, PAIRS[:1])
    assert_close(dict(loaded.named_buffers()), dict(model.named_buffers()))
    assert_close(loaded(**inputs).logits, model(**inputs).logits)
    assert str(tmp_path) not in (tmp_path / "saved" / "config.json").read_text()


@pytest.mark.parametrize("model_type", TINY)
def test_a_head_added_while_loading_is_initialised(encoders, tmp_path, model_type):
    model, _ = make_model(model_type, encoders["bert"], heads=PAIR_HEADS)
    model.save_pretrained(tmp_path)
    new = (
        {"name": "new", "labels": ["a", "b", "c"]} if model_type == "amtn" else {"name": "new", "task": "extractive-qa"}
    )
    loaded = AutoModel.from_pretrained(tmp_path, heads=[*PAIR_HEADS, new])
    assert_close(loaded.heads["rqe"].state_dict(), model.heads["rqe"].state_dict())
    for name, parameter in loaded.heads["new"].named_parameters():
        assert (0.01 < parameter.std() < 1) if "weight" in name else not parameter.any(), name


def test_heads_and_labels_return_in_order(amtn_run):
    model = AutoModel.from_pretrained(amtn_run)
    assert [(head.name, head.labels) for head in model.config.all_heads()] == [
        ("rqe", ("not_entailed", "entailed")),
        ("qa", ("incorrect", "correct")),
    ]
    view, report = AutoModelForSequenceClassification.from_pretrained(
        amtn_run, active_head="qa", output_loading_info=True
    )
    assert view.config.id2label == {0: "incorrect", 1: "correct"}
    assert not report["missing_keys"] and not report["unexpected_keys"]
    inputs = tokenize(AutoTokenizer.from_pretrained(amtn_run), PAIRS)
    assert_close(view(**inputs).logits, model(**inputs, head="qa").logits)
    with pytest.raises(hf_mtqa.MtqaError, match=r"Unknown head 'rq'.*Known: rqe, qa"):
        model(**inputs, head="rq")


def test_a_pickle_is_never_loaded(amtn_run, tmp_path):
    shutil.copy(amtn_run / "config.json", tmp_path)
    torch.save(weights(amtn_run), tmp_path / "pytorch_model.bin")
    with pytest.raises(OSError, match="safetensors"):
        AutoModel.from_pretrained(tmp_path)


def test_the_card_has_the_measured_results(amtn_run):
    card, results = ModelCard.load(amtn_run / "README.md"), json.loads((amtn_run / "results.json").read_text())
    stated = {(r.dataset_type, r.metric_type): r.metric_value for r in card.data.eval_results}
    assert stated["rqe", "accuracy"] == pytest.approx(results["validation"]["rqe"]["accuracy"], abs=1e-4)
    assert f"{results['validation']['qa']['mrr']:.3f}" in card.text


@pytest.mark.parametrize(("run", "task"), [("amtn_run", "question-entailment"), ("dcn_run", "question-entailment")])
def test_stock_tools_give_our_scores(request, run, task):
    from sentence_transformers import CrossEncoder

    folder = request.getfixturevalue(run)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    positive = model.config.id2label[1]
    model.config.heads = [
        head | {"settings": head["settings"] | {"symmetric": False}} if head["labels"] else head
        for head in model.config.heads
    ]
    ours = transformers.pipeline(task, model=model, tokenizer=AutoTokenizer.from_pretrained(folder))
    expected = [result["score"] for result in ours(PAIRS)]

    stock = transformers.pipeline("text-classification", model=str(folder), top_k=None, batch_size=2)
    results = stock([{"text": a, "text_pair": b} for a, b in PAIRS])
    assert [r["score"] for both in results for r in both if r["label"] == positive] == pytest.approx(expected, abs=1e-5)

    cross_encoder = CrossEncoder(str(folder))
    assert cross_encoder.predict(PAIRS).tolist() == pytest.approx(expected, abs=1e-5)
    ranked = cross_encoder.rank(PAIRS[0][0], ["What causes gout?", PAIRS[0][1]])
    assert (ranked[0]["corpus_id"], ranked[0]["score"]) == (1, pytest.approx(expected[0], abs=1e-5))


@pytest.mark.parametrize("spans", [False, True])
def test_the_stock_trainer_trains_and_saves(amtn_run, dcn_run, tmp_path, spans):
    folder, auto = (dcn_run, AutoModelForQuestionAnswering) if spans else (amtn_run, AutoModelForSequenceClassification)
    model, tokenizer = auto.from_pretrained(folder, dropout=0.0), AutoTokenizer.from_pretrained(folder)
    targets = {"start_positions": 10, "end_positions": 11} if spans else {"labels": 0}
    rows = [{**tokenizer(*PAIRS[0]), **targets}] * 4
    arguments = transformers.TrainingArguments(
        tmp_path,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        max_steps=1,
        use_cpu=True,
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, arguments, train_dataset=rows, eval_dataset=rows, processing_class=tokenizer)
    before = trainer.evaluate()["eval_loss"]
    assert trainer.train().training_loss == pytest.approx(before, rel=1e-4)  # not doubled by the accumulation
    assert trainer.evaluate()["eval_loss"] < before
    assert_close(auto.from_pretrained(tmp_path / "checkpoint-1").state_dict(), model.state_dict())


def test_resized_embeddings_reload(encoders, tmp_path):
    model, _ = make_model("amtn", encoders["bert"])
    model.resize_token_embeddings(200, mean_resizing=False)
    model.save_pretrained(tmp_path)
    assert AutoModel.from_pretrained(tmp_path).get_input_embeddings().num_embeddings == 200


def test_the_usual_arguments_of_a_model(encoders):
    model, tokenizer = make_model("amtn", encoders["bert"])
    model.activation_checkpointing_enable()
    output = model(
        **tokenize(tokenizer, PAIRS[:1]), output_hidden_states=True, output_attentions=False, return_dict=True
    )
    assert model.encoder.encoder.layer[0].gradient_checkpointing
    assert_close(output.hidden_states[-1], output.last_hidden_state)
