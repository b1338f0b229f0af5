"""canny, prebuilt and in pipelines, equals OpenCV's."""

import cv2
import numpy as np
import pytest
from PIL import Image
from programs import IMAGES, both_ways, filtered, needs_images, noise, piped, run


def texture(*shape, seed=1):
    """Blurred noise, whose edges wander far and vary in strength."""
    x = noise(*shape, seed=seed).astype(np.float32)
    return (
        (128 + 4 * (cv2.GaussianBlur(x, (0, 0), 2) - 128))
        .clip(0, 255)
        .astype(np.uint8)
        .reshape(shape)
    )


def spiral(height, width):
    image = np.zeros((height, width), np.uint8)
    top, left, bottom, right = 4, 4, height - 5, width - 5
    points = [(left, top)]
    while bottom - top > 16 and right - left > 16:
        points += [(right, top), (right, bottom), (left, bottom), (left, top + 8)]
        top, left, bottom, right = top + 8, left + 8, bottom - 8, right - 8
    return cv2.polylines(image, [np.array(points)], False, 20, 2)


def snake(height, width):
    """It runs the whole height, down and up, and slants so that it crosses bands at corners too."""
    turns = range(8, width - 130, 24)
    rows = [(8, height - 9)[:: (-1) ** i] for i in range(len(turns))]
    points = [(x + y // 6, y) for x, ends in zip(turns, rows, strict=True) for y in ends]
    line = cv2.polylines(np.zeros((height, width), np.uint8), [np.array(points)], False, 24, 10)
    return cv2.GaussianBlur(line, (0, 0), 1)


@both_ways
def test_every_size_matches_opencv(apply):
    sides = [(1, 1), (1, 2), (2, 1), (1, 70), (70, 1), (3, 3), (16, 15), (63, 33), (64, 64)]
    for shape in [*sides, (65, 17), (128, 495), (129, 497), (200, 1030)]:
        for x in (noise(*shape), texture(*shape)):
            got = apply("canny(low=40, high=190)", x)
            np.testing.assert_array_equal(got, cv2.Canny(x, 40, 190), str(shape))


@both_ways
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(("aperture", "l2"), [(3, False), (3, True), (5, True), (7, False)])
def test_apertures_norms_and_channels_match_opencv(apply, aperture, l2, channels):
    low, high = (14 ** (aperture // 2 - 1) * threshold for threshold in (50.5, 170.3))
    chain = f"canny(low={low}, high={high}, aperture={aperture}, l2_gradient={str(l2).lower()})"
    # The second has the steepest gradients that there are, and many ties.
    for x in (texture(150, 170, channels), noise(70, 90, channels) // 128 * 255):
        wanted = cv2.Canny(x, low, high, apertureSize=aperture, L2gradient=l2)
        assert 0 < wanted.mean() < 128
        np.testing.assert_array_equal(apply(chain, x), wanted[..., None])


@pytest.mark.parametrize("l2", [False, True])
@pytest.mark.parametrize(("low", "high"), [(0, 0), (0, 900), (200, 60), (90, 90), (5, 1e9)])
def test_any_thresholds_match_opencv(low, high, l2):
    x = noise(140, 150)
    got = filtered(f"canny(low={low}, high={high}, l2_gradient={str(l2).lower()})", x)
    np.testing.assert_array_equal(got, cv2.Canny(x, low, high, L2gradient=l2))


@both_ways
@pytest.mark.parametrize("draw", [spiral, snake])
def test_one_strong_spot_lights_a_chain_of_any_length(apply, draw):
    faint = draw(700, 900)
    assert not apply("canny(low=30, high=300)", faint).any()
    # It brightens gradually towards one corner, so that its edges stay unbroken.
    lit = (faint * (1 + 9 * np.exp(-np.hypot(*np.indices(faint.shape)) / 20))).astype(np.uint8)
    for x in (lit, lit.T.copy()):
        wanted = cv2.Canny(x, 30, 300)
        assert np.count_nonzero(wanted) > 15000
        np.testing.assert_array_equal(apply("canny(low=30, high=300)", x), wanted)


@both_ways
@pytest.mark.parametrize("channels", [1, 3])
def test_images_of_a_batch_stay_apart_in_either_layout(apply, channels):
    x = np.stack([texture(70, 90, channels, seed=seed) for seed in range(3)])
    wanted = np.stack([cv2.Canny(image, 30, 200) for image in x])
    np.testing.assert_array_equal(apply("canny(low=30, high=200)", x), wanted[..., None])
    planes = np.ascontiguousarray(x.transpose(0, 3, 1, 2))
    np.testing.assert_array_equal(
        apply("canny(low=30, high=200, layout=nchw)", planes), wanted[:, None]
    )


@needs_images
@pytest.mark.parametrize("name", ["gray.png", "coffee.png"])
def test_photographs_match_opencv_at_any_thread_count(name):
    x = np.asarray(Image.open(IMAGES / "photos" / name))
    for threads in (1, 2, 7):
        got = filtered("canny(low=20, high=150)", x, flags=["--threads", threads])
        np.testing.assert_array_equal(got.squeeze(), cv2.Canny(x, 20, 150))


def test_it_joins_other_operators_and_takes_params():
    text = """input x: u8[h, w, 3]
        param high: f32 = 120
        output y = x | gray | gaussian_blur(sigma=1) | canny(low=30, high=high) | invert"""
    x = texture(100, 130, 3)
    soft = piped(text.partition(" | canny")[0], x)
    np.testing.assert_array_equal(piped(text, x)[..., 0], 255 - cv2.Canny(soft, 30, 120))


def test_a_picture_is_laid_over_white():
    x = np.dstack([texture(60, 80, 3), np.zeros((60, 80), np.uint8)])
    x[20:40, 20:60] = [0, 0, 0, 255]
    x[45:55, 20:60] = 255
    Image.fromarray(x).save("in.png")
    run("sylvite-filter", "canny(low=50, high=150)", "in.png", "-o", "out.png")
    seen = np.full((60, 80), 255, np.uint8)
    seen[20:40, 20:60] = 0
    np.testing.assert_array_equal(Image.open("out.png").convert("L"), cv2.Canny(seen, 50, 150))


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("canny(low=1)", "high is not given"),
        ("canny(low=-1, high=2)", "low is -1"),
        ("canny(low=1, high=2, aperture=4)", "must be 3, 5 or 7"),
        ("f32 | canny(low=1, high=2)", "its type must be u8"),
    ],
)
def test_refusals_name_their_cause(chain, cause):
    np.save("x.npy", noise(9, 9))
    assert cause in run("sylvite-filter", chain, "x.npy", "-o", "y.npy", status=1).stderr
