"""SSIM, PSNR and the census loss give what Kornia and scikit-image give, as do their gradients."""

import kornia
import numpy as np
import skimage.metrics
import torch
import torch.nn.functional as F
from library_checks import SIZES, check, check_gradients, planes
from programs import noise


def pair(*shape):
    a = noise(*shape, dtype=np.float32)
    return a, 0.8 * a + 0.2 * noise(*shape, dtype=np.float32, seed=2)


def census_distance(a, b, radius):
    def signature(image):
        weights = torch.tensor([0.299, 0.587, 0.114], dtype=image.dtype)
        grey = 255 * kornia.color.rgb_to_grayscale(image, weights)
        near = F.unfold(F.pad(grey, [radius] * 4, "replicate"), 2 * radius + 1)
        steps = near.unflatten(2, grey.shape[2:]) - grey
        return steps / (0.81 + steps**2).sqrt()

    gap = (signature(a) - signature(b)) ** 2
    return (gap / (0.1 + gap)).sum(1, keepdim=True)


def census_loss(a, b, radius):
    return ((census_distance(a, b, radius) + 0.01) ** 0.4).mean()


def ssim_map(a, b):
    """Kornia refuses to reflect a small image, so it is given the margin."""
    margins = [(0, 0), (0, 0), (5, 5), (5, 5)]
    a, b = (torch.tensor(np.pad(np.float64(x), margins, "reflect")) for x in (a, b))
    return kornia.metrics.ssim(a, b, 11, eps=0, padding="valid")


def test_batches_in_both_layouts():
    head = """import losses
        input a: f32[n, 3, h, w]
        input b: f32[n, 3, h, w]
        input p: f32[n, h, w, 3]
        input q: f32[n, h, w, 3]"""
    for h, w in SIZES[:3]:
        p, q = pair(2, h, w, 3)
        a, b = planes(p), planes(q)
        tensors = [torch.tensor(x).double() for x in (a, b)]
        similarity = ssim_map(a, b)
        cases = {
            "ssim_map(a, b, layout=nchw)": (similarity.float(), 3e-4),
            "ssim_loss(p, q)": (1 - similarity.mean().float(), 3e-4),
            "psnr_loss(a, b)": (kornia.losses.psnr_loss(*tensors, 1).float(), 1e-4),
            "census_distance(a, b, 2, layout=nchw)": (census_distance(*tensors, 2).float(), 1e-3),
            "census_loss(p, q)": (census_loss(*tensors, 3).float(), 1e-5),
        }
        check(head, cases, a, b, p, q)


def test_bytes():
    a, b = (np.uint8(255 * x) for x in pair(37, 70))
    similarity = skimage.metrics.structural_similarity(
        a, b, gaussian_weights=True, use_sample_covariance=False
    )
    greys = [torch.tensor(x / 255).expand(1, 3, -1, -1) for x in (a, b)]
    cases = {
        "ssim(a, b, valid=true)": (np.float32(similarity), 1e-5),
        "psnr(a, b)": (np.float32(skimage.metrics.peak_signal_noise_ratio(a, b)), 1e-4),
        "psnr(a, a)": (np.float32(np.inf), 0),
        "census_distance(a, b, 1)": (census_distance(*greys, 1)[0, 0].float(), 1e-4),
    }
    check("import losses\ninput a: u8[h, w]\ninput b: u8[h, w]", cases, a, b)


def test_gradients_with_channels_first():
    cases = {
        "ssim(a, b, layout=nchw)": lambda a, b: kornia.metrics.ssim(a, b, 11).mean(),
        "psnr(a, b) / 100": lambda a, b: kornia.metrics.psnr(a, b, 1) / 100,
    }
    head = "import losses\ninput a: f32[n, c, h, w]\ninput b: f32[n, c, h, w]"
    check_gradients(head, cases, *pair(2, 3, 21, 45))


def test_gradients_with_channels_last():
    cases = {
        "census_loss(a, b, 4)": lambda a, b: census_loss(a.movedim(3, 1), b.movedim(3, 1), 4),
    }
    head = "import losses\ninput a: f32[n, h, w, 3]\ninput b: f32[n, h, w, 3]"
    for h, w in SIZES[:3]:
        check_gradients(head, cases, *pair(2, h, w, 3), tolerance=5e-4)
