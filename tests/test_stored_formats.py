"""What users stored with an earlier release still opens. The fixtures are never regenerated."""

import json
import shutil

import pytest
from helpers import FIXTURES, json_lines, weights
from torch.testing import assert_close

import hf_mtqa

EXPECTED = json.loads((FIXTURES / "v1/expected.json").read_text())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "v1", tmp_path / "v1"))


@pytest.mark.parametrize("command", EXPECTED)
def test_stored_models_predict_as_they_did(cli, command):
    expected = [row | {"score": pytest.approx(row["score"], abs=1e-4)} for row in EXPECTED[command]]
    assert json_lines(cli(*command.split())[1]) == expected


def test_a_stored_recipe_resumes_from_its_stored_state():
    hf_mtqa.train("interrupted/recipe.yaml", output="interrupted", resume=True)
    assert_close(weights("interrupted"), weights("amtn"), atol=1e-4, rtol=0)


def test_a_stored_index_answers_as_it_did():
    expected = json.loads((FIXTURES / "v1/answers.json").read_text())
    found = hf_mtqa.FaqIndex.load("index").ask("flu")["answers"]
    assert found == [answer | {"score": pytest.approx(answer["score"], abs=1e-4)} for answer in expected]
