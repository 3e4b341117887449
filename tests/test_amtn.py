import math

import pytest
import torch
from helpers import make_model, tokenize
from torch.testing import assert_close

from hf_mtqa import AmtnConfig
from hf_mtqa.testing import check_model

PAIRS = [("what is flu ?", "a virus"), ("gout", "rest is how the gout is treated ."), ("how is flu treated", "rest")]


def attention_by_loops(block, queries, others):
    """Equations 1 and 4 to 7, a word and a head at a time."""
    size = block.query.out_features // block.num_heads
    rows = []
    for word in queries:
        heads = []
        for head in range(block.num_heads):
            q, k, v = (layer.weight[head * size : (head + 1) * size] for layer in (block.query, block.key, block.value))
            scores = torch.stack([(q @ word) @ (k @ other) / math.sqrt(size) for other in others]).softmax(0)
            heads.append(sum(score * (v @ other) for score, other in zip(scores, others, strict=True)))
        rows.append(block.output.weight @ torch.cat(heads))
    return torch.stack(rows)


def logits_by_loops(model, tokenizer, pair, head):
    encoding = tokenize(tokenizer, [pair])
    states = model.encoder(**encoding).last_hidden_state[0]
    a, b = (states[[owner == text for owner in encoding.sequence_ids(0)]] for text in (0, 1))
    interactive = model.config.sentence_encoder == "interactive"
    for block in model.shared.sentences.blocks:
        a, b = (
            attention_by_loops(block, a, b if interactive else a),
            attention_by_loops(block, b, a if interactive else b),
        )
    a, b = a.max(0).values, b.max(0).values  # 8 and 9
    combination, classifier = model.shared.combination, model.heads[head]
    shared = (combination.weight @ torch.cat([a, b, a - b, a * b, states[0]]) + combination.bias).relu()  # 10
    hidden = (classifier.hidden.weight @ shared + classifier.hidden.bias).relu()
    return classifier.output.weight @ hidden + classifier.output.bias  # 11


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize("sentence_encoder", ["interactive", "transformer"])
def test_batch_equals_the_equations(encoders, family, sentence_encoder):
    model, tokenizer = make_model("amtn", encoders[family], sentence_encoder=sentence_encoder)
    for head in ("rqe", "qa"):
        expected = torch.stack([logits_by_loops(model, tokenizer, pair, head) for pair in PAIRS])
        assert_close(model(**tokenize(tokenizer, PAIRS), head=head).logits, expected, atol=1e-5, rtol=1e-5)


VARIANTS = [
    {"residual": True, "intermediate_size": 8},
    {"sentence_encoder": "transformer"},
    {"sentence_encoder": "cnn", "num_filters": 4},
    {"sentence_encoder": "lstm"},
    {"shared_classifier": True},
    {"private_encoders": True},
    {"hidden_size": 32},
]


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_variants_pass_the_model_checks(settings):
    check_model("amtn", **settings)


def test_one_classifier_serves_both_heads(encoders):
    model, tokenizer = make_model("amtn", encoders["bert"], shared_classifier=True)
    inputs = tokenize(tokenizer, PAIRS)
    assert_close(model(**inputs, head="rqe").logits, model(**inputs, head="qa").logits)


def test_a_private_encoder_learns_from_its_own_task_only(encoders):
    model, tokenizer = make_model("amtn", encoders["bert"], private_encoders=True)
    model(**tokenize(tokenizer, PAIRS), head="qa", labels=torch.tensor([0, 1, 0])).loss.backward()
    assert model.private["qa"].combination.weight.grad.any()
    assert model.private["rqe"].combination.weight.grad is None


@pytest.mark.parametrize("sentence_encoder", ["cnn", "lstm", "transformer"])
def test_baselines_encode_each_text_alone(encoders, sentence_encoder):
    sentences = make_model("amtn", encoders["bert"], sentence_encoder=sentence_encoder)[0].shared.sentences
    first, second = torch.tensor([[0, 1, 1, 0, 0, 0, 0]]).bool(), torch.tensor([[0, 0, 0, 0, 1, 1, 0]]).bool()
    states = torch.randn(1, 7, 16)
    changed = torch.where(first[..., None], states, torch.randn(1, 7, 16))
    assert_close(sentences(states, first, second)[0], sentences(changed, first, second)[0])


def test_attention_crosses_between_the_texts(encoders):
    model, tokenizer = make_model("amtn", encoders["bert"])
    inputs = tokenize(tokenizer, PAIRS)
    first, second = model.segment_masks(inputs.input_ids, inputs.attention_mask)
    for attention in model(**inputs, output_attentions=True).attentions:
        to_second = (attention.mean(1) * second[:, None]).sum(2)
        assert_close(to_second[first], torch.ones(int(first.sum())))
        assert not to_second[second].any()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("sentence_encoder", ["interactive", "transformer", "cnn", "lstm"])
def test_an_empty_text_stays_finite_in_half_precision(encoders, dtype, sentence_encoder):
    model, tokenizer = make_model("amtn", encoders["bert"], sentence_encoder=sentence_encoder)
    model.to(dtype)
    long = ("what is gout " * 5, "rest " * 20)
    output = model(**tokenize(tokenizer, [("What is flu?", ""), long]), labels=torch.tensor([0, 1]))
    output.loss.backward()
    assert output.logits.isfinite().all()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)
    assert_close(output.logits[1], model(**tokenize(tokenizer, [long])).logits[0], atol=0.1, rtol=0.05)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_attention_heads": 5}, "a divisor of 768"),
        ({"sentence_encoder": "gru"}, "sentence_encoder must be one of"),
        ({"heads": [{"name": "train", "labels": ["a", "b"]}]}, "cannot name a head"),
        ({"heads": [{"name": "squad", "task": "extractive-qa"}]}, "Use DCN for spans"),
        ({"format_version": 99}, "upgrade hf_mtqa"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(Exception, match=message):
        AmtnConfig(**settings)
