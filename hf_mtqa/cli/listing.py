"""List the models, recipes and other parts that are installed."""

import argparse
import json

from ..data.downloads import DOWNLOADS
from ..inference.zoo import zoo_names
from ..pipelines import PIPELINES
from ..registry import ENCODERS, MODELS, OBJECTIVES, READERS, SAMPLERS, TASKS
from ..training.recipe import WORD_VECTORS
from ..training.recipe_files import built_in_recipes


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    names = {
        "models": MODELS.names(),
        "encoders": [WORD_VECTORS, *ENCODERS.names()],
        "recipes": list(built_in_recipes()),
        "zoo": zoo_names(),
        "pipelines": list(PIPELINES),
        "downloads": list(DOWNLOADS),
        **{f"{registry.kind}s": registry.names() for registry in (TASKS, READERS, SAMPLERS, OBJECTIVES)},
    }
    print(json.dumps(names) if args.json else "\n".join(f"{kind:<12}{', '.join(of)}" for kind, of in names.items()))
