"""Times operators and pipelines on views of an image, against the same calls on dense arrays."""

from __future__ import annotations

import sys
from collections.abc import Callable

import numpy as np
from everyday import photo
from native import Sylvite
from timing import medians

DECLARED = "input x: u8[h, w, 3]\noutput y = "
CALLS = [
    "invert()",
    "gray()",
    "erode()",
    "gaussian_blur(sigma=1)",
    "gaussian_blur(sigma=3)",
    "resize(scale=0.7)",
    DECLARED + "u8(1.2 * x + 5)",
    DECLARED + "u8(2 * x - gaussian_blur(x, sigma=1))",
    DECLARED + "x | median | resize(scale=0.5)",
]

# Each gives an array of the same values that lies otherwise in memory.
VIEWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "BGRX": lambda x: np.dstack([x, x[..., :1]])[..., :-1],
    "reversed": lambda x: x[..., ::-1].copy()[..., ::-1],
    "planar": lambda x: x.transpose(2, 0, 1).copy().transpose(1, 2, 0),
}


def views_against_dense(sylvite: Sylvite, rounds: int) -> None:
    image = photo()
    titles = [f"{name} {side}" for side in ("read", "written") for name in VIEWS]
    print(f"| Call | Dense, ms | {' | '.join(titles)} |\n|---|--:|{'--:|' * len(titles)}")
    for text in CALLS:
        make = sylvite.pipeline if "\n" in text else sylvite.operator_from_text
        calls = {"dense": make(text, [image])}
        wanted = calls["dense"]()[0]
        for name, view in VIEWS.items():
            calls[f"{name} read"] = make(text, [view(image)])
            calls[f"{name} written"] = make(text, [image], into=[view(np.zeros_like(wanted))])
        if any(np.abs(call()[0].astype(int) - wanted).max() > 1 for call in calls.values()):
            sys.exit(f"{text} gives another result for a view")
        times = medians(dict(calls), rounds, seconds=0.02, pause=0.002)
        ratios = " | ".join(f"{times[title] / times['dense']:.2f}" for title in titles)
        print(f"| `{text.removeprefix(DECLARED)}` | {1000 * times['dense']:.2f} | {ratios} |")
