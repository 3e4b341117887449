"""Working with the other processes that a launcher started."""

import os
from collections.abc import Callable
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, parse_flag_from_env

from ..errors import MtqaError

T = TypeVar("T")


def join_processes() -> PartialState:
    """Connect to the launcher's other processes, if there are any."""
    state = PartialState(cpu=parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available())
    launched = int(os.environ.get("WORLD_SIZE", state.num_processes))
    if launched != state.num_processes:
        raise MtqaError(f"WORLD_SIZE is {launched}, but Accelerate connected {state.num_processes} processes.")
    return state


def on_main(work: Callable[[], T]) -> T:
    """Do `work` in the main process alone. Every process gets its result, or its error."""
    outcome: list = [None, None]
    if PartialState().is_main_process:
        try:
            outcome[0] = work()
        except MtqaError as error:
            outcome[1] = error
    result, failure = broadcast_object_list(outcome)
    if failure is not None:
        raise failure
    return result
