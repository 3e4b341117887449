"""An ONNX export behind the interface that `Predictor` and the pipelines use."""

import json
from pathlib import Path
from typing import Any, Self

import torch

from ..errors import MtqaError, require
from ..models.modeling import MultiTaskOutput

MANIFEST = "onnx.json"
FORMAT_VERSION = 1


def open_session(path: Path) -> Any:
    """On the CPU, with as many threads as torch uses."""
    runtime = require("onnxruntime", "onnx")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    try:
        return runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common base
        raise MtqaError(f"Cannot load {path}: {error}") from error


class OnnxModel:
    """Runs one graph for each head."""

    device = torch.device("cpu")
    dtype = torch.float32
    input_modalities = "text"

    def __init__(self, directory: Path, config: Any) -> None:
        self.directory, self.config = directory, config
        try:
            manifest = json.loads((directory / MANIFEST).read_text(encoding="utf-8"))
            version, self.graphs = manifest["format_version"], manifest["graphs"]
        except (ValueError, KeyError) as error:
            raise MtqaError(f"{directory / MANIFEST} is damaged. Export the model again.") from error
        if version > FORMAT_VERSION:
            raise MtqaError(f"{directory} has ONNX format {version}; upgrade hf_mtqa to read it.")
        self._sessions: dict[str, Any] = {}

    def run(self, head: str, **inputs: torch.Tensor) -> MultiTaskOutput:
        if head not in self._sessions:
            self._sessions[head] = open_session(self.directory / self.graphs[head])
        session = self._sessions[head]
        arrays = session.run(None, {node.name: inputs[node.name].numpy() for node in session.get_inputs()})
        tensors: dict[str, Any] = {
            n.name: torch.from_numpy(a) for n, a in zip(session.get_outputs(), arrays, strict=True)
        }
        return MultiTaskOutput(**tensors)

    def to(self, device: Any) -> Self:
        return self

    def eval(self) -> Self:
        return self

    def can_generate(self) -> bool:
        return False

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        raise MtqaError(f"An ONNX export cannot be saved again. Copy {self.directory} instead.")
