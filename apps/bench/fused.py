"""Times each operator as a pipeline of that one call, against the prebuilt operator."""

from __future__ import annotations

import statistics
import sys

import numpy as np
from native import Sylvite
from operator_calls import OperatorCall
from timing import medians

ALLOWED = 1.15
TWO_RESULTS = {"correlation_grad", "spatial_correlation_grad", "stereo_volume_grad", "warp_grad"}


def text_of(call: OperatorCall, free_sizes: bool) -> str:
    """With `free_sizes`, the height and width of each image are left to the caller."""
    lines = []
    for i, operand in enumerate(call.operands):
        extents = [str(extent) for extent in operand.shape]
        height = 2 if "nchw" in call.arguments else len(extents) // 4
        for axis in (height, height + 1) if free_sizes and not operand.values else ():
            extents[axis] = f"size_{i}_{axis}"
        lines.append(f"input x{i}: {operand.type}[{', '.join(extents)}]")
    arguments = [f"x{i}" for i in range(len(call.operands))] + [call.arguments]
    results = ["y", "z"] if call.op in TWO_RESULTS else ["y"]
    lines.append(f"{', '.join(results)} = {call.op}({', '.join(filter(None, arguments))})")
    return "\n".join(lines + [f"output {name}" for name in results]) + "\n"


def check_alike(title: str, fused: list[np.ndarray], prebuilt: list[np.ndarray]) -> None:
    """A threshold or an arg-max may flip at a near tie, so a few elements may differ."""
    for got, wanted in zip(fused, prebuilt, strict=True):
        allowed = 1e-4 * np.abs(wanted).max() if got.dtype.kind == "f" else 1
        apart = np.mean(~(np.abs(got.astype(np.float64) - wanted) <= allowed))
        if apart > 1e-4:
            sys.exit(f"{title}: {apart:.2%} of the pipeline's result differs from the operator's")


def fused_against_prebuilt(
    sylvite: Sylvite, calls: list[OperatorCall], rounds: int, free_sizes: bool
) -> None:
    print("| Call | Prebuilt, ms | Pipeline, ms | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for call in calls:
        inputs = [
            operand.array(np.random.default_rng(i)) for i, operand in enumerate(call.operands)
        ]
        prebuilt = sylvite.operator_from_text(f"{call.op}({call.arguments})", inputs)
        text = text_of(call, free_sizes)
        fused = sylvite.pipeline(text, inputs, 2 if call.op in TWO_RESULTS else 1)
        check_alike(call.title, fused(), prebuilt())
        times = medians({"prebuilt": prebuilt, "fused": fused}, rounds, seconds=0.03, pause=0.005)
        ratios.append(times["fused"] / times["prebuilt"])
        print(
            f"| {call.title} | {1000 * times['prebuilt']:.2f} | {1000 * times['fused']:.2f}"
            f" | {ratios[-1]:.2f}{' !' if ratios[-1] > ALLOWED else ''} |",
            flush=True,
        )
        sylvite.unload(text)
    print(
        f"\nThe geometric mean is {statistics.geometric_mean(ratios):.2f} and the worst"
        f" {max(ratios):.2f}. {sum(ratio > ALLOWED for ratio in ratios)} of {len(ratios)} calls"
        f" are over {ALLOWED}."
    )
