"""Colour spaces, matrices, lookup tables and compositing give what other libraries give."""

import cv2
import kornia.color
import numpy as np
import skimage.color
import torch
import torch.nn.functional as F
from library_checks import SIZES, check, check_gradients, planes
from PIL import Image, ImageFilter
from programs import noise, piped

# Every fifth level of each primary, which has the greys, the ties and the corners.
GRID = np.uint8(np.moveaxis(np.mgrid[:256:5, :256:5, :256:5], 0, -1).reshape(52, -1, 3))
PICTURES = [noise(1, 1, 3), noise(37, 70, 3), GRID]


def rounded(values, dtype=np.uint8):
    return np.rint(values).clip(0, np.iinfo(dtype).max).astype(dtype)


def test_colour_spaces_of_bytes():
    for a in PICTURES:
        hsv = cv2.cvtColor(a, cv2.COLOR_RGB2HSV)
        lab = skimage.color.rgb2lab(a) * [2.55, 1, 1] + [0, 128, 128]
        exact = skimage.color.lab2rgb((rounded(lab) - [0, 128, 128]) / [2.55, 1, 1])
        cases = {
            "rgb_to_hsv(a)": (hsv, 1),
            "hsv_to_rgb(hsv)": (cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), 1),
            "rgb_to_lab(a)": (rounded(lab), 1),
            "lab_to_rgb(lab)": (rounded(255 * exact), 1),
            "rgb_to_ycrcb(a)": (cv2.cvtColor(a, cv2.COLOR_RGB2YCrCb), 1),
            "ycrcb_to_rgb(a)": (cv2.cvtColor(a, cv2.COLOR_YCrCb2RGB), 1),
        }
        head = "import colour" + "".join(f"\ninput {x}: u8[h, w, 3]" for x in ("a", "hsv", "lab"))
        check(head, cases, a, hsv, rounded(lab))


def test_colour_spaces_of_floats_and_words():
    for picture in PICTURES:
        a, words = picture / np.float32(255), picture * np.uint16(257)
        hsv = np.float32(skimage.color.rgb2hsv(picture) * [360, 1, 1])
        lab = np.float32(skimage.color.rgb2lab(picture))
        # OpenCV and scikit-image round the published constants to three or four places.
        cases = {
            "rgb_to_hsv(a) / [360, 1, 1]": (hsv / np.float32([360, 1, 1]), 1e-5),
            "hsv_to_rgb(hsv - [720, 0, 0])": (a, 1e-5),
            "rgb_to_lab(a)": (lab, 0.02),
            "lab_to_rgb(rgb_to_lab(a))": (a, 1e-4),
            "rgb_to_ycrcb(a)": (cv2.cvtColor(a, cv2.COLOR_RGB2YCrCb), 5e-4),
            "ycrcb_to_rgb(a)": (cv2.cvtColor(a, cv2.COLOR_YCrCb2RGB), 1e-3),
            "rgb_to_hsv(words)": (rounded(hsv * [128.5, 65535, 65535], np.uint16), 1),
        }
        head = """import colour
            input a: f32[h, w, 3]
            input hsv: f32[h, w, 3]
            input words: u16[h, w, 3]"""
        check(head, cases, a, hsv, words)


def through_cube(x, cube):
    """x is [n, 3, h, w]."""
    grid = 2 * x.permute(0, 2, 3, 1).flip(-1) - 1
    volume = cube.permute(3, 0, 1, 2)[None]
    mapped = F.grid_sample(volume, grid[None], padding_mode="border", align_corners=True)
    return mapped[0].transpose(0, 1)


def test_matrices_and_tables():
    matrix = np.float32([[1.5, -0.3, -0.2, 4], [-0.2, 1.4, -0.2, 0], [0, -0.5, 1.5, -9]])
    table, cube = noise(256, 3, seed=2), noise(5, 5, 5, 3, dtype=np.float32)
    curve = noise(7, dtype=np.float32)
    head = """import colour
        input a: u8[h, w, 3]
        input f: f32[1, 3, h, w]
        input matrix: f32[3, 4]
        input table: u8[256, 3]
        input curve: f32[k]
        input cube: f32[s, s, s, 3]"""
    for h, w in SIZES[::2]:
        a, f = noise(h, w, 3), 1.2 * noise(1, 3, h, w, dtype=np.float32) - 0.1
        pillow = ImageFilter.Color3DLUT(5, cube.swapaxes(0, 2).ravel())
        knots = np.linspace(0, 1, 7)
        cases = {
            "colour_matrix(a, matrix)": (cv2.transform(a, matrix), 1),
            "colour_matrix(f, [[1, 2, 3], [0, -1, 0.5]], layout=nchw)": (
                np.einsum("oc,nchw->nohw", np.float32([[1, 2, 3], [0, -1, 0.5]]), f),
                1e-6,
            ),
            "apply_lut(a, table)": (cv2.LUT(a, table[None]), 0),
            "apply_lut(a[..., 0], table[:, 1])": (cv2.LUT(a[..., 0], table[:, 1]), 0),
            "apply_lut(a, curve)": (np.float32(np.interp(a / 255, knots, curve)), 1e-6),
            "apply_lut(f, curve)": (np.float32(np.interp(f, knots, curve)), 1e-6),
            "apply_lut3d(a, cube)": (np.asarray(Image.fromarray(a).filter(pillow)), 1),
            "apply_lut3d(f, cube, layout=nchw)": (
                through_cube(torch.tensor(f), torch.tensor(cube)),
                2e-6,
            ),
        }
        check(head, cases, a, f, matrix, table, curve, cube)


def test_compositing():
    head = (
        "import compositing\ninput a: u8[h, w, 4]\ninput b: u8[h, w, 4]\ninput f: f32[1, 4, h, w]"
    )
    for h, w in SIZES[::2]:
        a, b = noise(h, w, 4), noise(h, w, 4, seed=2)
        a[1:9, :, 3], b[5:20, :, 3], a[-3:-1, :, 3] = 0, 0, 255
        mask = a[..., 3] / np.float32(255)
        blended = cv2.blendLinear(a[..., :3], b[..., :3], mask, 1 - mask)
        over = np.array(Image.alpha_composite(Image.fromarray(b), Image.fromarray(a)))
        dark = cv2.cvtColor(a, cv2.COLOR_RGBA2mRGBA)
        f = planes(dark[None] / np.float32(255))
        cases = {
            "blend(a, b, 0.25)": (cv2.addWeighted(a, 0.25, b, 0.75, 0), 1),
            "composite(a, b[..., :3])": (blended, 1),
            "composite(a, b)": (over, 1),
            "premultiply(a)": (dark, 0),
            "unpremultiply(premultiply(a))": (cv2.cvtColor(dark, cv2.COLOR_mRGBA2RGBA), 1),
            "composite(f, f[:, :3] / 2, premultiplied=true, layout=nchw)": (
                f[:, :3] * (1.5 - f[:, 3:] / 2),
                1e-6,
            ),
        }
        check(head, cases, a, b, f)


def channels(*values):
    return torch.tensor(values, dtype=torch.float64)[:, None, None]


def test_gradients_of_colour_spaces():
    degrees, spread = channels(180 / np.pi, 1, 1), channels(1, 0.2, 0.2)
    cases = {
        "rgb_to_hsv(a, nchw) / [[[360]], [[1]], [[1]]]": lambda a: (
            kornia.color.rgb_to_hsv(a) * degrees / channels(360, 1, 1)
        ),
        "hsv_to_rgb(a * [[[360]], [[1]], [[1]]], nchw)": lambda a: kornia.color.hsv_to_rgb(
            a * channels(2 * np.pi, 1, 1)
        ),
        "rgb_to_lab(a, nchw) / 100": lambda a: kornia.color.rgb_to_lab(a) / 100,
        "lab_to_rgb(a * [[[100]], [[20]], [[20]]], nchw)": lambda a: kornia.color.lab_to_rgb(
            100 * a * spread
        ),
    }
    a = noise(2, 3, 9, 20, dtype=np.float32)
    head = "import colour\ninput a: f32[n, 3, h, w]"
    check_gradients(head, cases, a, tolerance=3e-4)
    text = head + "".join(f"\noutput r{i} = {call}" for i, call in enumerate(cases))
    greys = np.broadcast_to(np.float32([0, 0.5, 1]), (1, 3, 1, 3))
    assert np.isfinite(piped(text, greys, *[np.ones_like(greys)] * 4, flags=["--grad"])).all()


def test_gradients_of_tables_and_compositing():
    def through_curve(x, curve):
        place = 6 * x
        return torch.lerp(curve[place.long()], curve[place.long() + 1], place.frac())

    def over(front, back):
        behind = back[:, 3:] * (1 - front[:, 3:])
        alpha = front[:, 3:] + behind
        return torch.cat([(front[:, :3] * front[:, 3:] + back[:, :3] * behind) / alpha, alpha], 1)

    head = """import colour
        import compositing
        input a: f32[n, 4, h, w]
        input matrix: f32[2, 4]
        input curve: f32[7]
        input cube: f32[3, 4, 5, 3]"""
    cases = {
        "colour_matrix(a, matrix, nchw)": lambda a, m, *_: torch.einsum("oc,nchw->nohw", m, a),
        "apply_lut(a, curve)": lambda a, _, curve, __: through_curve(a, curve),
        "apply_lut3d(a[:, :3], cube, nchw)": lambda a, *rest: through_cube(a[:, :3], rest[2]),
        "composite(a, 1 - a, layout=nchw)": lambda a, *_: over(a, 1 - a),
    }
    shapes = [(2, 4, 9, 20), (2, 4), (7,), (3, 4, 5, 3)]
    check_gradients(head, cases, *(noise(*shape, dtype=np.float32) for shape in shapes))
