import json
import math
import shutil

import pytest
import torch
from helpers import SAMPLES, SHORT, json_lines, weights, write_lines
from torch.testing import assert_close
from transformers import AutoModel

import hf_mtqa
from hf_mtqa import MtqaError
from hf_mtqa.inference.loading import load_model
from hf_mtqa.training.hardware import choose_precision, make_accelerator
from hf_mtqa.training.recipe_files import load_recipe
from hf_mtqa.training.run import build_trainer, cache_frozen_encoder
from hf_mtqa.training.splits import read_splits
from hf_mtqa.training.tuning import merged_weights

NO_DROPOUT = "model.settings.dropout=0"


def trainer_for(name, *overrides):
    recipe = load_recipe(name, overrides)
    trainer, _ = build_trainer(recipe, read_splits(recipe), make_accelerator(recipe.training, SAMPLES))
    cache_frozen_encoder(trainer)
    return trainer


def copy(module):
    return {name: value.clone() for name, value in module.state_dict().items()}


def changed(module, before):
    return {name for name, value in module.state_dict().items() if not torch.equal(value, before[name])}


def test_the_quickstarts_learn_every_head(amtn_run, dcn_run):
    amtn, dcn = (json.loads((run / "results.json").read_text())["validation"] for run in (amtn_run, dcn_run))
    assert min(amtn["rqe"]["accuracy"], amtn["qa"]["f1"], dcn["quora"]["accuracy"], dcn["squad"]["f1"] / 100) > 0.8
    assert len(list(amtn_run.glob("checkpoint-*"))) == 2
    first = json_lines((amtn_run / "metrics.jsonl").read_text())[0]
    assert {"rqe/loss", "qa/loss", "discriminator/accuracy"} <= first.keys()


@pytest.mark.parametrize("objective", ["adversarial", "supervised"])
def test_a_step_leaves_the_idle_head_alone(objective):
    trainer = trainer_for("quickstart", "sampler=alternating", f"objective={objective}", "training.weight_decay=0.5")
    for step in trainer.plan[:2]:  # so that both heads have momentum
        trainer.take_step(step)
    before = copy(trainer.objective)
    trainer.take_step(trainer.plan[2])
    idle = {name for name in before if name.startswith("model.heads.qa")}
    assert changed(trainer.objective, before) == before.keys() - idle


@pytest.mark.parametrize(
    ("recipe", "overrides"),
    [
        ("quickstart", []),
        ("quickstart", ["tasks.qa.settings.ranking_loss=1"]),
        ("quickstart-dcn", ["model.settings.span_loss=both"]),
    ],
)
def test_accumulation_gives_the_same_clipped_gradients(recipe, overrides):
    gradients = []
    for accumulation in (1, 4, 3):
        options = [
            "sampler=alternating",
            "training.batch_size=8",
            "training.max_grad_norm=0.01",
            NO_DROPOUT,
            *overrides,
        ]
        trainer = trainer_for(recipe, *options, f"training.accumulation={accumulation}", "training.learning_rate=1e-9")
        for step in trainer.plan[:2]:
            trainer.take_step(step)
        states = [state for optimizer in trainer.optimizers.values() for state in optimizer.state.values()]
        gradients.append(torch.cat([state["exp_avg"].flatten() for state in states]))
    assert 0 < gradients[0].norm() < 0.004  # Adam keeps a tenth of each clipped gradient
    assert_close(gradients[1:], gradients[:1] * 2, atol=1e-8, rtol=1e-3)


def test_uncertainty_weights_tend_to_the_inverse_of_each_loss():
    options = ["objective={name: uncertainty, options: {learning_rate: 0.03}}", "sampler=alternating", NO_DROPOUT]
    trainer = trainer_for("quickstart", *options, "training={learning_rate: 1e-9, warmup: 0}")
    first, second = trainer.plan[:2]
    trainer.take_step(second)
    idle = trainer.objective.log_variances[1].item()
    for _ in range(100):
        trainer.take_step(first)
    weighted, measures = trainer.objective(trainer.micro_batches(first)[0][0], "model")
    assert weighted.item() == pytest.approx(1, abs=0.02) and abs(measures["rqe/loss"].item() - 1) > 0.1
    assert trainer.objective.log_variances[1].item() == idle != 0


def test_the_two_phases_pull_the_discriminators_loss_apart():
    options = ["objective.options={weight: 1, loss: minimax}", "tasks.rqe.weight=0", "sampler=alternating", NO_DROPOUT]
    trainer = trainer_for("quickstart", *options)
    objective, batch = trainer.objective, trainer.micro_batches(trainer.plan[0])[0][0]
    adversarial, _ = objective(batch, "model")
    adversarial.backward()
    assert all(p.grad is None for p in objective.discriminator.parameters())
    assert objective.model.shared.combination.weight.grad.any()

    objective.zero_grad()
    calls = []
    objective.model.encoder.register_forward_hook(lambda *_: calls.append(1))
    loss, _ = objective(batch, "discriminator")
    loss.backward()
    assert_close(loss, -adversarial)  # equation 14: one side's gain is the other's loss
    assert not calls and all(p.grad is None for p in objective.model.parameters())
    rates = {
        phase: {g["peak_lr"] for g in optimizer.param_groups} for (phase, _), optimizer in trainer.optimizers.items()
    }
    assert rates == {"model": {2e-3}, "discriminator": {1e-3}}


def test_each_task_can_have_its_own_optimiser():
    trainer = trainer_for("quickstart-dcn")
    for step in trainer.plan[:3]:
        trainer.take_step(step)
    shared = trainer.model.text_lstm.weight_hh_l0
    assert {task: int(o.state[shared]["step"]) for (_, task), o in trainer.optimizers.items()} == {
        "squad": 2,
        "quora": 1,
    }


def test_frozen_modules_do_not_change():
    trainer = trainer_for("quickstart-dcn", "model.freeze=[encoder]")
    before = copy(trainer.model)
    trainer.take_step(trainer.plan[0])
    assert {name.split(".")[0] for name in changed(trainer.model, before)} == {
        "text_lstm",
        "coattention",
        "fusion",
        "heads",
    }


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_lora_is_merged_into_an_ordinary_checkpoint(encoders, tmp_path, family):
    options = [f"model.encoder={encoders[family]}", "model.lora.rank=2", *SHORT]
    hf_mtqa.train("quickstart", options, output=tmp_path)
    original, trained = weights(encoders[family]), AutoModel.from_pretrained(tmp_path).encoder.state_dict()
    changes = {
        name: value - original[name] for name, value in trained.items() if not torch.equal(value, original[name])
    }
    assert len(changes) == 6  # the linear layers of one block
    assert all(torch.linalg.matrix_rank(change, atol=1e-5) == 2 for change in changes.values())

    trainer = trainer_for("quickstart", *options)
    for step in trainer.plan:
        trainer.take_step(step)
    merged, ids = AutoModel.from_pretrained(tmp_path), torch.tensor([[2, 7, 8, 3, 9, 3]])
    assert_close(merged.state_dict(), merged_weights(trainer.model))
    assert_close(merged(ids).logits, trainer.model.eval()(ids).logits)


@pytest.mark.parametrize("recipe", ["quickstart", "quickstart-dcn"])
def test_the_encoder_cache_changes_nothing_and_keeps_its_bound(encoders, recipe):
    outcomes = {}
    for megabytes in (0, 0.05, 100):
        options = [f"model.encoder={encoders['bert']}", "model.freeze=[encoder]", "sampler=alternating"]
        trainer = trainer_for(recipe, *options, f"training.cache_gb={megabytes / 1024}", "training.learning_rate=1e-9")
        calls = []
        trainer.model.encoder.register_forward_hook(lambda *_, calls=calls: calls.append(1))
        for step in trainer.plan[:4]:
            trainer.take_step(step)
        outcomes[megabytes] = trainer.log.require_finite(4)
        assert bool(calls) == (megabytes < 100)
        if megabytes:
            assert 0 < sum(state.nbytes for state in trainer.model.encoder_cache.states.values()) <= megabytes * 2**20
    assert outcomes[0.05] == pytest.approx(outcomes[0], abs=1e-5)
    assert outcomes[100] == pytest.approx(outcomes[0], abs=1e-5)


def test_early_stopping_keeps_the_best_weights(tmp_path):
    rows = json_lines((SAMPLES / "rqe.jsonl").read_text())
    flipped = write_lines(tmp_path / "flipped.jsonl", [row | {"label": 1 - row["label"]} for row in rows])
    options = ["tasks.qa=null", "objective=supervised", f"tasks.rqe.validation={flipped}", "training.patience=2"]
    results = hf_mtqa.train("quickstart", options, output=tmp_path / "run")
    log = [
        entry for entry in json_lines((tmp_path / "run/metrics.jsonl").read_text()) if entry["split"] == "validation"
    ]
    assert len(log) < 12
    assert results["chosen_step"] == log[-3]["step"]
    assert results["validation"]["rqe"]["accuracy"] == log[-3]["rqe/accuracy"] > log[-1]["rqe/accuracy"]


def test_the_average_of_the_weights_is_what_is_saved(tmp_path):
    options = [*SHORT, "training.average_decay=0.3"]
    trainer = trainer_for("quickstart", *options)
    weight = trainer.model.shared.combination.weight
    average = weight.detach().clone()
    for number, step in enumerate(trainer.plan):
        trainer.take_step(step)
        decay = min(0.3, (1 + number) / (10 + number))
        average = decay * average + (1 - decay) * weight.detach()
    hf_mtqa.train("quickstart", options, output=tmp_path)
    assert_close(weights(tmp_path)["shared.combination.weight"], average)
    assert not torch.allclose(average, weight)


def test_pretraining_hands_over_the_shared_weights(tmp_path):
    quora_only = ["tasks.squad=null", "tasks.quora.match_batches=null", *SHORT]
    hf_mtqa.train("quickstart-dcn", quora_only, output=tmp_path)
    model, saved = trainer_for("quickstart-dcn", "tasks.quora=null", f"model.init={tmp_path}").model, weights(tmp_path)
    old_words, words = saved.pop("encoder.vectors.weight"), model.encoder.vectors.weight
    assert len(words) > len(old_words) and torch.equal(words[: len(old_words)], old_words)  # SQuAD's words join
    shared = {name: value for name, value in model.state_dict().items() if not name.startswith(("heads.", "encoder."))}
    assert_close(shared, {name: value for name, value in saved.items() if not name.startswith("heads.")})
    assert list(model.heads) == ["squad"]
    hf_mtqa.train("quickstart-dcn", ["tasks.quora=null", f"model.init={tmp_path}", *SHORT], output=tmp_path / "next")
    loaded, tokenizer = load_model(str(tmp_path / "next"))
    assert (loaded.encoder.vectors.num_embeddings, tokenizer.tokenize("Oslo flu")) == (len(words), ["oslo", "flu"])


def test_a_users_own_head_starts_from_one_like_it(amtn_run):
    mine = "tasks.mine={type: answer-ranking, labels: [meh, great], train: '{samples}/qa.jsonl'}"
    model = trainer_for("quickstart", f"model.init={amtn_run}", "tasks.qa=null", mine).model
    assert_close(model.heads["mine"].output.weight, weights(amtn_run)["heads.qa.output.weight"])


def test_three_classes(tmp_path):
    texts = {"cause": "What causes it?", "cure": "How is it treated?", "sign": "What are the symptoms?"}
    rows = [
        {"text": f"{text} {n}", "text_pair": "flu", "label": label} for n in range(20) for label, text in texts.items()
    ]
    task = f"tasks.kind={{labels: [cause, cure, sign], train: {write_lines(tmp_path / 'rows.jsonl', rows)}}}"
    options = [task, "tasks.rqe=null", "tasks.qa=null", "objective=supervised"]
    assert hf_mtqa.train("quickstart", options, output=tmp_path / "run")["validation"]["kind"]["f1"] == 1
    assert hf_mtqa.pipeline("question-entailment", tmp_path / "run")("How is it treated?", "flu")["label"] == "cure"


def test_a_tracker_gets_the_metrics(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    hf_mtqa.train("quickstart", [*SHORT, "training.trackers=[tensorboard]"], output=tmp_path / "run")
    events = EventAccumulator(str(tmp_path / "run/trackers/run")).Reload()
    logged = json_lines((tmp_path / "run/metrics.jsonl").read_text())[0]
    assert events.Scalars("train/rqe/loss")[0].value == pytest.approx(logged["rqe/loss"])


def test_warm_up_and_decay():
    trainer = trainer_for("quickstart", "training.max_steps=10", "training.warmup=0.2", "training.learning_rate=0.003")
    rates = []
    for step in trainer.plan:
        trainer.take_step(step)
        rates.append(trainer.optimizers["model", ""].param_groups[0]["lr"])
    assert rates == pytest.approx([0.001, 0.002, *(0.003 * left / 8 for left in range(8, 0, -1))])


def test_a_cpu_trains_in_fp32_unless_asked():
    cpu = torch.device("cpu")
    assert choose_precision("auto", cpu) == "fp32"
    with pytest.raises(MtqaError, match="fp16, which this cpu lacks"):
        choose_precision("fp16", cpu)


@pytest.mark.parametrize("recipe", ["quickstart", "quickstart-dcn"])
def test_the_fastest_precision_follows_fp32(recipe):
    losses = []
    for precision in ("fp32", "fast"):
        trainer = trainer_for(recipe, f"training.precision={precision}", NO_DROPOUT)
        for step in trainer.plan[:6]:
            trainer.take_step(step)
        losses.append({name: value for name, value in trainer.log.require_finite(6).items() if "loss" in name})
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


def test_the_papers_amtn_recipe_runs_with_bert_base(data_dir, tmp_path):
    recipe = load_recipe("amtn-paper")
    assert "biobert" in recipe.model.encoder
    assert (recipe.training.epochs, recipe.training.batch_size, recipe.training.learning_rate) == (30, 8, 1e-5)
    options = [f"data_dir={data_dir}", "model.encoder=google-bert/bert-base-uncased", "sampler=alternating"]
    trainer = trainer_for("amtn-paper", *options, "training.epochs=1")
    assert sum(len(step.items) for step in trainer.plan if step.task == "qa") == 3 * 1701
    for step in trainer.plan[:2]:
        trainer.take_step(step)
    assert trainer.log.require_finite(2).keys() == {
        "rqe/loss",
        "qa/loss",
        "discriminator/loss",
        "discriminator/accuracy",
    }


def test_the_papers_dcn_recipe_runs(data_dir):
    limits = [f"tasks.{task}.{split}.limit=1200" for task, split in [("squad", "train"), ("quora", "train")]]
    vectors = f"model.vectors.path={data_dir}/vectors/GoogleNews-300d.first4000.bin"
    few = ["tasks.squad.test=null", "tasks.quora.test=null", "tasks.quora.validation.limit=10", "training.batch_size=4"]
    trainer = trainer_for("dcn-paper", f"data_dir={data_dir}", vectors, *limits, *few)
    model = trainer.model
    classifier = sum(parameter.numel() for parameter in model.heads["quora"].parameters())
    assert model.num_parameters(only_trainable=True) - classifier == 8_072_632
    for step in trainer.plan[:4]:
        trainer.take_step(step)
    assert trainer.log.require_finite(4)["quora/loss"] == pytest.approx(math.log(2), abs=0.3)


@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs a C++ compiler")
def test_a_compiled_model_has_the_same_loss():
    def loss(compiled):
        still = "model={settings: {dropout: 0}, freeze: [encoder]}"
        trainer = trainer_for("quickstart", still, f"training.compile={compiled}")
        (batch, _), *_ = trainer.micro_batches(trainer.plan[0])
        return trainer.objective.task_loss(batch)[0].item()

    assert loss(True) == pytest.approx(loss(False), abs=1e-4)


def test_the_positive_label_comes_last():
    with pytest.raises(hf_mtqa.MtqaError, match=r"write \['no', 'yes'\]"):
        trainer_for("quickstart", "tasks.rqe.labels=['yes', 'no']")
