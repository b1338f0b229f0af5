"""Looks for cliffs: calls near a row that cost far more for their work, or lose to the peer."""

from __future__ import annotations

from native import Sylvite
from rows import Row
from timing import Timing, measure
from workload import Workload

STEEPEST = 2
# One turn each finds the suspects, but a busy spell can halve such a ratio.
CAREFUL_ROUNDS = 5


def verdict_on(timing: Timing, relative: float) -> str:
    return "behind" if timing.speed_up < 1 else "cliff" if relative > STEEPEST else ""


def sweep_row(sylvite: Sylvite, name: str, row: Row, peak: float) -> None:
    workload = row.workload()
    base = measure(sylvite, workload, CAREFUL_ROUNDS)
    fastest = min(base.peers, key=base.peers.__getitem__)

    def cost(workload: Workload, timing: Timing) -> float:
        return timing.own / (workload.flops / peak + timing.moved * base.copy / base.moved)

    usual = cost(workload, base)
    for change, neighbour in row.neighbours():
        workload = neighbour.workload()
        if fastest in workload.peers and workload.args.get("layout") == row.images.layout:
            workload.peers = {fastest: workload.peers[fastest]}
        timing = measure(sylvite, workload, 1)
        if verdict_on(timing, cost(workload, timing) / usual):
            timing = measure(sylvite, workload, CAREFUL_ROUNDS)
        relative = cost(workload, timing) / usual
        verdict = verdict_on(timing, relative)
        shape = "x".join(map(str, neighbour.images.shape))
        print(
            f"| {name} | {change} | {shape} | {1000 * timing.own:.2f} | {relative:.2f}"
            f" | {timing.speed_up:.2f}x | {verdict} |",
            flush=True,
        )


def sweep(sylvite: Sylvite, rows: dict[str, Row], peak: float) -> None:
    print(
        "| Row | Change | Shape | ms | Cost of work | Speed-up | |\n|---|---|---|--:|--:|--:|---|"
    )
    for name, row in rows.items():
        sweep_row(sylvite, name, row, peak)
