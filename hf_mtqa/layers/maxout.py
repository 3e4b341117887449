"""Maxout, and the Highway Maxout Network that scores positions for the pointer decoder."""

from typing import Any

import torch
from torch import Tensor, nn

_SPARSE_FROM_POOL_SIZE = 8  # with smaller pools, or on a GPU, the dense products are as fast


def _pool(units: Tensor, pool_size: int, **options: Any) -> Any:
    """max_pool2d over a channels-last view is vectorised on a CPU; `Tensor.max` along a dimension is not."""
    image = units.reshape(units.shape[0], units.shape[1], pool_size, -1).permute(0, 3, 1, 2)
    return nn.functional.max_pool2d(image, (1, pool_size), **options)


def _from_image(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).flatten(2)


class _SparseMaxout(torch.autograd.Function):
    """Only the winner of each pool has a gradient, so the backward pass gathers rows and multiplies no zeros."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, product: Tensor | None, pool_size: int
    ) -> Tensor:
        maxima, winners = [], []
        for row in range(len(inputs)):  # one example's units fit in the cache
            units = inputs[row] @ weight.T if product is None else product[row]
            values, places = _pool((units + bias[row])[:, None], pool_size, return_indices=True)
            maxima.append(values.flatten(1))
            winners.append(places.flatten(1).to(torch.uint8))
        ctx.save_for_backward(inputs, weight, torch.cat(winners))
        return torch.stack(maxima)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, winners = ctx.saved_tensors  # winners: [tokens, width], each below the pool size
        (batch, _, width), grad = grad.shape, grad.flatten(0, 1)
        units = winners.long() * width + torch.arange(width)
        grad_inputs = nn.functional.embedding_bag(units, weight.detach(), mode="sum", per_sample_weights=grad)
        grad_bias = grad.new_zeros(batch, len(weight)).scatter_add_(1, units.view(batch, -1), grad.reshape(batch, -1))

        # For each output in turn, the tokens that each member of its pool won. NumPy sorts bytes in linear time.
        tokens = torch.from_numpy(winners.T.contiguous().numpy().argsort(kind="stable"))
        counts = torch.bincount(units.flatten(), minlength=len(weight)).view(-1, width).T.flatten()
        grad_weight = nn.functional.embedding_bag(
            tokens.flatten(),
            inputs.detach().flatten(0, 1),
            counts.cumsum(0) - counts,
            mode="sum",
            per_sample_weights=grad.T.contiguous().gather(1, tokens).flatten(),
        )
        grad_weight = grad_weight.view(width, -1, weight.shape[1]).transpose(0, 1).reshape_as(weight)
        return grad_inputs.view_as(inputs), grad_weight, grad_bias, None, None


def maxout(inputs: Tensor, weight: Tensor, bias: Tensor, pool_size: int, product: Tensor | None = None) -> Tensor:
    """Map `[batch, length, size]` to `pool_size * width` units, laid out member by member, and keep each pool's best.

    `bias` is `[batch, units]`. `product` is `inputs @ weight.T`, where the caller already has it.
    """
    plain_cpu = inputs.device.type == "cpu" and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    learning = torch.is_grad_enabled() and inputs.requires_grad and not torch.onnx.is_in_onnx_export()
    if plain_cpu and learning and _SPARSE_FROM_POOL_SIZE <= pool_size <= 256:
        return _SparseMaxout.apply(inputs, weight, bias, None if product is None else product.detach(), pool_size)
    product = nn.functional.linear(inputs, weight) if product is None else product
    return _from_image(_pool(product + bias[:, None].to(product.dtype), pool_size))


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

    def forward(self, passage: Tensor, passage_share: Tensor, state: Tensor, start: Tensor, end: Tensor) -> Tensor:
        """`passage_share` is `first_of_passage(passage)`. Returns `[batch, length]`."""
        summary = self.first_of_summary(self.summary(torch.cat([state, start, end], -1)).tanh())
        first = maxout(passage, self.first_of_passage.weight, summary, self.pool_size, passage_share)
        second = maxout(first, self.second.weight, self.second.bias.expand(first.shape[0], -1), self.pool_size)
        return self.third(torch.cat([first, second], -1)).amax(-1)
