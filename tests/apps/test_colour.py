"""A result looks as its input did to a viewer that manages colour."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from picture_files import array_of, as_seen, converted
from PIL import Image, ImageCms, PngImagePlugin
from programs import noise

FORMATS = ["out.png", "out.jpg", "out.tif", "out.webp"]
ADOBE_TO_SRGB = np.array([[1.3983, -0.3983, 0], [0, 1, 0], [0, -0.0429, 1.0429]])
XYZ_D50_TO_SRGB = np.array(
    [
        [3.1338561, -1.6168667, -0.4906146],
        [-0.9787684, 1.9161415, 0.033454],
        [0.0719453, -0.2289914, 1.4052427],
    ]
)


def encoded(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def save_png(picture, **chunks):
    info = PngImagePlugin.PngInfo()
    for name, values in chunks.items():
        info.add(name.encode(), b"".join(struct.pack(">I", round(v * 1e5)) for v in values))
    picture.save("in.png", pnginfo=info)


@pytest.mark.parametrize("result", FORMATS)
@pytest.mark.parametrize(
    ("mode", "chain"), [("RGB", "flip"), ("L", ""), ("RGB", "gray"), ("P", "")]
)
def test_a_pngs_gamma_is_kept(mode, chain, result):
    save_png(Image.new("RGB", (16, 16), (51, 51, 51)).convert(mode), gAMA=[1])
    np.testing.assert_allclose(as_seen(converted(chain, "in.png", result)), encoded(0.2), atol=2)


def test_a_pngs_chromaticities_are_kept():
    colour = (90, 160, 70)
    adobe = [0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06]
    save_png(Image.new("RGB", (4, 4), colour), gAMA=[1 / 1.8], cHRM=adobe)
    wanted = encoded(ADOBE_TO_SRGB @ (np.array(colour) / 255) ** 1.8)
    np.testing.assert_allclose(as_seen(converted("", "in.png", "out.tif"))[0, 0], wanted, atol=2)


def test_the_chunks_of_srgb_need_no_profile():
    srgb = [0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06]
    save_png(Image.fromarray(noise(4, 4, 3)), gAMA=[0.45455], cHRM=srgb)
    assert "icc_profile" not in Image.open(converted("", "in.png", "out.png")).info


def test_a_pngs_numbered_colour_space_is_kept_until_it_is_left():
    info = PngImagePlugin.PngInfo()
    info.add(b"cICP", bytes([9, 16, 0, 1]))
    Image.fromarray(noise(4, 4, 3)).save("in.png", pnginfo=info)
    for chain, count in [("flip", 1), ("srgb_to_linear", 0)]:
        data = Path(converted(chain, "in.png", "out.png")).read_bytes()
        assert data.count(b"cICP\x09\x10\0\1") == count


@pytest.mark.parametrize("result", FORMATS)
@pytest.mark.parametrize("flags", [(), ("--metadata", "none")])
def test_adobe_rgb_that_only_exif_marks_gains_a_profile(flags, result):
    colour = (110, 160, 70)
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0xA001: 0xFFFF, 0xA005: {1: "R03"}})
    Image.new("RGB", (16, 16), colour).save("in.jpg", exif=exif, quality=100)
    wanted = encoded(ADOBE_TO_SRGB @ (np.array(colour) / 255) ** 2.2)
    np.testing.assert_allclose(
        as_seen(converted("", "in.jpg", result, *flags))[8, 8], wanted, atol=4
    )


def press_profile():
    """An ICC profile with one table, which has a made-up Lab colour for each mix of full inks."""
    lab = [(100, 0, 0), (88, -6, 90), (50, 70, -5), (46, 66, 45)]
    lab += [(57, -35, -48), (52, -60, 25), (26, 20, -44), (21, 0, 0)]
    table = bytes(
        v
        for lightness, a, b in lab
        for v in (lightness * 255 // 100, a + 128, b + 128, 20, 128, 128)
    )
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    ramp = bytes(range(256))
    lut = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + ramp * 4 + table + ramp * 3
    body = struct.pack(">I4sII", 1, b"A2B0", 144, len(lut)) + lut
    head = struct.pack(
        ">I4xI12s12x4s28x3i",
        128 + len(body),
        0x02100000,
        b"prtrCMYKLab ",
        b"acsp",
        63190,
        65536,
        54061,
    )
    return head.ljust(128, b"\0") + body


@pytest.mark.parametrize("name", ["in.jpg", "in.tif", "deep.tif"])
def test_cmyk_follows_its_profile(name):
    inks = Image.frombytes("CMYK", (4, 3), noise(3, 4, 4).tobytes()).resize((32, 24))
    profile = press_profile()
    if name == "deep.tif":
        deep = np.asarray(inks).astype(np.uint16) * 257
        tifffile.imwrite(name, deep, photometric="separated", iccprofile=profile)
    else:
        inks.save(name, icc_profile=profile)
        inks = Image.open(name)
    srgb = ImageCms.createProfile("sRGB")
    wanted = ImageCms.profileToProfile(inks, io.BytesIO(profile), srgb, outputMode="RGB")
    np.testing.assert_allclose(as_seen(converted("", name, "out.png")), wanted, atol=2)
    assert np.abs(np.asarray(inks.convert("RGB")) - as_seen("out.png")).max() > 30


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("planar", [False, True])
def test_cmyk_without_a_profile_multiplies_and_keeps_its_alpha(dtype, planar):
    inks = noise(7, 9, 5, dtype=dtype)
    white = np.iinfo(dtype).max
    tifffile.imwrite(
        "in.tif",
        np.moveaxis(inks, -1, 0) if planar else inks,
        photometric="separated",
        planarconfig="separate" if planar else "contig",
        extrasamples=["unassalpha"],
    )
    light = 1 - inks / white
    wanted = np.dstack([white * light[..., :3] * light[..., 3:4], inks[..., 4]])
    got = array_of("in.tif")
    assert got.dtype == dtype
    np.testing.assert_allclose(got, wanted, rtol=0, atol=0.51)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
def test_lab_becomes_srgb(photometric, dtype):
    lab = np.array(
        [[[100, 0, 0], [0, 0, 0], [60, 0, 0], [40, 50, 30], [80, -30, 40], [60, 10, -50]]]
    )
    white = np.iinfo(dtype).max
    step = (white + 1) // 256
    offset = 128 if photometric == "icclab" else 0
    stored = np.dstack(
        [np.rint(lab[..., 0] * white / 100), (lab[..., 1:] + offset) * step % (white + 1)]
    )
    tifffile.imwrite("in.tif", stored.astype(dtype), photometric=photometric)
    f = (lab[..., :1] + 16) / 116 + lab[..., [1, 0, 2]] * [1 / 500, 0, -1 / 200]
    xyz = np.where(f > 6 / 29, f**3, (f - 4 / 29) * 108 / 841) * [0.96422, 1, 0.82521]
    got = array_of("in.tif") / white * 255
    np.testing.assert_allclose(got, encoded(xyz @ XYZ_D50_TO_SRGB.T), rtol=0, atol=1)
