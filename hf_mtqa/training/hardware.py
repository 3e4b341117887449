"""Setting up Accelerate for the machine at hand."""

import os
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState
from accelerate.tracking import get_available_trackers

from ..errors import MtqaError, unknown
from ..inference.processes import join_processes
from .recipe import TrainingRecipe


def choose_precision(asked: str, device: torch.device) -> str:
    """`auto` is bf16 or else fp16 on a GPU, and fp32 elsewhere. `fast` also takes bf16 on a CPU that has it."""
    launched = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    if asked in ("auto", "fast") and launched != "no":
        asked = launched
    if device.type == "cuda":
        best = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
        return best if asked in ("auto", "fast") else asked
    features = torch.cpu.get_capabilities()
    has_bf16 = device.type == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
    if asked == "fp16" or (asked == "bf16" and not has_bf16):
        raise MtqaError(f"training.precision is {asked}, which this {device.type} lacks. Use auto, fast or fp32.")
    return "bf16" if asked in ("bf16", "fast") and has_bf16 else "fp32"


def make_accelerator(training: TrainingRecipe, output: Path) -> Accelerator:
    installed = [str(tracker) for tracker in get_available_trackers()]
    for name in training.trackers:
        if name not in installed:
            raise unknown("or uninstalled tracker", name, installed)
    device = join_processes().device
    precision = choose_precision(training.precision, device)
    if device.type == "cuda":
        torch.set_float32_matmul_precision("high")  # TF32
    AcceleratorState._reset_state()  # it is a singleton, and would keep an earlier run's precision
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="no" if precision == "fp32" else precision,
        dynamo_backend="no",
        log_with=training.trackers or None,
        project_dir=output / "trackers",
        # Heads that are idle in a step get no gradient.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
