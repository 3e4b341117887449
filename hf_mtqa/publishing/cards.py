"""The model card that a run writes."""

import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..models.configuration import MultiTaskConfig
from ..tasks.ranking import ranks_answers


def describe_hardware(device: torch.device, processes: int, precision: str) -> str:
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    else:
        name = (
            f"{torch.cpu.get_capabilities().get('cpu_name') or platform.machine()}, {torch.get_num_threads()} threads"
        )
    return f"{processes} x {name}, {'fp32' if precision == 'no' else precision}".replace(" 1 threads", " 1 thread")


def _file_name(path: Path) -> str:
    return path.parent.name if path.name == "*" else path.name.strip("*")


def _data_names(task: Mapping[str, Any], split: str) -> str:
    """File names only: a card should not publish anyone's folders."""
    names = [source["dataset"] or _file_name(Path(source["path"])) for source in task[split]]
    if split == "validation" and (task["holdout"] or not names):
        names.append("held out from training")
    return ", ".join(dict.fromkeys(names))


def render_card(
    name: str, config: MultiTaskConfig, recipe: Mapping[str, Any], results: Mapping[str, Any], **sections: str
) -> str:
    """`recipe` and `results` are a run's recipe.yaml and results.json.

    `sections` are Markdown for what only a person can know: `comparison`, `retrain`, `data` and `failures`.
    """
    heads = {head.name: head for head in config.all_heads()}
    rows = [
        {
            "head": head,
            "split": split,
            "data": _data_names(recipe["tasks"][head], split),
            "metric": metric,
            "value": scores[metric],
            "interval": interval,
        }
        for split in ("test", "validation")
        for head, scores in results[split].items()
        for metric, interval in scores["intervals"].items()
    ]
    tags = {head: "text-classification" if heads[head].labels else "question-answering" for head in heads}
    metadata = ModelCardData(
        model_name=name,
        library_name="transformers",
        pipeline_tag=next(iter(tags.values())),
        base_model=config.base_encoder,
        tags=["hf_mtqa", config.model_type, "multi-task"],
        eval_results=[
            EvalResult(
                task_type=tags[row["head"]],
                dataset_type=row["head"],
                dataset_name=row["data"],
                dataset_split=row["split"],
                metric_type=row["metric"],
                metric_value=round(row["value"], 4),
            )
            for row in rows
        ]
        or None,
    )
    template = Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8")
    training = {head: _data_names(task, "train") for head, task in recipe["tasks"].items()}
    facts: dict[str, Any] = {
        "name": name,
        "config": config,
        "heads": heads.values(),
        "ranks_answers": ranks_answers,
        "rows": rows,
        "training": training,
    }
    return (
        str(
            ModelCard.from_template(
                metadata, template_str=template, recipe=recipe, results=results, **facts, **sections
            )
        )
        + "\n"
    )
