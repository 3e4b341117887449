"""Measure an FAQ index on MedQuAD and MEDIQA's consumer messages. docs/results.md has the method and the figures.

python scripts/benchmark_faq.py build --index DIR [--copies 10]    time and memory of indexing
python scripts/benchmark_faq.py time --index DIR                   those of a warm query
python scripts/benchmark_faq.py fit --index DIR                    the default calibration, from development messages
python scripts/benchmark_faq.py score --index DIR [--test]         against BM25, and how often it abstains
"""

import argparse
import hashlib
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hf_mtqa import FaqIndex
from hf_mtqa.data.labels import is_yes
from hf_mtqa.data.readers import good_rows, read_examples
from hf_mtqa.data.readers.faqs import read_faqs
from hf_mtqa.data.source import Source
from hf_mtqa.data.titles import split_title
from hf_mtqa.faq.fitting import JudgedList, fit_calibration
from hf_mtqa.faq.index import CALIBRATION
from hf_mtqa.faq.retrieval import best
from hf_mtqa.metrics.tally import Ratio, intervals, values

# The questions that the zoo's model was not trained on.
DEVELOPMENT = {"ValidationSet": None, "TrainingSet1-LiveQAMed": (0, 0.3), "TrainingSet2-Alexa": (0, 0.15)}
TEST = {"TestSet-wLabels": None}
OFF_TOPIC = 75

Judged = dict[str, dict[str, bool]]
"""For each message, whether each answer that was judged for it is correct."""


def answers(data_dir: Path, files: dict[str, Any]) -> list[Any]:
    paths = {data_dir / f"mediqa2019/MEDIQA2019-Task3-QA-{name}.xml": part for name, part in files.items()}
    return read_examples([Source(path=str(path), part=part) for path, part in paths.items()], "pair")


def as_faq(answer: str) -> dict[str, str]:
    """A MEDIQA answer opens with its page's title, which stands in for the question."""
    title, body = split_title(answer)
    return {"id": hashlib.sha256(answer.encode()).hexdigest()[:16], "question": title or body[:80], "answer": body}


def judged(pairs: Iterable[Any]) -> Judged:
    """By the answer's text, as MedQuAD holds some of the same pages."""
    found: Judged = defaultdict(dict)
    for pair in pairs:
        found[pair.text][as_faq(pair.text_pair)["answer"]] = is_yes(pair.label)
    return found


def off_topic(data_dir: Path, test: bool) -> list[str]:
    source = Source(path=str(data_dir / "quora" / ("test.tsv" if test else "dev.tsv")))
    return [pair.texts[0] for pair in read_examples([source], "pair")[::100][:OFF_TOPIC]]


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"


def build(args: argparse.Namespace) -> None:
    began, source = time.perf_counter(), Source(path=str(args.data_dir / "medquad/MedQuAD.tar.gz"))
    faqs = [asdict(faq) for faq in good_rows(read_faqs(source), source)]
    texts = dict.fromkeys(pair.text_pair for pair in answers(args.data_dir, dict.fromkeys([*DEVELOPMENT, *TEST])))
    faqs += map(as_faq, texts)

    def copies() -> Iterator[dict[str, str]]:
        yield from faqs
        for copy in range(1, args.copies):
            yield from ({key: f"{text} {copy}" for key, text in faq.items()} for faq in faqs)

    index = FaqIndex.build(copies(), args.index, model=args.model)
    print(f"{len(index):,} FAQs: indexed in {time.perf_counter() - began:.0f} s and {peak_memory()}")


def time_queries(args: argparse.Namespace) -> None:
    index, seconds = FaqIndex.load(args.index), []
    for message in ["How is gout treated?", *judged(answers(args.data_dir, DEVELOPMENT))]:
        began = time.perf_counter()
        index.ask(message)
        seconds.append(time.perf_counter() - began)
    median, slowest = statistics.median(seconds[1:]), max(seconds[1:])  # the first warms up
    print(f"{len(index):,} FAQs: median {median:.2f} s, slowest {slowest:.2f} s, {peak_memory()}")


def fit(args: argparse.Namespace) -> None:
    index, lists = FaqIndex.load(args.index), []
    for message, labels in judged(answers(args.data_dir, DEVELOPMENT)).items():
        faqs, signals, _ = index._candidates(message)
        lists.append(JudgedList(signals, [labels.get(faq.answer) for faq in faqs]))
    for message in off_topic(args.data_dir, test=False):
        faqs, signals, _ = index._candidates(message)
        lists.append(JudgedList(signals, [False] * len(faqs)))
    print({name: round(weight, 2) for name, weight in fit_calibration(lists, dict.fromkeys(CALIBRATION, 0.0)).items()})


def show(title: str, outcomes: dict[str, list[bool]], baseline: dict[str, list[bool]] | None = None) -> None:
    def tally(table: dict[str, list[bool]]) -> dict[str, Ratio]:
        return {name: Ratio(np.array(row, float), np.ones(len(row))) for name, row in table.items()}

    ours, theirs = tally(outcomes), tally(baseline) if baseline else None
    for name, (low, high) in intervals(ours, theirs).items():
        value = values(ours)[name] - (values(theirs)[name] if theirs else 0)
        print(
            f"{title}, {name}: {100 * value:.1f} ({100 * low:.1f} to {100 * high:.1f}) of {len(outcomes[name])}",
            flush=True,
        )


def score(args: argparse.Namespace) -> None:
    index, pairs = FaqIndex.load(args.index), answers(args.data_dir, TEST if args.test else DEVELOPMENT)
    lists = {message: labels for message, labels in judged(pairs).items() if any(labels.values())}
    results = {message: index.ask(message, threshold=0)["answers"] for message in lists}

    def hits(rankings: dict[str, list[str]]) -> dict[str, list[bool]]:
        return {f"first {k}": [any(map(lists[m].get, found[:k])) for m, found in rankings.items()] for k in (1, 3)}

    ours = hits({message: [answer["answer"] for answer in found] for message, found in results.items()})
    show("The index", ours)
    for field in ("questions", "whole"):
        places = {message: best(index._retriever.bm25(message, field), 50) for message in lists}
        bm25 = hits({m: list(dict.fromkeys(index._faqs[place].answer for place in top)) for m, top in places.items()})
        show(f"BM25 over {field}", bm25)
        show(f"The index less BM25 over {field}", ours, bm25)

    firsts = {m: lists[m].get(found[0]["answer"]) for m, found in results.items() if found[0]["score"] >= 0.5}
    show("Answerable", {"abstains": [message not in firsts for message in lists]})
    show("First answers that were judged", {"right": [fits for fits in firsts.values() if fits is not None]})
    show("Off topic", {"abstains": [not index.ask(m, top_k=1)["answers"] for m in off_topic(args.data_dir, args.test)]})
    wrong = {pair.text_pair for pair in pairs} - {pair.text_pair for pair in pairs if is_yes(pair.label)}
    with tempfile.TemporaryDirectory() as folder:
        misses = FaqIndex.build(map(as_faq, sorted(wrong)), Path(folder, "index"), model=index._manifest.model.name)
        show(
            "Only wrong answers on topic", {"abstains": [not misses.ask(m, top_k=1)["answers"] for m in judged(pairs)]}
        )


def main() -> None:
    actions = {"build": build, "time": time_queries, "fit": fit, "score": score}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=actions)
    parser.add_argument("--index", type=Path, required=True)
    parser.add_argument("--data-dir", type=Path, default=Path("data"))
    parser.add_argument("--model", default="amtn-mediqa")
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--test", action="store_true", help="score the test messages, not the development ones")
    args = parser.parse_args()
    actions[args.action](args)


if __name__ == "__main__":
    main()
