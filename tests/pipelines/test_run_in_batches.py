"""sylvite-gen run takes folders and pipes, and streams, as sylvite-filter does."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from programs import BUILD, noise, piped, run

# Most tests share this text, so that it is compiled once.
BRIGHTER = """input x: u8[h, w, 3]
param by: f32 = 10
output y = u8(f32(dilate(x, radius=1)) + by)
"""


def brighter(*arguments, **options):
    Path("brighter.syl").write_text(BRIGHTER)
    return run("sylvite-gen", "run", "brighter.syl", *arguments, **options)


def wanted(picture, by=10):
    padded = np.pad(picture, [(1, 1), (1, 1), (0, 0)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    return np.minimum(windows.max((3, 4)).astype(int) + by, 255)


def folder_of(*names):
    os.mkdir("in")
    pictures = {name: noise(9 + i, 14, 3, seed=i) for i, name in enumerate(names)}
    for name, picture in pictures.items():
        Image.fromarray(picture).save(f"in/{name}")
    return pictures


def test_a_folder_keeps_its_names():
    pictures = folder_of("a.png", "b.tif", "c.PNG", ".hidden.png")
    Path("in/notes.txt").write_text("no picture")
    done = brighter("in", "--out-dir", "out/new", "--param", "by=3", "--time")
    assert sorted(os.listdir("out/new")) == ["a.png", "b.tif", "c.PNG"]
    assert done.stderr.count(" ms (read ") == 3
    for name in os.listdir("out/new"):
        assert np.array_equal(Image.open(f"out/new/{name}"), wanted(pictures[name], 3))
    brighter("in/a.png", "in/b.tif", "--out-dir", "jpegs", "--format", "jpg", "--quality", 50)
    assert sorted(os.listdir("jpegs")) == ["a.jpg", "b.jpg"]


def test_a_bad_file_is_named_and_the_rest_go_on():
    folder_of("good.png")
    Path("in/cut.png").write_bytes(Path("in/good.png").read_bytes()[:-40])
    Image.fromarray(noise(5, 5)).save("in/grey.png")
    done = brighter("in", "--out-dir", "out", status=1)
    assert os.listdir("out") == ["good.png"]
    assert "skipped in/cut.png" in done.stderr and "skipped in/grey.png" in done.stderr


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("in --out-dir out --format png", 1, "out/a.png would be written twice"),
        ("in --out-dir out --param bye=1", 1, "no param called bye"),
        ("in --out-dir out -o a.png", 2, "excludes"),
        ("- --out-dir out", 2, "a pipe has no name"),
        ("--out-dir out", 2, "INPUT is required"),
        ("in", 2, "or --out-dir is required"),
        ("in/a.png -o -", 2, "--format"),
    ],
)
def test_bad_batches_are_refused_before_any_work(flags, status, words):
    folder_of("a.png", "a.tif")
    assert words in brighter(*flags.split(), status=status).stderr
    assert not Path("out").exists()


def test_a_batch_needs_one_input_and_one_output():
    folder_of("a.png")
    Path("two.syl").write_text(BRIGHTER + "output z = gray(x)")
    done = run("sylvite-gen", "run", "two.syl", "in", "--out-dir", "out", status=1)
    assert "--out-dir needs a pipeline with one output, but this has y and z" in done.stderr


def test_a_tall_picture_streams_through_pipes_and_onto_itself():
    picture = noise(2000, 800, 3)
    Image.fromarray(picture).save("in.tif")
    done = brighter(
        "-", "-o", "-", "--format", "npy", input=Path("in.tif").read_bytes(), text=False
    )
    brighter("in.tif", "--out-dir", ".")
    assert np.array_equal(np.load(io.BytesIO(done.stdout)), wanted(picture))
    assert np.array_equal(Image.open("in.tif"), wanted(picture))


def test_damage_far_down_keeps_the_old_file():
    np.save("in.npy", noise(3000, 800, 3))
    os.truncate("in.npy", os.path.getsize("in.npy") - 100)
    Path("out.tif").write_text("old")
    assert "truncated" in brighter("in.npy", "-o", "out.tif", status=1).stderr
    assert Path("out.tif").read_text() == "old"


def test_memory_does_not_grow_with_height():
    np.save("in.npy", noise(2, 2, 3))
    brighter("in.npy", "-o", "out.tif")
    command = [BUILD / "bin/sylvite-gen", "run", "brighter.syl", "in.npy", "-o", "out.tif"]
    kilobytes = []
    for height in (3000, 15000):
        np.save("in.npy", np.zeros((height, 1000, 3), np.uint8))
        kilobytes.append(int(run("/usr/bin/time", "-f", "%M", *command, "--threads", 2).stderr))
    # The taller image and its result have 72 MB more. A sanitizer holds on to some freed memory.
    assert kilobytes[1] - kilobytes[0] < 24000


@pytest.mark.parametrize(
    "body",
    [
        "a = gaussian_blur(x, sigma=2) * m\nb = box_blur(a, radius=70) * gains",
        "a = gaussian_blur(x, sigma=1, border=wrap) * m\nb = x * gains",
        "a[i: h, j: w, c: 2] = x[i, j, c] + f32(i)\nb = m * gains",
    ],
    ids=["local", "wrapped", "positional"],
)
def test_strips_give_the_whole_images_results(body):
    """The gains are read whole. An array in Fortran order is never streamed."""
    ports = "input x: f32[h, w, 2]\ninput m: f32[h, w, 1]\ninput gains: f32[2]\n"
    text = f"{ports}{body}\noutput first = a\noutput second = b\n"
    x, m = noise(3001, 301, 2, dtype="f4"), noise(3001, 301, 1, dtype="f4", seed=2)
    gains = np.float32([2, 3])
    whole = piped(text, np.asfortranarray(x), m, gains, results=2)
    for threads in (1, 3):
        got = piped(text, x, m, gains, results=2, flags=["--threads", threads])
        assert np.array_equal(got[0], whole[0]) and np.array_equal(got[1], whole[1])


def test_a_picture_streams_as_a_batch_of_one():
    Path("given.syl").write_text("input x: u8[n, h, w, 3]\noutput y = dilate(x, radius=1)")
    picture = noise(2000, 800, 3)
    Image.fromarray(picture).save("in.tif")
    for name in ["out.tif", "out.npy"]:
        run("sylvite-gen", "run", "given.syl", "in.tif", "-o", name)
    assert np.array_equal(Image.open("out.tif"), wanted(picture, 0))
    assert np.array_equal(np.load("out.npy"), wanted(picture, 0)[None])
