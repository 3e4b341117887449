"""Every row of the papers' tables, on tiny stand-ins for their encoders and data."""

import dataclasses

import numpy as np
import pytest
from experiments import SIZES, TABLES, Size
from helpers import SAMPLES, WORDS, json_lines, write_lines
from reproduce import Runs, cells, reproduce

from hf_mtqa.metrics.tally import Ratio
from hf_mtqa.training.recipe_files import load_recipe


@pytest.fixture(scope="module")
def runs(tmp_path_factory, encoders):
    folder = tmp_path_factory.mktemp("reproduce")
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 4))
    (folder / "vectors.txt").write_text(
        "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(WORDS, vectors, strict=True))
    )
    common = [f"model.vectors.path={folder}/vectors.txt", "training.max_steps=2"]

    def data(*tasks):
        for task in tasks:
            path = write_lines(folder / f"{task}.jsonl", json_lines((SAMPLES / f"{task}.jsonl").read_text())[::13][:14])
            yield f"tasks.{task}={{train: {path}, validation: {path}, test: {path}, holdout: 0}}"

    full = SIZES["amtn"]["full"]
    amtn = Size(full.recipe, full.overrides, full.embeddings | {"BERT": (f"model.encoder={encoders['roberta']}",)})
    small = "model.settings={hidden_size: 8, num_attention_heads: 2, num_blocks: 1, num_filters: 2}"
    return {
        "amtn": Runs(amtn, [*common, *data("rqe", "qa"), small, f"model.encoder={encoders['bert']}"], folder),
        "dcn": Runs(
            SIZES["dcn"]["full"],
            [*common, *data("squad", "quora"), "model.settings={hidden_size: 4, pool_size: 2}"],
            folder,
        ),
    }


@pytest.mark.parametrize("name", TABLES)
def test_each_row_trains_and_is_printed_beside_the_papers_figure(runs, name):
    table, paper = TABLES[name], runs[name.partition("-")[0]]
    lines = [line.split(" | ") for line in list(reproduce(table, paper, [0]))[1:]]
    expected = {
        (f"| {row.name}", title, str(figure or "")) for row in table.rows for title, figure in row.paper.items()
    }
    assert {tuple(line[:3]) for line in lines} == expected
    assert all(0 <= float(line[3].split()[0]) <= 100 for line in lines)
    assert len({paper.path(row, 0) for row in table.rows}) == len(table.rows)  # each row changes something


def test_a_second_call_resumes_and_marks_the_rows_that_cannot_run(runs):
    paper, table = runs["amtn"], TABLES["amtn-5"]
    first = list(reproduce(table, paper, [0]))
    stamps = {path: path.stat().st_mtime_ns for path in paper.folder.rglob("*")}
    embeddings = {name: overrides for name, overrides in paper.size.embeddings.items() if name != "Word2vec"}
    fewer = Runs(dataclasses.replace(paper.size, embeddings=embeddings), paper.common, paper.folder)
    second = list(reproduce(table, fewer, [0]))
    assert stamps == {path: path.stat().st_mtime_ns for path in paper.folder.rglob("*")}
    assert all("not run" in new if "Word2vec" in old else new == old for old, new in zip(first, second, strict=True))


@pytest.mark.parametrize("size", ["full", "reduced"])
def test_a_tables_rows_have_equal_budgets(size, tmp_path):
    for name, table in TABLES.items():
        paper = Runs(SIZES[name.partition("-")[0]][size], [], tmp_path)
        rows = [row for row in table.rows if row.embedding in (None, *paper.size.embeddings)]
        rows = [row for row in rows if row.name != "Untrained"]
        trainings = [load_recipe(paper.size.recipe, paper.overrides(row, 0)).training for row in rows]
        assert len({(t.epochs, t.max_steps, t.batch_size) for t in trainings}) == 1


def test_seeds_are_averaged_and_a_difference_is_paired():
    right = np.arange(100) < 50
    baseline = [Ratio(100.0 * right, np.ones(100)), Ratio(100.0 * (np.arange(100) < 60), np.ones(100))]
    ours = [Ratio(ratio.numerator + 1, ratio.denominator) for ratio in baseline]
    mean, seeds, difference = cells(ours, baseline)
    assert mean.startswith("56.0 (4") and seeds == "51.0, 61.0" and difference == "+1.0 (+1.0 to +1.0)"


def test_a_gap_that_rests_on_one_seed_is_no_difference():
    def scores(*percents):
        return [Ratio(100.0 * (np.arange(1000) < 10 * percent), np.ones(1000)) for percent in percents]

    assert cells(scores(60, 48, 48), scores(50, 50, 50))[2].startswith("+2.0 (-")


def test_a_run_keeps_its_name_when_the_folder_moves(tmp_path):
    row = next(row for row in TABLES["dcn-4"].rows if row.after)
    assert len({Runs(SIZES["dcn"]["reduced"], [], tmp_path / name).path(row, 0).name for name in "ab"}) == 1
