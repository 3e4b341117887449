"""The README's and the tutorial's examples run, and the docs' links and keys hold."""

import re
import shlex
import shutil

import openpyxl
from helpers import ROOT

from hf_mtqa.data.source import Source
from hf_mtqa.training import recipe

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page, cli, capsys):
    """Run a page's hf-mtqa commands and Python blocks in order, and return what they printed."""
    printed = ""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        if language == "python":
            exec(code, {})
            printed += capsys.readouterr().out
        for command in re.findall(r"^hf-mtqa (.*)", code.replace("\\\n", " "), re.MULTILINE):
            status, out, errors = cli(*shlex.split(command, comments=True))
            assert status == 0, errors
            printed += out
    return printed


def test_the_readmes_examples_run(cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    printed = run_examples(ROOT / "README.md", cli, capsys)
    assert "'label': 'entailed'" in printed and "'corpus_id': 1" in printed and "'answer': " in printed


def test_the_tutorial_runs(cli, capsys, tmp_path, monkeypatch):
    folder, page = tmp_path / "help-desk", ROOT / "docs/tutorial.md"
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/help-desk", folder, ignore=shutil.ignore_patterns("runs")))
    assert (folder / "tune.yaml").read_text() in page.read_text(encoding="utf-8")
    assert "Where is my order?" in run_examples(page, cli, capsys).splitlines()[-1]
    rows = list(openpyxl.load_workbook("runs/answers.xlsx").active.values)
    assert rows[1][3] == "How do I reset my password?" and rows[-1][3] is None
    assert "amtn-mediqa" in (folder / "runs/report.html").read_text(encoding="utf-8")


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
