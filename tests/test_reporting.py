import csv
import json
import re

import numpy as np
import openpyxl
import pytest
from helpers import SAMPLES, SHORT, json_lines, write_lines

import hf_mtqa
from hf_mtqa.data.readers import good_rows, read_examples
from hf_mtqa.data.readers.faqs import read_faqs
from hf_mtqa.data.source import Source
from hf_mtqa.reporting.figures import calibration_bins
from hf_mtqa.reporting.sheets import write_sheet

HOSTILE = ["=1+1", "-2", "+x", "@SUM(A1)", "<script>alert(1)</script> $x$", "007"]


@pytest.fixture
def flipped(tmp_path):
    """Labelled pairs, of which the first six have the wrong label and a text that could be taken for code."""
    rows = json_lines((SAMPLES / "rqe.jsonl").read_text())[:60]
    for row, text in zip(rows, HOSTILE, strict=False):
        row |= {"text": f"{text} {row['text']}", "label": "no" if row["label"] in ("entailed", 1) else "yes"}
    return write_lines(tmp_path / "flipped.jsonl", rows)


def test_the_report_is_one_page_in_which_text_stays_text(cli, amtn_run, flipped, tmp_path):
    report, sheet = tmp_path / "report.html", tmp_path / "errors.xlsx"
    scores = json.loads(
        cli("evaluate", amtn_run, flipped, "--head", "rqe", "--report", report, "--errors", sheet, "--json")[1]
    )
    page = report.read_text(encoding="utf-8")
    assert page.count("<svg") == 5 and "discriminator" in page and f"{scores['accuracy']:.3f}" in page
    assert "<script" not in page and "&lt;script&gt;" in page and not re.search(r'(src|href)="[^#]', page)
    counts = [int(count) for count in re.findall(r'<td class="count[^>]*>(\d+)', page)]
    assert sum(counts) == 60 and (counts[0] + counts[3]) / 60 == scores["accuracy"]

    relabel = read_examples([Source(path=str(sheet))], "pair")
    assert len(relabel) == counts[1] + counts[2] and any(pair.text.startswith("=1+1") for pair in relabel)
    assert json.loads(cli("evaluate", amtn_run, sheet, "--head", "rqe", "--json")[1])["accuracy"] == 0
    assert "already exists" in cli("evaluate", amtn_run, flipped, "--head", "rqe", "--errors", sheet)[2]


def test_a_span_head_gets_a_report_and_a_sheet(cli, dcn_run, tmp_path):
    rows = [
        {"question": "Where is the clinic?", "context": "It has 20 beds. The clinic lies in Oslo.", "answer": "has"}
    ]
    options = "--head", "squad", "--report", tmp_path / "r.html", "--errors", tmp_path / "e.jsonl"
    assert cli("evaluate", dcn_run, write_lines(tmp_path / "s.jsonl", rows), *options)[0] == 0
    assert json_lines((tmp_path / "e.jsonl").read_text())[0].items() >= rows[0].items()
    assert "squad (exact match)" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_two_models_are_compared_in_pairs(cli, amtn_run, tmp_path):
    hf_mtqa.train("quickstart", SHORT, output=tmp_path / "weak")
    command = "evaluate", amtn_run, SAMPLES / "rqe.jsonl", "--head", "rqe", "--json", "--part", 0, 0.3, "--compare"
    same, weak = (json.loads(cli(*command, other)[1]) for other in (amtn_run, tmp_path / "weak"))
    assert same["comparison"]["difference"]["intervals"]["accuracy"] == [0, 0] and 100 < same["examples"] < 300
    difference = weak["comparison"]["difference"]
    assert difference["accuracy"] == weak["accuracy"] - weak["comparison"]["accuracy"]
    assert 0 < difference["intervals"]["accuracy"][0] < difference["accuracy"]


def test_calibration_bins():
    sizes, said, was = calibration_bins(np.array([0.0, 0.04, 0.9, 1.0]), np.array([0, 1, 1, 1]))
    assert (sizes.tolist(), said.tolist(), was.tolist()) == ([2, 2], [0.02, 0.95], [0.5, 1])


def test_no_cell_of_a_sheet_is_a_formula(tmp_path):
    for name in ("a.xlsx", "a.csv"):
        write_sheet(tmp_path / name, ["text"], ({"text": text} for text in HOSTILE))
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in HOSTILE]
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{text}" for text in HOSTILE[:4]] + HOSTILE[4:]


def test_medquads_answers_are_indexed_by_unique_ids_and_stay_text(data_dir, tmp_path):
    source = Source(path=str(data_dir / "medquad/MedQuAD.tar.gz"))
    faqs = good_rows(read_faqs(source), source)
    assert len({faq.id for faq in faqs}) == len(faqs) == 16_423
    risky = [faq.answer for faq in faqs if faq.answer.startswith(("-", "=", "+"))]
    write_sheet(tmp_path / "a.xlsx", ["answer"], ({"answer": answer} for answer in risky))
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2)]
    assert len(risky) == 137 and [(c.value, c.data_type) for c in cells] == [(answer, "s") for answer in risky]


def test_data_check_names_the_rows(cli, amtn_run, tmp_path):
    leak = "my son was told last week that he has asthma"
    lines = [
        "text,text_pair,label",
        "a b,a b,yes",
        "A b!,a b,TRUE",
        "c d,e,no",
        "c d,e,1",
        "f,,no",
        "g,h,",
        f"{'flu ' * 99},i,0",
        f"{leak},j,no",
    ]
    (train := tmp_path / "train.csv").write_text("\n".join(lines))
    (test := tmp_path / "test.csv").write_text(f"text,text_pair,label\nnew,one,no\nHello! {leak},k,no\n")
    findings = json.loads(cli("data", "check", train, test, "--model", amtn_run, "--json")[1])
    assert findings["leaks"] == [[f"{test}, line 3", f"{train}, line 9"]]
    expected = {
        "labels": {"yes": 3, "no": 3},
        "duplicates": [["line 2", "line 3"]],
        "conflicts": [["line 4", "line 5"]],
        "bad_rows": ["line 6: text_pair is empty."],
        "unlabelled": ["line 7"],
        "cut": ["line 8"],
        "word_overlap": {"accuracy": 5 / 6, "chance": 0.5},
    }
    assert {key: findings["files"][0][key] for key in expected} == expected
    assert "Conflicting labels: 1\n    line 4, line 5" in cli("data", "check", train, "--model", amtn_run)[1]


def test_data_check_reads_spans(cli, dcn_run, tmp_path):
    row = {
        "question": "Where is it?",
        "context": "Beds number 20. It is in Oslo.",
        "answer": "Oslo",
        "answer_start": 25,
    }
    path = write_lines(tmp_path / "s.jsonl", [row, row | {"question": "Is it near?", "answer_start": 20}])
    (file,) = json.loads(cli("data", "check", path, "--model", dcn_run, "--json")[1])["files"]
    assert file["wrong_offsets"] == ["line 2"] and file["word_overlap"] == {"accuracy": 1, "chance": 0.5}


def test_attention_is_drawn_for_both_models(amtn_run, dcn_run, tmp_path):
    figure = hf_mtqa.draw_attention(amtn_run, "What causes flu?", "How is gout treated?", tmp_path / "a.png")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["what", "causes", "flu", "?"]
    assert figure.axes[0].images[0].get_array().sum(1).tolist() == pytest.approx([1] * 4, abs=1e-5)
    assert figure.axes[1].images[0].get_array().sum(0).tolist() == pytest.approx([1] * 5, abs=1e-5)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")

    texts = "Where is the clinic?", "It has 50 beds. The clinic lies in Oslo."
    moves = hf_mtqa.draw_attention(dcn_run, *texts).axes[2]
    start = moves.get_xticklabels()[moves.lines[0].get_xdata()[-1]].get_text()
    assert hf_mtqa.pipeline("extractive-qa", dcn_run)(*texts)["answer"].lower().startswith(start)
