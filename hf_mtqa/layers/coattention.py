"""The coattention of Xiong, Zhong and Socher (2016), section 2.2."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .masking import hide


class Coattended(NamedTuple):
    """Both attentions are `[batch, 1 + passage, 1 + question]`, with the sentinels at index 0."""

    context: Tensor  # [batch, passage, 2 * width]
    over_passage: Tensor  # the paper's A^Q: sums to 1 over passage positions
    over_question: Tensor  # the paper's A^D: sums to 1 over question positions


def _prepend(sentinel: Tensor, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    sentinels = sentinel.to(states.dtype).expand(states.shape[0], 1, -1)
    return torch.cat([sentinels, states], 1), torch.cat([torch.ones_like(mask[:, :1]), mask], 1)


class Coattention(nn.Module):
    """A sentinel lets a word attend to nothing. There are two, one for both texts, or none (a zero vector)."""

    def __init__(self, width: int, num_sentinels: int) -> None:
        super().__init__()
        self.sentinels = nn.Parameter(torch.zeros(num_sentinels, width)) if num_sentinels else None
        self.question_projection = nn.Linear(width, width)

    def forward(self, passage: Tensor, passage_mask: Tensor, question: Tensor, question_mask: Tensor) -> Coattended:
        sentinels = passage.new_zeros(1, passage.shape[-1]) if self.sentinels is None else self.sentinels
        passage, passage_mask = _prepend(sentinels[0], passage, passage_mask)
        question, question_mask = _prepend(sentinels[-1], question, question_mask)
        question = self.question_projection(question).tanh()

        affinity = passage @ question.transpose(1, 2)
        over_passage = hide(affinity, passage_mask[:, :, None]).softmax(1)
        over_question = hide(affinity, question_mask[:, None]).softmax(2)
        summaries = over_passage.transpose(1, 2) @ passage  # [batch, 1 + question, width]
        context = over_question[:, 1:] @ torch.cat([question, summaries], -1)
        return Coattended(context, over_passage, over_question)
