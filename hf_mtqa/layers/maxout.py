"""Maxout, and the Highway Maxout Network that scores positions for the pointer decoder."""

import torch
from torch import Tensor, nn


def pool_max(units: Tensor, pool_size: int) -> Tensor:
    """Reduce `[batch, length, pool_size * width]`, laid out pool by pool, to `[batch, length, width]`."""
    batch, length = units.shape[:2]
    # max_pool2d over a channels-last view is vectorised on a CPU; Tensor.max with a dim is not.
    image = units.reshape(batch, length, pool_size, -1).permute(0, 3, 1, 2)
    return nn.functional.max_pool2d(image, (1, pool_size)).permute(0, 2, 3, 1).flatten(2)


class HighwayMaxout(nn.Module):
    """Scores every position of a passage, given the decoder's state and its current start and end."""

    def __init__(self, width: int, pool_size: int) -> None:
        super().__init__()
        self.pool_size = pool_size
        self.summary = nn.Linear(5 * width, width, bias=False)
        # The first layer is linear in [u; r]. Its two halves stand apart, because u's is the same in every round.
        self.first_of_passage = nn.Linear(2 * width, pool_size * width, bias=False)
        self.first_of_summary = nn.Linear(width, pool_size * width)
        self.second = nn.Linear(width, pool_size * width)
        self.third = nn.Linear(2 * width, pool_size)

    def forward(self, passage_share: Tensor, state: Tensor, start: Tensor, end: Tensor) -> Tensor:
        """`passage_share` is `first_of_passage` of the encoding. Returns `[batch, length]`."""
        summary = self.summary(torch.cat([state, start, end], -1)).tanh()
        first = pool_max(passage_share + self.first_of_summary(summary)[:, None], self.pool_size)
        second = pool_max(self.second(first), self.pool_size)
        return self.third(torch.cat([first, second], -1)).amax(-1)
