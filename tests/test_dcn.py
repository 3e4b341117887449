import math

import pytest
import torch
from dcn_reference import reference_loss
from helpers import SPAN_HEADS, make_model, make_task, tokenize
from torch.testing import assert_close

from hf_mtqa import DcnConfig, DcnModel
from hf_mtqa.data.examples import Answer, SpanQuestion
from hf_mtqa.layers.coattention import Coattention
from hf_mtqa.layers.pointer import PointerDecoder
from hf_mtqa.layers.span_loss import span_loss
from hf_mtqa.testing import check_model

PAIRS = [
    ("what is flu", "flu is a virus ."),
    ("how is the gout treated ? what causes gout ?", "rest"),
    ("gout", "rest is how the gout is treated near the cafe ."),
    ("what causes flu", "flu is a virus ."),
]


def maxout(weight, bias, vector, pool):
    units = weight @ vector + bias
    width = len(units) // pool
    return torch.stack([max(units[unit + width * member] for member in range(pool)) for unit in range(width)])


def score_by_loops(net, u, z, u_start, u_end):
    r = (net.summary.weight @ torch.cat([z, u_start, u_end])).tanh()
    first = torch.cat([net.first_of_passage.weight, net.first_of_summary.weight], 1)
    scores = []
    for u_i in u:
        a = maxout(first, net.first_of_summary.bias, torch.cat([u_i, r]), net.pool_size)
        b = maxout(net.second.weight, net.second.bias, a, net.pool_size)
        scores.append(maxout(net.third.weight, net.third.bias, torch.cat([a, b]), net.pool_size))
    return torch.cat(scores)


def scores_by_loops(model, tokenizer, question, passage):
    """One example, a position at a time, stopping when a round moves neither pointer."""
    d, q = (
        list(model.text_lstm(model.encoder(**tokenizer(text, return_tensors="pt")).last_hidden_state[0, 1:-1])[0])
        for text in (passage, question)
    )
    sentinels, project = model.coattention.sentinels, model.coattention.question_projection
    d, q = [sentinels[0], *d], [project(q_j).tanh() for q_j in (sentinels[-1], *q)]
    weight = [[(d_i @ q_j).exp() for q_j in q] for d_i in d]
    c = [sum(weight[i][j] * d[i] for i in range(len(d))) / sum(row[j] for row in weight) for j in range(len(q))]
    g = [sum(w * torch.cat([q[j], c[j]]) for j, w in enumerate(row)) / sum(row) for row in weight]
    fused, lstm = torch.stack([torch.cat([d[i], g[i]]) for i in range(1, len(d))]), model.fusion[0]
    u = torch.cat([lstm.rightward(fused)[0], lstm.leftward(fused.flip(0))[0].flip(0)], 1)

    decoder, state, start, end = model.heads["squad"], None, 0, len(u) - 1
    for number in range(decoder.num_rounds):
        state, before = decoder.cell(torch.cat([u[start], u[end]]), state), (start, end)
        alpha = score_by_loops(decoder.start_scorer, u, state[0], u[start], u[end])
        start = int(alpha.argmax())
        beta = score_by_loops(decoder.end_scorer, u, state[0], u[start], u[end])
        end = int(beta.argmax())
        if number and (start, end) == before:
            break
    return alpha, beta


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
@torch.no_grad()
def test_batch_equals_the_equations(encoders, family):
    model, tokenizer = make_model("dcn", encoders[family])
    inputs = tokenize(tokenizer, PAIRS)
    output = model(**inputs)
    for row, pair in enumerate(PAIRS):
        in_passage = torch.tensor([owner == 1 for owner in inputs.sequence_ids(row)])
        found = output.start_logits[row], output.end_logits[row]
        assert_close(tuple(scores[in_passage] for scores in found), scores_by_loops(model, tokenizer, *pair))
        assert all(scores[~in_passage].max() < -1e30 for scores in found)


def span_batch(model, tokenizer):
    task = make_task(model, tokenizer, "squad")
    examples = [SpanQuestion("", q, text, (Answer(text[-1], len(text) - 1),)) for q, text in PAIRS]
    rows = [row for item in task.training_items(examples) for row in item]
    return task.encoder.collate(rows) | task.targets(rows)


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: p.grad.clone() for name, p in model.named_parameters() if p.grad is not None}


@pytest.mark.parametrize("pool_size", [1, 3, 16])
def test_loss_and_gradients_equal_the_direct_transcription(encoders, pool_size):
    model, tokenizer = make_model("dcn", encoders["bert"], pool_size=pool_size)
    inputs = span_batch(model, tokenizer)
    assert len(inputs["passage_ids"]) == len(PAIRS) - 1  # two questions share a passage
    loss, expected = model(**inputs).loss, reference_loss(model, "squad", inputs)
    assert_close(loss, expected)
    found = gradients(model, loss)
    assert_close(found, gradients(model, expected))
    assert found["coattention.sentinels"].abs().sum(1).all()


def test_joined_positions_give_the_same_loss(encoders):
    model, tokenizer = make_model("dcn", encoders["bert"])
    inputs = tokenize(tokenizer, PAIRS)
    last = inputs.attention_mask.sum(1) - 2
    loss = model(**inputs, start_positions=last, end_positions=last).loss
    assert_close(loss, model(**span_batch(model, tokenizer)).loss)
    at_cls = torch.zeros_like(last)  # how stock preprocessing marks a window without the answer
    assert model(**inputs, start_positions=at_cls, end_positions=at_cls).loss == 0


VARIANTS = [
    {"separate_encoders": True},
    {"num_sentinels": 0},
    {"num_sentinels": 1},
    {"attention_pooling": True, "match_feature": True, "compare_embeddings": True, "num_fusion_layers": 2},
    {"num_rounds": 1, "dropout_mode": "partial"},
    {"span_loss": "both"},
]


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_variants_pass_the_model_checks(settings):
    check_model("dcn", spans=True, hidden_size=8, pool_size=4, **settings)


def test_each_attention_sums_over_its_own_text():
    passage_mask, question_mask = torch.arange(7)[None] < 5, torch.arange(4)[None] < 3
    _, over_passage, over_question = Coattention(4, 2)(
        torch.randn(1, 7, 4), passage_mask, torch.randn(1, 4, 4), question_mask
    )
    assert_close(over_passage[0, :6].sum(0), torch.ones(5))
    assert_close(over_question[0, :, :4].sum(1), torch.ones(8))
    assert not over_passage[0, 6:].any()
    assert not over_question[0, :, 4:].any()


@torch.no_grad()
def test_no_pointer_lands_on_padding_when_all_scores_are_negative():
    decoder = PointerDecoder(4, 2, 3)
    for scorer in (decoder.start_scorer, decoder.end_scorer):
        scorer.third.bias.fill_(-1000)
    lengths = torch.tensor([1, 3, 9])
    _, rounds = decoder(torch.randn(3, 9, 8), torch.arange(9) < lengths[:, None])
    assert rounds.max() < 0
    assert (rounds.argmax(3) < lengths[:, None, None]).all()


@torch.no_grad()
def test_examples_settle_on_their_own():
    decoder = PointerDecoder(4, 2, 4)
    for parameter in decoder.parameters():
        parameter.normal_()
    passage, mask = torch.randn(60, 9, 8), torch.arange(9) < torch.randint(2, 10, (60, 1))
    final, rounds = decoder(passage, mask)
    moved = (rounds.argmax(3).diff(dim=1) != 0).any(2)
    early, never = ~moved[:, 0], moved.all(1)
    assert early.any() and never.any()
    assert_close(final[early], rounds[early, 1])
    assert_close(final[never], rounds[never, -1])
    assert_close(decoder.settle(passage, mask), final, atol=1e-4, rtol=1e-4)
    alone = torch.cat([decoder.settle(passage[[row]], mask[[row]]) for row in range(60)])
    assert_close(alone, final, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("pair", [("flu", "rest"), ("flu", ""), ("", "rest")])
def test_the_smallest_inputs_stay_finite(encoders, dtype, pair):
    model, tokenizer = make_model("dcn", encoders["bert"], attention_pooling=True, compare_embeddings=True)
    inputs, position = tokenize(tokenizer, [pair]), torch.tensor([len(pair[0].split()) + 2])
    spans = model.to(dtype)(**inputs, start_positions=position, end_positions=position)
    pairs = model(**inputs, head="quora", labels=torch.tensor([1]))
    assert all(t.isfinite().all() for t in (spans.start_logits, spans.end_logits, pairs.logits))
    assert all(grad.isfinite().all() for grad in gradients(model, spans.loss + pairs.loss).values())


def test_parameter_count_is_the_papers():
    model = DcnModel(DcnConfig(encoder_config={"model_type": "word-vectors"}, heads=SPAN_HEADS[:1]))
    assert model.num_parameters() - model.encoder.num_parameters() == 8_072_632


@pytest.mark.parametrize(("mode", "dropped"), [("partial", False), ("full", True)])
def test_only_full_dropout_reaches_the_text_encoder(encoders, mode, dropped):
    model, tokenizer = make_model("dcn", encoders["bert"], dropout=0.5, dropout_mode=mode)
    model.train().encoder.eval()
    first, second = (model(**tokenize(tokenizer, PAIRS), output_attentions=True) for _ in range(2))
    assert torch.equal(first.attentions[0], second.attentions[0]) != dropped
    assert not torch.equal(first.last_hidden_state, second.last_hidden_state)


def test_loss_weights():
    rounds = torch.tensor([[[[0.0, 0, 0, 2], [0, 2, 0, 0]]]])  # predicts start 3 and end 1
    gold, mask = torch.tensor([[0, 1]]), torch.ones(1, 4, dtype=torch.bool)
    total = math.log(3 + math.e**2)
    start, end, far = total, total - 2, 1 + math.log(4) / 10
    assert span_loss(rounds, gold, mask) == pytest.approx(start + end)
    assert span_loss(rounds, gold, mask, invalid_weight=17) == pytest.approx(17 * (start + end))
    assert span_loss(rounds, gold, mask, distance_scale=10) == pytest.approx(far * start + end)
    assert span_loss(rounds, gold, mask, 17, 10) == pytest.approx(17 * (far * start + end))
    assert span_loss(rounds.flip(2), gold, mask, invalid_weight=17) == span_loss(rounds.flip(2), gold, mask)
