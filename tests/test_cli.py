import json

import openpyxl
import pytest
from helpers import SAMPLES, json_lines, write_lines

import hf_mtqa

QA_XML = """<Set><Question QID="7"><QuestionText>How is gout treated?</QuestionText><AnswerList>
<Answer AID="7_A1" SystemRank="1" ReferenceRank="2" ReferenceScore="2"><AnswerText>People with gout often notice it early.</AnswerText></Answer>
<Answer AID="7_A2" SystemRank="2" ReferenceRank="1" ReferenceScore="4"><AnswerText>Gout is treated with rest and medicine.</AnswerText></Answer>
</AnswerList></Question></Set>"""  # noqa: E501
RQE_XML = '<Set><pair pid="4" value="true"><chq>What causes flu?</chq><faq>What causes flu?</faq></pair></Set>'


def test_predict_agrees_with_the_pipeline(cli, amtn_run, tmp_path):
    assert cli("predict", amtn_run, "SAMPLES/rqe.jsonl", "--head", "rqe", "--output", tmp_path / "out")[:2] == (0, "")
    rows, predictions = json_lines((SAMPLES / "rqe.jsonl").read_text()), json_lines((tmp_path / "out").read_text())
    results = hf_mtqa.pipeline("question-entailment", amtn_run)(rows)
    assert predictions == [
        {"id": row["id"], **result, "truncated": False} for row, result in zip(rows, results, strict=True)
    ]


@pytest.mark.parametrize(
    ("head", "content", "expected"), [("qa", QA_XML, "7,7_A2,1\n7,7_A1,0\n"), ("rqe", RQE_XML, "4,1\n")]
)
def test_a_mediqa_submission_scores_as_evaluate_does(cli, amtn_run, tmp_path, head, content, expected):
    gold, submission = tmp_path / "gold.xml", tmp_path / "submission.csv"
    gold.write_text(content)
    cli("predict", amtn_run, gold, "--head", head, "--format", "mediqa", "--output", submission)
    assert submission.read_text() == expected
    scored = json.loads(cli("score", gold, submission, "--json")[1])
    assert scored.items() <= json.loads(cli("evaluate", amtn_run, gold, "--head", head, "--json")[1]).items()


def test_a_squad_submission_scores_as_evaluate_does(cli, dcn_run, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_mtqa.inference.batching.WINDOW_SIZE", 150)
    cli(
        "predict",
        dcn_run,
        "SAMPLES/squad.jsonl",
        "--head",
        "squad",
        "--format",
        "squad",
        "--output",
        tmp_path / "s.json",
    )
    assert len(json.loads((tmp_path / "s.json").read_text())) == 400
    assert (
        cli("score", "SAMPLES/squad.jsonl", tmp_path / "s.json")[1]
        == cli("evaluate", dcn_run, "SAMPLES/squad.jsonl", "--head", "squad")[1]
    )


def test_a_bad_row_loses_no_other(cli, amtn_run, tmp_path):
    rows = write_lines(
        tmp_path / "rows.jsonl", [{"Q": text, "FAQ": "What causes flu?"} for text in ("Why?", "", "How?")]
    )
    options = "--head", "rqe", "--columns", "text=Q,text_pair=FAQ", "--output", tmp_path / "out"
    code, _, err = cli("predict", amtn_run, rows, *options)
    assert code == 2 and "line 2: text is empty" in err
    assert [prediction["id"] for prediction in json_lines((tmp_path / "out").read_text())] == ["1", "3"]


def test_list(cli):
    names = json.loads(cli("list", "--json")[1])
    assert {"amtn", "dcn"} <= set(names["models"]) and {"quickstart", "amtn-paper", "dcn-paper"} <= set(
        names["recipes"]
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict RUN SAMPLES/rqe.jsonl --head rq", "Unknown head 'rq'. Did you mean 'rqe'? Known: rqe, qa."),
        ("predict RUN SAMPLES/rqe.jsonl", "choose one with --head: rqe, qa"),
        ("predict RUN SAMPLES/rqe.jsonl --head rqe --format squad", "does not fit head 'rqe'"),
        ("predict RUN SAMPLES/rqe.jsonl --head rqe --output SAMPLES/rqe.jsonl", "the input file"),
        ("predict RUN missing.csv --head rqe", "missing.csv: no such file"),
        ("predict SAMPLES SAMPLES/rqe.jsonl", "has no config.json"),
        ("predict ./no/such/folder SAMPLES/rqe.jsonl", "is not a folder"),
        ("evaluate RUN UNLABELLED --head rqe", "line 1 has no label"),
        ("score SAMPLES/squad.jsonl UNLABELLED", "shares no id"),
        ("export RUN RUN", "already exists"),
        ("export RUN new --int8", "--int8 needs --onnx"),
        ("train quickstar", "Did you mean 'quickstart'?"),
        ("data download mediq", "Did you mean 'mediqa'?"),
        ("predict", "required"),
    ],
)
def test_a_mistake_is_one_line_and_exit_code_2(cli, amtn_run, tmp_path, command, message):
    names = {"RUN": amtn_run, "UNLABELLED": write_lines(tmp_path / "rows.jsonl", [{"text": "a", "text_pair": "b"}])}
    code, out, err = cli(*(names.get(word, word) for word in command.split()))
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(("run", "head", "key"), [("amtn_run", "rqe", "label"), ("dcn_run", "squad", "answer")])
def test_predict_writes_a_sheet_where_the_name_says_so(cli, request, tmp_path, run, head, key):
    command = "predict", request.getfixturevalue(run), f"SAMPLES/{head}.jsonl", "--head", head
    assert cli(*command, "--output", tmp_path / "out.xlsx")[0] == 0
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert [row[header.index("predicted")] for row in rows] == [row[key] for row in json_lines(cli(*command)[1])]
    assert "--overwrite" in cli(*command, "--output", tmp_path / "out.xlsx")[2]
