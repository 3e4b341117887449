"""The README's examples run, and the docs' links and keys hold."""

import re
import shlex

from helpers import ROOT

from hf_mtqa.data.source import Source
from hf_mtqa.training import recipe

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readmes_examples_run(cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    printed = ""
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            printed += capsys.readouterr().out
        for command in re.findall(r"^hf-mtqa (.*)", code, re.MULTILINE):
            assert cli(*shlex.split(command, comments=True))[0] == 0
    assert "'label': 'entailed'" in printed and "'corpus_id': 1" in printed and "'answer': " in printed


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], f"{page.name}: {anchor}"


def test_every_recipe_key_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    sections = [Source, recipe.ModelRecipe, recipe.VectorsRecipe, recipe.TaskRecipe, recipe.TrainingRecipe]
    assert not [key for section in sections for key in section.model_fields if f"`{key}`" not in text]
