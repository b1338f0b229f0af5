"""A thumbnail is shrunk while it is decoded and turned afterwards, and is still the picture's."""

import io
from pathlib import Path

import cv2
import numpy as np
import pytest
from picture_files import array_of
from PIL import Image, ImageDraw
from programs import filtered, noise, run

# Just over the megapixel from which a JPEG is shrunk, and no multiple of 2, 4 or 8.
HEIGHT, WIDTH = 907, 1201


def speckle(side, height=HEIGHT, width=WIDTH):
    coarse = noise(height // side, width // side, 3)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def grainy():
    """Detail at every scale, as in a photograph."""
    layers = [speckle(side) * share for side, share in [(100, 0.5), (20, 0.3), (5, 0.1), (1, 0.05)]]
    return np.uint8(sum(layers))


def print_of(size, ink, paper):
    line = Image.new("RGB", (WIDTH, size * 5 // 4), paper)
    ImageDraw.Draw(line).text((3, 0), "Fine print, line on line. " * 12, ink, font_size=size)
    rows = [np.roll(line, 37 * i, axis=1) for i in range(HEIGHT // line.height + 1)]
    return np.concatenate(rows)[:HEIGHT]


def save(picture, name="in.jpg", orientation=1, mode="RGB", **options):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(picture).convert(mode).save(name, exif=exif, **{"quality": 90, **options})


def thumbnail(chain, *flags, name="in.jpg"):
    run("sylvite-filter", chain, name, "-o", "small.npy", *flags)
    return np.load("small.npy")


def errors(chains, name="in.jpg"):
    """For each chain, how far it is from the same chain on the whole upright picture."""
    whole = array_of(name)
    found = {}
    for chain in chains:
        got, wanted = thumbnail(chain, name=name), filtered(chain, whole, device="cpu")
        assert got.shape == wanted.shape and got.dtype == wanted.dtype, chain
        found[chain] = np.abs(got - np.float64(wanted))
    return found


# Each scale's largest thumbnail is among them, which has the largest error.
SIZES = [f"resize(fit={side})" for side in (15, 30, 57, 115, 119, 200)]
FILTERS = [
    "resize(fit=119, method=lanczos)",
    "resize(fit=59, method=bicubic)",
    "resize(fit=49, method=area)",
]
PICTURES = {
    "grainy": grainy,
    "white noise": lambda: noise(HEIGHT, WIDTH, 3),
    "black or white noise": lambda: noise(HEIGHT, WIDTH, 3) // 128 * 255,
    "fine speckle": lambda: speckle(3),
    "speckle": lambda: speckle(8),
    "small print": lambda: print_of(10, "black", "white"),
    "red print": lambda: print_of(20, "red", "black"),
}


@pytest.mark.parametrize("quality", [50, 92])
@pytest.mark.parametrize("picture", PICTURES)
def test_a_thumbnail_is_within_a_level_of_the_full_decodes(picture, quality):
    save(PICTURES[picture](), quality=quality)
    for chain, error in errors(SIZES + FILTERS).items():
        assert error.mean() < 1, chain


@pytest.mark.parametrize(
    "options",
    [
        {"subsampling": "4:4:4"},
        {"subsampling": "4:2:2"},
        {"progressive": True},
        {"restart_marker_blocks": 7},
        {"mode": "L"},
        {"mode": "CMYK"},
    ],
    ids=str,
)
def test_every_kind_of_jpeg_gives_its_thumbnail(options):
    save(grainy(), orientation=6, **options)
    found = errors(SIZES)
    assert max(error.mean() for error in found.values()) < 0.5
    # Some rounding differs only if the picture was shrunk while it was decoded.
    assert (found[SIZES[2]].mean() > 0.02) == (options.get("mode") != "CMYK")


@pytest.mark.parametrize("sampling", ["411", "440"])
def test_uneven_sampling_of_colour_is_allowed_for(sampling):
    factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
    cv2.imwrite("in.jpg", speckle(12), [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor])
    assert max(error.mean() for error in errors(SIZES).values()) < 1


CHAINS = [
    "resize(fit=[60, 45], enlarge=false)",
    "resize(scale=0.02)",
    "resize(size=[40, 70]) | flip",
    "resize(shorter=45) | crop(size=45, at=center)",
    "crop(top=3, left=101, bottom=50) | gray | crop(right=13, top=6) | resize(fit=48)",
    "letterbox(size=[50, 64], value=9)",
]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_nothing_moves_in_any_orientation(orientation):
    # Here a shift of one stored pixel would be an error of several levels.
    save(speckle(40) // 2 + 64, orientation=orientation, subsampling="4:4:4", quality=95)
    for chain, error in errors(CHAINS).items():
        assert error.max() <= 2 and 0.02 < error.mean() < 0.5, chain


@pytest.mark.parametrize("orientation", range(2, 9))
def test_any_format_is_turned_after_it_is_shrunk(orientation):
    name = f"in.{['png', 'tif', 'webp'][orientation % 3]}"
    save(noise(131, 203, 3), name, orientation, **({"quality": None} if "tif" in name else {}))
    more = ["srgb_to_linear | resize(fit=40, antialias=false) | linear_to_srgb | convert(type=u8)"]
    for chain, error in errors(CHAINS + more, name).items():
        # The two passes of a resize change places, which may break a tie the other way.
        assert error.max() <= 1 and error.mean() < 0.02, chain


def test_alpha_and_density_survive_turning_afterwards():
    picture = noise(90, 140, 4)
    save(picture, "turned.png", 6, "RGBA", dpi=(200, 100))
    save(np.rot90(picture, -1), "upright.png", 1, "RGBA", dpi=(100, 200))
    for chain in ["resize(scale=[0.5, 0.25])", "letterbox(size=30, value=80)"]:
        for name in ["turned", "upright"]:
            run("sylvite-filter", chain, f"{name}.png", "-o", f"small {name}.png")
        got, wanted = Image.open("small turned.png"), Image.open("small upright.png")
        assert got.info["dpi"] == wanted.info["dpi"]
        np.testing.assert_allclose(got, wanted, atol=1)


def test_other_chains_get_every_pixel():
    save(grainy())
    chains = [
        "resize(fit=50, method=nearest)",
        "resize(fit=50, antialias=false)",
        "resize(size=[40, 900])",
        "srgb_to_linear | resize(fit=50)",
        "threshold(value=100) | resize(fit=50)",
        "sobel | resize(fit=50)",
    ]
    for chain, error in errors(chains).items():
        assert error.max() == 0, chain
    wanted = filtered(SIZES[2], array_of("in.jpg"), device="cpu")
    assert np.array_equal(thumbnail(SIZES[2], "--full-decode"), wanted)


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
def test_threads_and_pipes_change_nothing(subsampling):
    save(grainy(), orientation=8, subsampling=subsampling)
    for chain in [*SIZES, "crop(top=500, right=333) | resize(fit=40)", "resize(size=1)"]:
        wanted = thumbnail(chain, "--threads", 1)
        assert np.array_equal(thumbnail(chain, "--threads", 3), wanted), chain
        flags = ["-o", "-", "--format", "npy", "--threads", 2]
        done = run(
            "sylvite-filter", chain, "-", *flags, input=Path("in.jpg").read_bytes(), text=False
        )
        assert np.array_equal(np.load(io.BytesIO(done.stdout)), wanted), chain


@pytest.mark.parametrize(
    "options",
    [
        {"quality": 100, "subsampling": "4:4:4"},
        {"quality": 20},
        {"optimize": True},
        {"optimize": True, "quality": 100, "mode": "L"},
        {"mode": "CMYK"},
        {"restart_marker_blocks": 7},
        {"restart_marker_rows": 1, "subsampling": "4:2:2"},
    ],
    ids=str,
)
def test_a_decoder_that_starts_far_down_gives_the_same_pixels(options):
    picture = grainy()
    picture[::2, :400] = noise(HEIGHT, 400, 3)[::2]
    picture[600:750] = 255
    save(picture, **options)
    whole = array_of("in.jpg")
    for top in (0, 97, 416, 700):
        chain = f"crop(top={top}) | resize(scale=0.3)"
        wanted = filtered(chain, whole, device="cpu")
        assert np.array_equal(thumbnail(chain, "--threads", 2), wanted), top


@pytest.mark.parametrize("share", [0.2, 0.8, 0.9999])
@pytest.mark.parametrize("chain", [SIZES[2], "crop(height=300) | resize(fit=200)"])
def test_a_truncated_jpeg_gives_no_thumbnail(chain, share):
    save(grainy())
    data = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(data[: int(share * len(data))])
    done = run("sylvite-filter", chain, "in.jpg", "-o", "out.png", "--threads", 2, status=1)
    assert "cannot read in.jpg: it is truncated" in done.stderr
    assert not Path("out.png").exists()
