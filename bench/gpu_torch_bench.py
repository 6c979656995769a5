"""Times PyTorch on the work and the sizes of gpu_sort_bench, by CUDA events.

scripts/check-gpu sets these times beside Lockstep's. Without PyTorch and a GPU that it can use,
this says that it is skipped. PyTorch's sort always returns indices too, so it stands beside the
sort of pairs; its indices are 64-bit, and its integers signed.
"""

import argparse
import importlib
import importlib.util
import statistics
from collections.abc import Callable, Iterator
from typing import Any

from seeds import parse_with_seed

COUNTS = (1 << 16, 1 << 20, 1 << 24, 1 << 27)
ROUNDS = 21


def all_work(torch: Any, count: int) -> Iterator[tuple[str, str, Callable[[], object]]]:
    words = torch.randint(-(1 << 31), 1 << 31, (count,), device="cuda").to(torch.int32)
    flags = torch.rand(count, device="cuda") < 0.5
    keys = torch.randn(count, device="cuda")
    rising = torch.arange(count, device="cuda").to(torch.float32)
    yield "Sort u32 pairs", "torch.sort", lambda: torch.sort(words, stable=True)
    yield "Top 10", "torch.topk", lambda: torch.topk(keys, 10)
    yield "Top 1,000", "torch.topk", lambda: torch.topk(keys, 1000)
    yield "Top 1,000 of rising keys", "torch.topk", lambda: torch.topk(rising, 1000)
    yield "Top 8 of rows of 256", "torch.topk", lambda: torch.topk(keys.view(-1, 256), 8)
    yield "Top 32 of rows of 4,096", "torch.topk", lambda: torch.topk(keys.view(-1, 4096), 32)
    yield "Scan u32", "torch.cumsum", lambda: torch.cumsum(words, 0, dtype=torch.int32)
    yield "Select half of u32", "torch.masked_select", lambda: torch.masked_select(words, flags)


def microseconds(torch: Any, call: Callable[[], object]) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e3


def main() -> None:
    options = parse_with_seed(argparse.ArgumentParser(description=__doc__))
    if importlib.util.find_spec("torch") is None:
        print("SKIPPED: PyTorch is not installed")
        return
    torch = importlib.import_module("torch")
    if not torch.cuda.is_available():
        print("SKIPPED: PyTorch finds no GPU")
        return

    torch.manual_seed(options.seed)
    print("| Work | Count | Call | Microseconds |\n|---|---|---|---|")
    for count in COUNTS:
        for work, name, call in all_work(torch, count):
            call()  # Warms up, and fills PyTorch's cache of allocations.
            median = statistics.median(microseconds(torch, call) for _ in range(ROUNDS))
            print(f"| {work} | {count} | {name} | {median:.1f} |", flush=True)


if __name__ == "__main__":
    main()
