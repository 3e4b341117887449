"""What scripts/benchmark.py times. Each function builds one contender, ready to run."""

import contextlib
import io
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from dcn_reference import reference_loss

import hf_mtqa
from hf_mtqa.data.readers import read_examples
from hf_mtqa.data.sentences import first_sentence
from hf_mtqa.data.source import Source
from hf_mtqa.inference import onednn
from hf_mtqa.inference.loading import load_model, load_tokenizer
from hf_mtqa.metrics import squad_metrics
from hf_mtqa.training.hardware import make_accelerator
from hf_mtqa.training.recipe_files import load_recipe
from hf_mtqa.training.run import build_trainer
from hf_mtqa.training.splits import read_splits

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
MAX_LENGTH = 128
RQE = "mediqa2019/MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml"
QA = "mediqa2019/MEDIQA2019-Task3-QA-ValidationSet.xml"


@dataclass(frozen=True)
class Setup:
    data_dir: Path
    device: str
    amtn: str
    dcn: str
    scratch: Path

    def read(self, name: str, kind: str = "pair") -> list[Any]:
        return read_examples([Source(path=str(self.data_dir / name))], kind)

    def exported(self, model: str) -> Path:
        """Exported by another process, which keeps that work out of the peak memory."""
        folder = self.scratch / f"{Path(model).name}-int8"
        if not folder.exists():
            command = [sys.executable, "-m", "hf_mtqa", "export", model, str(folder), "--onnx", "--int8"]
            subprocess.run(command, check=True, capture_output=True)
        return folder


@dataclass(frozen=True)
class Contender:
    items: int  # that `run` handles
    run: Callable[[], Any]
    one: Callable[[], Any] | None = None
    note: Callable[[], str] = str
    counted: bool = False  # whether torch can count its arithmetic


def fastest(run: Callable[[int], Any], sizes: tuple[int, ...]) -> int:
    def seconds(size: int) -> float:
        began = time.perf_counter()
        run(size)
        return time.perf_counter() - began

    run(sizes[0])
    return min(sizes, key=seconds)


def cross_encoder(name: str, setup: Setup) -> Contender:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(CROSS_ENCODER, max_length=MAX_LENGTH, device=setup.device)
    pairs = [pair.texts for pair in setup.read(name)]
    return Contender(len(pairs), lambda: model.predict(pairs), lambda: model.predict(pairs[:1]))


_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def _export_cross_encoder(path: Path) -> None:
    """Exported, fused and quantised by the steps that our own models go through."""
    from hf_mtqa.publishing.onnx_attention import FusedAttention
    from hf_mtqa.publishing.onnx_export import optimise

    model, tokenizer = load_model(CROSS_ENCODER)
    probe = tokenizer(["a", "a b"], ["c", "d e"], padding=True, return_tensors="pt")
    inputs, axes = tuple(probe[key] for key in _INPUTS), {key: {0: "batch", 1: "length"} for key in _INPUTS}
    with FusedAttention():
        torch.onnx.export(model, inputs, path, input_names=_INPUTS, dynamic_axes=axes, dynamo=False)
    optimise(path, int8=True)


def cross_encoder_onnx(name: str, setup: Setup) -> Contender:
    from hf_mtqa.inference.onnx_model import open_session

    pairs, path = [pair.texts for pair in setup.read(name)], setup.scratch / "cross-encoder.onnx"
    subprocess.run([sys.executable, __file__, path], check=True, capture_output=True)  # outside the peak memory
    session, tokenizer = open_session(path), load_tokenizer(CROSS_ENCODER)

    def run(size: int, pairs: list[tuple[str, str]] = pairs) -> None:
        encoded = tokenizer([a for a, _ in pairs], [b for _, b in pairs], truncation=True, max_length=MAX_LENGTH)
        rows = sorted(
            ({key: encoded[key][i] for key in _INPUTS} for i in range(len(pairs))), key=lambda r: len(r["input_ids"])
        )
        for start in range(0, len(rows), size):
            session.run(None, dict(tokenizer.pad(rows[start : start + size], return_tensors="np")))

    best = fastest(run, (1, 2, 4, 8, 16, 32))
    return Contender(len(pairs), lambda: run(best), lambda: run(1, pairs[:1]), lambda: f"batch {best}")


def amtn(name: str, int8: bool, setup: Setup) -> Contender:
    model, examples = setup.exported(setup.amtn) if int8 else setup.amtn, setup.read(name)
    inputs: list[Any] = [pair.texts for pair in examples]
    one = inputs[0]
    if name == QA:
        questions = dict.fromkeys(pair.text for pair in examples)
        inputs = [(question, [pair.text_pair for pair in examples if pair.text == question]) for question in questions]
        one = (one[0], [one[1]])
    task = "answer-ranking" if name == QA else "question-entailment"
    pipe = hf_mtqa.pipeline(task, model, device=setup.device, max_length=MAX_LENGTH)
    return Contender(len(examples), lambda: pipe(inputs), lambda: pipe(*one), counted=not int8)


def _squad_sample(setup: Setup) -> list[Any]:
    """Every 60th paragraph of SQuAD dev with all its questions, so that questions share passages as in the whole."""
    examples = setup.read("squad/dev-v1.1.json", "span")
    kept = set(list(dict.fromkeys(example.context for example in examples))[::60])
    return [example for example in examples if example.context in kept]


def extractive(model: str, int8: bool, setup: Setup) -> Contender:
    """The stock model runs in our pipeline too, since transformers has none, at the best of several batch sizes."""
    examples, options = _squad_sample(setup), {}
    name = setup.dcn if model == "dcn" else model
    pipe = hf_mtqa.pipeline("extractive-qa", setup.exported(name) if int8 else name, device=setup.device)
    inputs, answers = [example.texts for example in examples], list[str]()
    if model != "dcn":
        onednn.ENABLED = False  # stock torch
        budgets = (1, 512, 1024, 2048, 4096) if setup.device == "cpu" else (4096, 16384, 65536)
        options["token_budget"] = fastest(lambda budget: pipe(inputs[::8], token_budget=budget), budgets)

    def run() -> None:
        answers[:] = [result["answer"] for result in pipe(inputs, **options)]

    def note() -> str:
        f1 = squad_metrics(answers, [[answer.text for answer in example.answers] for example in examples])["f1"]
        return f"F1 {f1:.1f} on these {len(examples)}" + "".join(f", {n} tokens a batch" for n in options.values())

    return Contender(len(inputs), run, lambda: pipe(inputs[0]), note, counted=model == "dcn" and not int8)


def _trainer(recipe: str, setup: Setup, *overrides: str) -> Any:
    os.environ["ACCELERATE_USE_CPU"] = str(setup.device == "cpu")
    loaded = load_recipe(recipe, [f"data_dir={setup.data_dir}", "training.precision=fp32", *overrides])
    return build_trainer(loaded, read_splits(loaded), make_accelerator(loaded.training, setup.scratch))[0]


def dcn_step(reference: bool, setup: Setup) -> Contender:
    """Forward, backward and Adam on the same batch of 32, of median length. Random vectors stand in for GloVe."""
    few = "tasks.squad={train: {limit: 3000}, test: null, holdout: 0}"
    trainer = _trainer("dcn-squad", setup, few, "model.vectors={path: null, size: 300}", "model.settings.dropout=0")
    items, model = trainer.data["squad"].items, trainer.model
    steps = sorted(trainer.plan[:90], key=lambda step: max(len(items[index][0]) for index in step.items))
    inputs, (optimizer,) = trainer.micro_batches(steps[45])[0][0].inputs, trainer.optimizers.values()

    def gradient(direct: bool) -> torch.Tensor:
        model.zero_grad()
        (reference_loss(model, "squad", inputs) if direct else model(**inputs).loss).backward()
        return torch.cat([parameter.grad.flatten() for parameter in trainer.parameters.values()])

    def run() -> None:
        gradient(reference)
        optimizer.step()

    def note() -> str:
        if reference:
            return f"{inputs['passage_ids'].shape[1]} tokens a passage"
        expected = gradient(True)
        return f"gradients differ by {(gradient(False) - expected).norm() / expected.norm():.0e} of their norm"

    return Contender(len(inputs["input_ids"]), run, note=note, counted=not reference)


def _training_pairs(setup: Setup) -> dict[str, list[Any]]:
    files = {"rqe": "Task2-RQE-TrainingSet-AMIA2016", "qa": "Task3-QA-TrainingSet1-LiveQAMed"}
    return {
        task: random.Random(0).sample(setup.read(f"mediqa2019/MEDIQA2019-{name}.xml"), 96)
        for task, name in files.items()
    }


def cross_encoder_training(setup: Setup) -> Contender:
    from datasets import Dataset
    from sentence_transformers.cross_encoder import CrossEncoder, CrossEncoderTrainer, CrossEncoderTrainingArguments

    rows = [
        {
            "a": pair.text,
            "b": first_sentence(pair.text_pair) if task == "qa" else pair.text_pair,
            "label": float(pair.label in ("1", "true")),
        }
        for task, pairs in _training_pairs(setup).items()
        for pair in pairs
    ]
    model = CrossEncoder(CROSS_ENCODER, max_length=MAX_LENGTH, device=setup.device)
    quiet = {"save_strategy": "no", "disable_tqdm": True, "use_cpu": setup.device == "cpu"}
    arguments = CrossEncoderTrainingArguments(str(setup.scratch / "trainer"), num_train_epochs=1, **quiet)
    trainer = CrossEncoderTrainer(model, arguments, train_dataset=Dataset.from_list(rows))

    def run() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            trainer.train()

    return Contender(len(rows), run, note=lambda: f"batch {arguments.per_device_train_batch_size}")


def amtn_training(objective: str, setup: Setup) -> Contender:
    """Like the peer: batches of 8, every layer trained, and the encoder's own dropout."""
    overrides = [
        f"objective={objective}",
        "model.freeze=[]",
        "tasks.qa.calibrate=null",
        "model.encoder_settings.attention_probs_dropout_prob=0.1",
    ]
    for task, pairs in _training_pairs(setup).items():
        path = setup.scratch / f"{task}.jsonl"
        path.write_text(
            "".join(json.dumps({"text": p.text, "text_pair": p.text_pair, "label": p.label}) + "\n" for p in pairs)
        )
        overrides.append(f"tasks.{task}={{train: ['{path}'], validation: null, test: null, holdout: 0, repeat: 1}}")
    trainer = _trainer("amtn-cpu", setup, *overrides, "training={batch_size: 8, epochs: 100}")
    steps = cycle(trainer.plan)

    def run() -> None:
        for step in islice(steps, 24):
            trainer.take_step(step)

    return Contender(192, run, counted=objective == "supervised")


def _prediction(name: str) -> dict[str, Callable[[Setup], Contender]]:
    return {
        "`CrossEncoder.predict`": partial(cross_encoder, name),
        "That cross-encoder, ONNX int8": partial(cross_encoder_onnx, name),
        "AMTN, torch": partial(amtn, name, False),
        "AMTN, ONNX int8": partial(amtn, name, True),
    }


CASES: dict[str, dict[str, Callable[[Setup], Contender]]] = {
    "amtn-predict": _prediction(RQE),
    "amtn-rank": _prediction(QA),
    "dcn-predict": {
        "DistilBERT, torch": partial(extractive, DISTILBERT, False),
        "DCN, torch": partial(extractive, "dcn", False),
        "DCN, ONNX int8": partial(extractive, "dcn", True),
    },
    "dcn-train": {"The equations as written": partial(dcn_step, True), "DCN": partial(dcn_step, False)},
    "amtn-train": {
        "`CrossEncoderTrainer`": cross_encoder_training,
        "AMTN": partial(amtn_training, "supervised"),
        "AMTN, adversarial": partial(amtn_training, "adversarial"),
    },
}

if __name__ == "__main__":
    _export_cross_encoder(Path(sys.argv[1]))
