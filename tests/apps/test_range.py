"""White and depth, from a picture's file through floats to its result."""

import numpy as np
import png
import pytest
import tifffile
from picture_files import array_of, converted, smooth, through_png
from PIL import Image
from programs import filtered, noise, run


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("chain", ["sobel", "laplacian", "f32 | gaussian_blur(sigma=1)", "f64"])
def test_floats_in_a_pictures_units_are_saved_in_them(chain, dtype):
    picture = noise(20, 24, dtype=dtype) // 8
    wanted = filtered(f"{chain} | u{8 * picture.itemsize}", picture)
    np.testing.assert_array_equal(through_png(chain, picture), wanted, strict=True)


@pytest.mark.parametrize(
    "chain",
    [
        "invert",
        "gamma(gamma=2.2)",
        "levels(black=60)",
        "levels(black=60, white=200, output_white=255)",
        "threshold",
        "threshold(method=otsu)",
        "equalize",
        "adaptive_threshold(radius=3)",
        "bilateral",
        "guided_filter",
        "srgb_to_linear",
        "convert(type=f32)",
        "normalize",
        "harris",
    ],
)
def test_a_cast_to_floats_does_not_change_the_picture(chain):
    picture = np.asarray(smooth()) // 2 + noise(40, 56, 3) // 2
    wanted = through_png(chain, picture)
    assert len(np.unique(wanted)) > 1
    np.testing.assert_allclose(through_png(f"f32 | {chain}", picture), wanted, rtol=0, atol=1)


def test_a_range_that_the_chain_sets_is_kept():
    picture = noise(20, 24)
    edges = filtered("sobel", picture)
    for chain in ("sobel | normalize(std=1000)", "sobel | levels(white=1000)"):
        wanted = np.minimum(edges * 0.255, 255)
        np.testing.assert_allclose(through_png(chain, picture), wanted, atol=0.51)


def test_an_arrays_floats_have_a_white_of_one_in_every_operator():
    array = noise(5, 6)
    np.testing.assert_array_equal(filtered("f32 | invert", array), 1.0 - array)


def test_disparity_runs_from_black_to_its_limit():
    left = noise(40, 90)
    Image.fromarray(left).save("left.png")
    Image.fromarray(np.roll(left, -4, axis=1)).save("right.png")
    run("sylvite-filter", "disparity(max_disparity=17)", "left.png", "right.png", "-o", "out.png")
    assert np.median(Image.open("out.png")) == 255 * 4 / 17


@pytest.mark.parametrize("result", ["out.png", "out.tif"])
def test_sixteen_bits_come_back_from_linear_light(result):
    deep = noise(20, 24, dtype=np.uint16)
    Image.fromarray(deep).save("in.png")
    got = np.asarray(Image.open(converted("srgb_to_linear | linear_to_srgb", "in.png", result)))
    assert got.dtype == np.uint16
    np.testing.assert_allclose(got, deep, rtol=0, atol=1)


def test_the_depth_is_that_of_the_last_integers():
    Image.fromarray(noise(5, 6, dtype=np.uint16)).save("in.png")
    for chain, bits in [("convert(type=f32)", 16), ("convert(type=u8) | f32", 8)]:
        assert png.Reader(converted(chain, "in.png", "out.png")).read()[3]["bitdepth"] == bits


@pytest.mark.parametrize("chain", ["f32", "sobel", "srgb_to_linear"])
def test_tiff_keeps_the_floats_that_were_asked_for(chain):
    Image.fromarray(noise(5, 6, dtype=np.uint16)).save("in.png")
    got = tifffile.imread(converted(chain, "in.png", "out.tif"))
    np.testing.assert_array_equal(got, array_of("in.png", chain=chain)[..., 0], strict=True)
    assert got.dtype == np.float32
