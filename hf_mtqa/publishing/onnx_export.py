"""Writing a model's heads as ONNX graphs, and checking them against torch."""

import json
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from ..data.examples import Example, Pair, SpanQuestion
from ..errors import MtqaError, require
from ..inference.onnx_model import FORMAT_VERSION, MANIFEST, OnnxModel
from ..inference.predictor import Predictor
from ..models.modeling import MultiTaskModel
from ..tasks.base import Task, task_for
from .onnx_attention import FusedAttention

# The most that a probability on the probes may differ from torch's.
_TOLERANCE = {"fp32": 1e-3, "int8": 0.25}
_QUESTIONS = ("What causes the flu?", "I have had a cough and a fever for a week. How is it treated?", "Who?")
_SENTENCES = "The flu is caused by a virus. ", "Rest and fluids treat a cough. ", "A doctor found it in 1933. "

logger = logging.getLogger(__name__)


class _Graph(nn.Module):
    def __init__(self, model: MultiTaskModel, head: str, inputs: list[str], outputs: list[str]) -> None:
        super().__init__()
        self.model, self.head, self.inputs, self.outputs = model, head, inputs, outputs

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        inputs: dict[str, Any] = dict(zip(self.inputs, tensors, strict=True))
        output = self.model.run(head=self.head, **inputs)
        return tuple(output[name] for name in self.outputs)


def _probes(task: Task, repeats: int) -> list[Example]:
    kind = Pair if task.kind == "pair" else SpanQuestion
    texts = ["".join(_SENTENCES[:count]) * repeats for count in (1, 3)]
    return [kind("probe", question, text) for question in _QUESTIONS for text in texts]


def _trace(model: MultiTaskModel, task: Task, path: Path) -> None:
    inputs = task.encoder.collate([rows[0] for rows in task.featurize(_probes(task, 1))])
    outputs = ["logits"] if task.kind == "pair" else ["start_logits", "end_logits"]
    axes: dict[str, dict[int, str]] = {name: {0: "batch", 1: "length"} for name in inputs}
    axes |= {name: {0: "passages", 1: "passage_length"} for name in inputs if name.startswith("passage_")}
    axes |= {name: {0: "batch"} for name in ("passage_index", "logits") if name in (*inputs, *outputs)}
    axes |= {name: {0: "batch", 1: "positions"} for name in outputs if name != "logits"}
    # The tracer's doubts are settled by the check on other shapes.
    with warnings.catch_warnings(action="ignore"), FusedAttention():
        torch.onnx.export(
            _Graph(model, task.head.name, list(inputs), outputs).eval(),
            tuple(inputs.values()),
            str(path),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,  # the newer exporter fixes an LSTM's length, and handles only one in a process
        )


@contextmanager
def _quiet_onnxruntime() -> Iterator[None]:
    """Its tools log each pattern that does not match, and would give the root logger a handler to do so."""
    root, disabled, handler = logging.getLogger(), logging.root.manager.disable, logging.NullHandler()
    root.addHandler(handler)
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(disabled)
        root.removeHandler(handler)


def optimise(path: Path, int8: bool, spans: bool = False) -> None:
    """With `spans`, the encoder's feed-forward outputs stay in fp32: rounding their inputs moves answers."""
    import onnx
    from onnxruntime import quantization
    from onnxruntime.transformers import fusion_options, optimizer

    options = fusion_options.FusionOptions("bert")
    options.enable_embed_layer_norm = False  # it assumes that the graph has one encoder
    options.enable_skip_layer_norm = options.enable_bias_skip_layer_norm = False  # slower than its parts on a CPU
    options.enable_shape_inference = False  # it fails on these graphs; a session fuses what needs shapes
    with _quiet_onnxruntime():
        graph = optimizer.optimize_model(str(path), "bert", optimization_options=options, opt_level=0)
        graph.save_model_to_file(str(path))
        if int8:
            exact = [
                node.name for node in graph.nodes() if spans and re.search(r"\d/output/dense|/ffn/lin2", node.name)
            ]
            quantization.quantize_dynamic(
                path,
                path,
                op_types_to_quantize=["MatMul"],  # onnxruntime garbles LSTM weights that two nodes share
                nodes_to_exclude=exact,
                per_channel=True,
                reduce_range=True,  # 7-bit weights, as full ones overflow on CPUs without VNNI
                extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT, "MatMulConstBOnly": True},
            )


def _largest_difference(model: Any, exported: OnnxModel, task: Task) -> float:
    """Compare probabilities, on batches of other sizes and lengths than the traced one."""
    differences = []
    for examples in (_probes(task, 4)[:5], _probes(task, 2)[-1:]):
        features = task.featurize(examples)
        outputs = (Predictor(runner, task).run(features) for runner in (model, exported))
        for expected, found in zip(*([row for rows in output for row in rows] for output in outputs), strict=True):
            differences.append(np.abs(softmax(expected.astype(float), -1) - softmax(found.astype(float), -1)).max())
    return float(np.max(differences))


def write_onnx(model: MultiTaskModel, tokenizer: Any, directory: Path, int8: bool) -> None:
    require("onnx", "onnx")
    require("onnxruntime", "onnx")
    model.config.save_pretrained(directory)
    tasks = [task_for(head, tokenizer, model.config) for head in model.config.all_heads()]
    graphs = {task.head.name: f"head-{index}.onnx" for index, task in enumerate(tasks)}
    manifest = {"format_version": FORMAT_VERSION, "int8": int8, "graphs": graphs}
    (directory / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
    exported = OnnxModel(directory, model.config)
    for task in tasks:
        path = directory / graphs[task.head.name]
        _trace(model, task, path)
        optimise(path, int8, spans=task.kind == "span")
        difference = _largest_difference(model, exported, task)
        logger.info(
            "Head %s: probabilities differ from torch's by at most %.2g on the probes", task.head.name, difference
        )
        if not difference <= _TOLERANCE["int8" if int8 else "fp32"]:
            raise MtqaError(
                f"The export of head {task.head.name!r} differs from torch by {difference:.2g}, and was not kept."
            )
