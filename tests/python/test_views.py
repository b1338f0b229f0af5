"""Views that are repacked a band at a time give the results of dense arrays."""

import ctypes
import mmap
from functools import partial

import numpy as np
import pytest
import sylvite
from programs import noise

# Each of these has several bands, and the last is short.
HEIGHT, WIDTH = 555, 701
GAP = 77


def before_a_wall(count, dtype):
    """An array whose last element is followed by memory that cannot be touched."""
    size = -(-count * dtype.itemsize // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    wall = ctypes.c_void_p(memory.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(wall, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    array = memory[size - count * dtype.itemsize : size].view(dtype)
    array[:] = GAP
    return array


def view_like(array, pixel, channel):
    """`pixel` and `channel` are strides. Returns the view, and all the memory that it spans."""
    height, width, channels = array.shape
    row = width * pixel
    channel = channel or height * row
    count = (height - 1) * row + (width - 1) * pixel + (channels - 1) * abs(channel) + 1
    memory = before_a_wall(count, array.dtype)
    strides = [array.itemsize * stride for stride in (row, pixel, abs(channel))]
    view = np.lib.stride_tricks.as_strided(memory, array.shape, strides)
    return (view if channel > 0 else view[..., ::-1]), memory


def pipeline(expression, sizes="h, w"):
    def call(x, out=None):
        declared = f"{x.dtype.kind}{8 * x.itemsize}[{sizes}, {x.shape[2]}]"
        return sylvite.compile(f"input x: {declared}\noutput y = {expression}")(x, out=out)

    return call


CALLS = {
    "invert": sylvite.invert,
    "erode": partial(sylvite.erode, radius=2),
    "median": sylvite.median,
    "convert": partial(sylvite.convert, type="f32"),
    "laplacian": sylvite.laplacian,
    "box_blur": partial(sylvite.box_blur, radius=9),
    "resize": partial(sylvite.resize, scale=0.5, method="nearest"),
    "pointwise": pipeline("max(x, [9, 99, 200])"),
    "local": pipeline("x | median(border=reflect) | dilate"),
    "local of fixed size": pipeline("min(x, median(x, radius=2))", f"{HEIGHT}, {WIDTH}"),
    "two kernels": pipeline("max(x, box_blur(x, radius=60))"),
    "shifted": pipeline("max(x[1:], x[:-1])"),
}


def assert_as_dense(call, image, pixel, channel):
    wanted = call(image)
    given, _ = view_like(image, pixel, channel)
    given[...] = image
    np.testing.assert_array_equal(call(given), wanted)
    for source in (image, given):
        out, memory = view_like(wanted, pixel, channel)
        call(source, out=out)
        np.testing.assert_array_equal(out, wanted)
        out[...] = GAP
        assert (memory == GAP).all()


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("pixel", "channel"), [(4, 1), (4, -1), (3, -1), (1, 0), (5, 1)])
def test_colour_bytes_may_lie_in_any_of_the_usual_ways(name, pixel, channel):
    assert_as_dense(CALLS[name], noise(HEIGHT, WIDTH, 3), pixel, channel)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
@pytest.mark.parametrize(
    ("channels", "pixel", "channel"),
    [(1, 2, 1), (1, 3, 1), (1, 4, 1), (2, 1, 0), (3, 4, -1), (3, 1, 0), (4, 4, -1), (4, 1, 0)],
)
def test_so_may_other_types_and_numbers_of_channels(dtype, channels, pixel, channel):
    for width in (5, WIDTH):
        image = noise(2 * HEIGHT, width, channels, dtype=dtype)
        assert_as_dense(CALLS["erode"], image, pixel, channel)


def test_a_gradient_sees_no_edge_between_bands():
    blur = sylvite.compile("input x: f32[h, w, 3]\noutput y = gaussian_blur(x, sigma=2, radius=2)")
    x, dy = (noise(HEIGHT, WIDTH, 3, dtype=np.float32, seed=i)[..., ::-1] for i in (1, 2))
    np.testing.assert_allclose(blur.grad(x, dy), blur.grad(x.copy(), dy.copy()), atol=1e-6)


def test_a_row_that_repeats_and_a_constant_for_each_row_keep_their_places():
    column = [[[i % 251]] for i in range(HEIGHT)]
    text = f"input x: u8[{HEIGHT}, w, 3]\ninput row: u8[1, w, 3]\n"
    image, row = noise(HEIGHT, WIDTH, 3), noise(1, WIDTH, 3, seed=2)
    for other, values in [("row", row), (column, np.uint8(column))]:
        got = sylvite.compile(f"{text}output y = max(x, {other})")(image[..., ::-1], row)
        np.testing.assert_array_equal(got, np.maximum(image[..., ::-1], values))
