"""Checks a workload's result, and times it beside its peers."""

from __future__ import annotations

import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from native import Call, Sylvite
from workload import Workload


def warm_times(call: Callable[[], Any], seconds: float, pause: float = 0.05) -> list[float]:
    # Another library's idle threads spin for a while, and would take a core.
    time.sleep(pause)
    call()
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def medians(
    calls: dict[str, Callable[[], Any]], rounds: int, seconds: float = 0.08, pause: float = 0.05
) -> dict[str, float]:
    """The contestants take turns, so that a busy spell slows them all."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            times[name] += warm_times(call, seconds, pause)
    return {name: statistics.median(samples) for name, samples in times.items()}


def check_results(workload: Workload, ours: list[np.ndarray]) -> None:
    checks = {"the reference": workload.reference} if workload.reference else workload.peers
    for name, peer in checks.items():
        results = peer()
        for got, result in zip(
            ours, results if isinstance(results, tuple) else [results], strict=True
        ):
            wanted = np.asarray(result).reshape(got.shape).astype(np.float64)
            if workload.mean_error is not None:
                inside = tuple(slice(8, -8) if side > 16 else slice(None) for side in got.shape)
                if not (mean := np.abs(got - wanted)[inside].mean()) <= workload.mean_error:
                    sys.exit(f"the result differs from {name}'s by {mean} on average")
                continue
            allowed = workload.levels + (
                1e-5 * np.abs(wanted).max() if got.dtype.kind == "f" else 0
            )
            inner = (slice(workload.margin, -workload.margin or None),) * min(got.ndim, 2)
            error = np.abs(got - wanted)[inner].max()
            if not error <= allowed:
                sys.exit(f"the result differs from {name}'s by {error}, but at most {allowed} may")


def call_of(sylvite: Sylvite, workload: Workload) -> Call:
    if workload.earlier:
        first = call_of(sylvite, workload.earlier)
        second = call_of(sylvite, replace(workload, earlier=None))
        return lambda: first() + second()
    if workload.has_gradient:
        return sylvite.pipeline_and_gradient(workload.op, workload.inputs)
    if "\n" in workload.op:
        outputs = len(re.findall(r"^ *output ", workload.op, re.MULTILINE))
        return sylvite.pipeline(workload.op, workload.inputs, outputs)
    return sylvite.operator(workload.op, workload.inputs, workload.args, workload.into)


@dataclass
class Timing:
    """Times are in seconds."""

    own: float
    peers: dict[str, float]
    moved: int  # Bytes.
    copy: float  # Of as many bytes.

    @property
    def speed_up(self) -> float:
        return min(self.peers.values()) / self.own


def measure(sylvite: Sylvite, workload: Workload, rounds: int) -> Timing:
    ours = call_of(sylvite, workload)
    outputs = ours()
    if workload.built_in:
        built_in = sylvite.pipeline(workload.built_in, workload.inputs)
        workload = replace(workload, peers=workload.peers | {"built-in": lambda: built_in()[0]})
    check_results(workload, outputs)
    read = workload.inputs + (workload.earlier.inputs if workload.earlier else [])
    moved = sum(array.nbytes for array in read + outputs)
    copy = sylvite.operator("u8", [np.ones((moved // 2 // 4096, 4096), np.uint8)], {})
    times = medians({"ours": ours, "copy": copy, **workload.peers}, rounds)
    own, copying = times.pop("ours"), times.pop("copy")
    return Timing(own, times, moved, copying)
