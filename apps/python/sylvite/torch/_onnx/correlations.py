"""The cost volumes and their lookups, as matrix products and gathers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from sylvite.torch._onnx.images import (
    C,
    Call,
    H,
    Tensor,
    W,
    as_real,
    is_within,
    source_of,
    windows,
)
from sylvite.torch._onnx.values import Size, Value, arange, concat, constant, vector, where

# A row is multiplied this many pixels at a time with all that those pixels meet. Shorter tiles
# waste fewer products, and longer ones make more efficient matrices.
_TILE = 32
# A coordinate this large is outside every level.
_FAR = 2.0**30


@dataclass(frozen=True)
class _Axis:
    """Window i has its first tap at origin + i * stride in a, and that plus an offset in b."""

    count: Size
    origin: int
    offsets: range
    stride: int = 1
    taps: int = 1
    dilation: int = 1

    @property
    def step(self) -> int:
        """Between the pixels whose products are needed."""
        return self.stride if self.taps == 1 else 1

    @property
    def pixels(self) -> Size:
        if self.taps == 1:
            return self.count
        return (self.count - 1) * self.stride + (self.taps - 1) * self.dilation + 1


def _volume(a: Tensor, b: Tensor, down: _Axis, across: _Axis, groups: int = 1) -> Value:
    """The sums of products, with a channel for each group, row offset and column offset.

    For each row offset, a tile of a's row is multiplied with all the columns of b that it meets.
    The wanted products are a band of that matrix."""
    batch, channels, height, width = a.shape
    tile = min(_TILE, across.pixels) if isinstance(across.pixels, int) else _TILE
    tiles = (across.pixels + tile - 1) // tile
    own = np.arange(tile) * across.step
    met, band = np.unique(np.add.outer(across.offsets, own), return_inverse=True)
    band = band.reshape(-1, tile) + np.arange(tile) * len(met)
    starts = (arange(tiles) * (tile * across.step) + across.origin).unsqueeze(1)

    def tiled(image: Tensor, first: int, rows: Size, step: int, columns: list[int]) -> Value:
        """It is indexed (row, image, tile, column, group, channel)."""
        x = image.value.transpose(2, 0, 3, 1).pad([0] * 4, [1, 0, 1, 0])
        x = x.take(0, source_of(arange(rows) * step + first, height, "constant"))
        x = x.take(2, source_of(starts + vector(columns), width, "constant"))
        return x.reshape(rows, batch, tiles, len(columns), groups, channels // groups)

    left = tiled(a, down.origin, down.pixels, down.step, own.tolist()).transpose(0, 1, 2, 4, 3, 5)
    first, last = down.offsets[0], down.offsets[-1]
    rows = (down.pixels - 1) * down.step + (last - first + 1)
    right = tiled(b, down.origin + first, rows, 1, met.tolist()).transpose(0, 1, 2, 4, 5, 3)
    bands = [
        left.apply("MatMul", right.run(0, offset - first, down.pixels, down.step))
        .reshape(down.pixels, batch, tiles, groups, tile * len(met))
        .take(4, constant(band, "int64"))
        for offset in down.offsets
    ]
    count = groups * len(down.offsets) * len(across.offsets)
    volume = concat(4, bands).transpose(1, 3, 4, 0, 2, 5)
    volume = volume.reshape(batch, count, down.pixels, tiles * tile).slice(W, 0, across.pixels)
    for axis, lie in ((H, down), (W, across)):
        if lie.taps > 1:
            volume = windows("Add", volume, axis, lie.count, lie.taps, lie.stride, lie.dilation)
    return volume


def correlation(call: Call) -> Value:
    a, b = call.images
    taps, stride, step = call["kernel_size"], call["stride_1"], call["stride_2"]
    reach, pad = call["max_displacement"], call["pad"]
    shifts = {"none": pad, "tfa_cpu": pad * stride, "flownet2": pad + (taps - 1) // 2}
    origin = reach - shifts[call["compat"]]
    offsets = range(-(reach // step) * step, reach + 1, step)
    down, across = (_Axis(call.shape[axis], origin, offsets, stride, taps) for axis in (H, W))
    return _volume(a, b, down, across) / as_real(a.shape[C] * taps**2, a.value.dtype)


def spatial_correlation(call: Call) -> Value:
    def axis(i: int) -> _Axis:
        count, step = call["patch_size"][i], call["dilation_patch"][i]
        first = -((count - 1) // 2) * step
        window = call["stride"][i], call["kernel_size"][i], call["dilation"][i]
        offsets = range(first, first + count * step, step)
        return _Axis(call.shape[H + i], -call["padding"][i], offsets, *window)

    a, b = call.images
    return _volume(a, b, axis(0), axis(1))


def stereo_volume(call: Call) -> Value:
    a, b = call.images
    down = _Axis(call.shape[H], 0, range(1))
    across = _Axis(call.shape[W], 0, range(0, -call["disparities"], -1))
    volume = _volume(a, b, down, across, call["groups"])
    return volume / as_real(a.shape[C] // call["groups"], a.value.dtype)


def _pair_sums(x: Value, axis: int) -> Value:
    """An odd last element is dropped."""
    return x.slice(axis, 0, -1, 2) + x.slice(axis, 1, step=2)


def _taps(coordinate: Value, call: Call) -> tuple[Value, Value]:
    """From (image, pixel), it gives the places of a window, as (image, pixel, level, tap), and
    their fraction, as (image, pixel, level)."""
    radius = call["radius"]
    shrinkage = constant(0.5 ** np.arange(call["levels"]), coordinate.dtype)
    centres = coordinate.unsqueeze(2) * shrinkage
    whole = centres.apply("Floor")
    near = where(abs(whole) < _FAR, whole, _FAR).to("int64")
    return near.unsqueeze(3) + vector(range(-radius, radius + 2)), centres - whole


def _blend(x: Value, axis: int, fraction: Value) -> Value:
    return x.slice(axis, 0, -1) * (1 - fraction) + x.slice(axis, 1) * fraction


def _starts(sizes: list[Size]) -> tuple[Value, Size]:
    """Where each level starts when they are joined, as (level, 1), and their total size."""
    starts: list[Size] = [0]
    for size in sizes:
        starts.append(starts[-1] + size)
    return vector(starts[:-1]).unsqueeze(1), starts[-1]


def correlation_lookup(call: Call) -> Value:
    """The all-pairs pyramid does not depend on the coordinates, so the exporter's or the runtime's
    merging of common subexpressions leaves one for all the lookups in a pair of maps."""
    a, b, coords = call.images
    batch, channels, height, width = a.shape
    pixels, levels, side = height * width, call["levels"], 2 * call["radius"] + 2
    heights, widths = ([size // 2**level for level in range(levels)] for size in (height, width))
    areas = [h * w for h, w in zip(heights, widths, strict=True)]
    level, flat = b.value, []
    for area in areas:
        flat.append(level.reshape(batch, channels, area))
        level = _pair_sums(_pair_sums(level, H), W) * 0.25
    # One cell of zeros after the last level stands for all that is outside.
    cells = concat(2, flat).pad([0, 0, 0], [0, 0, 1])
    starts, outside = _starts(areas)
    scaled = a.value / as_real(channels, a.value.dtype).apply("Sqrt")
    volume = scaled.reshape(batch, channels, pixels).transpose(0, 2, 1).apply("MatMul", cells)

    positions = coords.value.reshape(batch, 2, pixels)
    positions = where(abs(positions) < _FAR, positions, _FAR)
    (columns, across), (rows, down) = (_taps(positions.take(1, i), call) for i in (0, 1))
    each_height, each_width = vector(heights).unsqueeze(1), vector(widths).unsqueeze(1)
    columns = where(is_within(columns, each_width), columns, outside)
    rows = where(is_within(rows, each_height), rows * each_width + starts, outside)
    indices = (columns.unsqueeze(4) + rows.unsqueeze(3)).apply("Min", outside)
    taps = volume.apply("GatherElements", indices.reshape(batch, pixels, levels * side**2), axis=2)
    # With pixels innermost, the blends run along long rows.
    taps = taps.transpose(0, 2, 1).reshape(batch, levels, side, side, pixels)
    for axis, fraction in ((2, across), (3, down)):
        taps = _blend(taps, axis, fraction.transpose(0, 2, 1).unsqueeze(2, 3))
    return taps.reshape(*call.shape)


def stereo_lookup(call: Call) -> Value:
    volume, coords = call.images
    batch, columns, height, width = volume.shape
    pixels, levels, side = height * width, call["levels"], 2 * call["radius"] + 2
    pyramid = [volume.value.transpose(0, 2, 3, 1).reshape(batch, pixels, columns)]
    for _ in range(1, levels):
        pyramid.append(_pair_sums(pyramid[-1], 2) * 0.5)
    cells = concat(2, pyramid).pad([0, 0, 0], [0, 0, 1])
    widths = [columns // 2**level for level in range(levels)]
    starts, outside = _starts(widths)
    places, fraction = _taps(coords.value.reshape(batch, pixels), call)
    indices = where(is_within(places, vector(widths).unsqueeze(1)), places + starts, outside)
    taps = cells.apply("GatherElements", indices.reshape(batch, pixels, levels * side), axis=2)
    taps = taps.transpose(0, 2, 1).reshape(batch, levels, side, pixels)
    return _blend(taps, 2, fraction.transpose(0, 2, 1).unsqueeze(2)).reshape(*call.shape)
