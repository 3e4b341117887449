import itertools
import random

import datasets
import pytest
import torch
import transformers
from helpers import SAMPLES, SHORT, json_lines, make_model, make_task, tokenize

import hf_mtqa
from hf_mtqa import MtqaError, TruncationWarning
from hf_mtqa.data.examples import Pair
from hf_mtqa.data.sentences import first_sentence
from hf_mtqa.inference.batching import WINDOW_SIZE, token_batches, windows

INPUTS = [
    {key: row[key] for key in ("text", "text_pair")} for row in json_lines((SAMPLES / "rqe.jsonl").read_text())[:40]
]
ANSWERS = ["The signs of gout vary from mild to strong.", "Gout is treated with rest and medicine."]


@pytest.fixture(scope="module")
def entails(amtn_run):
    return transformers.pipeline("question-entailment", model=str(amtn_run))


@pytest.fixture(scope="module")
def ranker(amtn_run):
    return transformers.pipeline("answer-ranking", model=str(amtn_run))


def test_every_form_of_input_gives_the_same_results_in_order(entails):
    alone = [entails(one) for one in INPUTS]
    assert all(r.keys() == {"label", "score"} and (r["label"] == "entailed") == (r["score"] >= 0.5) for r in alone)
    forms = [INPUTS, iter(INPUTS), datasets.Dataset.from_list(INPUTS), [tuple(one.values()) for one in INPUTS]]
    for results in [*map(entails, forms), entails(INPUTS, token_budget=50, batch_size=3)]:
        assert [r["score"] for r in results] == pytest.approx([r["score"] for r in alone], abs=1e-5)
    assert entails(**INPUTS[0]) == entails(*INPUTS[0].values()) == alone[0]
    assert entails([]) == []


def test_an_endless_generator_is_read_a_window_at_a_time(entails):
    counter = itertools.count()
    assert next(entails(INPUTS[0] for _ in counter))["label"] == entails(INPUTS[0])["label"]
    assert next(counter) == WINDOW_SIZE + 1


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@pytest.mark.parametrize("run", ["amtn_run", "dcn_run"])
def test_onednn_gives_the_plain_results(request, monkeypatch, run):
    pipe, scores = hf_mtqa.pipeline("question-entailment", request.getfixturevalue(run)), {}
    for enabled in (True, False):
        monkeypatch.setattr("hf_mtqa.inference.onednn.ENABLED", enabled)
        scores[enabled] = [result["score"] for result in pipe(INPUTS)]
    assert scores[True] == pytest.approx(scores[False], abs=1e-5)


def test_ranking(ranker):
    results = ranker(question="How is gout treated?", answers=ANSWERS)
    assert [(r["corpus_id"], r["label"]) for r in results] == [(1, "correct"), (0, "incorrect")]
    assert ranker("How is gout treated?", ANSWERS, top_k=1, return_documents=True) == [
        results[0] | {"text": ANSWERS[1]}
    ]
    lists = [{"question": "What does gout feel like?", "answers": ANSWERS}, {"question": "Why?", "answers": []}]
    for many in (lists, datasets.Dataset.from_list(lists)):
        assert [[r["corpus_id"] for r in results] for results in ranker(many)] == [[0, 1], []]


def test_duplicates_do_not_depend_on_the_order(dcn_run, amtn_run):
    for run in (dcn_run, amtn_run):
        same = hf_mtqa.pipeline("duplicate-questions", run)
        assert all(same(a, b) == same(b, a) for a, b in (one.values() for one in INPUTS[:10]))
    assert (
        hf_mtqa.pipeline("duplicate-questions", dcn_run)("What causes flu?", "How is flu treated?")["label"]
        == "different"
    )


def test_mistakes_are_named(entails, ranker, amtn_run):
    for call, message in [
        (lambda: entails([INPUTS[0], {"text": " ", "text_pair": "b"}]), "Input 1: text is empty"),
        (lambda: entails({"text": "a", "text_pair": 3}), "text_pair must be text, not int"),
        (lambda: entails({"question": "a"}), "a dict with text and text_pair"),
        (lambda: entails("faq", text="message"), "Give both text and text_pair"),
        (lambda: entails(None, ["a", "b"]), "text is empty"),
        (lambda: entails(INPUTS[0], INPUTS[1]), "text must be text, not dict"),
        (lambda: ranker(question=None, answers=["a"]), "text is empty"),
        (lambda: ranker("a", ["b"], top_k="1"), "top_k must be a whole number"),
        (lambda: entails("a"), "Give both text and text_pair"),
        (lambda: entails(INPUTS[0], treshold=0.3), "Did you mean 'threshold'"),
        (lambda: entails(INPUTS[0], head="rq"), "Known: rqe, qa"),
        (lambda: ranker(question="a", answers="b"), "answers must be a list"),
        (lambda: ranker(question="a", answers=["b", ""]), "answer 1"),
        (lambda: hf_mtqa.pipeline("extractive-qa", amtn_run), "no span head"),
        (lambda: hf_mtqa.pipeline("ranking", amtn_run), "Did you mean 'answer-ranking'"),
    ]:
        with pytest.raises(MtqaError, match=message):
            call()


def test_a_saved_pipeline_loads_without_remote_code(ranker, tmp_path):
    ranker.save_pretrained(tmp_path)
    assert transformers.pipeline("answer-ranking", model=str(tmp_path))("Why?", ANSWERS) == ranker("Why?", ANSWERS)


def test_the_length_limit_is_saved_and_a_cut_is_reported(encoders, tmp_path):
    limits = [f"tasks.{head}.settings.max_length=32" for head in ("rqe", "qa")]
    hf_mtqa.train("quickstart", [f"model.encoder={encoders['bert']}", *limits, *SHORT], output=tmp_path)
    ranker = hf_mtqa.pipeline("answer-ranking", tmp_path)
    with pytest.warns(TruncationWarning):
        (long,) = ranker("what is flu", ["rest " * 7000])
    assert long == ranker("what is flu", ["rest " * 26])[0] | {"truncated": True}
    assert ranker("what is flu", ["A virus. " + "Rest " * 7000]) == ranker("what is flu", ["A virus."])
    assert ranker.tokenizer.model_max_length == 32


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize("lengths", [(3, 300), (300, 3), (300, 300), (3, 4)])
def test_a_cut_keeps_both_texts_as_the_tokenizer_would(encoders, family, lengths):
    model, tokenizer = make_model("amtn", encoders[family])
    task, texts = make_task(model, tokenizer, "rqe", max_length=32), (" flu" * lengths[0], " rest" * lengths[1])
    (rows,) = task.featurize([Pair("", *texts)])
    inputs = task.encoder.collate(rows)
    stock = tokenizer([texts[0]], [texts[1]], truncation=True, max_length=32, return_tensors="pt")
    assert {name: ids.tolist() for name, ids in inputs.items()} == {name: ids.tolist() for name, ids in stock.items()}
    masks = model.segment_masks(inputs["input_ids"], inputs["attention_mask"])
    assert [mask[0].tolist() for mask in masks] == [
        [owner == text for owner in stock.sequence_ids(0)] for text in (0, 1)
    ]
    assert all(mask.sum() >= 3 for mask in masks)


def test_a_literal_separator_is_text(encoders, tmp_path):
    hf_mtqa.train("quickstart", [f"model.encoder={encoders['bert']}", *SHORT], output=tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert tokenize(tokenizer, [("flu [SEP] gout", "rest")]).input_ids[0].tolist().count(tokenizer.sep_token_id) == 2


@pytest.mark.parametrize(
    "sentence",
    [
        "Gout (Causes): Gout is caused by uric acid.",
        "Dr. Lee gave 2.5 mg, e.g. Aspirin, to U.S. Army staff.",
        "E. coli is a germ.",
        "It is called Hepatitis B.",
        'They said "rest."',
        "Does it hurt?",
        "Arthritis (What is it? Who gets it?): 1. See Fig. 2 for the joints.",
        "What causes Dementia?: Dementia usually occurs in older age.",
    ],
)
def test_first_sentence(sentence):
    assert first_sentence(f"{sentence} More text follows.") == first_sentence(sentence) == sentence


@pytest.mark.parametrize("seed", range(10))
def test_batches_keep_their_budget_and_windows_their_lists(seed):
    rng = random.Random(seed)
    lengths = [rng.randint(1, 300) for _ in range(200)]
    batches = token_batches(range(200), lengths, 256)
    assert [index for batch in batches for index in batch] == list(range(200))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 256 for batch in batches)
    keys = sorted(rng.randrange(500) for _ in range(5000))
    cut = list(windows(keys, lambda _: 1, lambda key: key))
    assert len(cut) == 3 and all(a[-1] != b[0] for a, b in itertools.pairwise(cut))
