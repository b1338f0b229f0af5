"""Draws the pictures of the demo and the gallery."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIZE = (640, 400)
TEXT = """Sylvite is potassium chloride. It is clear far into
the infrared, and so lenses and prisms are cut from it.

This page lies under a lamp that lights one corner.
No single threshold can part its ink from its paper,
because the ink by the lamp is brighter than the
paper far from it. A threshold that follows the mean
of each neighbourhood can, and an integral image
gives that mean at the same cost for any radius."""


def page() -> Image.Image:
    sheet = Image.new("RGB", SIZE, (250, 240, 220))
    font = ImageFont.load_default(23)
    ImageDraw.Draw(sheet).multiline_text((30, 30), TEXT, (90, 85, 100), font, spacing=14)
    rows, columns = np.indices(SIZE[::-1])
    light = np.exp(-np.hypot(rows, columns) / 420)[..., None]
    grain = np.random.default_rng(1).normal(0, 1.5, (*SIZE[::-1], 1))
    return Image.fromarray((np.asarray(sheet) * light + grain).clip(0, 255).astype(np.uint8))


def shapes() -> Image.Image:
    rows, columns = np.indices(SIZE[::-1]) / SIZE[1]
    sky = np.dstack([40 + 190 * rows, 90 + 90 * rows, 200 - 40 * columns])
    picture = Image.fromarray(sky.astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    pen.ellipse((440, 40, 560, 160), (255, 220, 90))
    pen.polygon([(0, 400), (0, 300), (170, 110), (330, 290), (430, 210), (640, 400)], (50, 70, 90))
    for left in range(380, 620, 40):
        pen.rectangle((left, 300, left + 14, 400), (200, 60, 50))
    pen.text((40, 290), "Sylvite", "white", ImageFont.load_default(84))
    return picture


def badge() -> Image.Image:
    """White on transparent black."""
    picture = Image.new("RGBA", SIZE)
    ImageDraw.Draw(picture).text((320, 200), "KCl", "white", ImageFont.load_default(330), "mm")
    return picture


def texture(seed: int, tint: tuple[float, float, float]) -> Image.Image:
    speckle = np.random.default_rng(seed).uniform(40, 255, (*SIZE[::-1], 1)) * tint
    return Image.fromarray(speckle.astype(np.uint8)).filter(ImageFilter.GaussianBlur(1))


def frame(time: int) -> Image.Image:
    picture = texture(0, (0.8, 0.85, 0.9))
    discs = (
        ((50, 40, 250, 240), (6, 0), (1.0, 0.5, 0.4)),
        ((230, 190, 410, 370), (0, -5), (0.5, 1.0, 0.5)),
        ((400, 50, 600, 250), (-4, 3), (0.5, 0.6, 1.0)),
    )
    for seed, (box, (right, down), tint) in enumerate(discs, 1):
        mask = Image.new("L", SIZE)
        ImageDraw.Draw(mask).ellipse(box, 255)
        picture.paste(texture(seed, tint), (right * time, down * time), mask)
    return picture


def noisy() -> Image.Image:
    """A quarter of the shapes, so that the noise shows."""
    clean = np.asarray(shapes().convert("RGB").crop((160, 100, 480, 300)))
    noise = np.random.default_rng(1).normal(0, 14, clean.shape)
    return Image.fromarray(np.clip(clean + noise, 0, 255).astype(np.uint8))


def mosaic() -> Image.Image:
    """The shapes as a sensor of 10 bits sees them, with G R along even rows and B G along odd."""
    light = (np.asarray(shapes().convert("RGB")) / 255) ** 2
    y, x = np.indices(light.shape[:2])
    return Image.fromarray((25 + 998 * light[y, x, 1 + y % 2 - x % 2]).astype(np.uint16))
