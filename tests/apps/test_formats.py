"""sylvite-filter's files, against codecs that share no code with it where there are any."""

import io
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from picture_files import SRGB, smooth
from PIL import Image, ImageOps
from programs import IMAGES, needs_images, noise, run


def sylvite_filter(*arguments, **options):
    return run("sylvite-filter", *arguments, **options)


def decoded(path):
    sylvite_filter("", path, "-o", "decoded.npy")
    return np.load("decoded.npy")


def through_pipes(data, name):
    return sylvite_filter("", "-", "-o", "-", "--format", name, input=data, text=False).stdout


def encoded(array, name, *flags):
    np.save("given.npy", array)
    sylvite_filter("", "given.npy", "-o", name, *flags)
    return name


def refusal(path, *flags):
    return sylvite_filter("", path, "-o", "out.npy", *flags, status=1).stderr


def samples(picture):
    return np.atleast_3d(np.asarray(picture))


def png_samples(path):
    reader = png.Reader(bytes=Path(path).read_bytes())
    width, height, rows, info = reader.read()
    stored = np.array([list(row) for row in rows]).reshape(height, width, -1)
    if reader.colormap:
        return np.array(reader.palette(), np.uint8)[stored[..., 0]]
    white = 65535 if info["bitdepth"] == 16 else 255
    channels = [stored * (white // (2 ** info["bitdepth"] - 1))]
    if "transparent" in info:
        channels.append(white * (stored != info["transparent"]).any(-1, keepdims=True))
    return np.concatenate(channels, -1).astype(np.min_scalar_type(white))


@needs_images
def test_pngsuite_matches_an_independent_decoder():
    suite = sorted((IMAGES / "pngsuite").glob("*.png"))
    assert len(suite) == 161
    sylvite_filter("", IMAGES / "pngsuite", "--out-dir", "arrays", "--format", "npy")
    sylvite_filter("", *suite, "--out-dir", "copies")
    for path in suite:
        wanted = png_samples(path)
        if path.name.startswith("exif"):
            assert Image.open(path).getexif().get(274, 1) == 1
        for got in (np.load(f"arrays/{path.stem}.npy"), png_samples(f"copies/{path.name}")):
            np.testing.assert_array_equal(got, wanted, path.name, strict=True)


@pytest.mark.parametrize("interlace", [False, True])
def test_png_transparency_becomes_alpha(interlace):
    grey = noise(9, 13) % 4
    with open("in.png", "wb") as file:
        png.Writer(13, 9, greyscale=True, bitdepth=2, transparent=1, interlace=interlace).write(
            file, grey.tolist()
        )
    np.testing.assert_array_equal(decoded("in.png"), np.dstack([grey * 85, 255 * (grey != 1)]))


@needs_images
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_come_out_upright_by_path_and_by_pipe(orientation):
    path = IMAGES / f"exif/Portrait_{orientation}.jpg"
    wanted = samples(ImageOps.exif_transpose(Image.open(path)))
    assert wanted.shape == (1800, 1200, 3)
    for got in (decoded(path), np.load(io.BytesIO(through_pipes(path.read_bytes(), "npy")))):
        assert np.array_equal(got, wanted)


@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.webp", "in.tif"])
def test_every_orientation_is_applied_once(name):
    smooth().save(name)
    stored = Image.fromarray(decoded(name))
    for orientation in range(1, 10):
        exif = Image.Exif()
        exif[274] = orientation
        smooth().save(name, exif=exif)
        stored.info["exif"] = exif.tobytes()
        stored.getexif()[274] = orientation
        sylvite_filter("", name, "-o", "out.png")
        assert 274 not in Image.open("out.png").getexif()
        np.testing.assert_array_equal(Image.open("out.png"), ImageOps.exif_transpose(stored))


@needs_images
def test_the_rocket_keeps_its_profile():
    rocket = IMAGES / "photos/rocket.jpg"
    for name in ("out.jpg", "out.png", "out.tif", "out.webp"):
        sylvite_filter("resize(scale=0.5)", rocket, "-o", name)
        assert Image.open(name).info["icc_profile"] == Image.open(rocket).info["icc_profile"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_profile_is_kept_while_it_fits(suffix):
    name, out = f"in.{suffix}", f"out.{suffix}"
    smooth().save(name, icc_profile=SRGB)
    for chain, inputs, wanted in [
        ("box_blur(radius=1)", [name], SRGB),
        ("gray", [name], None),
        ("flow | flow_color", [name, name], None),
    ]:
        sylvite_filter(chain, *inputs, "-o", out)
        assert (Image.open(out).info.get("icc_profile") or None) == wanted


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg_matches_pillow(mode, progressive):
    inks = Image.fromarray(noise(3, 4, 4), "CMYK").resize((56, 40))
    (inks if mode == "CMYK" else smooth().convert(mode)).save("in.jpg", progressive=progressive)
    wanted = Image.open("in.jpg").convert("L" if mode == "L" else "RGB")
    np.testing.assert_array_equal(decoded("in.jpg"), samples(wanted))


def test_jpeg_with_padding_or_a_trailer_is_the_same_picture():
    smooth().save("clean.jpg")
    clean = Path("clean.jpg").read_bytes()
    Path("padded.jpg").write_bytes(clean.replace(b"\xff\xda", b"\0\0\0\xff\xda") + b"trailer")
    np.testing.assert_array_equal(decoded("padded.jpg"), decoded("clean.jpg"))


def test_jpeg_with_a_piece_missing_is_refused():
    Image.fromarray(noise(64, 64, 3)).save("in.jpg")
    whole = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(whole[:1000] + whole[-2:])
    assert "Corrupt JPEG" in refusal("in.jpg")


@pytest.mark.parametrize("name", ["out.jpg", "out.webp"])
def test_quality_trades_size_for_error(name):
    picture = np.asarray(smooth(120, 160))
    sizes, errors = [], []
    for quality in (20, 95):
        sizes.append(os.path.getsize(encoded(picture, name, "--quality", quality)))
        errors.append(np.abs(samples(Image.open(name)) - picture.astype(int)).mean())
    assert sizes[0] < sizes[1] and errors[1] < min(errors[0], 2)


@pytest.mark.parametrize("channels", [2, 4])
def test_jpeg_shows_white_through_alpha(channels):
    veil = np.full((8, 8, channels), 55, np.uint8)
    veil[..., -1] = 51
    got = samples(Image.open(encoded(veil, "out.jpg", "--quality", 100)))
    np.testing.assert_array_equal(got, np.full((8, 8, channels - 1), 215))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_tiff_keeps_its_samples_however_they_are_stored(dtype, channels):
    picture = noise(37, 50, channels, dtype=dtype)
    planes = np.moveaxis(picture, -1, 0)
    for stored, options in [
        (picture, {"rowsperstrip": 5, "byteorder": ">"}),
        (picture, {"tile": (16, 32), "compression": "zlib", "bigtiff": True}),
        (planes, {"planarconfig": "separate", "rowsperstrip": 8}),
        (planes, {"planarconfig": "separate", "tile": (32, 16)}),
    ][: 2 if channels == 1 else 4]:
        tifffile.imwrite(
            "in.tif",
            stored.squeeze(),
            photometric="minisblack" if channels < 3 else "rgb",
            extrasamples=[] if channels % 2 else ["unassalpha"],
            **options,
        )
        np.testing.assert_array_equal(decoded("in.tif"), picture, strict=True)
    got = tifffile.imread(encoded(picture, "out.TIFF"))
    np.testing.assert_array_equal(got, picture.squeeze(), strict=True)


@pytest.mark.parametrize(
    ("mode", "compression", "read_as"),
    [
        ("1", "group4", "L"),
        ("P", "tiff_lzw", "RGB"),
        ("CMYK", "packbits", "RGB"),
        ("RGB", "jpeg", "RGB"),
        ("YCbCr", "jpeg", "RGB"),
    ],
)
def test_scanners_tiffs_match_pillow(mode, compression, read_as):
    smooth().convert(mode).save("in.tif", compression=compression, strip_size=200)
    np.testing.assert_array_equal(decoded("in.tif"), samples(Image.open("in.tif").convert(read_as)))


def test_tiff_negatives_and_multiplied_alpha_are_undone():
    grey = noise(5, 7, dtype=np.uint16)
    tifffile.imwrite("in.tif", grey, photometric="miniswhite")
    np.testing.assert_array_equal(decoded("in.tif")[..., 0], ~grey)
    pixels = np.uint8([[[10, 20, 51, 51], [0, 0, 0, 0]]])
    tifffile.imwrite("in.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_array_equal(decoded("in.tif"), [[[50, 100, 255, 51], [0, 0, 0, 0]]])


def test_further_pages_are_refused_but_a_preview_is_not():
    for name in ("pages.tif", "frames.webp"):
        smooth().save(name, save_all=True, append_images=[ImageOps.flip(smooth())])
    assert "several pages" in refusal("pages.tif")
    assert "animation" in refusal("frames.webp")
    with tifffile.TiffWriter("in.tif") as file:
        file.write(noise(20, 20))
        file.write(noise(5, 5), subfiletype=1)
    np.testing.assert_array_equal(decoded("in.tif"), noise(20, 20, 1))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_webp_is_lossless_by_default(channels):
    picture = noise(20, 30, channels)
    wanted = Image.fromarray(picture.squeeze()).convert("RGB" if channels % 2 else "RGBA")
    np.testing.assert_array_equal(Image.open(encoded(picture, "out.webp")), wanted)
    wanted.save("lossy.webp")
    np.testing.assert_array_equal(decoded("lossy.webp"), Image.open("lossy.webp"))


def test_sixteen_bits_are_kept_or_else_scaled():
    deep = noise(9, 11, 3, dtype=np.uint16)
    np.testing.assert_array_equal(png_samples(encoded(deep, "out.png")), deep, strict=True)
    np.testing.assert_array_equal(Image.open(encoded(deep, "out.webp")), np.rint(deep / 257))
    assert np.all(samples(Image.open(encoded(np.full((8, 8), 25700, "u2"), "out.jpg"))) == 100)


def test_a_float_of_one_is_white():
    values = np.float32([[-1, 0, 0.2, 1, 7, np.nan]])
    np.testing.assert_array_equal(Image.open(encoded(values, "out.png")), [[0, 0, 51, 255, 255, 0]])
    np.testing.assert_array_equal(tifffile.imread(encoded(values, "out.tif")), values)


@pytest.mark.parametrize("name", ["png", "tif", "webp", "npy"])
def test_pipes_carry_every_format_and_content_decides_it(name):
    picture = noise(30, 40, 3)
    data = through_pipes(Path(encoded(picture, f"in.{name}")).read_bytes(), name.upper())
    Path("misnamed.jpg").write_bytes(data)
    np.testing.assert_array_equal(decoded("misnamed.jpg"), picture)


def test_a_pipe_needs_a_format():
    for flags in ([], ["--format", "gif"]):
        assert "--format" in sylvite_filter("", "in.png", "-o", "-", *flags, status=2).stderr


@pytest.mark.parametrize("shape", [(), (5,), (0, 3), (4, 3), (2, 3, 4, 5, 2)])
def test_an_empty_chain_keeps_any_array(shape):
    array = np.array(np.arange(np.prod(shape, dtype=int)).reshape(shape), order="F")
    np.testing.assert_array_equal(np.load(encoded(array, "out.npy")), array, strict=True)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "npy", "flo"])
def test_the_pixel_limit_is_adjustable(suffix):
    name = encoded(noise(10, 20, 2, dtype=np.float32), f"in.{suffix}")
    assert "the limit is 199 pixels" in refusal(name, "--max-pixels", 199)
    sylvite_filter("", name, "-o", "out.npy", "--max-pixels", 200)


def test_a_header_that_claims_too_much_is_refused():
    data = bytearray(Path(encoded(noise(2, 2), "in.png")).read_bytes())
    data[16:24] = struct.pack(">II", 2_000_000_000, 60000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    Path("in.png").write_bytes(data)
    assert "60000 x 2000000000, but the limit is 1073741824 pixels" in refusal("in.png")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_damaged_files_are_read_or_refused_by_name(suffix):
    whole = np.fromfile(encoded(np.asarray(smooth(12, 12)), f"whole.{suffix}"), np.uint8)
    rng = np.random.default_rng(1)
    os.mkdir("in")
    for i in range(200):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=2)] = rng.integers(256, size=2)
        damaged.tofile(f"in/{i}.{suffix}")
    done = sylvite_filter("", "in", "--out-dir", "out", "--max-pixels", 10000, status=1)
    for name in os.listdir("in"):
        assert Path("out", name).exists() != (f"cannot read in/{name}" in done.stderr)
