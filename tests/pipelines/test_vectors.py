"""A device's kernels whose threads own aligned vectors, against the CPU's results."""

import os
from pathlib import Path

import numpy as np
import pytest
from programs import noise, run, saved, type_name

DEVICE = os.environ.get("SYLVITE_TEST_DEVICE")
RGB, GREY, PLANES, DEEP = "h, w, 3", "h, w", "2, 5, h, w", "2, h, w, 8"
U8, U16, F32 = np.uint8, np.uint16, np.float32
NCHW = "layout=nchw"

# Each has its input's type and shape, its result, and what `explain` says of its threads.
CASES = {
    "pointwise": (U8, RGB, "invert(x)", "16 elements, over flat rows"),
    "curve": (U8, RGB, "u8(255 * (f32(x) / 255) ** 0.45)", "lookup tables: 1"),
    "weights by channel": (U8, RGB, "(f32(x) - [1, 2, 3]) * [0.5, 0.25, 2]", "a thread for each 8"),
    "mixed channels": (U16, RGB, "gray(x)", "8 pixels"),
    "reflect": (U8, RGB, "unsharp(x, sigma=1)", "carries"),
    "replicate": (F32, GREY, "gaussian_blur(x, sigma=2, radius=5, border=replicate)", "carries"),
    "wrap": (F32, RGB, "box_blur(x, radius=1, border=wrap)", "4 elements"),
    "constant": (U8, GREY, "erode(dilate(x, radius=1), radius=2)", "carries"),
    "two borders": (U8, GREY, "harris(x)", "carries"),
    "deep pixels": (F32, DEEP, "max_pool(x, kernel=3, stride=2, padding=same)", "over channels"),
    "stride": (F32, PLANES, f"avg_pool(x, kernel=3, stride=2, padding=same, {NCHW})", "planes"),
    "offset": (U8, RGB, "x[:, 5:-11]", "16 elements"),
    "reversed": (U8, RGB, "x[::-1, ::-1]", "16 pixels"),
}


def text_of(name):
    dtype, shape, result, _ = CASES[name]
    Path("given.syl").write_text(f"input x: {type_name(dtype)}[{shape}]\noutput y = {result}")
    return "given.syl"


def aligned_kernel(path):
    said = run("sylvite-gen", "explain", path, "--target", "cuda").stdout
    return "".join(line for line in said.splitlines() if "for aligned tensors" in line)


@pytest.mark.parametrize("name", CASES)
def test_threads_own_vectors(name):
    assert CASES[name][-1] in aligned_kernel(text_of(name))


@pytest.mark.parametrize(
    "call", ["gaussian_blur(x, sigma=9)", "resize(x, scale=1/3, method=lanczos)"]
)
def test_a_wide_filter_or_a_gather_keeps_to_tiles(call):
    Path("wide.syl").write_text(f"input x: f32[h, w]\noutput y = {call}")
    assert aligned_kernel("wide.syl") == ""


def test_a_chain_is_cut_where_its_parts_then_fit_in_registers():
    chain = "x | gaussian_blur(sigma=3) | threshold(value=127) | open | close(radius=2)"
    Path("chain.syl").write_text(f"input x: u8[h, w]\noutput y = {chain}")
    said = run("sylvite-gen", "explain", "chain.syl", "--target", "cuda").stdout
    assert 1 < said.count("\ngroup ") == said.count("for aligned tensors") < 5


def on_both(path, image):
    for device in ("cpu", DEVICE):
        run("sylvite-gen", "run", path, *saved([image]), "-o", f"{device}.npy", "--device", device)
    return np.load(f"{DEVICE}.npy"), np.load("cpu.npy")


@pytest.mark.skipif(DEVICE is None, reason="SYLVITE_TEST_DEVICE names no device")
@pytest.mark.parametrize("name", CASES)
def test_results_are_the_cpus_at_every_edge(name):
    dtype, shape, *_ = CASES[name]
    # These have one row, several bands that end ragged, and a width that is no whole vector.
    for h, w in [(1, 32), (11, 96), (5, 37)]:
        sizes = [{"h": h, "w": w}.get(size) or int(size) for size in shape.split(", ")]
        got, wanted = on_both(text_of(name), noise(*sizes, dtype=dtype))
        is_rounded = wanted.dtype.kind == "u" and name not in ("offset", "reversed", "constant")
        scale = np.abs(wanted).max(initial=0) if wanted.dtype.kind == "f" else 0
        np.testing.assert_allclose(got, wanted, rtol=0, atol=1 if is_rounded else 1e-5 * scale)


@pytest.mark.skipif(DEVICE is None, reason="SYLVITE_TEST_DEVICE names no device")
@pytest.mark.parametrize("dtype", [U8, U16])
def test_rounding_saturates_and_takes_nan_to_zero(dtype):
    top = np.iinfo(dtype).max
    pairs = [(np.nan, 0), (-np.nan, 0), (np.inf, top), (-np.inf, 0), (3e38, top), (-3e38, 0)]
    pairs += [(0.5, 0), (1.5, 2), (2.5, 2), (-0.7, 0), (top - 0.5, top - 1), (top + 0.6, top)]
    pairs += [(-12582912, 0), (-2e7, 0), (5e6, top), (77.4, 77)]
    Path("round.syl").write_text(f"input x: f32[h, w]\noutput y = {type_name(dtype)}(x)")
    assert aligned_kernel("round.syl") != ""
    got, _ = on_both("round.syl", F32([[value for value, _ in pairs]]))
    assert got[0].tolist() == [whole for _, whole in pairs]
