"""What stays of a file that an output replaces, and what is never replaced."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from picture_files import array_of, converted
from PIL import Image
from programs import BUILD, noise, run

PICTURE = noise(60, 80, 3)
FILTER = BUILD / "bin/sylvite-filter"


@pytest.fixture(autouse=True)
def picture_file():
    Image.fromarray(PICTURE).save("a.png")


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_the_owner_and_the_mode_stay():
    os.chown("a.png", 1234, 4321)
    os.chmod("a.png", 0o640)
    status = os.stat(converted("flip", "a.png", "a.png"))
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 4321, 0o640)


def test_extended_attributes_stay():
    try:
        os.setxattr("a.png", "user.label", b"red")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    assert os.getxattr(converted("flip", "a.png", "a.png"), "user.label") == b"red"


@pytest.mark.parametrize("chain", ["crop(height=5)", "pad(pads=50, border=reflect)"])
def test_hard_links_stay(chain):
    wanted = Path(converted(chain, "a.png", "wanted.png")).read_bytes()
    os.link("a.png", "b.png")
    converted(chain, "a.png", "a.png")
    assert os.path.samefile("a.png", "b.png") and Path("b.png").read_bytes() == wanted
    assert sorted(os.listdir()) == ["a.png", "b.png", "wanted.png"]


def test_a_failure_leaves_a_linked_file_as_it_was():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    os.link("a.png", "b.png")
    run("sylvite-filter", "flip", "a.png", "-o", "a.png", status=1, preexec_fn=limit_files)
    np.testing.assert_array_equal(Image.open("b.png"), PICTURE)


def test_two_links_to_one_file_are_not_filtered_twice():
    os.link("a.png", "b.png")
    assert "written twice" in run("sylvite-filter", "flip", ".", "--out-dir", ".", status=1).stderr


def test_symbolic_links_stay_whether_or_not_their_file_exists():
    os.mkdir("links")
    os.symlink("../new.png", "links/second.png")
    os.symlink("links/second.png", "first.png")
    for chain, wanted in [("", PICTURE), ("flip", PICTURE[:, ::-1])]:
        converted(chain, "a.png", "first.png")
        assert os.path.islink("first.png") and os.path.islink("links/second.png")
        np.testing.assert_array_equal(Image.open("new.png"), wanted)


@pytest.mark.parametrize("suffix", ["npy", "tif"])
@pytest.mark.parametrize(("name", "number"), [("/dev/stdout", 1), ("/dev/fd/3", 3)])
def test_an_open_descriptor_is_appended_to(name, number, suffix):
    Path("log").write_bytes(b"before")
    line = f"'{FILTER}' '' a.png -o {name} --format {suffix} {number}>> log"
    subprocess.run(line, shell=True, check=True)
    before, picture = Path("log").read_bytes()[:6], Path("log").read_bytes()[6:]
    Path("written").write_bytes(picture)
    assert before == b"before"
    np.testing.assert_array_equal(array_of("written"), PICTURE)


@pytest.mark.parametrize("flag", ["--save-schedule", "--dot"])
def test_explain_does_not_replace_its_pipeline(flag):
    text = "input x: f32[n]\noutput y = x + 1\n"
    Path("p.syl").write_text(text)
    os.symlink("p.syl", "link")
    for name in ("p.syl", "link"):
        assert "is an input" in run("sylvite-gen", "explain", "p.syl", flag, name, status=1).stderr
    assert Path("p.syl").read_text() == text


@pytest.mark.parametrize("words", [["sylvite-filter", "--list"], ["sylvite-gen", "--help"]])
def test_text_that_cannot_be_written_is_an_error(words):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [BUILD / "bin" / words[0], words[1]], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1 and b"cannot write standard output" in done.stderr


def test_a_pipe_in_a_folder_is_passed_over():
    os.mkfifo("pipe.png")
    run("sylvite-filter", "", ".", "--out-dir", "out", timeout=60)
    assert os.listdir("out") == ["a.png"]
