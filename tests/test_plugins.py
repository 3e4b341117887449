"""The example plugin, installed by pip beside a broken one."""

import json
import shutil
import sys

import pytest
import torch
import transformers
from helpers import ROOT, SAMPLES, SHORT, json_lines, python

import hf_mtqa
from hf_mtqa import plugins
from hf_mtqa.registry import MODELS, SAMPLERS, Registry
from hf_mtqa.testing import check_model

PARTS = {
    "models": "pooled",
    "encoders": "letters",
    "readers": "arrows",
    "tasks": "smoothed-pairs",
    "samplers": "blocks",
    "objectives": "small-features",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    source = shutil.copytree(ROOT / "examples/plugin", tmp_path_factory.mktemp("source") / "plugin")
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--target", folder, source)
    (info := folder / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hf_mtqa.samplers]\nbroken = broken:sample\nproportional = broken:sample\n")
    (folder / "broken.py").write_text("raise RuntimeError('out of order')\n")
    sys.path.append(str(folder))
    yield folder
    sys.path.remove(str(folder))


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    output = tmp_path_factory.mktemp("plugin") / "run"
    hf_mtqa.train(ROOT / "examples/plugin/recipe.yaml", ["training.epochs=3"], output=output)
    return output


def test_each_part_is_listed(site, cli):
    listed = json.loads(cli("list", "--json")[1])
    assert all(name in listed[kind] for kind, name in PARTS.items()) and "broken" in listed["samplers"]


def test_the_model_passes_the_checks_in_under_100_lines(site):
    check_model("pooled", classifier_size=8)
    assert len((site / "mtqa_example/model.py").read_text().splitlines()) < 100


def test_a_recipe_of_plugins_trains_and_predicts(run, cli, tmp_path):
    log = [entry for entry in json_lines((run / "metrics.jsonl").read_text()) if "features/size" in entry]
    assert log[-1]["quora/loss"] < log[0]["quora/loss"]
    (lines := tmp_path / "lines").write_text("yes: What is flu? -> Flu\nnonsense\n")
    code, out, errors = cli("predict", run, lines, "--head", "rqe", "--reader", "arrows")
    assert code == 2 and "line 2" in errors
    expected = transformers.pipeline("question-entailment", model=str(run))("What is flu?", "Flu", head="rqe")
    assert [row["score"] for row in json_lines(out)] == pytest.approx([expected["score"]])


def test_a_fresh_process_loads_it_without_an_import(site, run, tmp_path):
    code = f"from transformers import AutoModel as A; m = A.from_pretrained({str(run)!r}, trust_remote_code=True)"
    env = {"PYTHONPATH": str(site), "HF_MODULES_CACHE": str(tmp_path)}
    done = python("-c", f"{code}; print(type(m).__name__, type(m.encoder).__name__)", env=env)
    assert done.stdout.split() == ["PooledModel", "LettersModel"]
    done = python("-m", "hf_mtqa", "predict", run, SAMPLES / "rqe.jsonl", "--head", "rqe", check=False)
    assert done.returncode == 2 and "'pooled'" in done.stderr and "plugin" in done.stderr


def test_a_broken_plugin_hurts_only_its_users(site, cli, tmp_path):
    assert cli("train", "quickstart", *SHORT, "--output", tmp_path / "fine")[0] == 0
    code, _, errors = cli("train", "quickstart", "sampler=broken", "--output", tmp_path / "broken")
    assert code == 2 and "'broken' failed to load from broken:sample: out of order" in errors
    assert SAMPLERS.get("proportional").__module__.startswith("hf_mtqa")


def test_two_plugins_with_one_name_clash(site, tmp_path, monkeypatch):
    (info := tmp_path / "rival-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: rival\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hf_mtqa.samplers]\nblocks = random:sample\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry("sampler")
    for _ in range(2):
        with pytest.raises(hf_mtqa.MtqaError, match=r"mtqa_example\.sampler:blocks and random:sample"):
            registry.get("blocks")


def test_a_pipeline_takes_a_plugins_task_for_its_parents(site, tmp_path):
    tasks = f"tasks={{rqe: null, last: {{type: smoothed-pairs, train: {SAMPLES}/rqe.jsonl}}}}"
    hf_mtqa.train("quickstart", [tasks, *SHORT], output=tmp_path)
    assert hf_mtqa.pipeline("question-entailment", tmp_path)("What is flu?", "Flu")["label"] in ("yes", "no")


def test_a_span_model_needs_only_its_logits(site, monkeypatch):
    from mtqa_example.model import PooledConfig, PooledModel

    class PointingConfig(PooledConfig):
        model_type = "pointing"

    class PointingModel(PooledModel):
        config: PointingConfig

        def __init__(self, config):
            super().__init__(config)
            self.heads["span"] = torch.nn.Linear(self.feature_size // 2, 2)

        def run_head(self, head, input_ids, attention_mask, **inputs):
            if head.labels:
                return super().run_head(head, input_ids, attention_mask, **inputs)
            states = self.encode(input_ids, attention_mask)
            start, end = self.heads[head.name](states).unbind(-1)
            pooled = plugins.masked_mean(states, attention_mask.bool()).repeat(1, 2)
            return plugins.MultiTaskOutput(start_logits=start, end_logits=end, pooler_output=pooled)

    monkeypatch.setattr(MODELS, "_entries", MODELS._entries | {"pointing": PointingModel, "other": PooledModel})
    for name, settings, message in [
        ("pointing", {}, "must call register_model"),
        ("other", {}, "must be named 'pooled'"),
        ("pooled", {"classifier_sise": 8}, "Did you mean 'classifier_size'"),
        ("pooled", {"spans": True}, "cannot learn spans"),
    ]:
        with pytest.raises(hf_mtqa.MtqaError, match=message):
            check_model(name, **settings)
    plugins.register_model(PointingModel)
    check_model("pointing", spans=True)


@pytest.mark.parametrize("order", [[], ["rqe", "nope"]])
def test_a_samplers_order_is_checked(order, monkeypatch, tmp_path):
    monkeypatch.setitem(SAMPLERS._entries, "odd", lambda counts, rng, progress: iter(order))
    with pytest.raises(hf_mtqa.MtqaError, match="'odd' must return some of"):
        hf_mtqa.train("quickstart", ["sampler=odd"], output=tmp_path)
