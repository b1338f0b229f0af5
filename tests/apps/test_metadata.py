"""Which metadata a result inherits."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from picture_files import SRGB, converted, smooth
from PIL import Image, IptcImagePlugin, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational
from programs import noise, run

SUFFIXES = ["jpg", "png", "tif", "webp"]
EXIF, GPS = 0x8769, 0x8825
MAIN = {271: "Maker", 272: "Model 1", 306: "2021:02:03 04:05:06", 315: "Author", 33432: "Rights"}
TAKEN = {0x9003: "2020:01:02 03:04:05", 0x829A: IFDRational(1, 250), 0x8827: 400}
PLACE = {1: "N", 2: (IFDRational(48), IFDRational(51), IFDRational(2979, 100))}
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="rdf"><rdf:Description
 xmlns:dc="dc" xmlns:tiff="tiff" xmlns:xmp="xmp" tiff:Orientation="6" xmp:Label="A &amp; B">
 <dc:creator><rdf:Seq><rdf:li>First</rdf:li><rdf:li>Second</rdf:li></rdf:Seq></dc:creator>
 <xmp:Thumbnails><rdf:Alt><rdf:li>PREVIEW</rdf:li></rdf:Alt></xmp:Thumbnails>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def save_photo(name, orientation=1, endian="<"):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({**MAIN, 274: orientation})
    exif[EXIF] = {**TAKEN, 0xA002: 56, 0xA003: 40}
    exif[GPS] = PLACE
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP)
    if name.endswith("tif"):
        exif[700] = XMP.encode()
    smooth().save(name, exif=exif.tobytes(), xmp=XMP.encode(), pnginfo=text, icc_profile=SRGB)
    return name


def directories(name):
    with Image.open(name) as picture:
        exif = picture.getexif()
        return dict(exif), dict(exif.get_ifd(EXIF)), dict(exif.get_ifd(GPS))


def dpi_of(name):
    if name.endswith("webp"):
        return [float(directories(name)[0][tag]) for tag in (282, 283)]
    return [float(value) for value in Image.open(name).info["dpi"]]


def with_segment(name, marker, content):
    data = Path(name).read_bytes()
    segment = bytes([0xFF, marker]) + struct.pack(">H", len(content) + 2) + content
    Path(name).write_bytes(data[:2] + segment + data[2:])


@pytest.mark.parametrize("result", SUFFIXES)
@pytest.mark.parametrize("source", SUFFIXES)
def test_date_camera_and_rights_are_kept_but_not_the_location(source, result):
    save_photo(f"in.{source}", orientation=6, endian=">" if source == "jpg" else "<")
    main, taken, place = directories(converted("crop(top=6)", f"in.{source}", f"out.{result}"))
    assert MAIN.items() <= main.items() and 274 not in main
    assert taken == {**TAKEN, 0xA002: 40, 0xA003: 50}
    assert not place and b"xmpmeta" not in Path(f"out.{result}").read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("stem", "flags"), [("in", ()), ("out", ("--metadata", "all"))])
def test_location_and_xmp_are_kept_in_place_or_when_asked(stem, flags, suffix):
    result = converted("flip", save_photo(f"in.{suffix}"), f"{stem}.{suffix}", *flags)
    assert directories(result)[2] == PLACE
    data = Path(result).read_bytes()
    assert b'xmp:Label="A &amp; B"' in data and b"<rdf:li>Second" in data
    assert b"PREVIEW" not in data and b"tiff:Orientation" not in data


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_none_leaves_only_the_colour(suffix):
    name = converted("", save_photo(f"in.{suffix}"), f"in.{suffix}", "--metadata", "none")
    data = Path(name).read_bytes()
    assert not any(word in data for word in (b"Author", b"2020:", b"xmpmeta", b"First"))
    assert Image.open(name).info["icc_profile"] == SRGB


def test_a_file_that_is_piped_over_itself_counts_as_replaced():
    with open(save_photo("in.jpg"), "rb") as file:
        run("sylvite-filter", "flip", "-", "-o", "in.jpg", stdin=file)
    assert directories("in.jpg")[2] == PLACE


def test_no_preview_is_carried_over():
    preview = io.BytesIO()
    smooth(8, 8).save(preview, "JPEG", comment="PREVIEW")
    preview = preview.getvalue()

    def directory(entries, following):
        table = b"".join(struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + table + struct.pack("<I", following)

    # The main directory is at 8, the preview's at 38, EXIF's at 68, and the preview at 86.
    block = b"II*\0\x08\0\0\0" + directory([(315, 2, 2, ord("A")), (EXIF, 4, 1, 68)], 38)
    block += directory([(513, 4, 1, 86), (514, 4, 1, len(preview))], 0)
    block += directory([(0x927C, 7, len(preview), 86)], 0) + preview
    smooth().save("in.jpg", exif=b"Exif\0\0" + block)
    resource = b"8BIM\4\x0c\0\0" + struct.pack(">I", len(preview)) + preview
    with_segment("in.jpg", 0xED, b"Photoshop 3.0\0" + resource)
    converted("crop(top=9)", "in.jpg", "in.jpg")
    assert directories("in.jpg")[0][315] == "A"
    assert b"PREVIEW" not in Path("in.jpg").read_bytes()


def test_iptc_and_comments_stay_in_place_and_their_credits_travel():
    smooth().save("in.jpg", comment="A comment", xmp=XMP.encode())
    iptc = b"\x1c\2\x5a\0\4City" + b"\x1c\2\x74\0\6Rights"
    with_segment("in.jpg", 0xED, b"Photoshop 3.0\0" + b"8BIM\4\4\0\0\0\0\0\x14" + iptc)
    main = directories(converted("", "in.jpg", "out.jpg"))[0]
    assert (main[315], main[33432]) == ("First; Second", "Rights")
    assert b"City" not in Path("out.jpg").read_bytes()
    assert iptc in Path(converted("", "in.jpg", "out.tif", "--metadata", "all")).read_bytes()
    replaced = Image.open(converted("flip", "in.jpg", "in.jpg"))
    assert IptcImagePlugin.getiptcinfo(replaced)[2, 90] == b"City"
    assert replaced.info["comment"] == b"A comment"


def test_a_pngs_text_is_found_after_its_pixels_too():
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    exif = Image.Exif()
    exif[274] = 6
    smooth().save("in.png")
    data = Path("in.png").read_bytes()
    late = chunk(b"tEXt", b"Author\0Ren\xe9e") + chunk(b"tEXt", b"Place\0Here")
    Path("in.png").write_bytes(data[:-12] + late + chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:])
    result = Image.open(converted("", "in.png", "out.png"))
    assert result.text == {"Author": "Renée"} and result.size == (40, 56)
    assert Image.open(converted("", "in.png", "in.png")).text["Place"] == "Here"


@pytest.mark.parametrize("result", SUFFIXES)
@pytest.mark.parametrize("source", ["jpg", "png", "tif"])
def test_density_is_kept(source, result):
    smooth().save(f"in.{source}", dpi=(204, 98))
    got = dpi_of(converted("gray | threshold", f"in.{source}", f"out.{result}"))
    np.testing.assert_allclose(got, [204, 98], atol=0.02)


@pytest.mark.parametrize(
    ("chain", "wanted"),
    [
        ("crop(top=3) | pad(pads=2) | flip", [200, 100]),
        ("rotate", [100, 200]),
        ("resize(scale=[2, 1])", [200, 200]),
        ("resize(size=[10, 28]) | rotate(turns=-1)", [25, 100]),
        ("resize(fit=[20, 100])", [100, 50]),
        ("resize(fit=9000, enlarge=false) | crop(size=5, at=center)", [200, 100]),
        ("resize(shorter=10)", [50, 25]),
        ("letterbox(size=[20, 100])", [100, 50]),
        ("max_pool(kernel=4)", [50, 25]),
        ("warp_affine(matrix=[[2, 0, 0], [0, 2, 0]])", [400, 200]),
    ],
)
def test_density_keeps_the_printed_size(chain, wanted):
    smooth().save("in.tif", dpi=(200, 100))
    assert dpi_of(converted(chain, "in.tif", "out.tif")) == wanted


def test_density_turns_with_the_orientation_and_converts_from_centimetres():
    turned = [(274, "H", 1, 6, False)]
    options = {"resolution": (100, 50), "resolutionunit": "centimeter", "extratags": turned}
    tifffile.imwrite("in.tif", noise(5, 6), **options)
    assert dpi_of(converted("", "in.tif", "out.jpg")) == [127, 254]


def test_none_is_made_up():
    smooth().save("in.png")
    assert not Image.open(converted("", "in.png", "out.png")).info
    assert not {"dpi", "exif"} & Image.open(converted("", "in.png", "out.jpg")).info.keys()


GEO = {
    33550: ("d", 3, (30.0, 30.0, 0.0)),
    33922: ("d", 6, (0.0, 0.0, 0.0, 440720.0, 3751320.0, 0.0)),
    34735: ("H", 8, (1, 1, 0, 1, 3072, 0, 1, 32611)),
    34737: ("s", 0, "WGS 84|"),
    42113: ("s", 0, "-9999"),
}


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}])
@pytest.mark.parametrize(
    ("chain", "stays"),
    [
        ("median | f32", True),
        ("crop(bottom=2, right=1)", True),
        ("crop(top=1)", False),
        ("flip", False),
        ("resize(scale=0.5)", False),
    ],
)
def test_geotiff_tags_stay_while_no_pixel_moves(chain, stays, options):
    tags = [(code, *entry, False) for code, entry in GEO.items()]
    tifffile.imwrite("in.tif", noise(8, 8, dtype=np.uint16), extratags=tags, **options)
    with tifffile.TiffFile(converted(chain, "in.tif", "out.tif")) as file:
        got = {tag.code: tag.value for tag in file.pages[0].tags if tag.code in GEO}
    assert got == {code: GEO[code][2] for code in (GEO if stays else [42113])}
    said = run("sylvite-filter", chain, "in.tif", "-o", "in.tif").stderr
    assert ("without its place on the map" in said) != stays


def test_damaged_metadata_is_read_or_refused_by_name():
    rng = np.random.default_rng(1)
    Path("in").mkdir()
    for suffix in SUFFIXES:
        whole = np.fromfile(save_photo(f"whole.{suffix}"), np.uint8)
        start = max(whole.tobytes().find(b"Maker") - 300, 0)
        for i in range(100):
            damaged = whole.copy()
            places = np.minimum(start + rng.integers(600, size=3), len(whole) - 1)
            damaged[places] = rng.integers(256, size=3)
            damaged.tofile(f"in/{i}.{suffix}")
    flags = ["--out-dir", "out", "--metadata", "all", "--max-pixels", 10000]
    done = run("sylvite-filter", "", "in", *flags, status=1)
    for path in Path("in").iterdir():
        assert Path("out", path.name).exists() != (f"skipped {path}" in done.stderr)
