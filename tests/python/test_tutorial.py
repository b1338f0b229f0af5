"""Each step of docs/tutorial.md runs as it is written, and does what it says."""

import re

import cv2
import numpy as np
import sylvite
from programs import ROOT, noise

BLOCKS = re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)


def test_the_pipelines():
    blur, sharpen, equalise = (sylvite.compile(text) for kind, text in BLOCKS if not kind)
    image = noise(40, 57, 3)
    box = cv2.blur(np.float32(image), (3, 3), borderType=cv2.BORDER_REPLICATE)
    np.testing.assert_allclose(blur(image), box, atol=0.5)
    soft = cv2.GaussianBlur(np.float32(image), (5, 5), 0)
    np.testing.assert_allclose(sharpen(image), np.clip(2.5 * image - 1.5 * soft, 0, 255), atol=0.51)
    curve = 255 * np.bincount(sylvite.gray(image).ravel(), minlength=256).cumsum() / (40 * 57)
    np.testing.assert_allclose(equalise(image), curve[image], atol=0.51)


def test_the_learnt_filter():
    (script,) = (text for kind, text in BLOCKS if kind == "python")
    names = {}
    exec(script, names)
    np.testing.assert_allclose(names["kernel"].detach(), names["hidden"], atol=1e-4)
