"""Runs that are killed, run out of disk or diverge."""

import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest
from helpers import SAMPLES, SHORT, python, weights
from torch.testing import assert_close

import hf_mtqa
from hf_mtqa import MtqaError

SMALL = ["tasks.rqe.train.limit=20", "tasks.qa.train.limit=7", "tasks.qa.holdout=0", "training.batch_size=4"]


def assert_same_run(first, second):
    assert_close(weights(first), weights(second), atol=0, rtol=0)
    for name in ("metrics.jsonl", "results.json"):
        assert (first / name).read_text() == (second / name).read_text()


def step_of(checkpoint):
    return int(checkpoint.name.partition("-")[2])


def test_kill_9_then_resume_equals_an_unbroken_run(tmp_path):
    """With a checkpoint at every step, most of the time is spent writing, so that is where the kills land."""
    options = [*SMALL, "training.epochs=12", "training.save_every=1", "training.log_every=4"]
    hf_mtqa.train("quickstart", options, output=tmp_path / "unbroken")
    broken = tmp_path / "broken"
    command = ["-m", "hf_mtqa", "train", "quickstart", *options, "--output", str(broken), "--resume"]
    for step in (10, 31):  # in the middle of an epoch
        with subprocess.Popen([sys.executable, *command], stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and max(map(step_of, broken.glob("checkpoint-*")), default=0) < step:
                time.sleep(0.003)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    assert not (broken / "config.json").exists()
    hf_mtqa.train("quickstart", options, output=broken, resume=True)
    assert_same_run(broken, tmp_path / "unbroken")
    assert not list(broken.glob(".*"))


@pytest.mark.parametrize("variant", ["dcn", "lora", "cache", "uncertainty"])
def test_resuming_from_any_checkpoint_gives_the_same_run(encoders, tmp_path, variant):
    encoder = f"model.encoder={encoders['bert']}"
    recipe, *options = {
        "dcn": ["quickstart-dcn", "training.average_decay=0.9"],
        "lora": ["quickstart", encoder, "model.lora.dropout=0.1", *SMALL],
        "uncertainty": ["quickstart", "objective=uncertainty", "sampler=annealed"],
        "cache": ["quickstart", encoder, "model.freeze=[encoder]", *SMALL],
    }[variant]
    options += ["training={max_steps: 12, save_every: 5, keep_checkpoints: 9, evaluate_every: 4}"]
    hf_mtqa.train(recipe, options, output=tmp_path / "unbroken")
    for step in (0, 5, 12):
        broken = tmp_path / str(step)
        broken.mkdir()
        shutil.copy(tmp_path / "unbroken/recipe.yaml", broken)
        if step:
            shutil.copytree(tmp_path / f"unbroken/checkpoint-{step}", broken / f"checkpoint-{step}")
        hf_mtqa.train(broken / "recipe.yaml", output=broken, resume=True)
        assert_same_run(broken, tmp_path / "unbroken")


def test_a_folder_in_use_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for resume in (False, True):
        with pytest.raises(MtqaError, match="already exists"):
            hf_mtqa.train("quickstart", SHORT, output=tmp_path, resume=resume)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_resuming_needs_the_same_recipe_and_data(tmp_path):
    data = shutil.copy(SAMPLES / "rqe.jsonl", tmp_path)
    options, run = [*SHORT, f"tasks.rqe.train={data}"], tmp_path / "run"
    hf_mtqa.train("quickstart", options, output=run)
    with pytest.raises(MtqaError, match="Add --resume"):
        hf_mtqa.train("quickstart", options, output=run)
    with pytest.raises(MtqaError, match="seed was 0, not 1"):
        hf_mtqa.train("quickstart", [*options, "seed=1"], output=run, resume=True)
    (tmp_path / "rqe.jsonl").write_text((SAMPLES / "rqe.jsonl").read_text().replace('"label": 1', '"label": 0', 1))
    with pytest.raises(MtqaError, match="data has changed"):
        hf_mtqa.train("quickstart", options, output=run, resume=True)


def test_a_non_finite_loss_leaves_the_last_checkpoint_whole(tmp_path):
    options = ["training={learning_rate: 1e12, warmup: 0, save_every: 1, max_grad_norm: null}"]
    with pytest.raises(MtqaError, match=r"not finite.*learning_rate"):
        hf_mtqa.train("quickstart", options, output=tmp_path)
    last = max(tmp_path.glob("checkpoint-*"), key=step_of)
    assert all(weight.isfinite().all() for weight in weights(last).values())
    assert not (tmp_path / "config.json").exists()


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path):
    """A limit on the size of files fails a write the way a full disk does."""
    options, run = [*SHORT, "training.save_every=3"], tmp_path / "run"
    hf_mtqa.train("quickstart", options, output=tmp_path / "unbroken")
    shutil.copytree(tmp_path / "unbroken/checkpoint-3", run / "checkpoint-3")
    shutil.copy(tmp_path / "unbroken/recipe.yaml", run)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = python(
        "-m", "hf_mtqa", "train", "quickstart", *options, "--output", run, "--resume", check=False, preexec_fn=limit
    )
    assert done.returncode == 2
    assert "Cannot write to" in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
    assert sorted(path.name for path in run.iterdir()) == ["checkpoint-3", "metrics.jsonl", "recipe.yaml"]
    hf_mtqa.train("quickstart", options, output=run, resume=True)
    assert_same_run(run, tmp_path / "unbroken")
