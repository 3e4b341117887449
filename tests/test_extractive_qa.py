import random
from itertools import pairwise

import numpy as np
import pytest
import transformers
from helpers import make_model, make_task

import hf_mtqa
from hf_mtqa import MtqaError
from hf_mtqa.data.examples import Answer, SpanQuestion
from hf_mtqa.data.readers import read_examples
from hf_mtqa.data.source import Source
from hf_mtqa.inference.loading import heads_of, load_model
from hf_mtqa.metrics import squad_metrics
from hf_mtqa.tasks import task_for

CONTEXT = "The Oak Clinic is small. It has 50 beds. The clinic lies in Cape Town. It opened in 1971."
WHERE, WHEN = "Where is the clinic?", "When did the clinic open?"
STOCK = "distilbert/distilbert-base-cased-distilled-squad"


@pytest.fixture(scope="module")
def qa(dcn_run):
    return transformers.pipeline("extractive-qa", model=str(dcn_run))


@pytest.fixture(scope="module", params=["words", "bert", "roberta", "stock bert", "stock roberta"])
def span_task(request, dcn_run, encoders):
    """Makes a task with given settings, for each tokenizer, with the texts apart (DCN) and joined (a stock model)."""
    family = request.param.split()[-1]
    if request.param.startswith("stock"):
        config, tokenizer = (
            auto.from_pretrained(encoders[family]) for auto in (transformers.AutoConfig, transformers.AutoTokenizer)
        )
        (head,) = heads_of(config, "BertForQuestionAnswering")
        return lambda **settings: task_for(head.model_copy(update={"settings": settings}), tokenizer, config)
    model, tokenizer = load_model(str(dcn_run)) if family == "words" else make_model("dcn", encoders[family])
    return lambda **settings: make_task(model, tokenizer, "squad", **settings)


def decode_gold(task, example):
    """Decode scores that single out the span that training would teach."""
    row = task.training_items([example])[-1][0]
    rows = task.featurize([example])[0]
    outputs = [np.zeros((2, 600)) for _ in rows]
    window = max(index for index, other in enumerate(rows) if np.array_equal(other.second, row.second))
    for side, position in enumerate(task.targets([row]).values()):
        outputs[window][side, position] = 30
    return task.decode([example], [rows], [outputs])[0]


@pytest.mark.parametrize(
    ("context", "answer"),
    [
        (" Pure Land\r\nis  a school", "Pure Land"),
        (" Pure Land\r\nis  a school", "school"),
        ("İzmir café 😀 near Amsterdam", "Amsterdam"),
        ("İzmir café 😀 near Amsterdam", "café"),
        ("word " * 199 + "flu", "flu"),
    ],
)
def test_a_gold_span_decodes_to_its_own_text(span_task, context, answer):
    example = SpanQuestion("1", "what", context, (Answer(answer, context.index(answer)),))
    found = decode_gold(span_task(max_length=48), example)
    assert (found["answer"], found["start"]) == (answer, context.index(answer))


@pytest.mark.parametrize("overlap", [0, 8, None])
@pytest.mark.parametrize("question", ["what is flu", "what " * 40])
def test_windows_fit_and_cover_every_token(span_task, overlap, question):
    task = span_task(max_length=32, overlap=overlap)
    (rows,) = task.featurize([SpanQuestion("1", question, "word " * 200)])
    covered = {row.note.start + offset for row in rows for offset in range(len(row.second))}
    assert covered == set(range(len(rows[0].note.passage.ids)))
    assert max(ids.shape[-1] for name, ids in task.encoder.collate(rows).items() if name.endswith("ids")) <= 32
    assert rows[0].note.cut == (len(question) > 100)


def test_an_impossible_overlap_names_the_numbers(qa):
    with pytest.raises(ValueError, match=r"overlap of 32 tokens .* only 29"):
        qa(question=WHERE, context=CONTEXT, max_seq_len=32, doc_stride=32)


def test_a_wrong_offset_is_reported_by_id_and_blocks_nothing(span_task, caplog):
    examples = [
        SpanQuestion(name, "what", "flu is a virus", (Answer("virus", at),)) for name, at in [("ok", 9), ("off", 8)]
    ]
    assert len(span_task().training_items(examples)) == 1
    assert "1 answers are not at their answer_start. Ids: off" in caplog.text
    assert len(span_task().featurize(examples)) == 2


@pytest.mark.parametrize("seed", range(5))
def test_any_scores_decode_to_distinct_ordered_spans(span_task, seed):
    words = random.Random(seed).choices(["flu", "İ", "😀", "naïve", "co-op", "\n", " ", "(a)", "[SEP]"], k=80)
    task, example = span_task(max_length=32, top_k=5), SpanQuestion("1", "what", " ".join(words))
    features = task.featurize([example])
    outputs = np.random.default_rng(seed).normal(size=(1, len(features[0]), 2, 40)) * 3
    answers = task.decode([example], features, outputs)[0]["answers"]
    assert len({(a["start"], a["end"]) for a in answers}) == 5
    assert all(
        a["answer"] and a["answer"] == example.context[a["start"] : a["end"]] == a["answer"].strip() for a in answers
    )
    assert all(1 >= a["score"] >= b["score"] > 0 for a, b in pairwise(answers))


def test_the_calls_of_the_removed_pipeline(qa):
    where, when = qa(question=WHERE, context=CONTEXT), qa(WHEN, CONTEXT)
    assert where == {"score": pytest.approx(1, abs=0.2), "start": 60, "end": 69, "answer": "Cape Town"}
    assert when["answer"] == "1971"
    both = [{"question": question, "context": CONTEXT} for question in (WHERE, WHEN)]
    assert qa(both[0]) == qa(both[:1]) == qa(question=[WHERE], context=[CONTEXT]) == where
    for results in (
        qa(both),
        qa(one for one in both),
        qa(question=[WHERE, WHEN], context=CONTEXT),
        qa(question=[WHERE, WHEN], context=[CONTEXT] * 2),
        qa({"question": [WHERE, WHEN], "context": CONTEXT}),
    ):
        assert [result["answer"] for result in results] == ["Cape Town", "1971"]
    assert [len(answers) for answers in qa(both, top_k=3)] == [3, 3]
    assert " " not in qa(both[0], max_answer_len=1)["answer"]
    for empty in ({"question": "", "context": CONTEXT}, {"question": WHERE, "context": None}):
        with pytest.raises(ValueError, match="is empty"):
            qa(**empty)
    with pytest.raises(MtqaError, match="2 of question, but 3"):
        qa(question=[WHERE] * 2, context=[CONTEXT] * 3)


def test_dcns_windows_compete_in_one_softmax(dcn_run):
    task = make_task(*load_model(str(dcn_run)), "squad", max_length=13, overlap=0)
    example = SpanQuestion("1", "Where?", " ".join(f"w{n}" for n in range(21)))
    (rows,) = task.featurize([example])
    assert [(row.note.start, len(row.second)) for row in rows] == [(0, 10), (10, 10), (11, 10)]
    logits = np.full((3, 2, 12), -50.0)
    logits[0, :, 3], logits[0, :, 4], logits[2, :, 10] = 9, 8.5, 0  # the last window is surer, of a weaker answer
    assert task.decode([example], [rows], [logits])[0]["answer"] == "w2"


def test_top_k_across_overlapping_windows_alone_and_in_a_batch(qa):
    one, options = {"question": WHERE, "context": CONTEXT}, {"top_k": 5, "max_seq_len": 23, "doc_stride": 16}
    alone, batched = qa(one, **options), qa([one, {"question": WHEN, "context": CONTEXT * 3}], **options)[0]
    assert alone[0]["answer"] == "Cape Town" and len({(a["start"], a["end"]) for a in alone}) == 5
    assert batched == [answer | {"score": pytest.approx(answer["score"], abs=1e-5)} for answer in alone]


def test_no_answer_and_the_papers_raw_pointers(span_task):
    example, logits = SpanQuestion("1", "what", "flu is a virus"), np.zeros((1, 1, 2, 40))
    task = span_task(allow_no_answer=True)
    features = task.featurize([example])
    logits[..., 0] = 9
    assert task.decode([example], features, logits)[0].items() >= {"answer": "", "start": 0, "end": 0}.items()
    logits[..., 0], first = 0, task.encoder.second_start(features[0][0])
    logits[0, 0, 0, first + 2], logits[0, 0, 1, first] = 9, 5  # the end before the start
    assert span_task(ordered=False).decode([example], features, logits)[0]["answer"] == ""
    assert span_task().decode([example], features, logits)[0]["answer"]


def test_a_stock_checkpoint_answers_squad(data_dir):
    examples = read_examples([Source(path=str(data_dir / "squad/dev-v1.1.json"))], "span")[::400]
    inputs = [{"question": e.question, "context": e.context} for e in examples]
    answers = [result["answer"] for result in transformers.pipeline("extractive-qa", model=STOCK)(inputs)]
    assert squad_metrics(answers, [[a.text for a in e.answers] for e in examples])["f1"] > 75
    assert hf_mtqa.pipeline("extractive-qa", STOCK)(inputs[0])["answer"] == answers[0]
