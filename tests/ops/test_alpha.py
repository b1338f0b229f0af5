"""alpha=true, prebuilt and fused, and sylvite-filter's default for it."""

import numpy as np
import pytest
from PIL import Image
from programs import DEVICE, filtered, fused, noise, piped, run

both_ways = pytest.mark.parametrize("apply", [filtered, fused])
CALLS = [
    "resize(size=[23, 90]",
    "gaussian_blur(sigma=1.5, border=constant",
    "box_blur(radius=4",
]


def weighted(call, x):
    """The definition, in f64, from the operator without alpha."""
    weights = np.ones(x.shape)
    weights[..., :-1] = x[..., -1:]
    sums = filtered(f"{call})", x * weights)
    alpha = sums[..., -1:]
    colour = np.divide(sums[..., :-1], alpha, np.zeros(sums[..., :-1].shape), where=alpha > 0)
    return np.concatenate([colour, alpha], -1)


def picture(channels, dtype):
    x = noise(41, 70, channels, dtype=dtype)
    x[:20, :30, -1] = 0
    return x


def assert_near(got, wanted):
    white = 1 if got.dtype.kind == "f" else np.iinfo(got.dtype).max
    rounding = 0 if got.dtype.kind == "f" else 0.5
    error = 1e-13 if got.dtype == np.float64 else 1e-6
    np.testing.assert_allclose(got, wanted, rtol=0, atol=rounding + error * white)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_prebuilt_colour_is_weighted(call, dtype):
    for channels in (2, 4):
        x = picture(channels, dtype)
        wanted = weighted(call, x)
        assert_near(filtered(f"{call}, alpha=true)", x), wanted)
        planes = np.ascontiguousarray(x.transpose(2, 0, 1)[None])
        got = filtered(f"{call}, alpha=true, layout=nchw)", planes)
        assert_near(got[0].transpose(1, 2, 0), wanted)


@pytest.mark.parametrize("call", CALLS)
def test_fused_colour_is_weighted(call):
    x = picture(4, "u1")
    assert_near(fused(f"{call}, alpha=true)", x), weighted(call, x))
    x = picture(2, "f4")
    got = fused(f"{call}, alpha=true, layout=nchw)", x.transpose(2, 0, 1)[None].copy())
    assert_near(got[0].transpose(1, 2, 0), weighted(call, x))


def test_a_pipeline_may_leave_the_channels_free():
    text = f"input x: u8[h, w, c]\noutput y = x | {CALLS[1]}, alpha=true)"
    for channels in (2, 4):
        x = picture(channels, "u1")
        assert_near(piped(text, x), weighted(CALLS[1], x))


@both_ways
def test_a_letterbox_pads_every_channel_with_its_value(apply):
    x = picture(4, "u1")
    wanted = np.pad(
        weighted("resize(size=[82, 140]", x), [(9, 9), (0, 0), (0, 0)], constant_values=114
    )
    assert_near(apply("letterbox(size=[100, 140], value=114, alpha=true)", x), wanted)


def test_alpha_needs_an_alpha_channel():
    np.save("x.npy", noise(4, 4, 3))
    for call in CALLS:
        done = run("sylvite-filter", f"{call}, alpha=true)", "x.npy", "-o", "y.npy", status=1)
        assert "alpha=true needs 2 or 4 channels" in done.stderr


@pytest.mark.parametrize("call", [*CALLS, "letterbox(size=[20, 20]"])
def test_white_on_transparent_gets_no_grey_edge_in_a_file(call):
    square = np.zeros((40, 40, 4), np.uint8)
    square[11:29, 11:29] = 255
    Image.fromarray(square).save("in.png")

    def darkest_visible(chain):
        run("sylvite-filter", chain, "in.png", "-o", "out.npy", "--device", DEVICE)
        result = np.load("out.npy")
        return result[result[..., -1] > 0].min(0)[0]

    assert darkest_visible(f"{call})") == darkest_visible(f"f32 | {call}) | u8") == 255
    assert darkest_visible(f"{call}, alpha=false)") < 200
    # An array has no alpha.
    result = filtered(f"{call})", square)
    np.testing.assert_array_equal(result[..., 0], result[..., 3])
