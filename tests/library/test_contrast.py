"""CLAHE, percentiles and standardisation give what OpenCV and scikit-image give."""

import cv2
import numpy as np
import skimage.exposure
import torch
from library_checks import SIZES, check, check_gradients, planes
from programs import noise, piped


def dull(*shape):
    """Bytes whose histogram has a peak to clip."""
    return np.uint8(40 + 150 * noise(*shape, dtype=np.float64) ** 3)


def equalised(plane, limit, down, across):
    return cv2.createCLAHE(limit, (across, down)).apply(plane)


def test_clahe():
    head = """import contrast
        input a: u8[h, w]
        input b: u8[2, 3, h, w]
        input f: f32[h, w]
        param limit: f32 = 2"""
    for h, w in [*SIZES, (64, 97), (300, 410)]:
        a, b = dull(h, w), dull(2, 3, h, w)
        cases = {
            "clahe(a, limit)": (equalised(a, 2, 8, 8), 1),
            "clahe(b, tiles=[2, 3], layout=nchw)": (
                [[equalised(plane, 40, 2, 3) for plane in image] for image in b],
                1,
            ),
            # OpenCV rounds twice.
            "255 * clahe(f, 0)": (np.float32(equalised(a, 0, 8, 8)), 1.01),
        }
        check(head, cases, a, b, a / np.float32(255))


def stretched(x, low, high):
    ends = tuple(np.percentile(np.float64(x), [low, high]))
    if ends[0] == ends[1]:
        return x
    unit = skimage.exposure.rescale_intensity(np.float64(x), ends, (0.0, 1.0))
    return np.uint8(np.rint(255 * unit)) if x.dtype == np.uint8 else np.float32(unit)


def test_percentiles_and_standardisation():
    head = "import contrast\ninput a: u8[h, w, 3]\ninput f: f32[2, 3, h, w]"
    for h, w in SIZES[:3]:
        a, f = dull(h, w, 3), planes(9 * noise(2, h, w, 3, dtype=np.float32) ** 5 - 2)
        mean, deviation = (one[:, 0] for one in cv2.meanStdDev(a))
        cases = {
            "percentile_contrast(a)": (stretched(a, 2, 98), 1),
            "percentile_contrast(a, 0, 90, per_channel=true)": (
                np.dstack([stretched(a[..., c], 0, 90) for c in range(3)]),
                1,
            ),
            "percentile(f, 37, per_channel=true, layout=nchw)": (
                np.percentile(f, 37, (2, 3), keepdims=True),
                2e-6,
            ),
            "standardise(a)": (np.float32((a - mean) / np.maximum(deviation, 1e-5)), 1e-5),
        }
        check(head, cases, a, f)


def test_percentile_contrast_of_floats_and_its_gradient():
    def stretch(f):
        low, high = torch.quantile(f, torch.tensor([0.02, 0.98], dtype=torch.float64))
        return ((f - low) / (high - low)).clamp(0, 1)

    head = "import contrast\ninput f: f32[h, w]"
    for h, w in SIZES[:3]:
        f = noise(h, w, dtype=np.float32) ** 2
        check(head, {"percentile_contrast(f)": (stretched(f, 2, 98), 1e-6)}, f)
    cases = {
        "percentile_contrast(f)": stretch,
        "standardise(f)": lambda f: (f - f.mean()) / f.std(correction=0),
    }
    check_gradients(head, cases, f)


def test_the_gradient_of_clahe_is_the_slope_of_its_curves():
    text = "import contrast\ninput f: f32[h, w]\noutput y = clahe(f, 3, [2, 2], bins=16)"
    # Steps this small take no sample to another bin, and past no knot.
    f = np.float32(np.floor(15 * noise(20, 31, dtype=np.float64) ** 2) + 0.25) / 15
    step = np.float32(0.01)
    slope = (piped(text, f + step) - piped(text, f - step)) / (2 * step)
    np.testing.assert_allclose(piped(text, f, np.ones_like(f), flags=["--grad"]), slope, atol=1e-4)
