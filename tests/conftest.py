import os
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

import pytest
import torch
from helpers import SAMPLES, make_encoder

import hf_mtqa
from hf_mtqa.cli import main


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def data_dir():
    path = Path(os.environ.get("HF_MTQA_DATA", "missing"))
    if not path.is_dir():
        pytest.skip("HF_MTQA_DATA does not name a folder with the public data sets")
    return path


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Folders with a tiny encoder of each family. Only BERT has segment ids, and only RoBERTa byte-level BPE."""
    root = tmp_path_factory.mktemp("encoders")
    return {family: make_encoder(family, root / family) for family in ("bert", "roberta", "distilbert")}


@pytest.fixture(scope="session")
def amtn_run(tmp_path_factory):
    output = tmp_path_factory.mktemp("amtn") / "run"
    hf_mtqa.train("quickstart", output=output)
    return output


@pytest.fixture(scope="session")
def dcn_run(tmp_path_factory):
    output = tmp_path_factory.mktemp("dcn") / "run"
    hf_mtqa.train("quickstart-dcn", ["training.epochs=7"], output=output)
    return output


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and returns its exit code, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument).replace("SAMPLES", str(SAMPLES)) for argument in arguments])
        return code, *capsys.readouterr()

    return run
