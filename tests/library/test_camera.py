"""Demosaicing, undistortion, pyramids and preprocessing give what other libraries give."""

import cv2
import kornia.geometry
import numpy as np
import torch
import torch.nn.functional as F
from library_checks import SIZES, check, check_gradients, planes
from programs import noise
from torchvision.transforms import v2

PATTERNS = ["rggb", "grbg", "gbrg", "bggr"]
CAMERA = np.float32([[60, 0, 33.5], [0, 55, 19], [0, 0, 1]])
DISTORTION = np.float32([0.2, -0.05, 0.01, -0.02, 0.03, 0.1, 0.02, -0.01])


def demosaiced(raw, pattern):
    """OpenCV copies its outer pixels from their neighbours, so it is given a reflected margin."""
    code = getattr(cv2, f"COLOR_Bayer{pattern.upper()}2RGB")
    return cv2.cvtColor(np.pad(raw, 2, "reflect"), code)[2:-2, 2:-2]


def test_demosaicing():
    head = "import camera\ninput a: u8[h, w]\ninput words: u16[h, w, 1]\ninput f: f32[2, 1, h, w]"
    for h, w in SIZES:
        a, words = noise(h, w), noise(h, w, 1, dtype=np.uint16)
        # Means of multiples of four need no rounding.
        f = np.uint16([a, 255 - a])[:, None] * 4
        cases = {f"demosaic(a, {name})": (demosaiced(a, name), 1) for name in PATTERNS}
        cases["demosaic(words)"] = (demosaiced(words[..., 0], "rggb"), 1)
        cases["demosaic(f, gbrg, nchw)"] = (
            planes(np.float32([demosaiced(one[0], "gbrg") for one in f])),
            0,
        )
        check(head, cases, a, words, np.float32(f))


def undistorted(x, count, new_camera=CAMERA, border=cv2.BORDER_CONSTANT):
    """cv2.undistort itself rounds positions to a 32nd of a pixel."""
    maps = cv2.initUndistortRectifyMap(
        CAMERA, DISTORTION[:count], None, new_camera, x.shape[1::-1], cv2.CV_32FC1
    )
    return cv2.remap(x, *maps, cv2.INTER_LINEAR, borderMode=border)


def test_undistortion():
    head = """import camera
        input a: u8[h, w, 3]
        input f: f32[2, 3, h, w]
        input camera: f32[3, 3]
        input k: f32[8]"""
    wider = np.float32([[40, 0, 30], [0, 40, 20], [0, 0, 1]])
    for h, w in SIZES[:3]:
        a, f = noise(h, w, 3), noise(2, h, w, 3, dtype=np.float32)
        cases = {
            "undistort(a, camera, k[:5])": (undistorted(a, 5), 1),
            f"undistort(a[..., 0], camera, k[:4], {wider.tolist()}, border=replicate)": (
                undistorted(a[..., 0], 4, wider, cv2.BORDER_REPLICATE),
                1,
            ),
            "undistort(f, camera, k, layout=nchw)": (planes([undistorted(x, 8) for x in f]), 1e-4),
        }
        check(head, cases, a, planes(f), CAMERA, DISTORTION)


def test_pyramids():
    head = """import pyramids
        input a: u8[h, w, 3]
        input f: f32[h, w]
        input p: f32[2, 1, h, w]
        details = laplacian_pyramid(f, 3)"""
    for h, w in [*SIZES, (5, 1)]:
        a, f = noise(h, w, 3), noise(h, w, dtype=np.float32)
        half = cv2.pyrDown(f)
        quarter = cv2.pyrDown(half)
        cases = {
            "pyr_down(a)": (cv2.pyrDown(a), 1),
            "pyr_up(a)": (cv2.pyrUp(a), 1),
            "gaussian_pyramid(f, 3)[2]": (quarter, 1e-6),
            "details[0]": (f - cv2.pyrUp(half)[:h, :w], 1e-6),
            "details[1]": (half - cv2.pyrUp(quarter)[: len(half), : half.shape[1]], 1e-6),
            "collapse_pyramid(details)": (f, 1e-6),
            "pyr_up(pyr_down(p, nchw), layout=nchw)": (
                np.float32([[cv2.pyrUp(half)], [-cv2.pyrUp(half)]]),
                1e-6,
            ),
        }
        check(head, cases, a, f, np.float32([[f], [-f]]))


def test_gradients():
    def blurred(x, taps):
        taps = torch.tensor(taps, dtype=torch.float64)
        padded = F.pad(x, [len(taps) // 2] * 4, "reflect")
        return F.conv2d(padded, (taps if taps.ndim == 2 else taps.outer(taps))[None, None])

    def detail(a, *_):
        binomial = [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]
        kept = torch.zeros_like(a)
        kept[..., ::2, ::2] = 4
        return a - blurred(kept * blurred(a, binomial), binomial)

    def bilinear(a, *_):
        red, blue = torch.zeros_like(a), torch.zeros_like(a)
        red[..., ::2, ::2] = blue[..., 1::2, 1::2] = 1
        cross = [[0, 0.25, 0], [0.25, 1, 0.25], [0, 0.25, 0]]
        parts = [(red, [0.5, 1, 0.5]), (1 - red - blue, cross), (blue, [0.5, 1, 0.5])]
        return torch.cat([blurred(a * mask, taps) for mask, taps in parts], 1)

    head = """import camera
        import pyramids
        input a: f32[n, 1, h, w]
        input camera: f32[3, 3]
        input k: f32[5]"""
    cases = {
        "laplacian_pyramid(a, 2, nchw)[0]": detail,
        "demosaic(a, layout=nchw)": bilinear,
        "undistort(a, camera, k, layout=nchw)": lambda a, camera, k: (
            kornia.geometry.undistort_image(a, camera.expand(2, 3, 3), k.expand(2, 5))
        ),
    }
    check_gradients(head, cases, noise(2, 1, 12, 18, dtype=np.float32), CAMERA, DISTORTION[:5])


def test_preprocessing():
    def prepared(x, size, shorter, method, mean, std):
        steps = [v2.Resize(shorter, method), v2.CenterCrop(size), v2.ToDtype(torch.float32, True)]
        return v2.Compose([*steps, v2.Normalize(mean, std)])(torch.tensor(x))

    imagenet = v2.InterpolationMode.BILINEAR, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    clip = (
        v2.InterpolationMode.BICUBIC,
        [0.48145466, 0.4578275, 0.40821073],
        [0.26862954, 0.26130258, 0.27577711],
    )
    head = "import preprocessing\ninput a: u8[h, w, 3]\ninput f: f32[n, 3, h, w]"
    for h, w in [(1, 1), (37, 70), (500, 333)]:
        a, f = noise(h, w, 3), noise(2, 3, h, w, dtype=np.float32)
        cases = {
            # Rounding to bytes may differ by a level.
            "imagenet_preprocess(a)": (
                prepared(a.transpose(2, 0, 1), 224, 256, *imagenet),
                1.01 / 255 / 0.224,
            ),
            "clip_preprocess(f, layout=nchw)": (prepared(f, 224, 224, *clip), 3e-4),
        }
        check(head, cases, a, f)
