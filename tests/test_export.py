import json
import shutil

import onnx
import pytest
import torch
from helpers import PAIR_HEADS, SHORT, json_lines, make_model, weights
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

import hf_mtqa
from hf_mtqa import MtqaError
from hf_mtqa.inference.loading import load_model
from hf_mtqa.inference.onnx_model import open_session
from hf_mtqa.publishing import onnx_export
from hf_mtqa.publishing.onnx_attention import FusedAttention


def test_a_plain_export_leaves_the_training_state_behind(cli, amtn_run, tmp_path):
    assert cli("export", amtn_run, tmp_path / "out")[0] == 0
    published = {path.name for path in amtn_run.iterdir() if path.is_file()} - {"metrics.jsonl"}
    assert {path.name for path in (tmp_path / "out").iterdir()} == published
    assert_close(weights(tmp_path / "out"), weights(amtn_run))


@pytest.mark.parametrize(("run", "heads"), [("amtn_run", ["rqe", "qa"]), ("dcn_run", ["squad", "quora"])])
@pytest.mark.parametrize(("options", "tolerance"), [(["--onnx"], 1e-4), (["--onnx", "--int8"], 0.3)])
def test_an_onnx_export_predicts_as_torch_does(cli, request, tmp_path, run, heads, options, tolerance):
    run, exported = request.getfixturevalue(run), tmp_path / "onnx"
    assert cli("export", run, exported, *options)[0] == 0
    for head in heads:
        plain, fast = (
            json_lines(cli("predict", m, f"SAMPLES/{head}.jsonl", "--head", head)[1]) for m in (run, exported)
        )
        assert [row["score"] for row in fast] == pytest.approx([row["score"] for row in plain], abs=tolerance)
        key = "answer" if head == "squad" else "label"
        assert sum(a[key] != b[key] for a, b in zip(plain, fast, strict=True)) <= 10 * tolerance
    pipelines = [hf_mtqa.pipeline("question-entailment", folder) for folder in (run, exported)]
    assert len({pipe("What causes flu?", "What causes flu?")["label"] for pipe in pipelines}) == 1


@pytest.mark.parametrize(
    ("model_type", "family", "settings"),
    [
        ("amtn", "bert", {"residual": True, "intermediate_size": 8, "private_encoders": True}),
        ("amtn", "roberta", {"sentence_encoder": "cnn", "num_filters": 4}),
        ("amtn", "distilbert", {"sentence_encoder": "lstm"}),
        (
            "dcn",
            "bert",
            {"attention_pooling": True, "match_feature": True, "compare_embeddings": True, "num_sentinels": 0},
        ),
    ],
)
def test_variants_over_hub_encoders_export(cli, encoders, tmp_path, model_type, family, settings):
    model, tokenizer = make_model(
        model_type, encoders[family], heads=PAIR_HEADS[:1] if model_type == "amtn" else None, **settings
    )
    model.save_pretrained(tmp_path / "torch")
    tokenizer.save_pretrained(tmp_path / "torch")
    assert cli("export", tmp_path / "torch", tmp_path / "onnx", "--onnx")[0] == 0
    pairs = [("what is flu", "rest " * 30), ("a", "b")]
    plain, fast = (hf_mtqa.pipeline("question-entailment", tmp_path / name)(pairs) for name in ("torch", "onnx"))
    assert [r["score"] for r in fast] == pytest.approx([r["score"] for r in plain], abs=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("options", "rows", "fused"),
    [
        (lambda mask: {"attn_mask": mask}, slice(None), True),
        (lambda mask: {"attn_mask": mask, "scale": 2.0}, slice(1), True),
        (lambda mask: {"attn_mask": mask.float()}, slice(None), False),
        (lambda mask: {"is_causal": True}, slice(None), False),
    ],
)
def test_traced_attention_is_torchs_at_other_shapes(tmp_path, options, rows, fused):
    class Attention(torch.nn.Module):
        def forward(self, states, mask):
            return torch.nn.functional.scaled_dot_product_attention(states, states.sin(), states.cos(), **options(mask))

    def inputs(batch, length):
        mask = torch.rand(batch, 1, length, length) < 0.5
        mask[..., 0] = True
        return {"states": torch.randn(batch, 2, length, 4), "mask": mask[:, :, rows]}

    torch.manual_seed(0)
    path, axes = tmp_path / "graph.onnx", {"states": [0, 2], "mask": [0, 2, 3]}
    with FusedAttention():
        torch.onnx.export(
            Attention(), (), path, kwargs=inputs(2, 5), input_names=[*axes], dynamic_axes=axes, dynamo=False
        )
    assert any(node.op_type == "MultiHeadAttention" for node in onnx.load(path).graph.node) == fused
    session, other = open_session(path), inputs(3, 9)
    (found,) = session.run(None, {node.name: other[node.name].numpy() for node in session.get_inputs()})
    assert_close(torch.from_numpy(found), Attention()(**other))


def test_an_export_that_differs_from_torch_is_not_kept(cli, amtn_run, tmp_path, monkeypatch):
    trace = onnx_export._trace

    def trace_then_drift(model, task, path):
        trace(model, task, path)
        model.heads[task.head.name].output.weight.data.neg_()

    monkeypatch.setattr(onnx_export, "_trace", trace_then_drift)
    code, _, err = cli("export", amtn_run, tmp_path / "out", "--onnx")
    assert code == 2 and "differs from torch" in err
    assert not list(tmp_path.iterdir())


def test_the_cost_of_int8_is_reported_and_bounded(cli, amtn_run, tmp_path, monkeypatch):
    options = "--onnx", "--int8", "--check", "qa=SAMPLES/qa.jsonl"
    code, _, err = cli("export", amtn_run, tmp_path / "kept", *options)
    assert code == 0 and "in torch" in err
    monkeypatch.setattr("hf_mtqa.publishing.export.MAX_COST", -5)
    assert cli("export", amtn_run, tmp_path / "refused", *options)[0] == 2
    assert not (tmp_path / "refused").exists()


def test_a_packed_model_holds_only_what_was_trained(cli, encoders, tmp_path):
    encoder = shutil.copytree(encoders["bert"], tmp_path / "encoder")
    run, packed = tmp_path / "run", tmp_path / "packed"
    hf_mtqa.train("quickstart", [f"model.encoder={encoder}", "model.lora.rank=2", *SHORT], output=run)
    assert "Only a model over a Hub encoder" in cli("export", run, packed, "--packed")[2]
    (run / "config.json").write_text(
        json.dumps(json.loads((run / "config.json").read_text()) | {"base_encoder": str(encoder)})
    )
    assert cli("export", run, packed, "--packed")[0] == 0

    stored = load_file(packed / "trained.safetensors")
    assert {tensor.dtype for tensor in stored.values()} == {torch.float16}
    assert {min(tensor.shape) for name, tensor in stored.items() if name.startswith("encoder.")} == {2}
    assert_close(load_model(str(packed))[0].state_dict(), weights(run), atol=1e-3, rtol=0)
    name = "encoder.encoder.layer.0.output.dense.weight"
    assert_close(load_model(str(packed))[0].state_dict()[name], weights(run)[name], atol=2e-5, rtol=0)

    save_file({key: value + 1 for key, value in weights(encoder).items()}, encoder / "model.safetensors")
    with pytest.raises(MtqaError, match="no longer has the weights"):
        load_model(str(packed))
