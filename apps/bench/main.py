"""Times Sylvite beside PyTorch, OpenCV, ONNX Runtime and XNNPACK, and prints a Markdown table."""

from __future__ import annotations

import argparse
import os
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import chart
import cv2
import onnxruntime
import torch
from assorted import ASSORTED
from everyday import EVERYDAY
from fused import fused_against_prebuilt
from growth_workloads import GROWTH
from library_workloads import LIBRARY
from native import Sylvite
from operator_calls import OPERATOR_CALLS
from picture_workloads import PICTURE_WORKLOADS
from random_chains import random_chains
from rows import NETWORK_SIZES, ROWS
from scaling import scaling
from sweep import sweep
from timing import measure
from views import views_against_dense
from workload import Workload

# The peers read these when they load. ONNX Runtime and XNNPACK have no such switch.
PEERS_ON_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "OPENCV_IPP": "avx2",
}
TARGETS = {name: row.target for name, row in ROWS.items() if row.target}
SHARES = {name: row.share for name, row in ROWS.items() if row.share}
PICTURES = {f"image_{name}": make for name, make in PICTURE_WORKLOADS.items()}
# Each set's mean and worst row are reported.
SETS = {
    "the image operators": PICTURES,
    "the everyday pipelines": {f"everyday_{make.__name__}": make for make in EVERYDAY},
    "the assorted pipelines": {f"assorted_{make.__name__}": make for make in ASSORTED},
    "the standard library": {f"library_{name}": make for name, make in LIBRARY.items()},
    "the wide windows": {f"growth_{name}": make for name, make in GROWTH.items()},
}


def table(
    sylvite: Sylvite, workloads: dict[str, Callable[[], Workload]], peak: float, rounds: int
) -> tuple[dict[str, float], dict[str, float]]:
    """Returns the speed-ups, and those that would meet the targets."""
    print(
        "| Workload | Sylvite, ms | Peers, ms | Speed-up | Target | Floor / Sylvite |\n"
        "|---|--:|---|--:|--:|--:|"
    )
    ratios = {}
    aims = dict(TARGETS)
    for name, make in workloads.items():
        workload = make()
        timing = measure(sylvite, workload, rounds)
        ratios[name] = timing.speed_up
        peers = ", ".join(f"{peer} {1000 * seconds:.2f}" for peer, seconds in timing.peers.items())
        target = f"{TARGETS[name]}x" if name in TARGETS else ""
        share = max(timing.copy, workload.flops / peak) / timing.own
        if name in SHARES:
            target = f"{SHARES[name]:.0%}"
            aims[name] = timing.speed_up * SHARES[name] / share
        print(
            f"| {name} | {1000 * timing.own:.2f} | {peers} | {timing.speed_up:.2f}x | {target}"
            f" | {share:.0%} |",
            flush=True,
        )
    for title, rows in SETS.items():
        if rows.keys() <= ratios.keys():
            mean = statistics.geometric_mean(ratios[name] for name in rows)
            worst = min(rows, key=lambda name: ratios[name])
            print(
                f"\nOver {title}, the geometric mean is {mean:.2f}x."
                f" The worst is {worst}, at {ratios[worst]:.2f}x."
            )
    return ratios, aims


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", help="run the workloads whose names contain these")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--rounds", type=int, default=5, help="the turns that each contestant takes"
    )
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("--build", type=Path, default=Path("build"))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--chart", type=Path, help="also draw the rows that have targets")
    mode.add_argument("--sweep", action="store_true", help="time the calls near each row")
    mode.add_argument("--scaling", action="store_true", help="vary the threads and the size")
    mode.add_argument(
        "--fused",
        choices=["fixed", "free"],
        nargs="?",
        const="fixed",
        help="time one-operator pipelines, of fixed or free sizes, against the prebuilt operators",
    )
    mode.add_argument(
        "--chains",
        type=int,
        nargs="?",
        const=200,
        metavar="COUNT",
        help="time random chains of operators against the same prebuilt calls one by one",
    )
    parser.add_argument("--first-seed", type=int, default=0, help="of those chains")
    mode.add_argument("--views", action="store_true", help="time views against dense arrays")
    options = parser.parse_args()
    if options.avx2 and not PEERS_ON_AVX2.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | PEERS_ON_AVX2)
    sylvite = Sylvite(options.build.resolve(), options.threads, 2 if options.avx2 else 0)
    if options.chains:
        seeds = range(options.first_seed, options.first_seed + options.chains)
        random_chains(sylvite, seeds, options.rounds)
        return
    if options.views:
        views_against_dense(sylvite, options.rounds)
        return
    if options.fused:
        parts = options.rows or [""]
        calls = [call for call in OPERATOR_CALLS if any(part in call.title for part in parts)]
        if not calls:
            parser.error("no call matches")
        fused_against_prebuilt(sylvite, calls, options.rounds, options.fused == "free")
        return
    known = {name: row.workload for name, row in (ROWS | NETWORK_SIZES).items()}
    known |= {name: make for rows in SETS.values() for name, make in rows.items()}
    names = [name for name in known if any(part in name for part in options.rows or [""])]
    if not names:
        parser.error(f"no workload matches; they are {', '.join(known)}")
    torch.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    peak = sylvite.flops_at_peak()
    print(
        f"{options.threads} threads, {peak / 1e9:.0f} GFLOP/s at peak. PyTorch {torch.__version__},"
        f" OpenCV {cv2.__version__}, ONNX Runtime {onnxruntime.__version__}.\n"
    )
    rows = {name: ROWS[name] for name in names if name in TARGETS | SHARES}
    if options.sweep:
        sweep(sylvite, rows, peak)
    elif options.scaling:
        scaling(sylvite, rows)
    else:
        ratios, aims = table(sylvite, {name: known[name] for name in names}, peak, options.rounds)
        if options.chart:
            chart.draw({n: ratios[n] for n in rows}, {n: aims[n] for n in rows}, options.chart)


if __name__ == "__main__":
    main()
