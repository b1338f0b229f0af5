"""Draws the speed table."""

from __future__ import annotations

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def draw(speed_ups: dict[str, float], targets: dict[str, float], path: Path) -> None:
    figure = Figure(figsize=(8, 1 + 0.28 * len(speed_ups)), layout="constrained")
    axes = figure.subplots()
    axes.barh(list(speed_ups), [r - 1 for r in speed_ups.values()], left=1, color="#4878b0")
    axes.plot(list(targets.values()), list(targets), "k|", markersize=14, label="target")
    for row, (name, ratio) in enumerate(speed_ups.items()):
        axes.text(1.05 * max(ratio, targets.get(name, 1), 1), row, f"{ratio:.1f}x", va="center")
    axes.set(xscale="log", xlabel="The fastest peer's time over Sylvite's")
    axes.set_xticks([1, 2, 5, 10, 20, 50], labels=["1", "2", "5", "10", "20", "50"])
    axes.margins(x=0.1, y=0.01)
    axes.invert_yaxis()
    axes.legend(loc="lower right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sylvite"}):
        figure.savefig(path, metadata={"Date": None})
