"""Template matching and stereo."""

import cv2
import numpy as np
import pytest
from programs import IMAGES, both_ways, explained, filtered, needs_images, noise


@both_ways
@pytest.mark.parametrize(
    ("centered", "method"), [("true", cv2.TM_CCOEFF_NORMED), ("false", cv2.TM_CCORR_NORMED)]
)
def test_match_template_matches_opencv(apply, centered, method):
    for size, inner in [((2, 3), (2, 3)), ((90, 300), (7, 18))]:
        x, pattern = noise(*size, 3), noise(*inner, 3, seed=2)
        got = apply(f"match_template(centered={centered})", x, pattern)
        np.testing.assert_allclose(got[..., 0], cv2.matchTemplate(x, pattern, method), atol=2e-5)


def assert_scores(got, x, pattern, centered=True):
    """Sums the windows of the corners and of a few hundred other places, in f64."""
    height, width = got.shape[:2]
    assert (height, width) == (x.shape[0] - pattern.shape[0] + 1, x.shape[1] - pattern.shape[1] + 1)

    def unit(samples):
        samples = np.float64(samples)
        samples -= samples.mean((0, 1)) if centered else 0
        return samples / (np.linalg.norm(samples) or 1)

    weights = unit(pattern)
    drawn = np.random.default_rng(3).integers(0, (height, width), (300, 2))
    places = [(0, 0), (0, width - 1), (height - 1, 0), (height - 1, width - 1), *drawn]
    windows = (x[i : i + pattern.shape[0], j : j + pattern.shape[1]] for i, j in places)
    wanted = [np.sum(unit(w) * weights) if np.isfinite(w).all() else np.nan for w in windows]
    np.testing.assert_allclose([got[i, j, 0] for i, j in places], wanted, rtol=0, atol=2e-5)


# Between them, these take lengths that are and are not powers of four, and one tile or several.
LARGE_TEMPLATES = [
    ((301, 517, 1), (31, 27)),
    ((127, 121, 3), (63, 60)),
    ((300, 200, 1), (150, 200)),
    ((1, 9001, 1), (1, 4000)),
    ((2100, 9, 2), (1000, 3)),
]


@pytest.mark.parametrize(("size", "inner"), LARGE_TEMPLATES)
def test_large_templates_are_matched_by_transforms(size, inner):
    text = (
        f"input x: u8{list(size)}\ninput p: u8{[*inner, size[2]]}\noutput y = match_template(x, p)"
    )
    assert "implementation: transforms" in explained(text)
    for dtype, centered in ("u1", True), ("u2", False), ("f4", True):
        x, pattern = noise(*size, dtype=dtype), noise(*inner, size[2], dtype=dtype, seed=2)
        got = filtered(f"match_template(centered={str(centered).lower()})", x, pattern)
        assert_scores(got, x, pattern, centered)


@both_ways
def test_each_image_finds_its_own_large_template(apply):
    x = noise(2, 150, 230, 3)
    x[:, :45, :50] = 200
    patterns = np.stack([x[0, 100:140, 7:48], x[1, 3:43, 180:221]])
    for given in patterns, patterns[:1]:
        got = apply("match_template", x, given)
        for scores, image, pattern in zip(got, x, [given[0], given[-1]], strict=True):
            assert_scores(scores, image, pattern)
        assert got[0, 100, 7, 0] == pytest.approx(1, abs=1e-6)
        np.testing.assert_array_equal(got[:, :6, :10], 0)


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_a_large_template_ignores_an_offset(dtype):
    x = (noise(150, 230, 1) // 32 + np.where(np.arange(230) < 110, 60000, 0)[:, None]).astype(dtype)
    pattern = x[20:60, 30:71]
    assert_scores(filtered("match_template", x, pattern), x, pattern)


@both_ways
def test_a_large_template_resolves_faint_windows_beside_huge_and_spoilt_samples(apply):
    x = noise(150, 500, 1, dtype=np.float32)
    x[:, 330:] *= 1e-14
    x[70, 100], x[10, 10], x[140, 250] = 1e18, np.nan, -np.inf
    pattern = noise(40, 41, 1, dtype=np.float32, seed=2)
    assert_scores(apply("match_template", x, pattern), x, pattern)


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
