"""Times Sylvite beside PyTorch, OpenCV and ONNX Runtime, and prints a Markdown table."""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
import torch
from native import Sylvite
from picture_workloads import PICTURE_WORKLOADS
from workloads import WORKLOADS, Workload

ROUNDS = 5


def warm_times(call: Callable[[], Any]) -> list[float]:
    # Another library's idle threads spin for a while, and would take a core.
    time.sleep(0.1)
    call()
    call()
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.15:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def medians(calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """The contestants take turns, so that a busy spell slows them all."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            times[name] += warm_times(call)
    return {name: statistics.median(samples) for name, samples in times.items()}


def check_results(workload: Workload, ours: list[np.ndarray]) -> None:
    checks = {"the reference": workload.reference} if workload.reference else workload.peers
    for name, peer in checks.items():
        results = peer()
        for got, result in zip(
            ours, results if isinstance(results, tuple) else [results], strict=True
        ):
            wanted = np.asarray(result).reshape(got.shape).astype(np.float64)
            allowed = workload.levels + (
                1e-5 * np.abs(wanted).max() if got.dtype.kind == "f" else 0
            )
            inner = (slice(workload.margin, -workload.margin or None),) * 2
            error = np.abs(got - wanted)[inner].max()
            if not error <= allowed:
                sys.exit(f"the result differs from {name}'s by {error}, but at most {allowed} may")


def print_row(sylvite: Sylvite, name: str, workload: Workload, peak: float) -> float:
    """Returns the speed-up."""
    ours = (
        sylvite.pipeline(workload.op, workload.inputs)
        if "\n" in workload.op
        else sylvite.operator(workload.op, workload.inputs, workload.args)
    )
    outputs = ours()
    check_results(workload, outputs)
    moved = sum(array.nbytes for array in workload.inputs + outputs)
    copied = np.ones((moved // 2 // 4096, 4096), np.uint8)
    times = medians({"ours": ours, "copy": sylvite.operator("u8", [copied], {}), **workload.peers})
    own = times.pop("ours")
    floor = max(times.pop("copy"), workload.flops / peak)
    peers = ", ".join(f"{peer} {1000 * seconds:.2f}" for peer, seconds in times.items())
    ratio = min(times.values()) / own
    print(f"| {name} | {1000 * own:.2f} | {peers} | {ratio:.2f}x | {floor / own:.0%} |", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", help="run the workloads whose names contain these")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--simd", type=int, default=0, help="cap Sylvite: 1 baseline, 2 AVX2")
    parser.add_argument("--build", type=Path, default=Path("build"))
    options = parser.parse_args()
    pictures = {f"image_{name}": make for name, make in PICTURE_WORKLOADS.items()}
    workloads = WORKLOADS | pictures
    names = [name for name in workloads if any(part in name for part in options.rows or [""])]
    if not names:
        parser.error(f"no workload matches; they are {', '.join(workloads)}")
    torch.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    sylvite = Sylvite(options.build.resolve(), options.threads, options.simd)
    peak = sylvite.flops_at_peak()
    print(
        f"{options.threads} threads, {peak / 1e9:.0f} GFLOP/s at peak. PyTorch {torch.__version__},"
        f" OpenCV {cv2.__version__}, ONNX Runtime {onnxruntime.__version__}.\n\n"
        "| Workload | Sylvite, ms | Peers, ms | Speed-up | Floor / Sylvite |\n|---|--:|---|--:|--:|"
    )
    ratios = {name: print_row(sylvite, name, workloads[name](), peak) for name in names}
    if pictures.keys() <= ratios.keys():
        mean = statistics.geometric_mean(ratios[name] for name in pictures)
        print(f"\nOver the image operators, the geometric mean is {mean:.2f}x.")


if __name__ == "__main__":
    main()
