"""crop, pad, resize and letterbox, prebuilt and fused, against the libraries that define them."""

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from programs import filtered, fused, noise, piped, run

both_ways = pytest.mark.parametrize("apply", [filtered, fused])
SIZES = [((37, 53), (16, 300)), ((200, 700), (45, 61)), ((1, 1), (3, 2)), ((6, 9), (6, 9))]


@both_ways
@pytest.mark.parametrize(
    ("border", "mode"),
    [("constant", "constant"), ("replicate", "edge"), ("reflect", "reflect"), ("wrap", "wrap")],
)
def test_pad_matches_numpy(apply, border, mode):
    extra = {"constant_values": 9} if mode == "constant" else {}
    for shape in [(1, 1, 3), (2, 5, 3), (150, 1100, 3)]:
        x = noise(*shape, dtype=np.uint16)
        got = apply(f"pad(pads=[7, 2, 3, 11], border={border}, value=9)", x)
        np.testing.assert_array_equal(got, np.pad(x, [(7, 2), (3, 11), (0, 0)], mode, **extra))


@both_ways
def test_crop_matches_slices(apply):
    x = noise(2, 3, 90, 70, dtype=np.float32)
    np.testing.assert_array_equal(
        apply("crop(top=40, left=2, height=5, right=9, layout=nchw)", x), x[:, :, 40:45, 2:-9]
    )


@both_ways
@pytest.mark.parametrize("method", ["bilinear", "bicubic", "lanczos"])
def test_antialiased_resize_matches_pillow(apply, method):
    for shape, (height, width) in SIZES:
        x = noise(*shape, dtype=np.float32)
        wanted = Image.fromarray(x).resize((width, height), Image.Resampling[method.upper()])
        got = apply(f"resize(size=[{height}, {width}], method={method})", x)
        np.testing.assert_allclose(got, wanted, atol=2e-6)


@both_ways
@pytest.mark.parametrize(
    ("method", "flag"),
    [
        ("bilinear", cv2.INTER_LINEAR),
        ("bicubic", cv2.INTER_CUBIC),
        ("lanczos", cv2.INTER_LANCZOS4),
        ("area", cv2.INTER_AREA),
    ],
)
def test_plain_resize_matches_opencv(apply, method, flag):
    for shape, (height, width) in [((37, 53), (90, 300)), *SIZES[1:3]]:
        x = noise(*shape, 3, dtype=np.float32)
        got = apply(f"resize(size=[{height}, {width}], method={method}, antialias=false)", x)
        # OpenCV places its filter in f32, which is off by 700 * 2^-24 of a pixel here.
        np.testing.assert_allclose(
            got, cv2.resize(x, (width, height), interpolation=flag), atol=1e-4
        )


@both_ways
@pytest.mark.parametrize(
    ("method", "mode", "antialias"),
    [
        ("nearest", "nearest-exact", False),
        ("bilinear", "bilinear", True),
        ("bicubic", "bicubic", False),
    ],
)
def test_resize_matches_pytorch(apply, method, mode, antialias):
    x = noise(2, 5, 31, 47, dtype=np.float64)
    for size in [(13, 21), (63, 95)]:
        wanted = torch.nn.functional.interpolate(
            torch.from_numpy(x), size, mode=mode, antialias=antialias
        )
        filtering = f"method={method}, antialias={str(antialias).lower()}"
        chain = f"resize(size={list(size)}, {filtering}, layout=nchw)"
        np.testing.assert_allclose(apply(chain, x), wanted, atol=1e-12)


@pytest.mark.parametrize(
    ("apply", "dtype"),
    [(filtered, dtype) for dtype in ("i1", "i2", "i4", "u4", "i8", "u8")] + [(fused, "i8")],
)
def test_nearest_moves_every_bit_of_any_integer(apply, dtype):
    x = noise(7, 45, 3 * np.dtype(dtype).itemsize).view(dtype)
    wanted = x.repeat(2, 0)[:, 1::3]
    np.testing.assert_array_equal(apply("resize(size=[14, 15], method=nearest)", x), wanted)
    padding = np.iinfo(dtype).min
    got = apply(f"letterbox(size=[9, 45], method=nearest, value={padding})", x)
    np.testing.assert_array_equal(got[1:-1], x)
    np.testing.assert_array_equal(got[[0, -1]], padding)


def numbered(height, width):
    return np.arange(height * width, dtype=np.float32).reshape(height, width, 1)


def opencv_nearest(x, size=None, scale=(0, 0)):
    dsize = size and size[::-1]
    y = cv2.resize(x, dsize, fx=scale[1], fy=scale[0], interpolation=cv2.INTER_NEAREST)
    return y.reshape(*y.shape[:2], -1)


def test_nearest_floor_is_opencvs_nearest():
    rng = np.random.default_rng(5)
    # At the first of these, OpenCV's rounding takes another pixel than the exact ratio would.
    for sides in [[6, 14, 34, 18], *rng.integers(1, 400, (20, 4)).tolist()]:
        x, size = numbered(*sides[:2]), sides[2:]
        got = filtered(f"resize(size={size}, method=nearest_floor)", x)
        np.testing.assert_array_equal(got, opencv_nearest(x, size))
    for channels in (1, 3, 4):
        x = noise(33, 50, channels)
        got = filtered("resize(size=[70, 111], method=nearest_floor)", x)
        np.testing.assert_array_equal(got, opencv_nearest(x, [70, 111]))
    got = filtered("letterbox(size=[70, 100], method=nearest_floor)", x)
    np.testing.assert_array_equal(got[2:-2], opencv_nearest(x, [66, 100]))


@pytest.mark.parametrize(
    "given", [{"size": [34, 18]}, {"scale": [0.7, 2.3]}, {"scale": [1.01, 1.01]}]
)
def test_nearest_floor_takes_a_size_or_opencvs_factors(given):
    ((name, value),) = given.items()
    arguments = f"{name}={value}, method=nearest_floor"
    text = f"input x: f32[h, w, 1]\noutput y = resize(x, {arguments})"
    for shape in [(6, 14), (11, 13), (1, 1), (203, 77)]:
        x = numbered(*shape)
        wanted = opencv_nearest(x, **given)
        np.testing.assert_array_equal(filtered(f"resize({arguments})", x), wanted)
        np.testing.assert_array_equal(piped(text, x), wanted)


@both_ways
def test_scaled_sizes_round_to_even_and_bytes_round_once(apply):
    x = noise(25, 35, 3)
    got = apply("resize(scale=0.1)", x)
    assert got.shape == (2, 4, 3)
    assert np.abs(got - filtered("f64 | resize(size=[2, 4])", x)).max() <= 0.5001


@pytest.mark.parametrize("antialias", ["true", "false"])
@pytest.mark.parametrize("method", ["bilinear", "nearest", "bicubic", "lanczos", "area"])
def test_the_special_forms_for_bytes_round_the_exact_result(method, antialias):
    rng = np.random.default_rng(3)
    widths = [
        (1, 1),
        (1, 900),
        (2, 1),
        (3, 1),
        (17, 6),
        (999, 70),
        (1400, 700),
        (2700, 900),
        (5, 4000),
    ]
    for i, (width, resized) in enumerate(widths + rng.integers(1, 1500, (4, 2)).tolist()):
        x = noise(2, 22, width, i % 4 + 1)
        chain = (
            f"resize(size=[{11 + i % 3 * 9}, {resized}], method={method}, antialias={antialias})"
        )
        exact = filtered(f"f64 | {chain}", x).clip(0, 255)
        assert np.abs(filtered(chain, x) - exact).max() <= 0.5001, (x.shape, chain)


@pytest.mark.parametrize("shape", [(2, 2, 3), (38, 330, 1), (38, 330, 3), (6, 70, 4)])
def test_halving_rounds_ties_to_even(shape):
    x = noise(*shape)
    means = x.reshape(shape[0] // 2, 2, shape[1] // 2, 2, -1).mean((1, 3))
    np.testing.assert_array_equal(filtered("resize(scale=0.5, method=area)", x), np.rint(means))


@both_ways
@pytest.mark.parametrize(
    ("arguments", "sizes"),
    [
        (
            "shorter=16",
            {(30, 50): (16, 26), (59, 20): (47, 16), (9, 9): (16, 16), (1, 7): (16, 112)},
        ),
        ("shorter=16, enlarge=false", {(30, 50): (16, 26), (9, 40): (9, 40)}),
        (
            "fit=[20, 30]",
            {(30, 70): (13, 30), (70, 30): (20, 9), (2, 3): (20, 30), (1, 99): (1, 30)},
        ),
        ("fit=20, enlarge=false", {(7, 9): (7, 9), (7, 40): (4, 20), (40, 5): (20, 2)}),
    ],
)
def test_sizes_follow_from_the_image(apply, arguments, sizes):
    for shape, size in sizes.items():
        x = noise(*shape, dtype=np.float32)
        wanted = Image.fromarray(x).resize(size[::-1], Image.Resampling.BILINEAR)
        np.testing.assert_allclose(apply(f"resize({arguments})", x), wanted, atol=2e-6)


def centre_of(x, height, width):
    """Python's round takes ties to even, and is what torchvision calls."""
    top, left = round((x.shape[0] - height) / 2), round((x.shape[1] - width) / 2)
    return x[top : top + height, left : left + width]


@both_ways
def test_crop_takes_a_size_and_finds_the_centre(apply):
    for shape in [(5, 8), (6, 11), (8, 9), (10, 15), (90, 200)]:
        x = noise(*shape, 3)
        np.testing.assert_array_equal(apply("crop(size=[5, 8], at=center)", x), centre_of(x, 5, 8))
    np.testing.assert_array_equal(apply("crop(width=7, at=center)", x), centre_of(x, 90, 7))
    np.testing.assert_array_equal(apply("crop(size=4, top=1, left=30)", x), x[1:5, 30:34])


def test_one_pipeline_prepares_any_photograph_for_imagenet():
    text = """input x: u8[h, w, 3]
        output y = x | resize(shorter=256) | crop(size=[224, 224], at=center)"""
    for shape, size in [((375, 500), (256, 341)), ((2300, 2100), (280, 256)), ((9, 9), (256, 256))]:
        x = noise(*shape, 3)
        exact = filtered(f"f64 | resize(size={list(size)})", x)
        assert np.abs(piped(text, x) - centre_of(exact, 224, 224)).max() <= 0.5001


@both_ways
def test_letterbox_is_a_resize_and_a_border(apply):
    for shape, (top, bottom, left, right) in [
        ((90, 160), (14, 14, 0, 0)),
        ((100, 33), (0, 0, 21, 22)),
    ]:
        x = noise(*shape, 3)
        inner = cv2.resize(x, (64 - left - right, 64 - top - bottom))
        wanted = cv2.copyMakeBorder(
            inner, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(114,) * 3
        )
        got = apply("letterbox(size=64, value=114, antialias=false)", x)
        assert np.abs(got.astype(int) - wanted).max() <= 1


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("resize", "either size or scale"),
        ("resize(shorter=3, fit=3)", "only one of them"),
        ("resize(size=3, enlarge=false)", "applies only to shorter and fit"),
        ("crop(size=[31, 3], at=center)", "a height of 31 cannot be cut from a height of 30"),
        ("crop(size=3, at=center, left=1)", "at=center and left are both given"),
        ("crop(size=3, width=3)", "size and width are both given"),
        ("crop(size=3, bottom=3)", "size and bottom are both given"),
        ("crop(at=center)", "needs size, height or width"),
        ("i32 | resize(scale=2)", "unless method=nearest"),
        ("resize(scale=1e6)", "the limit on a side"),
        ("crop(top=20, height=11)", "reach past a height of 30"),
        ("crop(left=20, right=10)", "leave nothing of a width of 30"),
        ("pad(pads=1, value=300)", "u8 cannot hold"),
    ],
)
def test_refusals_name_their_cause(chain, cause):
    np.save("x.npy", noise(30, 30))
    assert cause in run("sylvite-filter", chain, "x.npy", "-o", "y.npy", status=1).stderr
