"""Runs each command of a JSON file in turn, so that one launch serves many tests."""

import contextlib
import json
import sys
from pathlib import Path

import torch
from accelerate import PartialState

from hf_mtqa.cli import main
from hf_mtqa.training.trainer import Trainer

folder = Path(sys.argv[1])
run = Trainer.run


def run_and_record(self, run_folder):
    run(self, run_folder)
    torch.save(self.objective.state_dict(), folder / f"{run_folder.path.name}-{self.accelerator.process_index}.pt")


Trainer.run = run_and_record
rank = PartialState(cpu=True).process_index
assert PartialState().num_processes == 2
for name, command in json.loads((folder / "commands.json").read_text()).items():
    with (folder / f"{name}-{rank}.out").open("w") as file, contextlib.redirect_stdout(file):
        assert main(command) == 0
