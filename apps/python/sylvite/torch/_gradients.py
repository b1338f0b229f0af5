"""Which operators PyTorch has, and how each one's gradient is found."""

from __future__ import annotations

from typing import Any

import torch
from sylvite.torch._library import autocast_to_float32, ops, register

Saved = tuple[torch.Tensor, ...]
Needs = tuple[bool, ...]
Named = dict[str, Any]


def _with_general_gradient(name: str) -> None:
    register(f"{name}_grad")
    gradient = getattr(ops, f"{name}_grad")
    register(name, lambda dy, saved, _, arguments: gradient(*saved, dy, **arguments))


def _lookup(dy: torch.Tensor, saved: Saved, needs: Needs, arguments: Named) -> Any:
    a, b, coords = saved
    channels = 1 if arguments["layout"] == "nchw" else -1

    # Within one cell of the finest level, every level is linear along each axis.
    def slope(axis: int) -> torch.Tensor:
        wide = coords.to(torch.promote_types(coords.dtype, torch.float32))
        maps = a.to(wide.dtype), b.to(wide.dtype)
        parts = list(wide.unbind(channels))
        start = parts[axis].floor()
        ends = []
        for end in (start, start + 1):
            parts[axis] = end
            ends.append(ops.correlation_lookup(*maps, torch.stack(parts, channels), **arguments))
        return (dy * (ends[1] - ends[0])).sum(channels)

    return (
        ops.correlation_lookup_grad(b, coords, dy, wrt="a", **arguments) if needs[0] else None,
        ops.correlation_lookup_grad(a, coords, dy, wrt="b", **arguments) if needs[1] else None,
        torch.stack([slope(0), slope(1)], channels) if needs[2] else None,
    )


def _integral(dy: torch.Tensor, saved: Saved, _: Needs, arguments: Named) -> torch.Tensor:
    dx = ops.integral_image_grad(dy, compat=None, layout=arguments["layout"])
    return 2 * saved[0] * dx if arguments["squared"] else dx


for _name in (
    "correlation",
    "spatial_correlation",
    "stereo_volume",
    "max_pool",
    "avg_pool",
    "warp",
):
    _with_general_gradient(_name)
for _name in ("correlation_lookup", "integral_image", "scale_sub_region", "pad_same"):
    register(f"{_name}_grad")
register("correlation_lookup", _lookup)
register("integral_image", _integral, rounds=False)
register(
    "scale_sub_region",
    lambda dy, saved, _, given: ops.scale_sub_region_grad(dy, *saved, **given),
    saved=slice(1, 2),
)
register(
    "pad_same",
    lambda dy, _, __, given: ops.pad_same_grad(dy, given["kernel"], given["layout"]),
    saved=slice(0),
)
register(
    "batch_to_space",
    lambda dy, _, __, given: ops.space_to_batch(dy, *given.values()),
    saved=slice(0),
)
register(
    "space_to_batch",
    lambda dy, _, __, given: ops.batch_to_space(dy, *given.values()),
    saved=slice(0),
)
for _name in ("correlation", "spatial_correlation", "stereo_volume", "correlation_lookup"):
    autocast_to_float32(_name)
