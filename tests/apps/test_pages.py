"""Files of several pages, frames or views lose none of them in silence."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from picture_files import array_of, converted, refused, smooth
from PIL import Image, ImageSequence
from programs import noise, run

STACK = noise(5, 20, 36, dtype=np.uint16)
STACKS = {
    "pages": {},
    "imagej": {"imagej": True},
    "imagej in one directory": {"imagej": True, "truncate": True, "byteorder": ">"},
    "tifffile in one directory": {"truncate": True},
    "volume": {"volumetric": True},
    "compressed volume": {"volumetric": True, "compression": "zlib", "rowsperstrip": 8},
    "tiled volume": {"volumetric": True, "tile": (2, 16, 16)},
}


@pytest.mark.parametrize("form", STACKS)
def test_a_stack_goes_whole_to_tiff_and_by_the_page_elsewhere(form):
    tifffile.imwrite("in.tif", STACK, photometric="minisblack", **STACKS[form])
    assert "several pages" in refused("", "in.tif", "out.npy")
    np.testing.assert_array_equal(array_of("in.tif", "--page", 3)[..., 0], STACK[3])
    assert "pages count from 0, and it has 5" in refused("", "in.tif", "out.npy", "--page", 5)
    assert "would be lost" in refused("", "in.tif", "in.tif", "--page", 0)
    for chain, wanted in [("flip", STACK[..., ::-1]), ("crop(top=2)", STACK[:, 2:, ::-1])]:
        np.testing.assert_array_equal(tifffile.imread(converted(chain, "in.tif", "in.tif")), wanted)


def test_imagejs_axes_are_kept():
    stack = noise(2, 3, 8, 9)
    tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "ZCYX", "spacing": 2.5})
    with tifffile.TiffFile(converted("crop(top=1)", "in.tif", "out.tif")) as file:
        assert file.series[0].axes == "ZCYX" and file.imagej_metadata["spacing"] == 2.5
        np.testing.assert_array_equal(file.asarray(), stack[:, :, 1:])
    with tifffile.TiffFile(converted("", "in.tif", "out.tif", "--page", 1)) as file:
        assert not file.is_imagej


def test_a_stack_that_is_cut_short_is_refused():
    for form in ("imagej in one directory", "pages"):
        tifffile.imwrite("in.tif", STACK, photometric="minisblack", **STACKS[form])
        Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:-2000])
        assert "truncated" in refused("", "in.tif", "out.tif")


def test_pages_may_differ_and_pass_through_pipes():
    pages = [smooth(), smooth(9, 30).convert("1"), smooth(20, 10).convert("P")]
    pages[0].save("in.tif", save_all=True, append_images=pages[1:], compression="tiff_lzw")
    words = ["rotate", "-", "-o", "-", "--format", "tif"]
    done = run("sylvite-filter", *words, input=Path("in.tif").read_bytes(), text=False)
    Path("out.tif").write_bytes(done.stdout)
    results = [page.copy() for page in ImageSequence.Iterator(Image.open("out.tif"))]
    for got, page in zip(results, pages, strict=True):
        np.testing.assert_array_equal(got, np.rot90(page), strict=True)


@pytest.mark.parametrize("below", [False, True])
def test_the_picture_is_read_and_not_its_preview(below):
    picture = noise(32, 32, 3)
    with tifffile.TiffWriter("in.tif") as file:
        file.write(picture[::8, ::8], subfiletype=1, subifds=int(below))
        file.write(picture)
    np.testing.assert_array_equal(array_of("in.tif"), picture)


def frames_with_a_moving_patch(mode):
    frames = [np.array(smooth().convert(mode)) for _ in range(4)]
    for i, frame in enumerate(frames):
        frame[5 * i : 5 * i + 9, 7:20] = 255 - 40 * i
    return [Image.fromarray(frame) for frame in frames]


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("in.png", "RGB", {}),
        ("in.png", "RGBA", {"disposal": 2}),
        ("in.png", "L", {}),
        ("in.png", "RGBA", {"disposal": 1}),
        ("in.png", "RGB", {"default_image": True}),
        ("in.webp", "RGB", {"lossless": True}),
        ("in.webp", "RGBA", {"lossless": True}),
    ],
)
def test_an_animation_is_read_by_the_frame(name, mode, options):
    frames = frames_with_a_moving_patch(mode)
    frames[0].save(name, save_all=True, append_images=frames[1:], **options)
    shown = [frame.convert(mode) for frame in ImageSequence.Iterator(Image.open(name))]
    shown = shown[options.get("default_image", 0) :]
    assert f"animation of {len(shown)} frames" in refused("", name, "out.png")
    assert "frames would be lost" in refused("", name, name, "--page", 0)
    for i, frame in enumerate(shown):
        got = Image.open(converted("", name, "out.png", "--page", i))
        np.testing.assert_array_equal(got.convert(mode), frame)


def test_a_frame_is_blended_over_the_one_before():
    lower, upper = (Image.fromarray(noise(9, 11, 4, seed=seed)) for seed in (1, 2))
    lower.save("in.png", save_all=True, append_images=[upper], blend=1)
    wanted = Image.alpha_composite(lower, upper)
    np.testing.assert_allclose(array_of("in.png", "--page", 1), wanted, rtol=0, atol=1)


def test_a_jpegs_second_view_can_be_read_and_is_not_overwritten():
    views = [smooth(), smooth(24, 32)]
    views[0].save("in.jpg", format="MPO", save_all=True, append_images=views[1:])
    before = Path("in.jpg").read_bytes()
    assert "2 views would be lost" in refused("flip", "in.jpg", "in.jpg")
    assert Path("in.jpg").read_bytes() == before
    for flags, view in zip(
        [(), ("--page", 1)], ImageSequence.Iterator(Image.open("in.jpg")), strict=True
    ):
        np.testing.assert_array_equal(array_of("in.jpg", *flags), view)


def test_other_content_is_not_overwritten():
    smooth().save("in.jpg", xmp=b'<x GCamera:MotionPhoto="1"/>')
    assert "a video" in refused("flip", "in.jpg", "in.jpg")
    with tifffile.TiffWriter("in.tif") as file:
        file.write(noise(8, 8))
        file.write(noise(8, 8) > 9, subfiletype=4, photometric="mask")
    assert "a transparency mask" in refused("flip", "in.tif", "in.tif")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "npy"])
def test_one_picture_is_page_zero(suffix):
    smooth().save("first.png")
    name = converted("", "first.png", f"in.{suffix}")
    np.testing.assert_array_equal(array_of(name, "--page", 0), array_of(name))
    assert "and it has 1" in refused("", name, "out.npy", "--page", 1)
