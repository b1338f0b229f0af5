"""sylvite-gen run reads and writes pictures by sylvite-filter's rules, and computes as written."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from picture_files import SRGB, smooth
from PIL import Image
from programs import noise, piped, run


def run_on(declared, results, source, outputs, *flags, status=0):
    lines = [f"output y{i} = {result}" for i, result in enumerate(results)]
    Path("given.syl").write_text("\n".join([f"input x: {declared}", *lines]))
    return run("sylvite-gen", "run", "given.syl", source, "-o", *outputs, *flags, status=status)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535)])
def test_floats_are_written_in_their_own_range_and_depth(dtype, white):
    picture = noise(12, 14, dtype=dtype) // 4
    Image.fromarray(picture).save("in.png")
    gains = {
        "f32(x)": 1,
        "0.5 * f32(x)": 0.5,
        f"f32(x) / {white}": 1,
        f"3 * convert(x, type=f32) * {white}": 3,
        f"f32(x) * f32(x) / {white}": picture / white,
        "min(40 * convert(x, type=f32), 0.25)": np.minimum(40, white / 4 / np.maximum(picture, 1)),
        "x | srgb_to_linear | linear_to_srgb": 1,
        "f32(x > 9)": white * (picture > 9) / np.maximum(picture, 1),
    }
    names = [f"{i}.png" for i in range(len(gains))]
    run_on(f"u{white.bit_length()}[h, w]", gains, "in.png", names)
    for name, gain in zip(names, gains.values(), strict=True):
        assert np.asarray(Image.open(name)).dtype == dtype
        np.testing.assert_allclose(
            Image.open(name), picture * np.float64(gain), atol=1, err_msg=name
        )


def test_alpha_is_computed_as_the_library_computes_it():
    picture = noise(12, 14, 4) // 8
    Image.fromarray(picture).save("in.png")
    run_on("u8[h, w, 4]", ["sobel(x)"], "in.png", ["out.png"])
    wanted = piped("input x: u8[h, w, 4]\noutput y0 = sobel(x)", picture)
    np.testing.assert_array_equal(Image.open("out.png"), np.rint(wanted))


def test_channels_that_are_put_together_have_the_usual_bands():
    picture = noise(12, 14, 4)
    Image.fromarray(picture).save("in.png")
    run_on(
        "u8[h, w, 4]", ["concat(gray(x), x[..., 1:])", "x[..., 2:]"], "in.png", ["a.png", "b.png"]
    )
    np.testing.assert_array_equal(np.asarray(Image.open("a.png"))[..., 1:], picture[..., 1:])
    np.testing.assert_array_equal(Image.open("b.png"), picture[..., 2:])


def test_profile_density_and_metadata_follow_the_pipeline():
    exif = Image.Exif()
    exif[315] = "Author"
    smooth().save("in.jpg", icc_profile=SRGB, dpi=(200, 100), exif=exif)
    wanted = {
        "x | rotate | resize(size=[28, 40])": ((100, 100), SRGB),
        "x[::2, ::4]": ((50, 50), SRGB),
        "srgb_to_linear(x)": ((200, 100), None),
    }
    names = [f"{i}.jpg" for i in range(len(wanted))]
    run_on("u8[h, w, 3]", wanted, "in.jpg", names)
    for name, (dpi, profile) in zip(names, wanted.values(), strict=True):
        got = Image.open(name)
        assert (got.info["dpi"], got.info.get("icc_profile")) == (dpi, profile)
        assert got.getexif()[315] == "Author"
    run_on("u8[h, w, 3]", wanted, "in.jpg", names, "--metadata", "none")
    assert not Image.open(names[0]).getexif()


def test_pages_and_a_palettes_indices_are_kept():
    stack = noise(3, 8, 9)
    tifffile.imwrite("in.tif", stack, photometric="minisblack")
    flip = ("u8[h, w]", ["flip(x)"])
    assert "several pages" in run_on(*flip, "in.tif", ["out.png"], status=1).stderr
    run_on(*flip, "in.tif", ["out.png"], "--page", 2)
    np.testing.assert_array_equal(Image.open("out.png"), stack[2, :, ::-1])
    run_on(*flip, "in.tif", ["in.tif"])
    np.testing.assert_array_equal(tifffile.imread("in.tif"), stack[..., ::-1])
    mask = smooth().quantize(7)
    mask.save("in.png")
    run_on(*flip, "in.png", ["out.png"])
    assert Image.open("out.png").getpalette() == mask.getpalette()
    np.testing.assert_array_equal(Image.open("out.png"), np.asarray(mask)[:, ::-1])


def test_a_pipeline_with_no_picture_in_it_writes_floats_from_zero_to_one():
    np.save("in.npy", np.float32([[0, 51, 255]]))
    run_on("f32[h, w]", ["x / 255"], "in.npy", ["out.png"])
    np.testing.assert_array_equal(Image.open("out.png"), [[0, 51, 255]])
