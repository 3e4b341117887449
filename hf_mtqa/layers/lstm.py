"""A bidirectional LSTM for right-padded batches."""

import torch
from torch import Tensor, nn

from .masking import positions_like, take_positions


class BiLSTM(nn.Module):
    """Two one-way LSTMs, the second over rows reversed within their own length.

    That equals a packed `nn.LSTM`, but needs no lengths on the host and exports to ONNX.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.leftward = nn.LSTM(input_size, hidden_size, batch_first=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        steps = positions_like(mask)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)
        leftward = take_positions(self.leftward(take_positions(states, mirror))[0], mirror)
        return torch.cat([self.rightward(states)[0], leftward], -1)
