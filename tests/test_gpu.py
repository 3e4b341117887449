import shutil

import pytest
import torch
from helpers import weights
from test_training import NO_DROPOUT, trainer_for
from torch.testing import assert_close

import hf_mtqa

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize(("recipe", "head"), [("quickstart", "qa"), ("quickstart-dcn", "quora")])
def test_mixed_precision_learns(tmp_path, precision, recipe, head):
    results = hf_mtqa.train(recipe, [f"training.precision={precision}"], output=tmp_path)
    assert precision in results["hardware"]
    assert results["validation"][head]["accuracy"] > 0.8


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_uncertainty_weighting_learns_in_mixed_precision(tmp_path, precision):
    results = hf_mtqa.train("quickstart", ["objective=uncertainty", f"training.precision={precision}"], output=tmp_path)
    assert results["validation"]["qa"]["accuracy"] > 0.8


def test_fp16_unscales_each_optimiser_once():
    norms = []
    for options in (["training.precision=fp32"], ["training.precision=fp16", "training.accumulation=4"]):
        trainer = trainer_for(
            "quickstart", "training.batch_size=8", "training.learning_rate=1e-9", NO_DROPOUT, *options
        )
        for _ in range(40):  # the scaler may skip the first few
            trainer.take_step(trainer.plan[0])
        states = [optimizer.state.values() for optimizer in trainer.optimizers.values()]
        norms.append([float(torch.cat([state["exp_avg"].flatten() for state in of_one]).norm()) for of_one in states])
    assert norms[1] == pytest.approx(norms[0], rel=0.3)


def test_cudnn_lstms_save_and_resume(tmp_path):
    options = ["training={max_steps: 8, save_every: 4, precision: fp32}"]
    hf_mtqa.train("quickstart-dcn", options, output=tmp_path)
    expected = weights(tmp_path)
    shutil.rmtree(tmp_path / "checkpoint-8")
    hf_mtqa.train("quickstart-dcn", options, output=tmp_path, resume=True)
    assert_close(weights(tmp_path)["text_lstm.weight_hh_l0"], expected["text_lstm.weight_hh_l0"], atol=1e-3, rtol=0)


@pytest.mark.parametrize("recipe", ["quickstart", "quickstart-dcn"])
def test_a_step_never_waits_for_the_host(recipe):
    trainer = trainer_for(recipe)
    for step in trainer.plan[:4]:
        trainer.take_step(step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for step in trainer.plan[4:8]:
            trainer.take_step(step)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert trainer.log.require_finite(8)
