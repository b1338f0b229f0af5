"""Curves, thresholds and equalisation."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from programs import both_ways, filtered, noise, piped, run, saved

TYPES = [np.uint8, np.uint16, np.float32]
every_type = pytest.mark.parametrize("dtype", TYPES)


def white_of(dtype):
    return 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max


def assert_rounds(got, wanted, dtype):
    assert got.dtype == dtype
    slack = 0.5 if np.dtype(dtype).kind == "u" else 0
    np.testing.assert_allclose(got, wanted, rtol=0, atol=slack + 1e-5 * white_of(dtype))


def lumpy(*shape, dtype):
    """Noise with two peaks, which differ between channels."""
    values = noise(*shape, dtype=float) ** 2 * 0.4 + 0.1
    values += (noise(*shape, dtype=float, seed=2) > 0.6) * noise(shape[-1], dtype=float) * 0.5
    return (values * white_of(dtype)).astype(dtype)


@both_ways
def test_invert_matches_pillow(apply):
    x = noise(9, 70, 3)
    np.testing.assert_array_equal(apply("invert", x), ImageOps.invert(Image.fromarray(x)))


@both_ways
@every_type
def test_gamma_and_levels_match_their_formulas(apply, dtype):
    x, white = noise(9, 300, 3, dtype=dtype), white_of(dtype)
    x[0, 0, :2] = 0, white
    assert_rounds(apply("gamma(gamma=2.2)", x), white * (x / white) ** (1 / 2.2), dtype)
    place = np.clip((x / white - 0.25) / 0.5, 0, 1)
    ends = f"black={white / 4}, white={white * 0.75}"
    assert_rounds(apply(f"levels({ends})", x), white * place, dtype)
    got = apply(f"levels({ends}, gamma=0.7, output_black={white}, output_white={white / 2})", x)
    assert_rounds(got, white * (1 - place ** (1 / 0.7) / 2), dtype)


@both_ways
def test_srgb_matches_opencv_and_comes_back(apply):
    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    luv = cv2.cvtColor(np.float32(greys / 255), cv2.COLOR_RGB2Luv)
    linear = apply("srgb_to_linear", greys)
    lightness = np.where(linear > 216 / 24389, 116 * np.cbrt(linear) - 16, linear * 24389 / 27)
    np.testing.assert_allclose(lightness[..., 0], luv[..., 0], atol=5e-3)  # OpenCV's is a spline.
    v = greys / 255
    exact = np.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92)
    np.testing.assert_allclose(linear, exact, rtol=1e-5)
    np.testing.assert_allclose(apply("linear_to_srgb", linear), greys / 255, atol=3e-6)


def test_curves_mirror_negatives_and_keep_nan():
    x = np.array([[-0.5, -0.01, 0, 0.5, np.nan, np.inf]], np.float32)
    wanted = [[-0.21404114, -0.01 / 12.92, 0, 0.21404114, np.nan, np.inf]]
    np.testing.assert_allclose(filtered("srgb_to_linear", x), wanted, rtol=1e-5)
    np.testing.assert_allclose(filtered("gamma(gamma=0.5)", x), x * np.abs(x), rtol=1e-5)
    np.testing.assert_allclose(filtered("levels", x), x.clip(0, 1))
    np.testing.assert_array_equal(filtered("threshold(value=0)", x), x > 0)


@pytest.mark.parametrize(
    "call",
    [
        "invert(",
        "gamma(gamma=2,",
        "levels(black=9,",
        "equalize(",
        "threshold(",
        "threshold(method=otsu,",
    ],
)
def test_alpha_is_left_alone(call):
    x = lumpy(2, 20, 50, 4, dtype=np.uint8)
    wanted = np.concatenate([filtered(call + ")", x[..., :3]), x[..., 3:]], axis=-1)
    np.testing.assert_array_equal(filtered(call + " alpha=true)", x), wanted)
    planes = filtered(call + " alpha=true, layout=nchw)", x.transpose(0, 3, 1, 2).copy())
    np.testing.assert_array_equal(planes.transpose(0, 2, 3, 1), wanted)


@every_type
def test_fixed_threshold_matches_opencv(dtype):
    x, white = noise(9, 300, dtype=dtype), white_of(dtype)
    for value in (-1, 0, float(x[0, 0]), white * 0.31, white, 1e9):
        wanted = cv2.threshold(x, value, white, cv2.THRESH_BINARY)[1]
        np.testing.assert_array_equal(filtered(f"threshold(value={value})", x), wanted)
    np.testing.assert_array_equal(filtered("threshold", x), white * (x > white / 2))


def test_a_param_gives_the_threshold():
    text = "input x: u8[h, w]\nparam t: f32 = 9\noutput y = threshold(x, value=t)"
    x = noise(9, 300)
    np.testing.assert_array_equal(piped(text, x, flags=["--param", "t=77.5"]), 255 * (x > 77))


def each_channel(function, x):
    return np.stack(
        [np.dstack([function(plane.copy()) for plane in np.moveaxis(image, 2, 0)]) for image in x]
    )


@both_ways
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_otsu_matches_opencv(apply, dtype):
    for shape in [(2, 1, 1, 3), (2, 211, 203, 3)]:
        x = lumpy(*shape, dtype=dtype)
        wanted = each_channel(lambda p: cv2.threshold(p, 0, white_of(dtype), cv2.THRESH_OTSU)[1], x)
        np.testing.assert_array_equal(apply("threshold(method=otsu)", x), wanted)


@both_ways
def test_equalize_matches_opencv(apply):
    for shape in [(2, 1, 1, 3), (2, 211, 203, 3), (1, 300, 201, 1)]:
        x = lumpy(*shape, dtype=np.uint8)
        np.testing.assert_array_equal(apply("equalize", x), each_channel(cv2.equalizeHist, x))


def test_floats_are_counted_as_16_bits():
    x = lumpy(40, 50, 1, dtype=np.uint16)
    rank = np.searchsorted(np.sort(x, axis=None), x, side="right")
    wanted = (rank - rank.min()) / (x.size - rank.min())
    assert_rounds(filtered("equalize", x), 65535 * wanted, np.uint16)
    assert_rounds(filtered("equalize", np.float32(x / 65535)), wanted, np.float32)
    call = "threshold(method=otsu)"
    np.testing.assert_array_equal(filtered(call, x / 65535), filtered(call, x) / 65535)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("levels(black=255)", "less than white"),
        ("threshold(method=otsu, value=3)", "finds its own"),
    ],
)
def test_refusals(call, cause):
    assert (
        cause in run("sylvite-filter", call, *saved([noise(3, 3)]), "-o", "y.npy", status=1).stderr
    )
