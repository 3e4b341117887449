"""Tracing attention as onnxruntime's fused operator.

torch writes it as a dozen nodes that onnxruntime's fusions do not match, among them a guard against NaN that
passes over every attention weight twice.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode


class _MultiHeadAttention(torch.autograd.Function):
    """Over `[batch, length, heads * width]`."""

    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, heads: int, scale: float) -> Tensor:
        query, key, value = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in (query, key, value))
        return scaled_dot_product_attention(query, key, value, bias, scale=scale).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, bias: Any, heads: int, scale: float) -> Any:
        absent = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
        inputs = query, key, value, absent, absent, bias
        node = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads, scale_f=scale)
        return node.setType(query.type())


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor | None:
    """None unless it is an encoder's usual attention: like-shaped inputs, and a mask of booleans."""
    if attn_mask is None or attn_mask.dtype != torch.bool or dropout_p or is_causal:
        return None
    if not (attn_mask.dim() == query.dim() == 4 and query.shape == key.shape == value.shape):
        return None
    batch, heads, length, width = query.shape
    # Finite, so that a padding row with nothing to read gives no NaN.
    bias = torch.where(attn_mask, 0.0, -1e30).expand(-1, -1, length, -1)
    joined = (part.transpose(1, 2).reshape(batch, length, -1) for part in (query, key, value))
    attended = _MultiHeadAttention.apply(*joined, bias, int(heads), int(width) ** -0.5 if scale is None else scale)
    return attended.reshape(batch, length, int(heads), int(width)).transpose(1, 2)


class FusedAttention(TorchFunctionMode):
    """A context for `torch.onnx.export`."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        fused = _attend(*args, **kwargs or {}) if func is scaled_dot_product_attention else None
        return func(*args, **kwargs or {}) if fused is None else fused
