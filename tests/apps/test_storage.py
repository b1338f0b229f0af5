"""Files as cameras, scanners and instruments store them open, and come back no worse."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from picture_files import array_of, converted, refused, smooth, write_packed_tiff
from PIL import Image
from programs import filtered, noise


@pytest.mark.parametrize("tile", [None, 16])
@pytest.mark.parametrize(("bits", "channels"), [(1, 1), (4, 1), (10, 3), (12, 1), (14, 1), (8, 1)])
def test_packed_samples_are_stretched_to_white(bits, channels, tile):
    samples = noise(7, 9, channels, dtype=np.uint16) >> (16 - bits)
    write_packed_tiff("in.tif", samples, bits, photometric=2 if channels == 3 else 1, tile=tile)
    white = 255 if bits <= 8 else 65535
    np.testing.assert_array_equal(array_of("in.tif"), np.rint(samples / (2**bits - 1) * white))


def test_signed_packed_samples_keep_their_values():
    samples = np.array([[[-2048], [-1], [0], [2047]]], np.int16)
    write_packed_tiff("in.tif", samples, 12, more_tags={339: 2})
    np.testing.assert_array_equal(array_of("in.tif"), samples, strict=True)


@pytest.mark.parametrize("photometric", ["palette", "separated", "miniswhite", "ycbcr"])
def test_small_uncompressed_tiles_are_read(photometric):
    picture = noise(20, 40, *{"separated": [4], "ycbcr": [3]}.get(photometric, []))
    options = {"photometric": photometric}
    if photometric == "palette":
        options["colormap"] = noise(3, 256).astype(np.uint16) * 257
    tifffile.imwrite("strips.tif", picture, **options)
    tifffile.imwrite("tiles.tif", picture, tile=(16, 16), **options)
    np.testing.assert_array_equal(array_of("tiles.tif"), array_of("strips.tif"))


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4", "i8", "f2"])
def test_signed_wide_and_half_tiffs_keep_their_type(dtype):
    picture = (noise(12, 14) / 2 - (0 if dtype == "u4" else 64)).astype(dtype)
    tifffile.imwrite("in.tif", picture)
    got = tifffile.imread(converted("crop(left=1) | flip", "in.tif", "out.tif"))
    np.testing.assert_array_equal(got, picture[:, :0:-1], strict=True)
    chain = "gaussian_blur(sigma=1) | resize(scale=1.5)"
    got = tifffile.imread(converted(chain, "in.tif", "out.tif"))
    assert got.dtype == dtype
    np.testing.assert_allclose(got, filtered(chain, picture.astype("f8")), rtol=0, atol=1)


def test_bool_and_half_arrays_are_filtered_and_shown():
    mask, halves = noise(12, 14) > 60, noise(12, 14, dtype=np.float16)
    for array, chain, dtype in [
        (mask, "erode", "?"),
        (mask, "box_blur(radius=1)", "f4"),
        (mask, "u8", "u1"),
        (halves, "box_blur(radius=1)", "f2"),
        (halves, "sobel", "f4"),
        (halves, "f32", "f4"),
    ]:
        wanted = filtered(chain, array.astype("f4")).astype(dtype)
        np.testing.assert_array_equal(filtered(chain, array), wanted, strict=True)
    for array in (mask, halves):
        np.save("in.npy", array)
        got = Image.open(converted("", "in.npy", "out.png"))
        np.testing.assert_array_equal(got, np.rint(array.astype("f4") * 255))


def test_palettes_with_alpha_or_sixteen_bits_are_read():
    picture = Image.frombytes("PA", (9, 7), noise(7, 9, 2).tobytes())
    picture.putpalette(noise(768).tobytes())
    picture.save("in.tif")
    np.testing.assert_array_equal(array_of("in.tif"), Image.open("in.tif").convert("RGBA"))
    indices, colours = noise(7, 9, dtype=np.uint16), noise(3, 65536)
    tifffile.imwrite("in.tif", indices, photometric="palette", colormap=colours.astype("u2") * 257)
    np.testing.assert_array_equal(array_of("in.tif"), colours.T[indices])


@pytest.mark.parametrize("result", ["out.png", "out.tif"])
@pytest.mark.parametrize("source", ["in.png", "in.tif"])
def test_a_mask_keeps_its_indices_while_pixels_are_only_copied(source, result):
    indices = noise(12, 14) % 5
    # Two classes have one colour, so the indices could not be found again from the colours.
    palette = [0, 0, 0, 128, 0, 0, 0, 128, 0, 0, 128, 0, 9, 9, 200]
    mask = Image.fromarray(indices)
    mask.putpalette(palette)
    mask.save(source)
    chain = "crop(top=2) | flip | resize(scale=2, method=nearest) | pad(pads=1, border=replicate)"
    got = Image.open(converted(chain, source, result))
    assert got.mode == "P" and got.getpalette()[:15] == palette
    np.testing.assert_array_equal(got, filtered(chain, indices))
    blurred = Image.open(converted("resize(scale=2)", source, result))
    np.testing.assert_array_equal(
        blurred, filtered("resize(scale=2)", np.array(mask.convert("RGB")))
    )


@pytest.mark.parametrize("result", ["out.png", "out.tif", "out.webp"])
def test_a_palettes_transparency_is_kept(result):
    smooth().quantize(16).save("in.png", transparency=bytes([0, 100, 255]))
    got = Image.open(converted("rotate(turns=2)", "in.png", result)).convert("RGBA")
    np.testing.assert_array_equal(got, np.rot90(Image.open("in.png").convert("RGBA"), 2))


@pytest.mark.parametrize(
    "compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"]
)
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_tiff_keeps_its_compression(mode, compression):
    smooth(200, 300).convert(mode).save("in.tif", compression=compression)
    got = Image.open(converted("flip", "in.tif", "out.tif"))
    assert got.info["compression"] == compression
    error = np.abs(np.asarray(got).astype(int) - np.asarray(Image.open("in.tif"))[:, ::-1])
    assert error.mean() <= (1.5 if compression == "jpeg" else 0)


def test_a_tiff_keeps_its_predictor_and_streams_through_it():
    ramp = np.add.outer(np.arange(1500) * 7, np.arange(900) * 13).astype(np.uint16)
    tifffile.imwrite("in.tif", ramp, compression="zlib", predictor=True)
    np.testing.assert_array_equal(
        tifffile.imread(converted("crop(top=1)", "in.tif", "out.tif")), ramp[1:]
    )
    assert os.path.getsize("out.tif") < 2 * os.path.getsize("in.tif")


@pytest.mark.parametrize(
    ("chain", "compression"),
    [
        ("crop(top=8, left=3) | rotate", "group4"),
        ("gray | median | invert | pad(pads=2, value=255)", "group4"),
        ("resize(scale=1.5) | threshold", "group4"),
        ("resize(scale=1.5)", "tiff_adobe_deflate"),
        ("pad(pads=2, value=99)", "tiff_adobe_deflate"),
    ],
)
def test_a_black_and_white_tiff_is_group_4_while_it_has_no_grey(chain, compression):
    page = smooth(60, 77).convert("1", dither=Image.Dither.NONE)
    page.save("in.tif", compression="group3")
    got = Image.open(converted(chain, "in.tif", "out.tif"))
    assert got.info["compression"] == compression
    np.testing.assert_array_equal(got.convert("L"), filtered(chain, np.array(page.convert("L"))))


@pytest.mark.parametrize("lossless", [False, True])
def test_a_webp_stays_lossy_or_lossless(lossless):
    smooth().save("in.webp", lossless=lossless)
    assert (b"VP8L" in Path(converted("flip", "in.webp", "out.webp")).read_bytes()) == lossless


def jpeg_bytes(**options):
    Image.fromarray(noise(96, 128, 3)).save("whole.jpg", **options)
    return Path("whole.jpg").read_bytes()


JPEGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.mark.parametrize("options", JPEGS)
@pytest.mark.parametrize(
    "ending", [b"", b"\0\0\1\nImage_UTC_Data" + bytes(range(256)), bytes(90) + b"\xff\xd9"]
)
def test_a_whole_jpeg_needs_no_end_marker_and_may_be_padded(options, ending):
    Path("in.jpg").write_bytes(jpeg_bytes(**options)[:-2] + ending)
    np.testing.assert_array_equal(array_of("in.jpg"), Image.open("whole.jpg"))


@pytest.mark.parametrize("options", JPEGS)
def test_a_jpeg_that_stops_in_or_between_its_scans_is_refused(options):
    whole = jpeg_bytes(**options)
    for length in (len(whole) - 40, whole.rindex(b"\xff\xda"), whole.rindex(b"\xff\xc4")):
        Path("in.jpg").write_bytes(whole[:length])
        assert "truncated" in refused("", "in.jpg", "out.npy")


@pytest.mark.parametrize("options", JPEGS)
def test_a_jpeg_with_a_damaged_scan_is_refused(options):
    whole = jpeg_bytes(**options)
    at = (whole.rindex(b"\xff\xda") + len(whole)) // 2
    junk = (noise(40) % 255).tobytes()
    for damaged in (whole[:at] + junk + whole[at + 40 :], whole[:at] + whole[at - 90 :]):
        Path("in.jpg").write_bytes(damaged)
        assert "Corrupt JPEG" in refused("", "in.jpg", "out.npy")
