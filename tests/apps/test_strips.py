"""A chain of local operators streams: the same result as on the whole image, in bounded memory."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from programs import BUILD, filtered, noise, run

SHARPEN = (
    "convolve(kernel=[[-0.125, -0.125, -0.125], [-0.125, 2, -0.125], [-0.125, -0.125, -0.125]])"
)
METHODS = ["bilinear", "nearest", "bicubic", "lanczos", "area", "nearest_floor"]
FILTER = BUILD / "bin/sylvite-filter"


def check_against_whole(chain, image):
    """A batch is never streamed. The image is tall enough for several strips."""
    whole = filtered(chain, image[None], device="cpu")[0]
    for threads in (1, 3):
        got = filtered(chain, image, device="cpu", flags=["--threads", threads])
        assert got.dtype == whole.dtype and np.array_equal(got, whole), f"{threads} threads"


@pytest.mark.parametrize(
    "chain",
    [
        f"crop(top=333, left=7, bottom=401, right=2) | resize(scale=0.9) | {SHARPEN}",
        "gaussian_blur(sigma=1) | gray | adaptive_threshold | crop(top=5, left=3)",
        "f32 | gaussian_blur(sigma=2, border=replicate) | sobel(border=constant) | harris",
        "box_blur(radius=60) | normalize(mean=[1, 2, 3]) | box_blur(radius=3)",
        "gaussian_blur(sigma=9) | guided_filter(radius=9) | harris(window=21)",
        "f32 | box_blur(radius=70) | guided_filter(radius=50)",
        pytest.param(f"convolve(kernel={[[1 / 64] * 5] * 13})", id="tall kernel"),
        "max_pool(kernel=[4, 3], stride=1, padding=same) | resize(size=[9, 9], method=lanczos)",
        "resize(size=[1, 40]) | resize(size=[3000, 300], method=bicubic)",
        "crop(top=1, left=1) | resize(scale=0.5, method=area)",
        "resize(shorter=700) | crop(size=[1999, 333], at=center)",
        "resize(fit=512) | resize(fit=[9000, 600], enlarge=false)",
        "resize(scale=0.02, antialias=false) | resize(scale=50)",
        "gaussian_blur(sigma=1, border=wrap) | pad(pads=3)",
    ],
)
def test_strips_give_the_whole_images_result(chain):
    check_against_whole(chain, noise(2501, 803, 3))


@pytest.mark.parametrize("antialias", ["true", "false"])
@pytest.mark.parametrize("method", METHODS)
def test_every_resize_streams_exactly(method, antialias):
    for dtype, height, scale in [("f4", 3001, 0.13), ("f4", 701, 1.7), ("u1", 4001, 0.7)]:
        chain = f"resize(scale=[{scale}, 1.1], method={method}, antialias={antialias})"
        check_against_whole(chain, noise(height, 1003, 1, dtype=dtype))


@pytest.mark.parametrize("channels", [3, 4])
def test_a_resized_row_is_the_same_wherever_its_strip_starts(channels):
    check_against_whole(
        "resize(scale=1.3, method=lanczos) | crop(top=2)", noise(900, 803, channels)
    )


def test_alpha_streams_exactly():
    chain = "resize(scale=0.8, alpha=true) | box_blur(radius=2, alpha=true)"
    check_against_whole(chain, noise(1500, 803, 4))


@pytest.mark.parametrize("suffix", ["tif", "png", "jpg", "npy"])
def test_memory_does_not_grow_with_height(suffix):
    chain = f"crop(top=9, left=9) | resize(scale=0.9) | gaussian_blur(sigma=1) | {SHARPEN}"
    kilobytes = []
    for height in (3000, 15000):
        np.save("flat.npy", np.zeros((height, 1000, 3), np.uint8))
        run("sylvite-filter", "", "flat.npy", "-o", f"in.{suffix}")
        command = [FILTER, chain, f"in.{suffix}", "-o", f"out.{suffix}", "--threads", 2]
        kilobytes.append(int(run("/usr/bin/time", "-f", "%M", *command).stderr))
    # The taller image has 36 MB more.
    assert kilobytes[1] - kilobytes[0] < 9000


@pytest.mark.parametrize("chain", ["gray", "crop(height=5)"])
def test_damage_far_down_is_found_and_the_old_file_kept(chain):
    Image.fromarray(noise(3000, 800, 3)).save("in.jpg")
    os.truncate("in.jpg", os.path.getsize("in.jpg") * 3 // 4)
    Path("out.tif").write_text("old")
    done = run("sylvite-filter", chain, "in.jpg", "-o", "out.tif", status=1)
    assert "cannot read in.jpg: it is truncated" in done.stderr
    assert Path("out.tif").read_text() == "old"


def test_a_file_can_replace_itself():
    picture = noise(3000, 800, 3)
    Image.fromarray(picture).save("same.tif")
    run("sylvite-filter", "crop(top=1)", "same.tif", "-o", "same.tif")
    assert np.array_equal(Image.open("same.tif"), picture[1:])


def test_a_kill_leaves_the_old_file():
    np.save("in.npy", noise(6000, 800, 3))
    Path("out.tif").write_text("old")
    with subprocess.Popen([FILTER, "gray", "-", "-o", "out.tif"], stdin=subprocess.PIPE) as process:
        # The write returns once the pipe has been drained of most of the picture.
        process.stdin.write(Path("in.npy").read_bytes()[:-1000])
        process.stdin.flush()
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert Path("out.tif").read_text() == "old"
