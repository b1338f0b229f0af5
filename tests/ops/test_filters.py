"""Filters and colour conversions, prebuilt and fused, against the libraries that define them."""

import cv2
import numpy as np
import pytest
from PIL import Image
from programs import both_ways, fused, noise, piped
from scipy import ndimage

MODES = {"constant": "constant", "replicate": "nearest", "reflect": "mirror", "wrap": "wrap"}
SHAPES = [(1, 1, 3), (2, 3, 3), (150, 750, 3)]


@both_ways
@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("radius", [2, 9])
def test_gaussian_blur_matches_scipy(apply, border, radius):
    for shape in SHAPES:
        x = noise(*shape, dtype=np.float32)
        wanted = ndimage.gaussian_filter(x, 2.5, mode=MODES[border], radius=radius, axes=(0, 1))
        got = apply(f"gaussian_blur(sigma=2.5, radius={radius}, border={border})", x)
        np.testing.assert_allclose(got, wanted, atol=1e-6)


@both_ways
def test_gaussian_blur_of_bytes_matches_opencv(apply):
    x = noise(70, 90, 4)
    got = apply("gaussian_blur(sigma=1.2)", x)
    assert np.abs(got.astype(int) - cv2.GaussianBlur(x, (9, 9), 1.2)).max() <= 1


@both_ways
@pytest.mark.parametrize("radius", [3, 6])
def test_unsharp_matches_scipy(apply, radius):
    x = noise(70, 300, 4)
    blurred = ndimage.gaussian_filter(x * 1.0, 1.5, mode="mirror", radius=radius, axes=(0, 1))
    wanted = np.clip(x + 0.75 * (x - blurred), 0, 255)
    call = f"unsharp(sigma=1.5, amount=0.75, radius={radius}"
    # A pipeline may filter bytes in fixed point, which is within a quarter of a level.
    allowed = 0.75 if apply is fused else 0.501
    assert np.abs(apply(call + ")", x) - wanted).max() <= allowed
    wanted[..., 3] = x[..., 3]
    assert np.abs(apply(call + ", alpha=true)", x) - wanted).max() <= allowed


@both_ways
@pytest.mark.parametrize("size", [(3, 3), (2, 5), (8, 9)])
def test_convolve_matches_scipy_and_opencv(apply, size):
    kernel = noise(*size, dtype=np.float64) - 0.5
    x = noise(40, 70, dtype=np.float32)
    got = apply(f"convolve(kernel={kernel.tolist()}, border=replicate)", x)
    np.testing.assert_allclose(got, ndimage.convolve(x, kernel, mode="nearest"), atol=1e-5)
    got = apply(f"convolve(kernel={kernel.tolist()}, flip=false)", x)
    np.testing.assert_allclose(got, cv2.filter2D(x, -1, kernel), atol=1e-5)


@both_ways
def test_separable_convolve_matches_scipy(apply):
    x = noise(40, 70, 2, dtype=np.float64)
    across = ndimage.convolve1d(x, [1, 2, -3, 4], axis=1, mode="mirror")
    np.testing.assert_allclose(apply("convolve(row=[1, 2, -3, 4])", x), across, atol=1e-12)
    wanted = ndimage.convolve1d(across, [0.5, 0, 1], axis=0, mode="mirror")
    np.testing.assert_allclose(
        apply("convolve(row=[1, 2, -3, 4], column=[1/2, 0, 1])", x), wanted, atol=1e-12
    )


@both_ways
def test_sobel_matches_opencv(apply):
    x = noise(45, 83, 3)
    dx, dy = cv2.Sobel(x, cv2.CV_32F, 1, 0), cv2.Sobel(x, cv2.CV_32F, 0, 1)
    np.testing.assert_array_equal(apply("sobel(output=dx)", x), dx)
    np.testing.assert_array_equal(apply("sobel(output=dy)", x), dy)
    np.testing.assert_allclose(apply("sobel", x), np.hypot(dx, dy), rtol=1e-6)


@both_ways
def test_laplacian_matches_opencv(apply):
    x = noise(45, 83, 3)
    np.testing.assert_array_equal(apply("laplacian", x), cv2.Laplacian(x, cv2.CV_32F))


def test_laplacian_is_its_own_gradient_where_it_wraps():
    x, dy = (noise(9, 40, dtype=np.float64, seed=seed) for seed in (1, 2))
    text = "input x: f64[h, w]\noutput y = laplacian(x, border=wrap)"
    got = piped(text, x, dy, flags=["--grad"])
    np.testing.assert_allclose(got, ndimage.laplace(dy, mode="wrap"), atol=1e-14)


@both_ways
@pytest.mark.parametrize(
    ("window", "dtype"), [(3, np.uint8), (2, np.float32), (6, np.uint8), (11, np.uint8)]
)
def test_harris_matches_opencv(apply, window, dtype):
    for shape in [(2, 2), (140, 600)]:
        x = noise(*shape, dtype=dtype)
        wanted = cv2.cornerHarris(x, window, 3, 0.06)
        got = apply(f"harris(window={window}, k=0.06)", x)
        np.testing.assert_allclose(got, wanted, atol=1e-5 * np.abs(wanted).max() + 1e-12)


@both_ways
def test_normalize_matches_numpy(apply):
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    arguments = f"mean={mean.tolist()}, std={std.tolist()}"
    x = noise(2, 20, 50, 3)
    wanted = (x / 255 - mean) / std
    np.testing.assert_allclose(apply(f"normalize({arguments})", x), wanted, atol=1e-6)
    got = apply(f"normalize({arguments}, layout=nchw)", x.transpose(0, 3, 1, 2).copy())
    np.testing.assert_allclose(got, wanted.transpose(0, 3, 1, 2), atol=1e-6)


@both_ways
@pytest.mark.parametrize(
    ("name", "code"), [("nv12", cv2.COLOR_YUV2RGB_NV12), ("i420", cv2.COLOR_YUV2RGB_I420)]
)
def test_whole_frames_match_opencv(apply, name, code):
    for shape in [(3, 2), (45, 170)]:
        frame = noise(*shape)
        assert (
            np.abs(apply(f"{name}_to_rgb", frame).astype(int) - cv2.cvtColor(frame, code)).max()
            <= 1
        )


def odd_planes():
    luma, chroma = noise(21, 99), noise(11, 50, 2, seed=2)
    return luma, chroma, np.dstack([luma, chroma.repeat(2, 0).repeat(2, 1)[:21, :99]])


@both_ways
def test_full_range_planes_match_pillow(apply):
    luma, chroma, pixels = odd_planes()
    wanted = np.asarray(Image.frombytes("YCbCr", (99, 21), pixels.tobytes()).convert("RGB"), int)
    assert np.abs(apply("nv12_to_rgb(range=full)", luma, chroma) - wanted).max() <= 1
    planes = chroma[..., 0].copy(), chroma[..., 1].copy()
    assert np.abs(apply("i420_to_rgb(range=full)", luma, *planes) - wanted).max() <= 1


@both_ways
@pytest.mark.parametrize(
    ("extent", "black", "luma_span", "chroma_span"),
    [("limited", 16, 219, 224), ("full", 0, 255, 255)],
)
def test_bt709_inverts_the_standards_encoding(apply, extent, black, luma_span, chroma_span):
    luma, chroma, pixels = odd_planes()
    brightness = np.array([0.2126, 0.7152, 0.0722])
    encoding = np.array(
        [brightness, ([0, 0, 1] - brightness) / 1.8556, ([1, 0, 0] - brightness) / 1.5748]
    )
    signal = (np.maximum(pixels, [black, 0, 0]) - [black, 128, 128]) / [
        luma_span,
        chroma_span,
        chroma_span,
    ]
    wanted = np.clip(255 * signal @ np.linalg.inv(encoding).T, 0, 255)
    got = apply(f"nv12_to_rgb(matrix=bt709, range={extent})", luma, chroma)
    assert np.abs(got - wanted).max() <= 0.501
