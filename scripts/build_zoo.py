"""Pack a finished run into the zoo, score the packed weights on the test sets, and write the model card.

hf-mtqa train NAME training.score_test=false --output runs/NAME
python scripts/build_zoo.py NAME runs/NAME
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Template
from ruamel.yaml import YAML

from hf_mtqa.files import remove
from hf_mtqa.inference.loading import load_model
from hf_mtqa.inference.predictor import Predictor
from hf_mtqa.inference.zoo import ZOO
from hf_mtqa.metrics.tally import summarise
from hf_mtqa.publishing.cards import render_card
from hf_mtqa.publishing.export import export
from hf_mtqa.tasks import task_for
from hf_mtqa.training.recipe import Recipe
from hf_mtqa.training.recipe_files import dump_recipe, load_recipe
from hf_mtqa.training.splits import read_splits

CARDS = Path(__file__).parent.parent / "model_cards"


def measure(folder: Path, recipe: Recipe) -> dict[str, dict[str, Any]]:
    """The run's validation figures are dropped: they are not those of the packed weights."""
    model, tokenizer = load_model(str(folder))
    results: dict[str, dict[str, Any]] = {"validation": {}, "test": {}, "test_without_rank": {}}
    for name, splits in read_splits(recipe).items():
        predictor = Predictor(model, task_for(model.config.get_head(name), tokenizer, model.config))
        sets: dict[str, list[Any]] = {"test": splits.test}
        if model.config.get_head(name).settings.get("calibration_with_rank"):
            sets["test_without_rank"] = [replace(pair, rank=None) for pair in sets["test"]]
        for split, examples in sets.items():
            results[split][name] = summarise(predictor.evaluate(examples)) | {"examples": len(examples)}
    return results


def figure(scores: dict[str, Any], metric: str, scale: int = 100, digits: int = 1) -> str:
    value, (low, high) = scores[metric], scores["intervals"][metric]
    return f"{scale * value:.{digits}f} ({scale * low:.{digits}f} to {scale * high:.{digits}f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("run", type=Path, nargs="?", help="leave it out to rewrite only the card")
    args = parser.parse_args()
    folder, recipe = ZOO / args.name, load_recipe(args.name)
    if args.run:
        remove(folder)
        export(str(args.run), folder, "packed", {})
        results = json.loads((folder / "results.json").read_text()) | measure(folder, recipe)
        (folder / "results.json").write_text(json.dumps(results, indent=2) + "\n")
        (folder / "recipe.yaml").write_text(dump_recipe(recipe))

    results = json.loads((folder / "results.json").read_text())
    notes = YAML(typ="safe").load(CARDS / "notes" / f"{args.name}.yaml")
    sections = {key: Template(text).render(figure=figure, **results).strip() for key, text in notes.items()}
    card = render_card(args.name, load_model(args.name)[0].config, recipe.model_dump(), results, **sections)
    for path in (folder / "README.md", CARDS / f"{args.name}.md"):
        path.write_text(card, encoding="utf-8")


if __name__ == "__main__":
    main()
