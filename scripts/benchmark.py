"""Time hf_mtqa against the stock tools, on real MEDIQA and SQuAD text. docs/speed.md has the method and the figures.

python scripts/benchmark.py [--device cuda] [--only amtn-predict ...] [--repeats 5]
"""

import argparse
import multiprocessing
import resource
import statistics
import tempfile
import time
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
import transformers
from benchmark_cases import CASES, Contender, Setup
from torch.utils.flop_counter import FlopCounterMode

from hf_mtqa.inference import onednn

_PRODUCT = (2048, 384, 1536)  # the shape of MiniLM's widest layer


def timed(work: Any, device: str) -> float:
    began = time.perf_counter()
    work()
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - began


def product_rates(device: str) -> dict[str, float]:
    """The machine's best GFLOP/s in a matrix product, by library."""
    rows, inner, columns = _PRODUCT
    a, b = torch.randn(rows, inner, device=device), torch.randn(inner, columns, device=device)
    products = {"torch": lambda: a @ b}
    if device == "cpu" and torch.backends.mkldnn.is_available():
        weight = b.T.contiguous()
        products["oneDNN"] = lambda: torch.ops.mkldnn._linear_pointwise(a, weight, None, "none", [], "")
    best = {name: min(timed(product, device) for _ in range(30)) for name, product in products.items()}
    return {name: 2 * rows * inner * columns / seconds / 1e9 for name, seconds in best.items()}


def count_flops(work: Any) -> int:
    """Matrix products, attention and LSTMs. The counter sees only the plain kernels of the last two."""
    plain_attention = torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH)
    with plain_attention, torch.backends.mkldnn.flags(enabled=False), FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def serve(connection: Connection, case: str, name: str, setup: Setup) -> None:
    """Each contender lives in its own process, so that its peak memory is its own."""
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    contender: Contender = CASES[case][name](setup)
    connection.send(contender.items)
    while connection.recv():
        connection.send(timed(contender.run, setup.device))
    gpu = setup.device == "cuda"
    peak = torch.cuda.max_memory_allocated() if gpu else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    latency = statistics.median(timed(contender.one, setup.device) for _ in range(21)) if contender.one else None
    onednn.ENABLED = False  # the counter does not know its operator
    flops = count_flops(contender.run) if contender.counted else None
    connection.send((peak, latency, flops, contender.note()))


def run_case(case: str, setup: Setup, repeats: int, limit: float) -> None:
    """The first contender is the baseline. They take turns, so a slow spell of the machine hits them all."""
    context, processes, pipes, items = multiprocessing.get_context("spawn"), {}, {}, {}
    for name in CASES[case]:
        if setup.device == "cpu" or "onnx" not in name.lower():
            pipes[name], theirs = context.Pipe()
            processes[name] = context.Process(target=serve, args=(theirs, case, name, setup), daemon=True)
            processes[name].start()
            theirs.close()
            items[name] = pipes[name].recv()
    rates: dict[str, list[float]] = {name: [] for name in pipes}
    for _ in range(repeats + 1):  # the first turn warms up
        for name, pipe in pipes.items():
            time.sleep(0.3)  # until the last contender's threads have stopped spinning
            pipe.send(True)
            rates[name].append(items[name] / pipe.recv())

    print(f"\n| {case} | Per second | Ratio (range) | One input | Peak memory | Of the product rate | Note |")
    print("|---|---|---|---|---|---|---|")
    baseline = next(iter(rates.values()))[1:]
    for name, pipe in pipes.items():
        pipe.send(False)
        peak, latency, flops, note = pipe.recv()
        processes[name].kill()  # its slow shutdown would disturb the next one's latency
        processes[name].join()
        rate = statistics.median(rates[name][1:])
        ratios = [own / other for own, other in zip(rates[name][1:], baseline, strict=True)]
        cells = [
            f"{rate:.1f}",
            f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
            f"{1000 * latency:.1f} ms" if latency else "",
            f"{peak / 2**30:.1f} GB",
            f"{flops / items[name] * rate / 1e9 / limit:.0%}" if flops else "",
        ]
        print(f"| {name} | {' | '.join(cells)} | {note} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data-dir", type=Path, default=Path("data"))
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--amtn", default="amtn-mediqa", help="an AMTN over MiniLM-L6 with the heads rqe and qa")
    parser.add_argument("--dcn", default="dcn-squad-quora", help="a DCN with the head squad")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda needs a GPU and a CUDA build of torch")
    if not all((args.data_dir / name).is_dir() for name in ("mediqa2019", "squad")):
        parser.error(f"{args.data_dir} lacks the data: run `hf-mtqa data download` for mediqa and squad")

    rates = product_rates(args.device)
    stated = ", ".join(f"{rate:.0f} GFLOP/s in {name}" for name, rate in rates.items())
    print(f"{args.device}, {torch.get_num_threads()} threads. fp32 matrix product: {stated}.")
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(args.data_dir, args.device, args.amtn, args.dcn, Path(scratch))
        for case in args.only:
            run_case(case, setup, args.repeats, max(rates.values()))


if __name__ == "__main__":
    main()
