"""MedQuAD, MeQSum, the pairs built from them, and keeping evaluation questions out of training."""

import csv
import shutil
from collections import Counter

import pandas as pd
import pytest
from helpers import write_lines

from hf_mtqa import MtqaError
from hf_mtqa.data.examples import Pair
from hf_mtqa.data.hard_pairs import Topic, add_hard_pairs
from hf_mtqa.data.overlap import overlapping
from hf_mtqa.data.question_types import TYPES, focus_of, types_of
from hf_mtqa.data.readers import read_examples
from hf_mtqa.data.readers.medquad import read_entries
from hf_mtqa.data.source import Source
from hf_mtqa.data.splits import hold_out, in_part
from hf_mtqa.training.recipe_files import load_recipe
from hf_mtqa.training.splits import read_splits

GIST = Topic(("Gastrointestinal stromal tumor", "GIST"), "disease")
MESSAGE = "They found a gastrointestinal stromal tumor in my father. What are we supposed to do now?"
SEED = Pair("1", MESSAGE, "What are the treatments for gastrointestinal stromal tumor?", "yes")


@pytest.mark.parametrize(
    ("question", "focus", "kinds"),
    [
        ("What are the symptoms of and treatment for gout?", "gout", ["treatment", "symptoms"]),
        ("What causes low platelets, and how is it treated?", "low platelets", ["treatment", "causes"]),
        ("How should insulin be stored?", "insulin", ["storage"]),
        ("Can I fly with a broken leg?", None, []),
    ],
)
def test_focus_and_type(question, focus, kinds):
    assert (focus_of(question), types_of(question)) == (focus, kinds)


def test_the_three_kinds_of_hard_pair():
    pairs = add_hard_pairs([SEED], [GIST], rounds=60, composed=20)
    real = [pair for pair in pairs[1:] if pair.group == MESSAGE]
    treatments = {faq.format(name).casefold() for faq in TYPES["treatment"].faqs.split("|") for name in GIST.names}
    assert all((pair.text_pair.casefold() in treatments) == (pair.label == "1") for pair in real)
    assert any(pair.label == "0" and "stromal" in pair.text_pair for pair in real)  # the same focus, another type
    assert any(pair.label == "1" and "GIST" in pair.text_pair for pair in real)  # an acronym
    assert sum(pair.group is None and pair.label == "1" for pair in pairs) == 20  # a consumer's wording
    assert pairs == add_hard_pairs([SEED], [GIST], rounds=60, composed=20)


def test_pairs_made_from_one_message_stay_on_one_side():
    seeds = [Pair("", f"I have disease{n}, please help.", f"What causes disease{n}?", "1") for n in range(20)]
    train, held = hold_out(add_hard_pairs(seeds, [Topic((f"other{n}",), "disease") for n in range(999)], 4), 0.3)
    assert held and not {pair.group for pair in train} & {pair.group for pair in held}


def test_parts_split_by_message():
    pairs = [Pair("", text.format(n), "FAQ") for n in range(500) for text in ("Message {}?", "message  {}")]
    low, high = ([in_part(pair, part) for pair in pairs] for part in ((0, 0.2), (0.2, 1)))
    assert all(a != b for a, b in zip(low, high, strict=True))
    assert low[::2] == low[1::2] and 150 < sum(low) < 250


def test_overlap_finds_rewordings_but_not_stock_phrases():
    known = [MESSAGE, "What are the symptoms of flu?", "Gout?"]
    texts = [f"SUBJECT: Help MESSAGE: {MESSAGE.upper()} Thanks.", "What are the symptoms of gout?", "gout", "flu"]
    assert overlapping(texts, known) == {texts[0]: MESSAGE, "gout": "Gout?"}


def test_training_reports_overlap_and_drops_it_on_request(tmp_path, caplog):
    rows = [{"text": text, "text_pair": "FAQ", "label": 1} for text in (MESSAGE, "Something else")]
    train, test = write_lines(tmp_path / "train.jsonl", rows), write_lines(tmp_path / "test.jsonl", rows[:1])
    options = [f"tasks.rqe={{train: {train}, holdout: 0}}", f"tasks.qa.test={test}"]
    assert read_splits(load_recipe("quickstart", options))["rqe"].overlap == 1
    assert "1 of 2 training examples resemble an evaluation question" in caplog.text
    clean = read_splits(load_recipe("quickstart", [*options, "tasks.rqe.train.drop_overlap=true"]))["rqe"]
    assert ([pair.text for pair in clean.train], clean.overlap) == (["Something else"], 0)


def test_the_zoo_recipe_stays_clean_with_a_meqsum_that_leaks(data_dir, tmp_path):
    for folder in ("mediqa2019", "medquad"):
        shutil.copytree(data_dir / folder, tmp_path / folder)
    files = data_dir.glob("mediqa2019/*TestSet.xml")
    leaks = {pair.text for pair in read_examples([Source(path=str(path)) for path in files], "pair")}
    with next((data_dir / "meqsum").glob("*.csv")).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[:100]
    forms = (f"SUBJECT: {subject}\nMESSAGE: {body}" for subject, _, body in (text.partition(". ") for text in leaks))
    rows += [{"File": "", "CHQ": form, "Summary": "What causes LEAKED?"} for form in forms]
    (tmp_path / "meqsum").mkdir()
    pd.DataFrame(rows).to_excel(tmp_path / "meqsum/MeQSum.xlsx", index=False)
    splits = read_splits(load_recipe("amtn-mediqa", [f"data_dir={tmp_path}"]))
    assert not [pair for pair in splits["rqe"].train + splits["rqe"].validation if "LEAKED" in pair.text_pair]
    assert [of_task.overlap for of_task in splits.values()] == [0, 0]


def test_medquad_is_read_whole(data_dir):
    entries = read_entries(data_dir / "medquad/MedQuAD.tar.gz")
    assert (len(entries), len({entry.id for entry in entries})) == (47_457, 47_457)
    assert sum(bool(entry.answer) for entry in entries) == 16_423
    assert {"Holmes-Adie", "Parasites - Taeniasis"} <= {name for e in entries if e.answer for name in e.topic.names}


def test_a_medquad_negative_is_never_a_positive(data_dir):
    source = Source(path=str(data_dir / "medquad/MedQuAD.tar.gz"), reader="medquad", options={"negatives": 2})
    pairs = read_examples([source], "pair")
    right, wrong = ({pair.texts for pair in pairs if pair.label == label} for label in "10")
    assert not right & wrong
    assert Counter(pair.label for pair in pairs) == {"1": 16_423, "0": pytest.approx(2 * 16_423, rel=0.01)}


def test_answer_titles_become_faqs(tmp_path):
    texts = ["Gout (Treatment): Rest.", "What causes Gout?: Uric acid.", "Gout: A whole page.", "No title here."]
    answers = "".join(
        f'<Answer ReferenceScore="{4 - 2 * n % 4}"><AnswerText>{t}</AnswerText></Answer>' for n, t in enumerate(texts)
    )
    (tmp_path / "qa.xml").write_text(f"<Set><Question><QuestionText>Cure?</QuestionText>{answers}</Question></Set>")
    pairs = read_examples([Source(path=str(tmp_path / "qa.xml"), reader="mediqa-titles")], "pair")
    assert [(p.text_pair, p.label) for p in pairs] == [
        ("What are the treatments for Gout?", "1"),
        ("What causes Gout?", "0"),
    ]


def test_hard_pairs_follow_the_tasks_own_label_names(tmp_path, caplog):
    def count(label):
        data = write_lines(tmp_path / "pairs.jsonl", [{"text": SEED.text, "text_pair": SEED.text_pair, "label": label}])
        task = f"{{labels: [other, fits], holdout: 0, train: {{path: {data}, hard_pairs: {{rounds: 3}}}}}}"
        return len(read_splits(load_recipe("quickstart", [f"tasks={{qa: null, rqe: {task}}}"]))["rqe"].train)

    assert count("Fits") == count("yes") > 1 == count("other") and "found no pair labelled 'fits'" in caplog.text
    with pytest.raises(MtqaError, match="composed needs medquad"):
        load_recipe("quickstart", ["tasks.rqe.train.hard_pairs.composed=5"])
