"""Operations over padded sequences. A mask is boolean, and true at the positions that count."""

import torch
from torch import Tensor, nn


def hide(scores: Tensor, mask: Tensor) -> Tensor:
    """Make the scores outside `mask` lose every comparison. Filling, unlike adding, cannot overflow in fp16."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min)


def masked_max(states: Tensor, mask: Tensor) -> Tensor:
    """Pool `[batch, length, width]` to `[batch, width]`. An empty row gives zeros."""
    return hide(states, mask[..., None]).amax(1).masked_fill(~mask.any(1, keepdim=True), 0)


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    weights = mask.to(states.dtype)
    return (states * (weights / weights.sum(1, keepdim=True).clamp(min=1))[..., None]).sum(1)


def positions_like(mask: Tensor) -> Tensor:
    return torch.arange(mask.shape[1], device=mask.device)[None]


def take_positions(states: Tensor, positions: Tensor) -> Tensor:
    """Pick `positions` `[batch, count]` from each row of `states` `[batch, length, width]`."""
    rows = torch.arange(states.shape[0], device=states.device)[:, None] * states.shape[1]
    return nn.functional.embedding(rows + positions, states.flatten(0, 1))  # copies whole vectors, unlike gather


def left_align(mask: Tensor) -> tuple[Tensor, Tensor]:
    """For rows that each mark one run of positions, give the positions that move it to the front, and its new mask."""
    steps = positions_like(mask)
    positions = (mask.int().argmax(1, keepdim=True) + steps).clamp(max=mask.shape[1] - 1)
    return positions, steps < mask.sum(1, keepdim=True)


class SequenceDropout(nn.Dropout):
    """Drops the same features at every position, as suits an LSTM, and draws far fewer random numbers."""

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return states
        return states * super().forward(torch.ones_like(states[:, :1]))
