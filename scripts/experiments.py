"""The tables of both papers: each row as overrides of a recipe, beside the paper's figures."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Size:
    """The recipe that a paper's rows start from, and the encoder that stands for each of its embeddings."""

    recipe: str
    overrides: tuple[str, ...] = ()
    embeddings: dict[str, tuple[str, ...]] = field(default_factory=dict)


class Column(NamedTuple):
    title: str
    metric: str  # one of the task's, or `probe` or `unknown_words`
    task: str = ""
    split: str = "test"


@dataclass(frozen=True)
class Row:
    name: str
    overrides: tuple[str, ...]
    paper: dict[str, float | None]  # by column title: those that are measured, with the paper's figure if it has one
    embedding: str | None = None  # by default the recipe's
    after: "Row | None" = None  # the run that this one starts from


@dataclass(frozen=True)
class Table:
    """Differences are taken from the first row that has the column."""

    title: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]


_STATIC = ("model={encoder: word-vectors, encoder_settings: null, freeze: [encoder]}",)
SIZES = {
    "amtn": {
        "full": Size(
            "amtn-paper",
            ("model.vectors.path={data_dir}/vectors/pubmed-word2vec.bin",),
            {"Word2vec": _STATIC, "BERT": ("model.encoder=google-bert/bert-base-uncased",), "BioBERT": ()},
        ),
        "reduced": Size(
            "amtn-paper",
            (
                "model={encoder: cross-encoder/ms-marco-MiniLM-L6-v2, freeze: [encoder.embeddings]}",
                "model.encoder_settings={num_hidden_layers: 2, attention_probs_dropout_prob: 0.0}",
                "model.settings={hidden_size: 384, num_blocks: 1, num_attention_heads: 12}",
                "model.vectors={path: '{data_dir}/vectors/glove.6B.50d.top100k.txt.gz', lowercase: true}",
                "tasks={rqe: {settings: {max_length: 96}}, qa: {settings: {max_length: 96}}}",
                "training={max_steps: 400, evaluate_every: 100, batch_size: 16, group_by_length: true}",
                "training.precision=fast",
                "training={learning_rate: 2e-4, encoder_learning_rate: 5e-5, schedule: linear, warmup: 0.1}",
                "objective.options.learning_rate=2e-3",  # ten times the new layers', as in the paper
            ),
            {"Word2vec": _STATIC, "BERT": ()},
        ),
    },
    "dcn": {
        "full": Size("dcn-paper"),
        "reduced": Size(
            "dcn-cpu",
            (
                "model.settings.dropout_mode=full",
                "tasks.squad.train.part=[0, 0.4]",
                "tasks.quora.train.limit=17000",
                "training.epochs=1",
            ),
        ),
    },
}

_MEDIQA = Column("RQE", "accuracy", "rqe"), Column("QA", "accuracy", "qa")
_PROBED = *_MEDIQA, Column("Task probe", "probe", split="validation")
_SUPERVISED = "objective=supervised"
_UNTRAINED = "training={max_steps: 1, learning_rate: 1e-12, encoder_learning_rate: 1e-12}"
_ONE_CLASSIFIER = _SUPERVISED, "model.settings.shared_classifier=true"
_TABLE_5 = {  # RQE and QA, for each embedding
    "interactive": {"Word2vec": (57.8, 62.3), "BERT": (61.7, 73.5), "BioBERT": (64.3, 75.8)},
    "cnn": {"Word2vec": (57.4, 56.5), "BERT": (60.8, 73.7), "BioBERT": (63.0, 74.9)},
    "lstm": {"Word2vec": (52.6, 58.4), "BERT": (62.2, 74.1), "BioBERT": (62.2, 75.1)},
    "transformer": {"Word2vec": (54.4, 60.8), "BERT": (59.6, 72.7), "BioBERT": (59.6, 74.0)},
}

# The paper's "Eval" is a part of SQuAD's training set, and its "Dev" our test set.
_EVAL = Column("Eval EM", "exact_match", "squad", "validation"), Column("Eval F1", "f1", "squad", "validation")
_DEV = Column("Dev EM", "exact_match", "squad"), Column("Dev F1", "f1", "squad")
_SQUAD = "tasks.quora=null"
_ONE_SENTINEL = "model.settings.num_sentinels=1"  # the paper's "single best" model
_LEVELS = {"Naive": "case", "Heuristic": "split", "Heuristic and spelling": "spelling"}


def _figures(columns: tuple[Column, ...], *figures: float | None) -> dict[str, float | None]:
    return {column.title: figure for column, figure in zip(columns, figures, strict=True)}


_BEST = Row("Single best", (_SQUAD, _ONE_SENTINEL), _figures(_EVAL, 55.57, 69.82))
_QUORA = Row("Quora alone", ("tasks={squad: null, quora: {match_batches: null}}", _ONE_SENTINEL), {"Quora F1": 78.45})


def _penalty(name: str, loss: str, *figures: float | None) -> Row:
    overrides = *_BEST.overrides, f"model.settings.span_loss={loss}", "training.learning_rate=1e-4"
    return Row(name, overrides, _figures(_EVAL, *figures), after=_BEST)


TABLES = {
    "amtn-3": Table(
        "Multi-task learning",
        _MEDIQA,
        (
            Row("STN (QA+RQE)", _ONE_CLASSIFIER, _figures(_MEDIQA, 61.7, 71.4)),
            Row("STN (QA)", (*_ONE_CLASSIFIER, "tasks.rqe=null"), _figures(_MEDIQA, 59.1, 71.4)),
            Row("STN (RQE)", (*_ONE_CLASSIFIER, "tasks.qa=null"), _figures(_MEDIQA, 50.0, 61.0)),
            Row("Multi-task", (_SUPERVISED,), _figures(_MEDIQA, 63.6, 74.5)),
        ),
    ),
    "amtn-4": Table(
        "Adversarial learning",
        _PROBED,
        (
            Row("Multi-task", (_SUPERVISED,), _figures(_PROBED, 63.6, 74.5, None)),
            Row("AMTN", (), _figures(_PROBED, 64.3, 75.8, None)),
            Row(
                "AMTN, private encoders", ("model.settings.private_encoders=true",), _figures(_PROBED, 58.3, 72.5, None)
            ),
            Row("Untrained", (_SUPERVISED, _UNTRAINED), {"Task probe": None}),  # our control
        ),
    ),
    "amtn-5": Table(
        "Shared encoders and embeddings",
        _MEDIQA,
        tuple(
            Row(
                f"{encoder}, {embedding}",
                () if encoder == "interactive" else (f"model.settings.sentence_encoder={encoder}",),
                _figures(_MEDIQA, *figures[embedding]),
                embedding,
            )
            for embedding in ("BioBERT", "BERT", "Word2vec")
            for encoder, figures in _TABLE_5.items()
        ),
    ),
    "dcn-2": Table(
        "Unknown words",
        (Column("Unknown", "unknown_words"),),
        tuple(
            Row(
                name,
                (_SQUAD, f"model.vectors.unknown_words={level}", "tasks.squad.holdout=0", "training.max_steps=1"),
                {"Unknown": rate},
            )
            for (name, level), rate in zip(_LEVELS.items(), (19.52, 9.81, 3.37), strict=True)
        ),
    ),
    "dcn-3": Table(
        "The treatment of unknown words",
        _EVAL,
        tuple(
            Row(
                name,
                (_SQUAD, f"model.vectors.unknown_words={level}", "model.settings.dropout=0"),
                _figures(_EVAL, *figures),
            )
            for (name, level), figures in zip(
                _LEVELS.items(), ((47.75, 61.74), (49.92, 64.67), (51.02, 65.09)), strict=True
            )
        ),
    ),
    "dcn-4": Table(
        "Single, joint and pre-trained",
        (_EVAL[1], _DEV[1], Column("Quora F1", "f1", "quora")),
        (
            Row("SQuAD alone", _BEST.overrides, {"Eval F1": 69.82, "Dev F1": 66.85}),
            _QUORA,
            Row("Joint", (_ONE_SENTINEL,), {"Eval F1": 66.96, "Dev F1": None, "Quora F1": 82.56}),
            Row("SQuAD after Quora", _BEST.overrides, {"Eval F1": 57.52, "Dev F1": None}, after=_QUORA),
        ),
    ),
    "dcn-5": Table(
        "Sentinels",
        _EVAL + _DEV,
        tuple(
            Row(
                f"{count} sentinels",
                (_SQUAD, f"model.settings.num_sentinels={count}"),
                _figures(_EVAL + _DEV, *figures),
            )
            for count, figures in enumerate(
                ((55.66, 69.34, 54.87, 66.25), (55.57, 69.82, 56.58, 66.85), (55.10, 69.21, 56.89, 67.02))
            )
        ),
    ),
    "dcn-6": Table(
        "Dropout, separate encoders and loss weights",
        _EVAL,
        (
            _BEST,
            Row(
                "Partial dropout",
                (*_BEST.overrides, "model.settings.dropout_mode=partial"),
                _figures(_EVAL, 52.65, 66.52),
            ),
            Row(
                "Separate encoders",
                (*_BEST.overrides, "model.settings.separate_encoders=true"),
                _figures(_EVAL, 55.15, 68.84),
            ),
            _penalty("Trained on, without a penalty", "plain", None, None),  # our control
            _penalty("Penalty for invalid spans", "invalid", 55.36, 69.73),
            _penalty("Penalty for distance", "distance", 55.41, 69.59),
            _penalty("Both penalties", "both", 55.10, 69.54),
        ),
    ),
    "dcn-7": Table(
        "Decoder rounds",
        _EVAL,  # headed "Dev", but captioned as evaluation results, and its first row is Table 6's partial dropout
        tuple(
            Row(
                f"{count} rounds",
                (_SQUAD, f"model.settings={{num_rounds: {count}, dropout_mode: partial}}"),
                _figures(_EVAL, *figures),
            )
            for count, figures in enumerate(((52.70, 66.59), (52.81, 66.75), (52.86, 66.46)), 4)
        ),
    ),
}
