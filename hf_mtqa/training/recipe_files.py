"""Reading and writing recipes as YAML."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ..data.readers.text import open_text
from ..errors import MtqaError, unknown
from .recipe import RECIPE_VERSION, Recipe

_PACKAGE = Path(__file__).parent.parent
_PLACES = {"path", "dataset"}  # a source has one or the other


def built_in_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_PACKAGE / "recipes").glob("*.yaml"))}


def _parse(text: str, where: object) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(text)  # YAML 1.2: `no` is text and 1e-5 is a number
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise MtqaError(f"{where}{line}: not valid YAML ({getattr(error, 'problem', error)}).") from None


def _merge(base: Any, changes: Any) -> Any:
    """Mappings merge key by key, also into each of a list of sources. Another `name` drops the old one's options."""
    if isinstance(base, list) and isinstance(changes, dict) and not changes.keys() & _PLACES:
        return [_merge({"path": source} if isinstance(source, str) else source, changes) for source in base]
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    if "options" in base and changes.get("name", base.get("name")) != base.get("name"):
        base = {key: value for key, value in base.items() if key != "options"}
    if changes.keys() & _PLACES:
        base = {key: value for key, value in base.items() if key not in _PLACES}
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}


def _spell_out(data: dict[str, Any]) -> dict[str, Any]:
    """Expand the string shorthands, so that a dotted key can reach inside them."""
    for key in ("sampler", "objective"):
        if isinstance(data.get(key), str):
            data[key] = {"name": data[key]}
    for task in data["tasks"].values() if isinstance(data.get("tasks"), dict) else ():
        for split in ("train", "validation", "test"):
            if isinstance(task, dict) and isinstance(task.get(split), str):
                task[split] = {"path": task[split]}
    return data


def _read(name: str, folder: Path = Path(), seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    recipes = built_in_recipes()
    path = folder / name if (folder / name).is_file() else recipes.get(name)
    if path is None:
        raise MtqaError(f"{name}: no such file.") if Path(name).suffix else unknown("recipe", name, recipes)
    if path.resolve() in seen:
        raise MtqaError(f"{path} extends itself.")
    with open_text(path) as file:
        data = _parse(file.read(), path)
    if not isinstance(data, dict):
        raise MtqaError(f"{path} must be a mapping with the keys model and tasks.")
    if data.get("version", RECIPE_VERSION) != RECIPE_VERSION:
        raise MtqaError(f"{path} has recipe version {data['version']}; upgrade hf_mtqa to read it.")
    parent = data.pop("extends", None)
    return _merge(_read(str(parent), path.parent, (*seen, path.resolve())) if parent else {}, _spell_out(data))


def load_recipe(name: str, overrides: Iterable[str] = ()) -> Recipe:
    """Read a built-in recipe or a YAML file, and apply overrides such as `training.epochs=2`."""
    data = _read(name)
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key:
            raise MtqaError(f"An override looks like key.path=value, not {override!r}.")
        is_path = key == "data_dir" or text.startswith(("{data_dir}", "{samples}"))
        change: Any = text if is_path else _parse(text, f"The value of {key}")
        for part in reversed(key.split(".")):
            change = {part: change}
        data = _merge(data, _spell_out(change))
    return Recipe.parse(data)


def dump_recipe(recipe: Recipe) -> str:
    """Every key is written out, so that a later change of a default cannot change a stored recipe."""
    data = recipe.model_dump(mode="json")
    for name, task in recipe.tasks.items():
        for split in ("train", "validation", "test"):
            data["tasks"][name][split] = [source.model_dump(exclude_defaults=True) for source in getattr(task, split)]
    text = io.StringIO()
    yaml = YAML()
    yaml.width = 200
    yaml.dump(data, text)
    return text.getvalue()


def resolve_path(path: str, recipe: Recipe) -> Path:
    """Fill in `{data_dir}` and `{samples}`. Relative paths start at the working directory."""
    return Path(
        path.replace("{data_dir}", recipe.data_dir).replace("{samples}", str(_PACKAGE / "samples"))
    ).expanduser()
