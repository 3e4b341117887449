"""AMTN's Interactive Transformer, and the three encoders that its paper compares it with.

Each takes the states of a joined pair with the masks of its two texts, and returns one max-pooled
vector for each text (equations 8 and 9).
"""

import torch
from torch import Tensor, nn

from .lstm import BiLSTM
from .masking import hide, left_align, masked_max, take_positions


class AttentionBlock(nn.Module):
    """Multi-head attention (equations 1 and 4 to 7), optionally with the rest of a standard Transformer block."""

    def __init__(self, width: int, num_heads: int, residual: bool, intermediate_size: int, dropout: float) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width, bias=False) for _ in range(4))
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width) if residual else None
        self.feed_forward = None
        if intermediate_size:
            self.feed_forward = nn.Sequential(
                nn.Linear(width, intermediate_size), nn.ReLU(), nn.Linear(intermediate_size, width)
            )
            self.feed_forward_norm = nn.LayerNorm(width)

    def _heads(self, states: Tensor) -> Tensor:
        return states.reshape(states.shape[0], states.shape[1], self.num_heads, -1).transpose(1, 2)

    def weights(self, states: Tensor, allowed: Tensor) -> Tensor:
        """The attention `[batch, heads, length, length]` that the fused kernel does not return."""
        query, key = self._heads(self.query(states)), self._heads(self.key(states))
        return hide(query @ key.mT / key.shape[-1] ** 0.5, allowed).softmax(-1)

    def forward(self, states: Tensor, allowed: Tensor) -> Tensor:
        query, key, value = (self._heads(project(states)) for project in (self.query, self.key, self.value))
        heads = nn.functional.scaled_dot_product_attention(query, key, value, attn_mask=allowed)
        attended = self.dropout(self.output(heads.transpose(1, 2).flatten(2)))
        states = attended if self.norm is None else self.norm(states + attended)
        if self.feed_forward is not None:
            states = self.feed_forward_norm(states + self.dropout(self.feed_forward(states)))
        return states


class TransformerEncoder(nn.Module):
    """Each text attends to the other (`interactive`, equations 2 and 3) or to itself.

    Both directions share their weights, so one masked attention over the joined pair computes both.
    """

    def __init__(self, blocks: list[AttentionBlock], interactive: bool) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(blocks)
        self.interactive = interactive

    def forward(
        self, states: Tensor, first: Tensor, second: Tensor, attentions: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        seen_by_first, seen_by_second = (second, first) if self.interactive else (first, second)
        # A token with nothing to read, because a text is empty, reads [CLS] rather than divide by zero.
        seen_by_first, seen_by_second = (
            torch.cat([seen[:, :1] | ~seen.any(1, keepdim=True), seen[:, 1:]], 1)
            for seen in (seen_by_first, seen_by_second)
        )
        in_first = first[:, :, None]
        allowed = ((in_first & seen_by_first[:, None]) | (~in_first & seen_by_second[:, None]))[:, None]
        for block in self.blocks:
            if attentions is not None and isinstance(block, AttentionBlock):
                attentions.append(block.weights(states, allowed))
            states = block(states, allowed)
        return masked_max(states, first), masked_max(states, second)


class CnnEncoder(nn.Module):
    """One convolution for each window size, over each text alone, padded with zeros."""

    def __init__(self, width: int, num_filters: int, windows: list[int]) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(nn.Conv1d(width, num_filters, window) for window in windows)
        self.windows = windows

    def _encode(self, states: Tensor, mask: Tensor) -> Tensor:
        channels = (states * mask[..., None]).transpose(1, 2)
        maps = [
            convolve(nn.functional.pad(channels, (0, window - 1)))
            for convolve, window in zip(self.convolutions, self.windows, strict=True)
        ]
        return masked_max(torch.cat(maps, 1).transpose(1, 2).relu(), mask)

    def forward(
        self, states: Tensor, first: Tensor, second: Tensor, attentions: object = None
    ) -> tuple[Tensor, Tensor]:
        return self._encode(states, first), self._encode(states, second)


class LstmEncoder(nn.Module):
    """A Bi-LSTM over each text alone."""

    def __init__(self, width: int, hidden_size: int) -> None:
        super().__init__()
        self.lstm = BiLSTM(width, hidden_size)

    def _encode(self, states: Tensor, mask: Tensor) -> Tensor:
        positions, mask = left_align(mask)
        return masked_max(self.lstm(take_positions(states, positions), mask), mask)

    def forward(
        self, states: Tensor, first: Tensor, second: Tensor, attentions: object = None
    ) -> tuple[Tensor, Tensor]:
        return self._encode(states, first), self._encode(states, second)
