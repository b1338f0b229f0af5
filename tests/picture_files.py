"""Running sylvite-filter on picture files, and making the files that no library writes."""

import io
import struct
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms
from programs import DEVICE, noise, run

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def converted(chain, source, result, *flags):
    """Runs the chain, and gives back the result's name."""
    run("sylvite-filter", chain, source, "-o", result, "--device", DEVICE, *flags)
    return result


def refused(chain, source, result, *flags):
    return run("sylvite-filter", chain, source, "-o", result, *flags, status=1).stderr


def array_of(source, *flags, chain=""):
    return np.load(converted(chain, source, "decoded.npy", *flags))


def through_png(chain, picture):
    Image.fromarray(picture).save("in.png")
    return np.asarray(Image.open(converted(chain, "in.png", "out.png")))


def smooth(height=40, width=56):
    return Image.fromarray(noise(3, 4, 3)).resize((width, height), Image.Resampling.BICUBIC)


def as_seen(path):
    """The sRGB that a colour-managed viewer shows."""
    picture = Image.open(path)
    if profile := picture.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        picture = picture.convert("L" if picture.mode == "L" else "RGB")
        picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB")
    return np.asarray(picture.convert("RGB")).astype(int)


def write_packed_tiff(path, samples, bits, photometric=1, tile=None, more_tags=()):
    """[h, w, c] at any number of bits, in one strip or one tile. Every tag is one short."""
    height, width, channels = samples.shape
    if tile:
        samples = np.pad(samples, [(0, tile - height), (0, tile - width), (0, 0)])
    digits = (samples.astype(np.int64)[..., None] >> np.arange(bits)[::-1]) & 1
    data = np.packbits(digits.reshape(len(samples), -1), axis=1).tobytes()
    tags = {256: width, 257: height, 258: bits, 259: 1, 262: photometric, 277: channels}
    tags |= {322: tile, 323: tile, 324: 8, 325: len(data)} if tile else {273: 8, 279: len(data)}
    tags |= dict(more_tags)
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, tags[tag]) for tag in sorted(tags))
    data += bytes(len(data) % 2)
    start = b"II*\0" + struct.pack("<I", 8 + len(data))
    Path(path).write_bytes(start + data + struct.pack("<H", len(tags)) + entries + bytes(4))
