"""Imports run one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import hf_mtqa

LEVELS = [
    {"version", "errors"},
    {"registry", "settings", "files", "metrics"},
    {"layers"},
    {"data", "models"},
    {"tasks"},
    {"inference"},
    {"publishing"},
    {"pipelines", "training", "testing", "reporting", "faq"},
    {"cli", "plugins", "__init__"},
    {"__main__"},
]


def test_each_part_imports_only_from_the_levels_above_it():
    root = Path(hf_mtqa.__file__).parent
    level = {name: index for index, names in enumerate(LEVELS) for name in names}
    for path in root.rglob("*.py"):
        parts = path.relative_to(root).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("hf_mtqa")):
                module = resolve_name("." * node.level + (node.module or ""), ".".join(("hf_mtqa", *parts[:-1])))
                for target in module.split(".")[1:2] or [alias.name for alias in node.names]:
                    assert target == parts[0] or level[target] < level[parts[0]], f"{path} imports {target}"
