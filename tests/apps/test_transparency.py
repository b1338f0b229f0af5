"""What a chain does with a picture file's alpha channel, and with bands that are not alpha."""

import numpy as np
import pytest
import tifffile
from picture_files import array_of, converted, refused, through_png
from PIL import Image
from programs import DEVICE, filtered, noise, run

WEIGHING = [
    "warp_affine(matrix=[[0.9, 0.3, 0.5], [-0.3, 0.9, 4]], border=replicate)",
    "warp_perspective(matrix=[[1, 0, 0.5], [0, 1, 0.25], [0.001, 0, 1]], border=reflect)",
    "convolve(row=[0.25, 0.5, 0.25], column=[0.5, 0.5])",
    "convolve(kernel=[[0, -1, 0], [-1, 5, -1], [0, -1, 0]])",
    "unsharp(sigma=2)",
    "median(radius=2)",
    "erode",
    "dilate",
    "close",
    "max_pool(kernel=2)",
    "f32 | avg_pool(kernel=2)",
    "bilateral(sigma_color=2000)",
]
KEEPING = [
    "sobel",
    "sobel(output=dx) | u8",
    "laplacian",
    "harris",
    "harris | u8",
    "convolve(row=[-1, 0, 1])",
    "convolve(kernel=[[-2, -1, 0], [-1, 1, 1], [0, 1, 2]], border=constant)",
    "adaptive_threshold(radius=3, k=-0.1)",
    "normalize(mean=0.9, std=2)",
    "invert",
    "f32 | invert",
    "f32 | threshold",
    "f32 | srgb_to_linear | linear_to_srgb",
    "convert(type=f32) | u8",
    "sobel | levels(white=500) | gamma(gamma=2)",
]


def shape_on_transparent(hidden):
    picture = np.zeros((24, 30, 4), np.uint8)
    picture[..., :3] = hidden
    picture[7:18, 7:21] = (200, 120, 40, 255)
    picture[7, 7:21, 3] = 100
    return picture


@pytest.mark.parametrize("chain", WEIGHING)
def test_a_shape_keeps_its_colour_at_its_edge(chain):
    result = through_png(chain, shape_on_transparent(noise(24, 30, 3)))
    visible = result[result[..., 3] > 0]
    assert len(visible) > 20
    np.testing.assert_array_equal(np.unique(visible[:, :3], axis=0), [[200, 120, 40]])


@pytest.mark.parametrize("chain", [*WEIGHING, *KEEPING, "gaussian_blur(sigma=1)", "guided_filter"])
def test_an_opaque_picture_gives_what_it_would_without_alpha(chain):
    picture = noise(20, 26, 3)
    wanted = through_png(chain, picture)
    got = through_png(chain, np.dstack([picture, np.full((20, 26), 255, np.uint8)]))
    assert got[..., 3].min() == 255
    np.testing.assert_allclose(got[..., :3], wanted, rtol=0, atol=1)


@pytest.mark.parametrize("chain", KEEPING)
def test_alpha_is_kept_and_what_it_hides_is_not_seen(chain):
    dark, light = (through_png(chain, shape_on_transparent(hidden)) for hidden in (0, 255))
    np.testing.assert_array_equal(dark[..., 3], shape_on_transparent(0)[..., 3])
    np.testing.assert_array_equal(dark[dark[..., 3] > 0], light[dark[..., 3] > 0])


def test_alpha_follows_a_cast_to_the_new_white():
    Image.fromarray(np.full((2, 2, 4), (9, 9, 9, 51), np.uint8)).save("in.png")
    np.testing.assert_array_equal(array_of("in.png", chain="u16")[0, 0], [9, 9, 9, 51 * 257])


@pytest.mark.parametrize("channels", [2, 4])
def test_a_blurring_kernel_is_weighted_as_box_blur_is(channels):
    picture = noise(20, 26, channels)
    blurred = through_png("box_blur(radius=1)", picture)
    kernel = "row=[1/3, 1/3, 1/3], column=[1/3, 1/3, 1/3]"
    np.testing.assert_allclose(through_png(f"convolve({kernel})", picture), blurred, atol=1)
    dimmed = through_png("convolve(row=[1/6, 1/6, 1/6], column=[1/3, 1/3, 1/3])", picture)
    np.testing.assert_allclose(dimmed, blurred * ([0.5] * (channels - 1) + [1]), atol=1)


def test_a_warp_pads_every_channel_with_its_value():
    moved = through_png("warp_affine(matrix=[[1, 0, 3.5], [0, 1, 0]], value=114)", noise(8, 8, 4))
    assert np.all(moved[:, :3] == 114)


def test_a_flow_field_warps_with_weights_too():
    Image.fromarray(shape_on_transparent(0)).save("in.png")
    np.save("flow.npy", np.full((24, 30, 2), 0.5, np.float32))
    run("sylvite-filter", "warp", "in.png", "flow.npy", "-o", "out.npy", "--device", DEVICE)
    result = np.load("out.npy")
    assert np.all(result[result[..., 3] > 0][:, :3] == (200, 120, 40))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [2, 4])
def test_gray_lays_the_picture_over_white(channels, dtype):
    picture = noise(9, 11, channels, dtype=dtype)
    white = 1 if dtype == "f4" else np.iinfo(dtype).max
    kind = "rgb" if channels == 4 else "minisblack"
    tifffile.imwrite("in.tif", picture, photometric=kind, extrasamples=["unassalpha"])
    alpha = picture[..., -1:] / white
    wanted = filtered("gray", picture[..., :-1] * alpha + white * (1 - alpha))
    got = array_of("in.tif", chain="gray")
    np.testing.assert_allclose(got, wanted, atol=1e-6 if dtype == "f4" else 1)


def test_an_array_has_no_alpha():
    array = noise(9, 11, 4)
    for chain in ("sobel", "median", "unsharp", WEIGHING[0]):
        alone = filtered(chain, array[..., :3].copy())
        np.testing.assert_array_equal(filtered(chain, array)[..., :3], alone)
    np.testing.assert_array_equal(filtered("gray", array), filtered("gray", array[..., :3].copy()))


@pytest.mark.parametrize(
    ("photometric", "channels", "extras"),
    [("rgb", 4, (0,)), ("minisblack", 2, (0,)), ("minisblack", 6, (0,) * 5), ("rgb", 6, (0,) * 3)],
)
def test_an_unspecified_band_is_data_and_keeps_its_tag(photometric, channels, extras):
    bands = noise(12, 14, channels, dtype=np.uint16)
    options = {"photometric": photometric, "planarconfig": "contig", "extrasamples": extras}
    tifffile.imwrite("in.tif", bands, **options)
    chain = "resize(scale=0.7) | invert"
    with tifffile.TiffFile(converted(chain, "in.tif", "out.tif")) as result:
        assert result.pages[0].extrasamples == extras
        np.testing.assert_array_equal(result.asarray(), filtered(chain, bands))


def test_alpha_between_bands_weighs_only_the_colours():
    bands = np.dstack([shape_on_transparent(9), noise(24, 30)])
    tifffile.imwrite("in.tif", bands, photometric="rgb", planarconfig="contig", extrasamples=(2, 0))
    with tifffile.TiffFile(converted("resize(scale=0.6)", "in.tif", "out.tif")) as file:
        assert file.pages[0].extrasamples == (2, 0)
        result = file.asarray()
    assert np.all(result[result[..., 3] > 0][:, :3] == (200, 120, 40))
    np.testing.assert_allclose(result[..., 4], filtered("resize(scale=0.6)", noise(24, 30)), atol=1)


def test_a_band_of_data_does_not_become_a_pngs_alpha():
    bands = noise(5, 6, 4)
    tifffile.imwrite("in.tif", bands, photometric="rgb", extrasamples=["unspecified"])
    done = run("sylvite-filter", "", "in.tif", "-o", "out.png")
    assert "out.png is written without 1 of 4 channels" in done.stderr
    np.testing.assert_array_equal(Image.open("out.png"), bands[..., :3])
    assert "would be lost" in refused("", "in.tif", "in.tif", "--format", "png")


def test_a_flow_field_is_no_picture_with_alpha():
    Image.fromarray(noise(32, 32, 3)).save("a.png")
    done = run("sylvite-filter", "flow", "a.png", "a.png", "-o", "out.png", status=1)
    assert "measurements" in done.stderr


@pytest.mark.parametrize(
    "chain", ["unsharp | convolve(row=[1, 1]) | sobel | invert", "median | gray"]
)
def test_strips_give_the_whole_pictures_result(chain):
    tifffile.imwrite("in.tif", noise(1500, 803, 4), photometric="rgb")
    whole = array_of("in.tif", chain=f"flip | flip | {chain}")
    np.testing.assert_array_equal(array_of("in.tif", chain=chain), whole)
