"""The rows of the speed table, with their targets and the calls that lie near each."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import core_workloads as core
import fused_workloads as fused
from workload import Images, Workload

Options = dict[str, Any]


@dataclass(frozen=True)
class Row:
    make: Callable[..., Workload]
    images: Images
    options: Options
    target: float | None = None  # The speed-up that Sylvite aims for.
    variations: list[Options] = field(default_factory=list)

    result_channels: int = 0  # Where they do not follow the input's.
    # A row that arithmetic holds back aims at this share of its floor instead.
    share: float | None = None

    def workload(self) -> Workload:
        return self.make(self.images, **self.options)

    def reshaped(self, **changes: Any) -> Row:
        """The batch follows the channels, and the sides shrink, to keep about the row's size."""

        def size(images: Images) -> int:
            return replace(images, c=images.c + self.result_channels).size

        images = replace(self.images, **changes)
        if "c" in changes:
            images = replace(images, n=max(round(images.n * size(self.images) / size(images)), 1))
        while size(images) > 2 * size(self.images):
            images = replace(images, h=images.h * 3 // 4, w=images.w * 3 // 4)
        return replace(self, images=images)

    def neighbours(self) -> Iterator[tuple[str, Row]]:
        other = "nhwc" if self.images.layout == "nchw" else "nchw"
        shapes: list[Options] = [{"w": self.images.w - 1 | 1}, {"layout": other}]
        shapes += [{"c": c} for c in (1, 3, 17, 64)] + [{"n": n} for n in (1, 32)]
        for changes in shapes:
            if (row := self.reshaped(**changes)) != self:
                yield spelt(changes), row
        for changes in self.variations:
            yield spelt(changes), replace(self, options=self.options | changes)


def spelt(changes: Options) -> str:
    return ", ".join(f"{name}={value}" for name, value in changes.items())


GRAD: Options = {"grad": True}
PATCHES: list[Options] = [{"kernel": 3}, {"stride": 2}, {"reach": 6}]
BLOCKS: list[Options] = [{"block": 3}, GRAD]
WINDOWS: list[Options] = [
    *({"kernel": k, "stride": s} for k, s in ((2, 2), (3, 1), (3, 2), (5, 1), (7, 3))),
    GRAD,
]
FLOWNET, PWC = Images(1, 256, 48, 64), Images(1, 32, 112, 256)


def pool(kind: str, images: Images, stride: int, target: float) -> Row:
    others = [window for window in WINDOWS if window != {"kernel": 3, "stride": stride}]
    return Row(core.pool, images, dict(kind=kind, stride=stride), target, others)


def correlation(images: Images, reach: int, step: int, grad: bool, share: float | None) -> Row:
    options = dict(reach=reach, step=step, grad=grad)
    offsets = (2 * reach // step + 1) ** 2
    return Row(core.correlation, images, options, None, PATCHES, offsets, share)


# PWC-Net's five levels for a Sintel frame, and its training batches of 384 x 448 crops.
LEVELS = [(196, 7, 16), (128, 14, 32), (96, 28, 64), (64, 56, 128), (32, 112, 256)]
CROPS = [(196, 6, 7), (64, 48, 56), (32, 96, 112)]
NETWORK_SIZES = {
    f"sizes_{name}_{n}x{c}x{h}x{w}_{layout}{'_grad' * grad}": correlation(
        Images(n, c, h, w, layout), reach, step, grad, None
    )
    for name, reach, step, n, maps in [
        ("pwc", 4, 1, 1, LEVELS),
        ("pwc", 4, 1, 8, CROPS),
        ("flownet", 20, 2, 1, [(256, 48, 64)]),
        ("flownet", 20, 2, 8, [(256, 48, 64)]),
    ]
    for c, h, w in maps
    for grad in (False, True)
    for layout in ("nchw", "nhwc")
}

ROWS = {
    "corr_flownet": correlation(FLOWNET, 20, 2, False, 0.65),
    "corr_flownet_grad": correlation(FLOWNET, 20, 2, True, 0.65),
    "corr_pwc": correlation(PWC, 4, 1, False, 0.55),
    "corr_pwc_grad": correlation(PWC, 4, 1, True, 0.5),
    "integral_u8": Row(core.integral, Images(1, 1, 2160, 3840), dict(of_bytes=True), 1.8),
    "integral_f32": Row(core.integral, Images(8, 3, 512, 512), dict(of_bytes=False), 1.8, [GRAD]),
    "scale_sub_region": Row(core.scale_sub_region, Images(32, 64, 56, 56), {}, 1.2, [GRAD]),
    "batch_to_space_c64": Row(
        core.batch_to_space, Images(8, 64, 112, 112, "nhwc"), {}, 1.1, BLOCKS
    ),
    "batch_to_space_c3": Row(core.batch_to_space, Images(8, 3, 512, 512, "nhwc"), {}, 10, BLOCKS),
    "pad_same": Row(core.pad_same, Images(32, 64, 56, 56, "nhwc"), {}, 1.1, [{"kernel": 6}, GRAD]),
    "max_pool_nhwc": pool("max", Images(8, 64, 112, 112, "nhwc"), 2, 2),
    "max_pool_nchw": pool("max", Images(8, 64, 112, 112), 2, 2),
    "avg_pool_nhwc": pool("avg", Images(16, 256, 35, 35, "nhwc"), 1, 2.2),
    "avg_pool_nchw": pool("avg", Images(16, 256, 35, 35), 1, 2.2),
    "fused_unsharp": Row(
        fused.unsharp, Images(1, 3, 2160, 3840, "nhwc"), {}, 3, [{"radius": 1}, {"radius": 6}]
    ),
    "fused_harris": Row(fused.harris, Images(1, 1, 2160, 3840, "nhwc"), {}, 10, [{"window": 5}]),
    "fused_nv12": Row(fused.frame_to_tensor, Images(1, 1, 1080, 1920), {}),
}
