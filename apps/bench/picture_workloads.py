"""Each image operator beside OpenCV's, on a 4K picture. Both write into arrays that they have."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from workload import Peers, Workload, u8

HEIGHT, WIDTH = 2160, 3840
SIZE = (WIDTH, HEIGHT)
Peer = Callable[[np.ndarray, Any], Any]  # Of the picture, and the array for its result.


@dataclass(frozen=True)
class Beside:
    """A call and its peer. Calling it gives their workload on the 4K picture."""

    op: str
    args: dict[str, Any]
    peer: Peer
    channels: int
    levels: float
    # It is checked against, where the peer's 8-bit arithmetic is more than a level out.
    exact: Peer | None

    def __call__(self) -> Workload:
        return self.on(u8(HEIGHT, WIDTH, self.channels))

    def on(self, x: np.ndarray) -> Workload:
        peers: Peers = {"opencv": partial(self.peer, x, self.peer(x, None))}
        if x.dtype != np.uint8:
            return Workload(self.op, [x], self.args, peers)
        reference = partial(self.exact, x, None) if self.exact else None
        return Workload(self.op, [x], self.args, peers, levels=self.levels, reference=reference)


def beside(
    op: str,
    peer: Peer,
    channels: int = 3,
    levels: float = 0,
    exact: Peer | None = None,
    **args: Any,
) -> Beside:
    return Beside(op, args, peer, channels, levels, exact)


def in_floats(peer: Peer) -> Peer:
    return lambda x, _: np.rint(peer(x.astype(np.float32), None)).clip(0, 255)


def gaussian(sigma: float) -> Beside:
    side = 2 * int(np.ceil(3 * sigma)) + 1

    def peer(x: np.ndarray, out: Any) -> Any:
        return cv2.GaussianBlur(x, (side, side), sigma, out)

    return beside("gaussian_blur", peer, levels=1, exact=in_floats(peer), sigma=sigma)


def unsharp(sigma: float) -> Beside:
    blur = gaussian(sigma).peer

    def peer(x: np.ndarray, out: Any) -> Any:
        out = blur(x, out)
        return cv2.addWeighted(x, 2, out, -1, 0, out)

    return beside("unsharp", peer, levels=1, exact=in_floats(peer), sigma=sigma)


def box(radius: int) -> Beside:
    side = 2 * radius + 1
    return beside(
        "box_blur", lambda x, out: cv2.blur(x, (side, side), out), levels=1, radius=radius
    )


def morphology(op: str, radius: int) -> Beside:
    kind = getattr(cv2, f"MORPH_{op.upper()}")
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    return beside(op, lambda x, out: cv2.morphologyEx(x, kind, square, out), radius=radius)


def median(radius: int) -> Beside:
    return beside("median", lambda x, out: cv2.medianBlur(x, 2 * radius + 1, out), radius=radius)


def convolve(kernel: np.ndarray, levels: float = 0) -> Beside:
    flipped = kernel[::-1, ::-1].copy()
    return beside(
        "convolve",
        lambda x, out: cv2.filter2D(x, -1, flipped, out),
        levels=levels,
        kernel=kernel.tolist(),
    )


def harris(window: int) -> Beside:
    return beside(
        "harris", lambda x, out: cv2.cornerHarris(x, window, 3, 0.04, out), 1, window=window
    )


def bilateral(radius: int, sigma_space: float, sigma_color: float = 25) -> Beside:
    return beside(
        "bilateral",
        lambda x, out: cv2.bilateralFilter(x, 2 * radius + 1, sigma_color, sigma_space, out),
        levels=1,
        radius=radius,
        sigma_space=sigma_space,
        sigma_color=sigma_color,
    )


def resize(scale: float, method: str, flag: int) -> Callable[[], Workload]:
    def peer(x: np.ndarray, out: Any) -> Any:
        return cv2.resize(x, (round(WIDTH * scale), round(HEIGHT * scale)), out, interpolation=flag)

    return beside("resize", peer, levels=1, scale=scale, method=method, antialias="false")


def with_table(
    op: str, curve: Callable[[np.ndarray], np.ndarray], **args: Any
) -> Callable[[], Workload]:
    table = curve(np.arange(256) / 255)
    return beside(op, lambda x, out: cv2.LUT(x, table, out), levels=table.dtype == np.uint8, **args)


def canny() -> Workload:
    """Noise would be all edges, so the picture is smooth, with a little grain."""
    smooth = cv2.resize(u8(HEIGHT // 16, WIDTH // 16), SIZE, interpolation=cv2.INTER_CUBIC)
    x, out = cv2.add(smooth, u8(HEIGHT, WIDTH) // 64), u8(HEIGHT, WIDTH)
    peers = {"opencv": lambda: cv2.Canny(x, 50, 150, out)}
    return Workload("canny", [x], dict(low=50, high=150), peers)


def warp_by_flow() -> Workload:
    x, out = u8(HEIGHT, WIDTH, 3), u8(HEIGHT, WIDTH, 3)
    # Sixteenths of a pixel, which stay exact when the grid is added.
    flow = np.rint(cv2.resize(u8(9, 16, 2).astype(np.float32), SIZE) - 128) / 16
    places = flow + np.dstack(np.meshgrid(range(WIDTH), range(HEIGHT))).astype(np.float32)
    peers = {"opencv": lambda: cv2.remap(x, places, None, cv2.INTER_LINEAR, out)}
    return Workload("warp", [x, flow], {}, peers, levels=1)


def match_template(side: int) -> Workload:
    return matching(u8(HEIGHT, WIDTH), u8(side, side))


def matching(x: np.ndarray, pattern: np.ndarray) -> Workload:
    out = cv2.matchTemplate(x, pattern, cv2.TM_CCOEFF_NORMED)
    peers = {"opencv": lambda: cv2.matchTemplate(x, pattern, cv2.TM_CCOEFF_NORMED, out)}
    return Workload("match_template", [x, pattern], {}, peers, levels=1e-4)


def disparity() -> Workload:
    left, out = u8(HEIGHT, WIDTH), np.empty((HEIGHT, WIDTH), np.int16)
    right = np.roll(left, -17, axis=1)
    matcher = cv2.StereoBM_create(64, 9)
    return Workload(
        "disparity",
        [left, right],
        dict(max_disparity=63),
        {"opencv": lambda: matcher.compute(left, right, out)},
        levels=0.5,
        reference=lambda: matcher.compute(left, right) / 16,
        margin=80,
    )


def flow() -> Workload:
    a = cv2.resize(u8(HEIGHT // 4, WIDTH // 4), SIZE, interpolation=cv2.INTER_CUBIC)
    b = np.roll(a, (2, -4), axis=(0, 1))
    matcher = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return Workload(
        "flow", [a, b], {}, {"opencv": lambda: matcher.calc(a, b, None)}, levels=0.5, margin=80
    )


def from_yuv(op: str, code: int) -> Workload:
    frame, out = u8(HEIGHT * 3 // 2, WIDTH), u8(HEIGHT, WIDTH, 3)
    return Workload(op, [frame], {}, {"opencv": lambda: cv2.cvtColor(frame, code, out)}, levels=1)


SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
TURN = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 10, 1.2)
TILT = np.array([[1.1, 0.1, -150], [0.02, 1.15, -100], [1e-5, 3e-5, 1]])

PICTURE_WORKLOADS: dict[str, Callable[[], Workload]] = {
    "convert": beside(
        "convert", lambda x, out: cv2.addWeighted(x, 1 / 255, x, 0, 0, out, cv2.CV_32F), type="f32"
    ),
    "gray": beside("gray", lambda x, out: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY, out), levels=1),
    "nv12_to_rgb": partial(from_yuv, "nv12_to_rgb", cv2.COLOR_YUV2RGB_NV12),
    "i420_to_rgb": partial(from_yuv, "i420_to_rgb", cv2.COLOR_YUV2RGB_I420),
    "invert": beside("invert", cv2.bitwise_not),
    "gamma": with_table(
        "gamma", lambda v: np.rint(255 * v ** (1 / 2.2)).astype(np.uint8), gamma=2.2
    ),
    "levels": beside(
        "levels",
        lambda x, out: cv2.addWeighted(x, 1.5, x, 0, -60, out),
        levels=1,
        black=40,
        white=210,
    ),
    "equalize": beside("equalize", cv2.equalizeHist, 1, 1),
    "threshold": beside(
        "threshold", lambda x, out: cv2.threshold(x, 99, 255, 0, out)[1], 1, value=99
    ),
    "threshold_otsu": beside(
        "threshold",
        lambda x, out: cv2.threshold(x, 0, 255, cv2.THRESH_OTSU, out)[1],
        1,
        method="otsu",
    ),
    "pad": beside(
        "pad",
        lambda x, out: cv2.copyMakeBorder(x, 9, 9, 9, 9, cv2.BORDER_REFLECT_101, out),
        pads=[9] * 4,
        border="reflect",
    ),
    "flip": beside("flip", lambda x, out: cv2.flip(x, 1, out)),
    "rotate": beside("rotate", lambda x, out: cv2.rotate(x, cv2.ROTATE_90_COUNTERCLOCKWISE, out)),
    "resize_bilinear": resize(0.7, "bilinear", cv2.INTER_LINEAR),
    "resize_bicubic": resize(1.3, "bicubic", cv2.INTER_CUBIC),
    "resize_area": resize(0.3, "area", cv2.INTER_AREA),
    "warp_affine": beside(
        "warp_affine",
        lambda x, out: cv2.warpAffine(x, TURN, SIZE, out),
        levels=1,
        matrix=TURN.tolist(),
    ),
    "warp_perspective": beside(
        "warp_perspective",
        lambda x, out: cv2.warpPerspective(x, TILT, SIZE, out),
        levels=1,
        matrix=TILT.tolist(),
    ),
    "warp": warp_by_flow,
    **{f"box_blur_{radius}": box(radius) for radius in (2, 20, 100)},
    **{f"gaussian_blur_{sigma}": gaussian(sigma) for sigma in (1, 3)},
    "unsharp": unsharp(1),
    "convolve": convolve(SHARPEN),
    "sobel": beside("sobel", lambda x, out: cv2.Sobel(x, cv2.CV_32F, 1, 0, out), 1, output="dx"),
    "harris": harris(3),
    "canny": canny,
    **{f"median_{radius}": median(radius) for radius in (1, 2, 5)},
    "bilateral": bilateral(4, 3),
    **{f"erode_{radius}": morphology("erode", radius) for radius in (1, 5, 20, 100)},
    **{f"{op}_2": morphology(op, 2) for op in ("dilate", "open", "close")},
    **{f"match_template_{side}": partial(match_template, side) for side in (16, 48)},
    "disparity": disparity,
    "flow": flow,
}
