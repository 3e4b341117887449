import json
from pathlib import Path

import pytest
import torch
from helpers import ROOT, SAMPLES, json_lines, launch_two, weights, write_lines
from torch.testing import assert_close

import hf_mtqa

# Batches of 5 split unevenly, and the 6 QA examples leave a batch of 1, so one process has nothing to do.
AMTN = ["quickstart", "sampler=alternating", "tasks.qa.train.limit=6", "tasks.qa.holdout=0", "training.batch_size=5"]
COMMON = ["model.settings.dropout=0", "training={max_steps: 6, learning_rate: 1e-4, save_every: 3}"]
RUNS = {
    "adversarial": [*AMTN, "training.accumulation=2", *COMMON],
    "supervised": [*AMTN, "objective=supervised", *COMMON],
    "balanced": [*AMTN, "objective=uncertainty", "sampler=annealed", "training.accumulation=2", *COMMON],
    "dcn": ["quickstart-dcn", "model.settings.span_loss=both", *COMMON],
}


@pytest.fixture(scope="module")
def launched(tmp_path_factory, amtn_run, dcn_run):
    folder = tmp_path_factory.mktemp("two")
    pairs = write_lines(folder / "pairs.jsonl", json_lines((SAMPLES / "rqe.jsonl").read_text())[:7])
    long = {"question": "Where is the clinic?", "context": "It has 20 beds. " * 300 + "The clinic lies in Oslo."}
    spans = write_lines(folder / "spans.jsonl", [long | {"answer": "Oslo"}])
    commands = {name: ["train", *options, "--output", folder / name] for name, options in RUNS.items()}
    for command in ("predict", "evaluate"):
        commands[f"{command}-pairs"] = [command, amtn_run, pairs, "--head", "rqe", "--token-budget", 40]
        commands[f"{command}-spans"] = [command, dcn_run, spans, "--head", "squad", "--token-budget", 40]
    (folder / "commands.json").write_text(json.dumps({name: list(map(str, c)) for name, c in commands.items()}))
    launch_two(Path(__file__).with_name("two_process_worker.py"), folder)
    return folder, commands


@pytest.mark.parametrize("name", RUNS)
def test_two_processes_train_like_one(launched, tmp_path, name):
    folder, _ = launched
    assert_close(*(torch.load(folder / f"{name}-{rank}.pt") for rank in (0, 1)), atol=0, rtol=0)
    hf_mtqa.train(RUNS[name][0], RUNS[name][1:], output=tmp_path)
    logs = [json_lines((run / "metrics.jsonl").read_text())[0] for run in (tmp_path, folder / name)]
    assert logs[1].pop("split") == logs[0].pop("split")
    assert logs[1] == pytest.approx(logs[0], rel=1e-4)
    # A maxout's last bias has no true gradient, and Adam turns its rounding noise into whole steps.
    one, two = ({k: v for k, v in weights(run).items() if "third.bias" not in k} for run in (tmp_path, folder / name))
    difference = torch.cat([(one[key] - two[key]).flatten() for key in one]).abs()
    assert difference.quantile(0.99) < 1e-6  # a step is 1e-4


@pytest.mark.parametrize("name", ["predict-pairs", "evaluate-pairs", "predict-spans", "evaluate-spans"])
def test_two_processes_predict_like_one(launched, cli, name):
    folder, commands = launched
    code, expected, _ = cli(*commands[name])
    found = (folder / f"{name}-0.out").read_text()
    assert code == 0 and not (folder / f"{name}-1.out").read_text()
    if name.startswith("evaluate"):
        assert found == expected
    else:
        assert json_lines(found) == [
            row | {"score": pytest.approx(row["score"], abs=1e-6)} for row in json_lines(expected)
        ]
        assert len(json_lines(found)) == (7 if name.endswith("pairs") else 1)


def test_the_training_script_resumes_on_two_processes(launched):
    folder, _ = launched
    run, expected = folder / "adversarial", weights(folder / "adversarial")
    (run / "checkpoint-6").rename(folder / "set-aside")
    (run / "model.safetensors").unlink()
    done = launch_two(ROOT / "scripts/train.py", *RUNS["adversarial"], "--output", run, "--resume")
    assert "checkpoint-3" in done.stderr
    assert json.loads((run / "results.json").read_text())["hardware"].startswith("2 x")
    assert_close(weights(run), expected, atol=0, rtol=0)
