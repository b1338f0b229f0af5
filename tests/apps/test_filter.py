"""sylvite-filter, as its user sees it."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from programs import BUILD, ROOT, filtered, noise, run


def sylvite_filter(*arguments, **options):
    return run("sylvite-filter", *arguments, **options)


def test_lists_operators_and_explains_each():
    names = [line.split()[0] for line in sylvite_filter("--list").stdout.splitlines()]
    assert {"correlation", "integral_image", "flow"} <= set(names)
    for name in names:
        assert sylvite_filter("--help", name).stdout.startswith(f"{name}(")
    assert "did you mean gray?" in sylvite_filter("--help", "grey", status=1).stderr


def test_links_no_compiler():
    assert "Halide" not in run("/usr/bin/ldd", BUILD / "bin/sylvite-filter").stdout


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "<f2", ">f4", "i8", "c8", "?"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_keep_their_values_and_shape(dtype, order):
    array = noise(2, 3, 4, 1).astype(dtype, order=order)
    result = filtered("pad_same(kernel=1)", array)
    assert result.dtype == array.dtype.newbyteorder("=")
    np.testing.assert_array_equal(result, array)


@pytest.mark.parametrize("picture", [noise(5, 7), noise(5, 7, 4), noise(5, 7, dtype=np.uint16)])
def test_pictures_keep_their_samples(picture):
    Image.fromarray(picture).save("in.png")
    sylvite_filter("pad_same(kernel=1)", "in.png", "-o", "out.PNG")
    np.testing.assert_array_equal(Image.open("out.PNG"), picture)


@pytest.mark.parametrize("flags", [["--thread"], ["--threads", "0"], ["--device", "tpu"], ["-o"]])
def test_bad_flags_exit_with_2(flags):
    assert sylvite_filter("gray", "in.png", "-o", "out.png", *flags, status=2).stderr


@pytest.mark.parametrize("name", ["in.png", "in.npy", "in.flo"])
def test_a_truncated_file_is_named_and_the_output_is_kept(name):
    np.save("field.npy", noise(20, 20, 2, dtype=np.float32))
    sylvite_filter("f32", "field.npy", "-o", name)
    whole = Path(name).read_bytes()
    Path("out.npy").write_text("old")
    for length in (0, 5, 11, len(whole) // 2, len(whole) - 1):
        Path(name).write_bytes(whole[:length])
        assert (
            f"cannot read {name}" in sylvite_filter("f32", name, "-o", "out.npy", status=1).stderr
        )
    assert Path("out.npy").read_text() == "old"


def test_a_full_disk_leaves_the_old_file():
    np.save("in.npy", noise(200, 200))
    Path("out.png").write_text("old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = sylvite_filter("gray", "in.npy", "-o", "out.png", status=1, preexec_fn=limit_files)
    assert "cannot write out.png" in done.stderr
    assert Path("out.png").read_text() == "old"
    assert sorted(os.listdir()) == ["in.npy", "out.png"]


def test_two_outputs_appear_together_or_not_at_all():
    np.save("a.npy", noise(4, 4, 1, dtype=np.float32))
    call = ["correlation_grad(max_displacement=0)", "a.npy", "a.npy", "a.npy", "-o", "da.npy", "-o"]
    sylvite_filter(*call, "missing/db.npy", status=1)
    assert os.listdir() == ["a.npy"]
    sylvite_filter(*call, "db.npy")
    np.testing.assert_array_equal(np.load("db.npy"), np.load("a.npy") ** 2)


def test_a_folder_goes_on_past_a_bad_file():
    Path("bad.png").write_text("not a picture")
    Image.fromarray(noise(4, 4, 3)).save("good.png")
    done = sylvite_filter("gray", "bad.png", "good.png", "--out-dir", "out", status=1)
    assert "bad.png" in done.stderr
    assert os.listdir("out") == ["good.png"]


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("c-header", "runtime/include/sylvite/operators.h"),
        ("cpp-header", "runtime/include/sylvite/operators.hpp"),
        ("manual", "docs/operators.md"),
    ],
)
def test_generated_files_are_current(kind, path):
    run("sylvite-describe", kind, "fresh")
    assert Path("fresh").read_text() == (ROOT / path).read_text(), "run ./dev generate"
