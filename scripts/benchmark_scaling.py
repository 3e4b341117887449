"""Show how time and memory grow with the length of a context and with the number of rows.

python scripts/benchmark_scaling.py [--dcn MODEL] [--amtn MODEL]
"""

import argparse
import json
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import hf_mtqa
from hf_mtqa.cli import main as cli
from hf_mtqa.data.readers import read_examples
from hf_mtqa.data.source import Source


def long_context(model: str, data_dir: Path, words: int) -> float:
    examples = read_examples([Source(path=str(data_dir / "squad/dev-v1.1.json"))], "span")
    passages = " ".join(dict.fromkeys(example.texts[1] for example in examples))
    pipe, context = hf_mtqa.pipeline("extractive-qa", model), " ".join(passages.split()[:words])
    pipe(*examples[0].texts)
    began = time.perf_counter()
    pipe(examples[0].texts[0], context)
    return time.perf_counter() - began


def many_rows(model: str, data_dir: Path, rows: int) -> float:
    source = Source(path=str(data_dir / "mediqa2019/MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml"))
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "rows.jsonl").open("w") as file:
            for number, pair in enumerate(islice(cycle(read_examples([source], "pair")), rows)):
                print(json.dumps({"text": f"{number} {pair.texts[0]}", "text_pair": pair.texts[1]}), file=file)
        began = time.perf_counter()
        if cli(["predict", model, f"{folder}/rows.jsonl", "--head", "rqe", "--output", f"{folder}/out.jsonl"]):
            raise SystemExit(2)
        return time.perf_counter() - began


def measured(unit: str, model: str, data_dir: Path, size: int) -> tuple[float, float]:
    seconds = (long_context if unit == "words" else many_rows)(model, data_dir, size)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data-dir", type=Path, default=Path("data"))
    parser.add_argument("--amtn", default="amtn-mediqa")
    parser.add_argument("--dcn", default="dcn-squad-quora")
    args = parser.parse_args()
    print("| Input | Time | Peak memory |\n|---|---|---|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        for unit, model, sizes in (("words", args.dcn, (6_000, 60_000)), ("rows", args.amtn, (10_000, 100_000))):
            for size in sizes:
                seconds, peak = fresh_process.submit(measured, unit, model, args.data_dir, size).result()
                print(f"| {size:,} {unit} | {seconds:.1f} s | {peak:.2f} GB |", flush=True)


if __name__ == "__main__":
    main()
