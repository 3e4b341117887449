"""Linear layers through oneDNN. torch sends them to MKL, which leaves an AMD processor's widest instructions unused."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

ENABLED = (
    torch.backends.mkl.is_available()
    and torch.backends.mkldnn.is_available()
    and "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
)
_FEWEST_ROWS = 32  # below this, setting the product up costs more than it saves


class OneDnnLinear(TorchFunctionMode):
    """For inference only: the operator has no gradient."""

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if func is torch.nn.functional.linear and not kwargs:
            inputs, weight, bias = args[0], args[1], args[2] if len(args) == 3 else None
            if inputs.dtype == weight.dtype == torch.float32 and inputs.shape[:-1].numel() >= _FEWEST_ROWS:
                return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
        return func(*args, **kwargs or {})


def fast_linear_layers(device: torch.device) -> AbstractContextManager:
    plain_cpu = device.type == "cpu" and not torch.is_autocast_enabled("cpu")
    return OneDnnLinear() if ENABLED and plain_cpu else nullcontext()
