"""Where the cost model cuts a pipeline into kernels, and that any such cuts give its results."""

import re
from pathlib import Path

import numpy as np
import pytest
from programs import all_fused, explained, filtered, noise, piped

GREY = "input x: u8[h, w]\n"
RGB = "input x: u8[h, w, 3]\n"


def kernels(text, *flags):
    return int(re.search(r": (\d+) kernel", explained(text, *flags))[1])


def total(text, *flags):
    return sum(map(float, re.findall(r"estimate: ([\d.]+) million", explained(text, *flags))))


def test_a_call_leaves_a_kernel_for_an_implementation_that_is_much_cheaper():
    wide, narrow = (f"{RGB}output y = u8(x - box_blur(x, radius={r}) + 128)" for r in (60, 2))
    assert (kernels(wide), kernels(narrow)) == (2, 1)
    assert "implementation: scanned" in explained(wide)
    Path("fused.json").write_text(all_fused(wide))
    assert total(wide) < total(wide, "--schedule", "fused.json")


def test_a_warp_of_bytes_keeps_its_paired_loads_before_a_filter():
    text = f"{RGB}output y = x | warp_affine(matrix=[[0.9, 0.1, 5], [-0.1, 0.9, 20]]) | median"
    assert "implementation: pairs" in explained(text)


@pytest.mark.parametrize("second", ["scale=0.5, method=area", "scale=0.2, antialias=false"])
def test_a_nearest_resize_fuses_into_the_reads_of_another(second):
    chain = f"resize(scale=0.7, method=nearest) | resize({second})"
    text = f"input x: f32[h, w, 3]\noutput y = x | {chain}"
    Path("fused.json").write_text(all_fused(text))
    assert kernels(text, "--schedule", "fused.json") == 1
    image = noise(103, 141, 3).astype(np.float32)
    got = piped(text, image, flags=["--schedule", "fused.json"])
    np.testing.assert_allclose(got, filtered(chain, image), rtol=1e-5)


@pytest.mark.parametrize("planes", ["1, 3", "8, 512", "7, 100"])
def test_an_operators_own_loops_win_a_tie(planes):
    text = f"input x: f32[{planes}, h, w]\ninput dy: f32[{planes}, h, w]\noutput y = "
    text += "max_pool_grad(x, dy, kernel=3, stride=1, padding=same, layout=nchw)"
    assert "implementation: row_winners" in explained(text)


def test_estimates_follow_the_sizes():
    text = f"{RGB}output y = gaussian_blur(x, sigma=2)"
    small, large = (total(text, "--shape", f"x={rows}x2000x3") for rows in (1000, 4000))
    assert large / small == pytest.approx(4, rel=0.05)


def test_explain_shows_the_kernels_that_are_compiled_whatever_shape_it_is_given():
    text = f"{RGB}output y = u8(x - box_blur(x, radius=60) + 128)"
    assert kernels(text, "--shape", "x=4x4x3") == kernels(text) == 2


def test_no_more_than_three_stages_in_a_chain_slide():
    chain = "gaussian_blur(sigma=1) | threshold | open | close(radius=2)"
    text = f"{GREY}output y = x | {chain}"
    Path("fused.json").write_text(all_fused(text))
    assert len(re.findall(r" rows  ", explained(text, "--schedule", "fused.json"))) == 3
    image = noise(150, 70) // 128 * 200
    wanted = filtered(
        chain.partition("|")[2], piped(f"{GREY}output y = gaussian_blur(x, sigma=1)", image)
    )
    np.testing.assert_array_equal(piped(text, image, flags=["--schedule", "fused.json"]), wanted)


@pytest.mark.parametrize("index", ["[::2, ::2]", "[1::3, 2::4]", "[::2]"])
def test_a_strided_slice_fuses_with_the_filter_before_it(index):
    taps = "[0.0625, 0.25, 0.375, 0.25, 0.0625]"
    call = f"convolve(row={taps}, column={taps})"
    text = f"{RGB}smooth = x | {call}\noutput y = smooth{index}"
    assert kernels(text) == 1
    for size in [(2, 3), (37, 141)]:
        image = noise(*size, 3)
        np.testing.assert_array_equal(piped(text, image), eval(f"filtered(call, image){index}"))


def test_a_demosaic_is_one_kernel_with_one_stage():
    text = """input raw: u8[h, w]
        x = f32(raw)
        u = convolve(x, row=[0.5, 0, 0.5], column=[1])
        v = convolve(x, row=[1], column=[0.5, 0, 0.5])
        d = convolve(x, row=[0.5, 0, 0.5], column=[0.5, 0, 0.5])
        p = (u + v) / 2\n"""
    sites = ["xpd", "uxv", "vxu", "dpx"]
    for i, names in enumerate(sites):
        phases = [f"{name}[None, {i // 2}::2, {i % 2}::2, None]" for name in names]
        text += f"s{i} = concat({', '.join(phases)}, axis=-1)\n"
    text += "output y = u8(batch_to_space(concat(s0, s1, s2, s3, axis=0), block=2)[0])"
    assert kernels(text) == 1
    assert len(re.findall(r" of [uif]\d+\n", explained(text))) == 1
    for size in [(2, 2), (6, 30), (70, 134)]:
        raw = noise(*size)
        at = np.lib.stride_tricks.sliding_window_view(np.pad(raw / 1, 1, "reflect"), (3, 3))
        u, v = at[..., 1, ::2].mean(-1), at[..., ::2, 1].mean(-1)
        planes = {"x": raw, "u": u, "v": v, "p": (u + v) / 2, "d": at[..., ::2, ::2].mean((2, 3))}
        wanted = np.empty((*size, 3))
        for i, names in enumerate(sites):
            site = np.s_[i // 2 :: 2, i % 2 :: 2]
            wanted[site] = np.dstack([planes[name][site] for name in names])
        np.testing.assert_array_equal(piped(text, raw), np.rint(wanted))


@pytest.mark.parametrize("crops", ["0", "[1, 0, 1, 2]"])
def test_filtered_phases_are_interleaved_in_the_same_kernel(crops):
    calls = ["erode", "dilate", "median", "invert"]
    parts = ", ".join(f"{call}(x)[None]" for call in calls)
    text = f"{RGB}output y = batch_to_space(concat({parts}, axis=0), block=2, crops={crops})"
    Path("fused.json").write_text(all_fused(text))
    assert kernels(text, "--schedule", "fused.json") == 1
    image = noise(35, 45, 3)
    phases = np.stack([filtered(call, image) for call in calls])
    wanted = filtered(f"batch_to_space(block=2, crops={crops})", phases)
    np.testing.assert_array_equal(piped(text, image, flags=["--schedule", "fused.json"]), wanted)


def test_outputs_of_one_shape_share_a_kernel_and_their_work():
    text = f"""{GREY}output dx = sobel(x, output=dx)
        output dy = sobel(x, output=dy)
        output edges = abs(dx) + abs(dy) > 300
        output half = resize(x, scale=0.5, method=nearest)"""
    assert kernels(text) == 2
    assert "also writes: dx, dy" in explained(text)
    image = noise(70, 45)
    dx, dy, edges, _ = piped(text, image, results=4)
    np.testing.assert_array_equal(dx, filtered("sobel(output=dx)", image))
    np.testing.assert_array_equal(dy, filtered("sobel(output=dy)", image))
    np.testing.assert_array_equal(edges, abs(dx) + abs(dy) > 300)


def test_an_output_that_another_kernel_reads_is_written_first():
    text = f"{GREY}output a = median(x)\noutput b = equalize(a)\noutput c = max(a, b)"
    image = noise(30, 45) // 2
    a, b, c = piped(text, image, results=3)
    np.testing.assert_array_equal(b, filtered("median | equalize", image))
    np.testing.assert_array_equal(c, np.maximum(a, b))
