"""DCN as a direct, batched transcription of its equations, on a `DcnModel`'s weights.

The tests hold the model to it, and the benchmark times the model against it.
"""

from typing import Any

import torch
from torch import Tensor, nn


def _maxout(inputs: Tensor, weight: Tensor, bias: Tensor, pool_size: int) -> Tensor:
    return nn.functional.linear(inputs, weight, bias).unflatten(-1, (pool_size, -1)).max(-2).values


def _highway_maxout(network: Any, u: Tensor, state: Tensor, u_start: Tensor, u_end: Tensor) -> Tensor:
    r = network.summary(torch.cat([state, u_start, u_end], -1)).tanh()
    joined = torch.cat([u, r[:, None].expand(-1, u.shape[1], -1)], -1)
    weight = torch.cat([network.first_of_passage.weight, network.first_of_summary.weight], 1)
    a = _maxout(joined, weight, network.first_of_summary.bias, network.pool_size)
    b = _maxout(a, network.second.weight, network.second.bias, network.pool_size)
    return _maxout(torch.cat([a, b], -1), network.third.weight, network.third.bias, network.pool_size)[..., 0]


def _fuse(layer: Any, inputs: Tensor, mask: Tensor) -> Tensor:
    """A packed, bidirectional `nn.LSTM`."""
    lstm = nn.LSTM(inputs.shape[-1], layer.rightward.hidden_size, batch_first=True, bidirectional=True, device="meta")
    weights = dict(layer.rightward.named_parameters())
    weights |= {f"{name}_reverse": weight for name, weight in layer.leftward.named_parameters()}
    packed = nn.utils.rnn.pack_padded_sequence(inputs, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    outputs = torch.func.functional_call(lstm, weights, (packed,))[0]
    return nn.utils.rnn.pad_packed_sequence(outputs, batch_first=True, total_length=inputs.shape[1])[0]


def reference_rounds(model: Any, head: str, inputs: dict[str, Tensor]) -> Tensor:
    """The scores of every round, `[batch, rounds, 2, passage tokens]`, without dropout."""
    index = inputs["passage_index"]
    texts = []
    for ids, attention in (
        (inputs["passage_ids"][index], inputs["passage_attention_mask"][index]),
        (inputs["input_ids"], inputs["attention_mask"]),
    ):
        words = model.encoder(input_ids=ids, attention_mask=attention).last_hidden_state[:, 1:-1]
        texts.append((model.text_lstm(words)[0], attention[:, 2:].bool()))
    (d, mask), (q, question_mask) = texts

    rows, always = torch.arange(len(d), device=d.device), torch.ones_like(mask[:, :1])
    d_all = torch.cat([model.coattention.sentinels[0].expand(len(d), 1, -1), d], 1)
    q_all = torch.cat([model.coattention.sentinels[-1].expand(len(d), 1, -1), q], 1)
    q_all = model.coattention.question_projection(q_all).tanh()
    affinity = d_all @ q_all.mT
    p = affinity.masked_fill(~torch.cat([always, mask], 1)[:, :, None], -torch.inf).softmax(1)
    r = affinity.masked_fill(~torch.cat([always, question_mask], 1)[:, None], -torch.inf).softmax(2)
    g = r @ torch.cat([q_all, p.mT @ d_all], -1)
    u = _fuse(model.fusion[0], torch.cat([d, g[:, 1:]], -1), mask)

    decoder, state, rounds = model.heads[head], None, []
    start, end = torch.zeros_like(rows), mask.sum(1) - 1
    for _ in range(decoder.num_rounds):
        state = decoder.cell(torch.cat([u[rows, start], u[rows, end]], -1), state)
        alpha = _highway_maxout(decoder.start_scorer, u, state[0], u[rows, start], u[rows, end])
        start = (alpha := alpha.masked_fill(~mask, -torch.inf)).argmax(1)
        beta = _highway_maxout(decoder.end_scorer, u, state[0], u[rows, start], u[rows, end])
        end = (beta := beta.masked_fill(~mask, -torch.inf)).argmax(1)
        rounds.append(torch.stack([alpha, beta], 1))
    return torch.stack(rounds, 1)


def reference_loss(model: Any, head: str, inputs: dict[str, Tensor]) -> Tensor:
    starts, ends = inputs["start_positions"] - 1, inputs["end_positions"] - 1
    losses = [
        nn.functional.cross_entropy(scores[:, 0], starts) + nn.functional.cross_entropy(scores[:, 1], ends)
        for scores in reference_rounds(model, head, inputs).unbind(1)
    ]
    return torch.stack(losses).mean()
