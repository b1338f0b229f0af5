"""Times chains of operators that nobody chose, fused and as prebuilt calls one by one."""

from __future__ import annotations

import random
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from everyday import photo
from fused import ALLOWED
from native import Call, Sylvite
from timing import medians

HEIGHT, WIDTH = 1080, 1920
Draw = Callable[[random.Random], str]


def one_of(template: str, *choices: list[object]) -> Draw:
    return lambda rng: template.format(*(rng.choice(values) for values in choices))


BORDERS: list[object] = ["reflect", "reflect", "replicate", "constant"]
STEPS: list[Draw] = [
    one_of("gaussian_blur(sigma={}, border={})", [0.6, 1, 1.5, 2, 3, 5, 8], BORDERS),
    one_of("gaussian_blur(sigma={})", [0.8, 1.2, 2.5]),
    one_of("box_blur(radius={})", [1, 2, 3, 5, 8, 15, 30, 60]),
    one_of("{}(radius={})", ["erode", "dilate"], [1, 1, 2, 3, 6, 12, 30]),
    one_of("{}(radius={})", ["open", "close"], [1, 2, 4, 10]),
    one_of("median(radius={})", [1, 1, 2]),
    one_of("unsharp(sigma={}, amount={})", [1, 2], [0.5, 1.5]),
    one_of("sobel(output={})", ["magnitude", "dx", "dy"]),
    one_of("laplacian()"),
    one_of("convolve(kernel={})", [[[0, -1, 0], [-1, 5, -1], [0, -1, 0]], [[0.1, 0.2, 0.1]] * 3]),
    one_of("bilateral(radius={}, sigma_color=20)", [1, 2]),
    one_of("adaptive_threshold(radius={})", [3, 15]),
    one_of("gamma(gamma={})", [0.8, 2.2]),
    one_of("levels(black=0.1, gamma={})", [1, 1.4]),
    one_of("{}()", ["invert", "threshold", "equalize", "srgb_to_linear"]),
    one_of("gray()"),
    one_of("convert(type={})", ["u8", "u8", "f32", "u16"]),
    one_of("normalize(mean=0.5, std=0.25)"),
    one_of(
        "resize(scale={}, method={}, antialias={})",
        [0.25, 0.5, 0.5, 0.7, 1.25],
        ["bilinear", "bilinear", "bicubic", "area", "nearest"],
        ["true", "false"],
    ),
    one_of("{}", ["flip()", "rotate()", "warp_affine(matrix=[[0.9, 0.1, 5], [-0.1, 0.9, 20]])"]),
    one_of("pad(pads=[{0}, {0}, {0}, {0}], border={1})", [2, 16], BORDERS),
    one_of("{}(kernel={}, stride={})", ["max_pool", "avg_pool"], [2, 3], [1, 2]),
]


@dataclass
class Chain:
    image: np.ndarray
    steps: list[str]
    calls: list[Call]

    def one_by_one(self) -> np.ndarray:
        return [call() for call in self.calls][-1][0]

    @property
    def text(self) -> str:
        kind = {"uint8": "u8", "float32": "f32"}[self.image.dtype.name]
        declared = f"input x: {kind}[h, w, {self.image.shape[2]}]"
        return f"{declared}\noutput y = x | {' | '.join(self.steps)}\n"


def draw_chain(sylvite: Sylvite, images: list[np.ndarray], seed: int) -> Chain:
    """It has two to six steps. One that refuses the image so far is drawn again."""
    rng = random.Random(seed)
    chain = Chain(rng.choice(images), [], [])
    image, length = chain.image, rng.randint(2, 6)
    while len(chain.steps) < length:
        step = rng.choice(STEPS)(rng)
        try:
            call = sylvite.operator_from_text(step, [image])
        except RuntimeError:
            continue
        chain.steps.append(step)
        chain.calls.append(call)
        image = call()[0]
    return chain


def check_alike(chain: Chain, fused: np.ndarray) -> None:
    """A byte may round the other way, as at a tie, and later steps may amplify that. So the mean
    difference may be a hundredth of the range, or what a level's change in 5% of bytes makes."""
    wanted = chain.one_by_one().astype(np.float64)
    known = np.isfinite(wanted)
    error = np.abs(fused - wanted)[known].mean()
    allowed = 0.01 * max(np.ptp(wanted[known]), np.abs(wanted[known]).max())
    if error > allowed:
        for call in chain.calls:
            result = call()[0]
            if result.dtype == np.uint8 and call is not chain.calls[-1]:
                result ^= np.random.default_rng(0).random(result.shape) < 0.05
        allowed = np.abs(result - wanted)[known].mean()
    if not error <= allowed:
        sys.exit(f"{chain.text}differs from its operators by {error} on average")


def random_chains(sylvite: Sylvite, seeds: range, rounds: int) -> None:
    colour, grey = photo(HEIGHT, WIDTH), photo(HEIGHT, WIDTH, 1)[..., None].copy()
    images = [colour, colour, grey, *(x.astype(np.float32) / 255 for x in (colour, grey))]
    print("| Seed | Chain | One by one, ms | Fused, ms | Ratio |\n|--:|---|--:|--:|--:|")
    ratios = []
    for seed in seeds:
        chain = draw_chain(sylvite, images, seed)
        fused = sylvite.pipeline(chain.text, [chain.image])
        check_alike(chain, fused()[0])
        calls = {"calls": chain.one_by_one, "fused": fused}
        times = medians(calls, rounds, seconds=0.02, pause=0.002)
        ratios.append(times["fused"] / times["calls"])
        title = f"{chain.image.dtype} x {chain.image.shape[2]}: {', '.join(chain.steps)}"
        print(
            f"| {seed} | {title} | {1000 * times['calls']:.2f} | {1000 * times['fused']:.2f}"
            f" | {ratios[-1]:.2f}{' !' if ratios[-1] > ALLOWED else ''} |",
            flush=True,
        )
        sylvite.unload(chain.text)
    print(
        f"\nThe geometric mean is {statistics.geometric_mean(ratios):.2f} and the worst"
        f" {max(ratios):.2f}. {sum(ratio > ALLOWED for ratio in ratios)} of {len(ratios)} chains"
        f" are over {ALLOWED}."
    )
