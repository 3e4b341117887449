import csv
import json
import random
import shutil

import numpy as np
import openpyxl
import pytest
from helpers import ROOT, SHORT, json_lines, write_lines

import hf_mtqa
from hf_mtqa import FaqIndex, MtqaError
from hf_mtqa.faq.fitting import JudgedList, fit_index
from hf_mtqa.faq.index import CALIBRATION
from hf_mtqa.faq.passages import likely_passages, passage_spans

CONDITIONS = ["asthma", "gout", "flu", "migraine", "eczema", "acne"]
KINDS = {
    "cause": ("What causes {}?", "{} is caused by several things at once."),
    "treatment": ("How is {} treated?", "{} is treated with rest and medicine."),
}
FAQS = [
    {"id": f"{name}-{kind}", "question": q.format(name), "answer": a.format(name), "source": f"leaflet {name}"}
    for name in CONDITIONS
    for kind, (q, a) in KINDS.items()
]


@pytest.fixture(scope="module")
def models(amtn_run, encoders):
    return {"model": amtn_run, "embedder": encoders["bert"]}


@pytest.fixture
def folder(models, tmp_path):
    FaqIndex.build(FAQS, tmp_path / "index", **models)
    return tmp_path / "index"


def test_the_zoo_answers_a_help_desk_and_abstains_off_topic(cli, tmp_path):
    assert cli("index", ROOT / "examples/help-desk/faqs.csv", "--output", tmp_path / "i")[0] == 0
    out = cli("ask", tmp_path / "i", "--file", ROOT / "examples/help-desk/inbox.txt", "--json", "--threshold", 0.25)[1]
    firsts = [[answer["question"] for answer in row["answers"][:1]] for row in json_lines(out)]
    assert firsts == [["How do I reset my password?"], ["Where is my order?"], []]

    filler = " ".join(f"Our branch number {n} was renovated and has new shelves." for n in range(200))
    answer = f"  {filler}\r\n\r\nDogs are welcome in every shop if they are on a lead. {filler}"
    faqs = [{"question": "About our shops", "answer": answer}, *FAQS]
    found = FaqIndex.build(faqs, tmp_path / "long").ask("Can I bring my dog into the shop?", threshold=0)["answers"][0]
    assert (
        found["passage"]
        == answer[found["start"] : found["end"]]
        == "Dogs are welcome in every shop if they are on a lead."
    )


def test_answers_are_ordered_and_cut_by_the_threshold(folder, cli):
    index = FaqIndex.load(folder)
    answers = index.ask("What can I take for gout?", top_k=5, threshold=0)["answers"]
    scores = [answer["score"] for answer in answers]
    assert any(answer.items() >= FAQS[3].items() for answer in answers)
    assert scores == sorted(scores, reverse=True) and len(scores) == 5
    assert index.ask("What can I take for gout?", top_k=5, threshold=scores[1]) == {"answers": answers[:2]}
    assert json.loads(cli("ask", folder, "--json", "--threshold", 1, "Any news?")[1]) == {"answers": []}
    assert cli("ask", folder, "Any news?", "--threshold", 1)[1] == "No good answer.\n"
    assert index.ask("gout " * 100)["truncated"]
    assert len(index.ask("😀 ???", threshold=0)["answers"]) == 3  # no word to search for


def test_equal_answers_are_given_once(models, tmp_path):
    faqs = [{"question": f"What causes flu {n}?", "answer": "A virus."} for n in range(3)]
    assert len(FaqIndex.build(faqs, tmp_path / "i", **models).ask("flu", threshold=0)["answers"]) == 1


def test_passages_are_whole_sentences_that_cover_the_answer():
    rng = random.Random(0)
    sentences = [
        "Yes.",
        "Is it bad?",
        "İzmir has a café 😀 that Dr. Watt likes very much indeed.",
        "Take 2.5 mg a day!",
    ]
    for _ in range(100):
        chosen = rng.choices(sentences, k=rng.randint(1, 12))
        text = "".join(rng.choice([" ", "  ", "\r\n", "\n\n"]) + sentence for sentence in chosen)
        spans = passage_spans(text)
        assert " ".join(text[start:end] for start, end in spans).split() == text.split()
        assert all(text[a:b].startswith(tuple(sentences)) and text[a:b].endswith(tuple(sentences)) for a, b in spans)
        assert set(likely_passages("a café", text, 2)) <= set(spans)


def test_a_file_of_messages_loses_no_row_and_stays_text(folder, cli, tmp_path):
    rows = [
        {"id": "007", "text": "=What causes flu?"},
        {"id": "2", "text": " "},
        {"id": "3", "text": "How is acne treated?"},
    ]
    messages = write_lines(tmp_path / "m.jsonl", rows)
    code, _, errors = cli(
        "ask", folder, "--file", messages, "--threshold", 0, "--top-k", 1, "--output", tmp_path / "a.xlsx"
    )
    assert code == 2 and "line 2: text is empty" in errors
    cells = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2, max_col=3))
    index = FaqIndex.load(folder)
    assert [[c.value for c in row] for row in cells] == [
        [row["id"], row["text"], index.ask(row["text"], threshold=0)["answers"][0]["id"]] for row in rows[::2]
    ]
    assert cells[0][1].data_type == "s"
    assert "--overwrite" in cli("ask", folder, "flu", "--output", tmp_path / "a.xlsx")[2]
    assert "use --file" in cli("ask", folder, messages)[2]


def test_a_spreadsheet_as_people_save_it_indexes_like_a_clean_one(folder, models, cli, tmp_path):
    with (tmp_path / "faq.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Our FAQs – März"], [], [" ID", "Title ", "ANSWER", "Link"], *(f.values() for f in FAQS), []]
        )
    options = [word for role, path in models.items() for word in (f"--{role}", path)]
    assert (
        cli("index", tmp_path / "faq.csv", "--columns", "question=title", "--output", tmp_path / "i", *options)[0] == 0
    )
    assert (
        cli("ask", tmp_path / "i", "flu cure", "--json", "--threshold", 0)[1]
        == cli("ask", folder, "flu cure", "--json", "--threshold", 0)[1]
    )


@pytest.mark.parametrize(
    ("faqs", "options", "message"),
    [
        ([*FAQS, FAQS[0]], {}, "FAQ 13 has the id 'asthma-cause', as does FAQ 1"),
        ([*FAQS, {"question": "Why?", "answer": " "}], {}, "FAQ 13: answer is empty"),
        ([], {}, "no FAQ"),
        (FAQS, {"match_head": "rq"}, "Did you mean 'rqe'"),
        (FAQS, {"colums": {}}, "Did you mean 'columns'"),
    ],
)
def test_bad_faqs_are_named_and_nothing_is_written(models, tmp_path, faqs, options, message):
    with pytest.raises(MtqaError, match=message):
        FaqIndex.build(faqs, tmp_path / "i", **models, **options)
    assert not list(tmp_path.iterdir())


def test_only_an_index_is_replaced_and_only_when_asked(folder, models):
    with pytest.raises(MtqaError, match="--overwrite"):
        FaqIndex.build(FAQS[:2], folder, **models)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(MtqaError, match=r"notes\.txt"):
        FaqIndex.build(FAQS[:2], folder, overwrite=True, **models)
    (folder / "notes.txt").unlink()
    FaqIndex.build(FAQS[:2], folder, overwrite=True, **models)
    assert len(FaqIndex.load(folder)) == 2 and list(folder.parent.iterdir()) == [folder]
    assert {path.suffix for path in folder.rglob("*") if path.is_file()} == {".json", ".npy", ".arrow"}


def test_an_index_notices_a_moved_or_changed_model(models, tmp_path):
    model = shutil.copytree(models["model"], tmp_path / "model")
    FaqIndex.build(FAQS, tmp_path / "i", **models | {"model": model})
    model.rename(tmp_path / "moved")
    with pytest.raises(MtqaError, match="--model"):
        FaqIndex.load(tmp_path / "i")
    assert len(FaqIndex.load(tmp_path / "i", model=tmp_path / "moved")) == len(FAQS)
    hf_mtqa.train("quickstart", SHORT, output=model)
    with pytest.raises(MtqaError, match="has changed"):
        FaqIndex.load(tmp_path / "i")


def test_an_index_still_opens_after_a_release_replaced_its_zoo_model(folder, caplog):
    manifest = json.loads((folder / "index.json").read_text())
    manifest["model"]["name"] = "amtn-mediqa"
    (folder / "index.json").write_text(json.dumps(manifest))
    assert len(FaqIndex.load(folder)) == len(FAQS) and "amtn-mediqa has changed" in caplog.text


@pytest.mark.parametrize("name", ["index.json", "faqs.arrow", "vectors.npy", "bm25-whole/vocab.index.json"])
def test_a_damaged_index_says_so(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:40])
    with pytest.raises(MtqaError, match="damaged"):
        FaqIndex.load(folder)


def test_calibration_reaches_the_precision_and_outlives_a_rebuild(folder, models, cli, tmp_path):
    rows = [{"text": f"Why do people get {name}?", "faq": f"{name}-cause"} for name in CONDITIONS]
    rows += [{"text": f"Is there a cure for {name}?", "faq": f"how is {name} treated"} for name in CONDITIONS]
    rows += [{"text": f"How can {name} be prevented?", "faq": None} for name in CONDITIONS]
    code, out, errors = cli("calibrate", folder, write_lines(tmp_path / "l.jsonl", rows), "--precision", 1, "--json")
    summary = json.loads(out)
    assert code == 0 and "Label more" in errors and summary["intervals"]["precision"][0] < 0.8
    for index in (FaqIndex.load(folder), FaqIndex.build(FAQS, folder, overwrite=True, **models)):
        answered = [row for row in rows if index.ask(row["text"])["answers"]]
        assert len(answered) == round(summary["coverage"] * len(rows)) > 0 and all(row["faq"] for row in answered)
    unknown = write_lines(tmp_path / "u.jsonl", [rows[0], {"text": "Why?", "faq": "nope"}])
    assert "line 2: no FAQ in the index has the id or question 'nope'" in cli("calibrate", folder, unknown)[2]


def test_fitted_scores_are_probabilities_and_an_unjudged_first_answer_counts_as_wrong(caplog):
    rng, lists = np.random.default_rng(0), []
    for _ in range(1500):
        signals = dict(zip(("match", "answer", "cosine", "place"), rng.normal(size=(4, 3)), strict=True))
        fits = rng.random(3) < 1 / (1 + np.exp(1 - 2 * signals["match"]))
        lists.append(JudgedList(signals, [*fits[:2], None]))
    fitted, summary = fit_index(lists, CALIBRATION, 0.5)
    assert fitted["calibration"] == pytest.approx(
        {"match": 2, "answer": 0, "cosine": 0, "place": 0, "bias": -1}, abs=0.25
    )
    assert 0.5 <= summary["precision"] < 0.55 and summary["messages"] == 1500 and "counts as wrong" in caplog.text
    assert fit_index(lists, CALIBRATION, 0.01)[1]["threshold"] >= 0.25


def test_calibration_takes_the_heads_labels_and_leaves_a_rebuilt_index_alone(folder, models, tmp_path, caplog):
    rows = [{"text": f["question"], "faq": f["id"], "label": "entailed"} for f in FAQS]
    labels, index = write_lines(tmp_path / "l.jsonl", rows), FaqIndex.load(folder)
    assert index.calibrate(labels)["messages"] == len(FAQS) and "Add some that have none" in caplog.text
    FaqIndex.build(FAQS, folder, overwrite=True, match_head="qa", **models)
    with pytest.raises(MtqaError, match="Load it again"):
        index.calibrate(labels)


@pytest.mark.parametrize(
    "text",
    [
        "Delivery to most places in Europe takes approx. 5 working days from dispatch.",
        "Our help desk on the ground floor is open from 9 a.m. to 5 p.m. Monday to Friday, except holidays.",
        "To connect to the guest network, follow these steps:\n- Open the settings.",
    ],
)
def test_a_passage_does_not_end_half_way(text):
    assert passage_spans(text) == [(0, len(text))]
