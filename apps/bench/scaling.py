"""How Sylvite's time and scratch memory follow the thread count and the size."""

from __future__ import annotations

from dataclasses import replace

from native import Sylvite
from rows import Row
from timing import call_of, medians


def scaling(sylvite: Sylvite, rows: dict[str, Row]) -> None:
    print(
        f"| Row | {sylvite.threads} threads over 1 | Time at 10x the size | Scratch, KiB | At 10x |"
        "\n|---|--:|--:|--:|--:|"
    )
    for name, row in rows.items():
        # Bytes would overflow the sums of one taller image.
        images = replace(row.images, n=row.images.n * 5, h=row.images.h * 2)
        if name == "integral_u8":
            images = replace(row.images, n=row.images.n * 10)
        calls = [call_of(sylvite, r.workload()) for r in (row, replace(row, images=images))]
        usual, large = (medians({"": call}, 2)[""] for call in calls)
        with sylvite.on_one_thread():
            alone = medians({"": calls[0]}, 2)[""]
        scratch = " | ".join(f"{sylvite.scratch_of(call) / 1024:.0f}" for call in calls)
        print(f"| {name} | {alone / usual:.2f}x | {large / usual:.1f}x | {scratch} |", flush=True)
