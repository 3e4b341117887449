"""The dynamic pointing decoder of Xiong, Zhong and Socher (2016), section 2.3."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .masking import hide, take_positions
from .maxout import HighwayMaxout


class _Search(NamedTuple):
    """All that one round hands to the next. Every field has the batch first."""

    passage: Tensor
    mask: Tensor
    start_share: Tensor
    end_share: Tensor
    hidden: Tensor
    cell: Tensor
    pointers: Tensor  # [batch, 2]


class PointerDecoder(nn.Module):
    """Moves a start and an end pointer in turn. An example has settled when a round after the first moves neither."""

    def __init__(self, width: int, pool_size: int, num_rounds: int) -> None:
        super().__init__()
        self.num_rounds = num_rounds
        self.cell = nn.LSTMCell(4 * width, width)
        self.start_scorer = HighwayMaxout(width, pool_size)
        self.end_scorer = HighwayMaxout(width, pool_size)

    def _begin(self, passage: Tensor, mask: Tensor) -> _Search:
        last = (mask.sum(1) - 1).clamp(min=0)
        zeros = passage.new_zeros(passage.shape[0], self.cell.hidden_size)
        shares = self.start_scorer.first_of_passage(passage), self.end_scorer.first_of_passage(passage)
        return _Search(passage, mask, *shares, zeros, zeros, torch.stack([torch.zeros_like(last), last], 1))

    def _advance(self, search: _Search) -> tuple[_Search, Tensor]:
        """Run one round. The scores are `[batch, 2, length]`: start, then end."""
        pointed = take_positions(search.passage, search.pointers)
        hidden, cell = self.cell(pointed.flatten(1), (search.hidden, search.cell))
        start, end = pointed[:, 0], pointed[:, 1]
        start_scores = hide(self.start_scorer(search.passage, search.start_share, hidden, start, end), search.mask)
        start = take_positions(search.passage, start_scores.argmax(1, keepdim=True))[:, 0]
        end_scores = hide(self.end_scorer(search.passage, search.end_share, hidden, start, end), search.mask)
        scores = torch.stack([start_scores, end_scores], 1)
        return search._replace(hidden=hidden, cell=cell, pointers=scores.argmax(2)), scores

    def forward(self, passage: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Run every round. Returns the scores at which each example settled, and all `[batch, rounds, 2, length]`."""
        search, final = self._advance(self._begin(passage, mask))
        rounds, moving = [final], torch.ones_like(mask[:, :1])
        for _ in range(1, self.num_rounds):
            before = search.pointers
            search, scores = self._advance(search)
            rounds.append(scores)
            final = torch.where(moving[..., None], scores, final)
            moving = moving & (search.pointers != before).any(1, keepdim=True)
        return final, torch.stack(rounds, 1)

    def settle(self, passage: Tensor, mask: Tensor) -> Tensor:
        """The first result of `forward`, with settled examples dropped from later rounds."""
        search, final = self._advance(self._begin(passage, mask))
        rows = torch.arange(len(final), device=final.device)
        for _ in range(1, self.num_rounds):
            before = search.pointers
            search, scores = self._advance(search)
            final = final.index_copy(0, rows, scores)
            moving = (search.pointers != before).any(1)
            if not moving.any():
                break
            search, rows = _Search(*(field[moving] for field in search)), rows[moving]
        return final
