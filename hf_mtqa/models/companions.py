"""The small files beside `config.json` that let other tools load a checkpoint."""

import json
import sys
from pathlib import Path
from typing import Any

from transformers import MODEL_FOR_QUESTION_ANSWERING_MAPPING, MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING, MODEL_MAPPING

SHIM = "load_hf_mtqa"
_SHIM_TEXT = '''"""Lets `trust_remote_code=True` find this model's classes in the installed package."""

try:
{imports}
except ModuleNotFoundError as error:
    raise ImportError(
        f"This model needs the {{error.name}} package. Install it from its source: run `pip install .` in a clone."
    ) from error
'''
_AUTO_CLASSES = {
    "AutoModel": MODEL_MAPPING,
    "AutoModelForSequenceClassification": MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    "AutoModelForQuestionAnswering": MODEL_FOR_QUESTION_ANSWERING_MAPPING,
}


def _import_line(cls: type) -> str:
    """Prefer the top-level package, whose names outlive a move of the module."""
    package = cls.__module__.partition(".")[0]
    module = package if getattr(sys.modules[package], cls.__name__, None) is cls else cls.__module__
    return f"    from {module} import {cls.__name__}"


def write_companions(config: Any, directory: Path) -> None:
    """Write the shim and point `config` at it; and have `CrossEncoder` ask for the single logit that `rank` needs."""
    kind = type(config)
    classes = {"AutoConfig": kind} | {auto: models[kind] for auto, models in _AUTO_CLASSES.items() if kind in models}
    imports = [_import_line(cls) for cls in classes.values()]
    config.auto_map = {auto: f"{SHIM}.{cls.__name__}" for auto, cls in classes.items()}
    if "AutoModelForQuestionAnswering" in classes:  # brings back the task name that transformers 5 removed
        imports.append("    from hf_mtqa import ExtractiveQaPipeline")
        config.custom_pipelines = {
            "question-answering": {"impl": f"{SHIM}.ExtractiveQaPipeline", "pt": ["AutoModelForQuestionAnswering"]}
        }
    directory.mkdir(parents=True, exist_ok=True)
    (directory / f"{SHIM}.py").write_text(_SHIM_TEXT.format(imports="\n".join(imports)))

    cross_encoder = {
        "modules.json": [{"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.base.modules.Transformer"}],
        "config_sentence_transformers.json": {"model_type": "CrossEncoder"},
        "sentence_bert_config.json": {
            "transformer_task": "sequence-classification",
            "config_kwargs": {"single_logit": True},
        },
    }
    for name, content in cross_encoder.items():
        (directory / name).write_text(json.dumps(content, indent=2) + "\n")
