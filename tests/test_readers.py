import csv
import gzip
import io
import json
from itertools import pairwise

import datasets
import openpyxl
import pandas as pd
import pytest
from helpers import write_lines

from hf_mtqa import MtqaError
from hf_mtqa.data.examples import Answer, BadRow, Pair
from hf_mtqa.data.labels import infer_labels, label_index
from hf_mtqa.data.readers import read_examples, read_rows
from hf_mtqa.data.source import Source

HEADER = ["id", "text", "text_pair", "label"]
ROWS = [["007", "NA", "Café, “quoted”; ok", "1"], ["2", 'two\nlines and a "quote"', "null", "0"]]
EXPECTED = [Pair(*row) for row in ROWS]


def read(path, kind="pair", **options):
    return read_examples([Source(path=str(path), **options)], kind)


def delimited(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


SAVED_AS = {
    "clean": delimited([HEADER, *ROWS], lineterminator="\n").encode(),
    "bom": delimited([HEADER, *ROWS]).encode("utf-8-sig"),
    "windows": delimited([HEADER, *ROWS], delimiter=";").encode("cp1252"),
    "unicode text": delimited([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "header spelling": delimited([[" ID", "Text ", "Text Pair", "LABEL"], *ROWS]).encode(),
    "title and gaps": delimited([["Our labels, May"], [], HEADER, ROWS[0], ["", "", "", ""], ROWS[1], []]).encode(),
    "separator hint": ("sep=;\r\n" + delimited([HEADER, *ROWS], delimiter=";", quoting=csv.QUOTE_ALL)).encode(),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(tmp_path, variant):
    (tmp_path / "rows.csv").write_bytes(SAVED_AS[variant])
    assert read(tmp_path / "rows.csv") == EXPECTED


def test_every_format_gives_the_same_examples(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER).astype({"label": float})
    frame.to_parquet(tmp_path / "rows.parquet")
    frame.to_excel(tmp_path / "rows.xlsx", startrow=2, index=False)
    frame.to_json(tmp_path / "rows.json", orient="records")
    frame.to_json(tmp_path / "lines.json", orient="records", lines=True)
    frame.to_json(tmp_path / "rows.jsonl.gz", orient="records", lines=True)
    datasets.Dataset.from_pandas(frame).save_to_disk(tmp_path / "saved")
    (tmp_path / "folder").mkdir()
    frame.to_parquet(tmp_path / "folder/train.parquet")
    for name in ("rows.parquet", "rows.xlsx", "rows.json", "lines.json", "rows.jsonl.gz", "saved"):
        assert read(tmp_path / name) == EXPECTED, name
    assert read_examples([Source(dataset=str(tmp_path / "folder"))], "pair") == EXPECTED


def test_named_columns_and_sheets(tmp_path):
    book = openpyxl.Workbook()
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        sheet.append(["Message", "FAQ"])
        sheet.append([f"Asked in {title}", 42])
    book.save(tmp_path / "book.xlsx")
    columns = {"text": "message", "text_pair": "FAQ"}
    assert read(tmp_path / "book.xlsx", columns=columns, sheet="June") == [Pair("1", "Asked in June", "42")]
    with pytest.raises(MtqaError, match="several sheets that fit: May, June"):
        read(tmp_path / "book.xlsx", columns=columns)
    with pytest.raises(MtqaError, match=r"no column 'text' or 'text_pair'; it has \['Message', 'FAQ'\]"):
        read(tmp_path / "book.xlsx", sheet="May")


def test_a_bad_row_is_named_and_swallows_no_other(tmp_path):
    (tmp_path / "rows.csv").write_text('text,text_pair\na,b\n"open,c\nd,e\n,f\ng,h,i\nj,k\n')
    rows = list(read_rows(Source(path=str(tmp_path / "rows.csv")), "pair"))
    assert [row.text for row in rows if isinstance(row, Pair)] == ["a", "d", "j"]
    assert [row.message.split(", ")[1][:6] for row in rows if isinstance(row, BadRow)] == ["line 3", "line 5", "line 6"]
    with pytest.raises(MtqaError, match=r"rows.csv, line 5: text is empty"):
        read(tmp_path / "rows.csv")
    assert len(read(tmp_path / "rows.csv", skip_bad_rows=True)) == 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.csv", b"", "has no examples"),
        ("twice.csv", b"text,Text,text_pair\na,b,c", "two columns named"),
        ("cut.jsonl", b'{"text": "a", "text_pair": "b"}\n{"text"', "line 2: not valid JSON"),
        ("list.jsonl", b'{"text": ["a"], "text_pair": "b"}', "line 1: expected text"),
        ("half.jsonl", b'{"text": "\\ud83d", "text_pair": "b"}', "half a surrogate"),
        ("cut.jsonl.gz", gzip.compress(b"{}" * 999)[:20], "cannot be read"),
        ("not.xlsx", b"text", "cannot be read"),
        ("not.parquet", b"text", "not a Parquet file"),
        ("rows.docx", b"", "cannot tell the format"),
        ("other.xml", b"<html/>", "not a MEDIQA file"),
        ("entity.xml", b'<!DOCTYPE r [<!ENTITY a "b">]><r><pair><chq>&a;</chq></pair></r>', "never expanded"),
        ("long.jsonl", json.dumps({"text": "a" * 2_000_001, "text_pair": "b"}).encode(), "the limit is 2,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MtqaError, match=f"{name}.*{message}"):
        read(tmp_path / name)


def test_labels_as_people_spell_them():
    def pairs(*labels):
        return [Pair("", "a", "b", label, where="row 3") for label in labels]

    spellings = pairs("yes", "TRUE", "1", "1.0", "1,0", " Good", "No", "false", "0.0", "bad")
    assert [label_index(pair, ["bad", "good"]) for pair in spellings] == [1] * 6 + [0] * 4
    assert infer_labels(pairs("TRUE", "0"), "key") == ("no", "yes")
    with pytest.raises(MtqaError, match="row 3: the label 'maybe'"):
        label_index(pairs("maybe")[0], ["bad", "good"])
    with pytest.raises(MtqaError, match="the positive last"):
        infer_labels(pairs("same", "different"), "key")


def test_squad_layouts_agree_and_keep_their_offsets(tmp_path):
    context = " Pure Land\r\nis  a school"
    qas = [
        {"id": 1, "question": "What?", "answers": [{"text": "Pure Land", "answer_start": 1}]},
        {"id": 2, "question": "Who?", "answers": []},
        {"id": 3, "question": "Why?"},
    ]
    nested = {"data": [{"title": "T", "paragraphs": [{"context": context, "qas": qas}]}]}
    (tmp_path / "nested.json.gz").write_bytes(gzip.compress(json.dumps(nested).encode()))
    examples = read(tmp_path / "nested.json.gz", "span")
    assert [(e.id, e.context, e.answers) for e in examples] == [
        ("1", context, (Answer("Pure Land", 1),)),
        ("2", context, ()),
        ("3", context, None),
    ]
    flat = qas[0] | {"title": "T", "context": context, "answers": {"text": ["Pure Land"], "answer_start": [1]}}
    assert read(write_lines(tmp_path / "flat.jsonl", [flat]), "span") == examples[:1]
    with pytest.raises(MtqaError, match="does not hold pair examples"):
        read(tmp_path / "nested.json.gz")


QUORA_HEADER = "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate\n"


def test_the_quora_release(tmp_path, caplog):
    rows = '0\t1\t2\t"Two\nlines?"\t"Say ""hi"""\t1\n1\t3\t4\tEmpty?\t\t0\n2\t5\t6\tNA\t"A\ttab"\t0\n'
    (tmp_path / "quora.tsv").write_text(QUORA_HEADER + rows)
    assert read(tmp_path / "quora.tsv") == [Pair("0", "Two\nlines?", 'Say "hi"', "1"), Pair("2", "NA", "A\ttab", "0")]
    assert "Skipped 1 bad rows" in caplog.text


def test_glues_quora(tmp_path, caplog):
    rows = '0\t1\t2\t"Unmatched?\tB\t1\nfragment\tof a row\t0\n1\t3\t4\n2\t5\t6\tC"\tD\t0\n'
    (tmp_path / "glue.tsv").write_text(QUORA_HEADER + rows)
    assert read(tmp_path / "glue.tsv") == [Pair("0", '"Unmatched?', "B", "1"), Pair("2", 'C"', "D", "0")]
    assert "Skipped 2 bad rows" in caplog.text


def test_the_real_quora_files_read_as_their_csv_quoting_says(data_dir):
    for name in ("dev.tsv", "original_release_head.tsv"):
        with (data_dir / "quora" / name).open(newline="", encoding="utf-8") as file:
            rows = list(csv.reader(file, delimiter="\t"))[1:]
        assert read(data_dir / "quora" / name) == [Pair(r[0], r[3].strip(), r[4].strip(), r[5]) for r in rows]


def test_mediqa_training_files_reuse_question_ids(data_dir):
    from hf_mtqa.tasks.ranking import answer_lists

    pairs = [pair for path in sorted(data_dir.glob("mediqa2019/*QA-Training*")) for pair in read(path)]
    assert (len(answer_lists(pairs)), len(pairs), len({pair.group for pair in pairs})) == (208, 1701, 104)
    assert sum(not any(pairs[i].label == "1" for i in members) for members in answer_lists(pairs)) == 34


def test_mediqa_test_files_with_and_without_labels(data_dir):
    plain, labelled = (read(data_dir / f"mediqa2019/MEDIQA2019-Task3-QA-TestSet{end}.xml") for end in ("", "-wLabels"))
    assert len(plain) == 1107 and all(pair.label is None for pair in plain)
    assert all(b.rank == (a.rank + 1 if a.group == b.group else 1) for a, b in pairwise(plain))
    assert sum(pair.id != f"{pair.group}_Answer{pair.rank}" for pair in labelled) == 85
    rqe = read(data_dir / "mediqa2019/MEDIQA2019-Task2-RQE-TestSet.xml")
    assert len(rqe) == 230 and all(pair.label is None for pair in rqe)


def test_a_class_label_is_read_by_its_name(tmp_path):
    data = datasets.Dataset.from_dict({"sentence1": ["a"] * 3, "sentence2": ["b"] * 3, "label": [0, 1, -1]})
    data.cast_column("label", datasets.ClassLabel(names=["entailment", "other"])).save_to_disk(tmp_path)
    assert [pair.label for pair in read(tmp_path, label_map={"other": "no"})] == ["entailment", "no", None]


@pytest.mark.parametrize(
    "answer", [{"text": "b"}, {"text": "b", "answer_start": None}, {"text": "b", "answer_start": "x"}]
)
def test_a_malformed_offset_is_only_a_wrong_one(tmp_path, answer):
    path = write_lines(tmp_path / "rows.jsonl", [{"question": "a", "context": "b", "answers": [answer]}])
    assert read(path, "span")[0].answers == (Answer("b", -1),)


def test_an_accent_after_megabytes_of_ascii(tmp_path):
    (tmp_path / "rows.csv").write_text("text,text_pair\n" + f"a,{'b' * 999}\n" * 4300 + "Sjögren,c\n", "utf-8")
    assert read(tmp_path / "rows.csv")[-1].text == "Sjögren"


def test_xlsx_cells_read_as_they_are_shown_and_a_column_can_be_ignored(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "text_pair", "Grade"], ["One._x000D_\nTwo.", 0.15, "A"], ["Why?", "#N/A", "B"]):
        book.active.append(row)
    book.active["B2"].number_format = "0%"
    book.save(path := tmp_path / "cells.xlsx")
    pair, bad = read_rows(Source(path=str(path), columns={"grade": ""}), "pair")
    assert pair.texts == ("One.\r\nTwo.", "15%") and "row 3: text_pair is empty" in bad.message
