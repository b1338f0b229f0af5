"""Counts what the CUDA kernels of each benchmark would execute on an H100, from their machine code.

It is a model: it needs no GPU, and it gives no times. Instructions are those that warps issue,
times 32, so a warp pays for a branch that any of its threads takes. The bytes moved are those of
the call's tensors. Accesses are listed by their width in bytes, with their shares of the traffic.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from device_rows import ROWS, Row
from gpu_model.calls import Recorded, recorded
from gpu_model.sass import Kernel, ModelError, assembled
from gpu_model.warps import Counts, counts_of
from native import loadable

# An H100 can issue about 10 instructions in the time that it takes to move a byte.
MEMORY_BOUND = ("pointwise", "copying", "pooling")
MOST_FOR_EACH_BYTE = 5
MOST_FOR_EACH_SHARPENED_BYTE = 40
LEAST_MULTIPLY_ADDS = 0.6
BOUNDED = (*MEMORY_BOUND, "unsharp", "correlation")
# The rest of the traffic is left for the ends of rows, a window's odd column and small tables.
WIDE_BYTES, LEAST_WIDE_SHARE = 8, 0.8
# The loop of a launch is left out if it issues less than this share of what the largest does.
MINOR_LAUNCH = 0.1

HEADING = (
    "| Row | Launches | Registers | Spilt bytes | Loads | Stores | Instructions a byte moved "
    "| A byte of output | Busy threads | Multiply-adds in the loop |\n"
    "|---|--:|--:|--:|---|---|--:|--:|--:|--:|"
)


@dataclass
class Result:
    call: Recorded
    launches: list[tuple[Kernel, Counts]]

    @property
    def issued(self) -> float:
        return sum(counts.issued for _, counts in self.launches)

    @property
    def for_each_byte(self) -> float:
        return self.issued / (self.call.input_bytes + self.call.output_bytes)

    @property
    def for_each_output_byte(self) -> float:
        return self.issued / self.call.output_bytes

    @property
    def spilled_bytes(self) -> int:
        return sum(kernel.spilled_bytes for kernel, _ in self.launches)

    @property
    def multiply_add_shares(self) -> list[float]:
        most = max(counts.issued for _, counts in self.launches)
        return [
            counts.loop_multiply_adds / counts.loop_issued
            for _, counts in self.launches
            if counts.issued >= MINOR_LAUNCH * most
        ]

    def traffic(self, *kinds: str) -> dict[tuple[str, int], float]:
        """The share that each kind and width has of the bytes of those kinds, greatest first."""
        total = sum((counts.accessed for _, counts in self.launches), Counter[tuple[str, int]]())
        chosen = {key: count for key, count in total.most_common() if key[0] in kinds}
        return {key: count / sum(chosen.values()) for key, count in chosen.items()}

    def line(self, name: str) -> str:
        def accesses(usual: str, *others: str) -> str:
            return ", ".join(
                f"{width if kind == usual else f'{width} {kind}'}: {share:.0%}"
                for (kind, width), share in self.traffic(usual, *others).items()
                if share >= 0.005
            )

        cells = [
            name + " *" * any(counts.guesses for _, counts in self.launches),
            len(self.launches),
            max(kernel.registers for kernel, _ in self.launches),
            self.spilled_bytes,
            accesses("load", "gather"),
            accesses("store", "scatter", "atomic"),
            f"{self.for_each_byte:.2f}",
            f"{self.for_each_output_byte:.1f}",
            f"{sum(counts.executed for _, counts in self.launches) / self.issued:.0%}",
            ", ".join(dict.fromkeys(f"{share:.0%}" for share in self.multiply_add_shares)),
        ]
        return f"| {' | '.join(map(str, cells))} |"

    def misses(self, kind: str) -> Iterator[str]:
        if self.spilled_bytes:
            yield f"it spills {self.spilled_bytes} bytes"
        if kind in MEMORY_BOUND:
            for way in ("load", "store"):
                narrow = sum(s for (_, width), s in self.traffic(way).items() if width < WIDE_BYTES)
                if narrow > 1 - LEAST_WIDE_SHARE:
                    yield f"{narrow:.0%} of what it {way}s is in fewer than {WIDE_BYTES} bytes"
            if self.for_each_byte >= MOST_FOR_EACH_BYTE:
                yield f"it takes {self.for_each_byte:.2f} instructions for each byte moved"
        if kind == "unsharp" and self.for_each_output_byte >= MOST_FOR_EACH_SHARPENED_BYTE:
            yield f"it takes {self.for_each_output_byte:.1f} instructions for each byte of output"
        if kind == "correlation" and min(self.multiply_add_shares) <= LEAST_MULTIPLY_ADDS:
            yield f"multiply-adds are {min(self.multiply_add_shares):.0%} of an inner loop"


def modelled(row: Row, options: argparse.Namespace) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        call = row.call
        if isinstance(call, Path):
            flags = ["--target", "cuda", *(f"--schedule={path}" for path in options.schedule)]
            call = loadable(options.build, call, Path(folder, "pipeline.so"), *flags)
        made = recorded(call, row.inputs, options.build)
    if not made.launches:
        raise ModelError("it launches no kernel")
    kernels = [assembled(each.ptx, each.entry, options.build / "sass") for each in made.launches]
    counts = [counts_of(k.code, launch) for k, launch in zip(kernels, made.launches, strict=True)]
    return Result(made, list(zip(kernels, counts, strict=True)))


def report_of(name: str, row: Row, options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """Its lines of the table, and what is wrong with it."""
    try:
        result = modelled(row, options)
    except (ModelError, RuntimeError, ValueError, subprocess.CalledProcessError) as error:
        return [], [f"{name} could not be modelled: {error}"]
    lines = [result.line(name)]
    if options.launches:
        for launch, (kernel, counts) in zip(result.call.launches, result.launches, strict=True):
            grid, block = ("x".join(map(str, shape)) for shape in (launch.grid, launch.block))
            title = f"{grid} blocks of {block}, {launch.shared_bytes} bytes shared, {kernel.path}"
            lines.append(Result(result.call, [(kernel, counts)]).line(f"- {title}"))
    misses = result.misses(row.kind) if options.check else ()
    return lines, [f"{name} misses a bound: {miss}" for miss in misses]


def chosen_rows(options: argparse.Namespace) -> dict[str, Row]:
    rows = {}
    for word in options.rows or [""]:
        if word.endswith((".syl", ")")):
            call = Path(word) if word.endswith(".syl") else word
            rows[word] = Row("given", call, tuple(options.input))
            continue
        kinds = BOUNDED if word == "bounded" else (word,)
        found = {name: row for name, row in ROWS.items() if word in name or row.kind in kinds}
        if not found:
            sys.exit(f"no row or kind is called {word}; the rows are {', '.join(ROWS)}")
        rows |= found
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows",
        nargs="*",
        metavar="ROW",
        help="part of a row's name; a kind; `bounded` for the kinds that have bounds; "
        "or FILE.syl or an operator such as 'flip()', with --input",
    )
    parser.add_argument("--input", nargs="+", default=[], help="tensors, written like f32:2x3x4")
    parser.add_argument("--schedule", action="append", default=[], help="a record for FILE.syl")
    parser.add_argument("--check", action="store_true", help="fail if a row misses its bounds")
    parser.add_argument("--launches", action="store_true", help="add each launch and its listing")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    options = parser.parse_args()
    options.build = options.build.resolve()
    rows, faults = chosen_rows(options), []
    print(HEADING, flush=True)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for lines, wrong in pool.map(partial(report_of, options=options), rows, rows.values()):
            print(*(line + "\n" for line in lines), sep="", end="", flush=True)
            faults += wrong
    print("\nA star marks a row with a branch on loaded data, which the model does not know.")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
