"""Template matching and stereo."""

import cv2
import numpy as np
import pytest
from programs import IMAGES, both_ways, filtered, needs_images, noise


@both_ways
@pytest.mark.parametrize(
    ("centered", "method"), [("true", cv2.TM_CCOEFF_NORMED), ("false", cv2.TM_CCORR_NORMED)]
)
def test_match_template_matches_opencv(apply, centered, method):
    for size, inner in [((2, 3), (2, 3)), ((90, 300), (7, 18))]:
        x, pattern = noise(*size, 3), noise(*inner, 3, seed=2)
        got = apply(f"match_template(centered={centered})", x, pattern)
        np.testing.assert_allclose(got[..., 0], cv2.matchTemplate(x, pattern, method), atol=2e-5)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_each_image_finds_its_own_template(dtype):
    x = noise(2, 40, 70, 1, dtype=dtype)
    x[:, :12, :12] = x[0, 0, 0]
    got = filtered("match_template", x, np.stack([x[0, 20:29, 5:11], x[1, 3:12, 50:56]]))[..., 0]
    assert [np.unravel_index(scores.argmax(), scores.shape) for scores in got] == [(20, 5), (3, 50)]
    np.testing.assert_allclose(got.max((1, 2)), 1, atol=1e-5)
    np.testing.assert_array_equal(got[:, :4, :7], 0)
    np.testing.assert_array_equal(filtered("match_template", x, x[:1, :5, :5]), 0)


@both_ways
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("f4", 1)])
def test_disparity_finds_a_square_before_its_background(apply, dtype, channels):
    left = noise(100, 600, channels, dtype=dtype)
    right = np.roll(left, -3, axis=1)
    right[30:70, 490:540] = left[30:70, 510:560]
    right[30:70, 540:557] = noise(40, 17, channels, dtype=dtype, seed=2)
    wanted = np.full((100, 600), 3.0)
    wanted[30:70, 510:560] = 20
    got = apply("disparity(max_disparity=20)", left, right)[..., 0]
    is_edge = cv2.morphologyEx(wanted, cv2.MORPH_GRADIENT, np.ones((11, 11))) > 0
    assert np.mean(got[~is_edge] == wanted[~is_edge]) > 0.995
    assert np.median(got[35:65, 494:506]) == 3  # The right view cannot see these.
    assert filtered("disparity", left[:1, :1], right[:1, :1]).item() == 0


@needs_images
def test_disparity_of_the_motorcycle():
    left, right = (
        cv2.imread(IMAGES / f"flow/motorcycle_{side}.png")[..., ::-1] for side in ("left", "right")
    )
    (truth,) = np.load(IMAGES / "flow/motorcycle_disp.npz").values()
    error = np.abs(filtered("disparity", left, right)[..., 0] - truth)[np.isfinite(truth)]
    assert np.mean(error <= 2) > 0.9
