"""sylvite-filter, as its user sees it."""

import os
import re
import resource
import subprocess
import sys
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


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.tif", "in.webp", "in.npy", "in.flo"])
def test_a_truncated_file_is_named_and_the_output_is_kept(name):
    np.save("field.npy", noise(20, 20, 2, dtype=np.float32))
    sylvite_filter("f32", "field.npy", "-o", name)
    whole = Path(name).read_bytes()
    Path("out.npy").write_text("old")
    # A TIFF's last four bytes only say that no page follows.
    for length in (0, 5, 11, len(whole) // 2, len(whole) - (5 if name == "in.tif" else 1)):
        Path(name).write_bytes(whole[:length])
        assert (
            f"cannot read {name}" in sylvite_filter("f32", name, "-o", "out.npy", status=1).stderr
        )
    assert Path("out.npy").read_text() == "old"


@pytest.mark.parametrize("name", ["out.png", "out.jpg", "out.tif", "out.webp", "out.npy"])
def test_a_full_disk_leaves_the_old_file(name):
    np.save("in.npy", noise(600, 600))
    Path(name).write_text("old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = sylvite_filter("gray", "in.npy", "-o", name, status=1, preexec_fn=limit_files)
    assert f"cannot write {name}" in done.stderr and "File too large" in done.stderr
    assert Path(name).read_text() == "old"
    assert sorted(os.listdir()) == ["in.npy", name]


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


def test_a_folder_is_its_pictures_and_each_gets_its_own_result():
    os.mkdir("in")
    for i in range(12):
        Image.fromarray(noise(20 + i, 30, seed=i)).save(f"in/{i}.PNG")
    Path("in/notes.txt").write_text("no picture")
    Path("in/._0.PNG").write_text("no picture")
    flags = ["--out-dir", "out", "--format", "npy", "--threads", 4]
    assert sylvite_filter("crop(top=1)", "in", *flags).stderr == ""
    assert len(os.listdir("out")) == 12
    for i in range(12):
        np.testing.assert_array_equal(np.load(f"out/{i}.npy"), noise(20 + i, 30, 1, seed=i)[1:])


@pytest.mark.parametrize("inputs", [["a.png", "in/a.png"], ["a.png", "a.jpg", "--format", "tif"]])
def test_one_name_for_two_results_is_refused_before_any_work(inputs):
    Image.fromarray(noise(4, 4)).save("a.png")
    done = sylvite_filter("gray", *inputs, "--out-dir", "out", status=1)
    assert f"written twice, from a.png and from {inputs[1]}" in done.stderr
    assert not Path("out").exists()


def test_a_terminal_gets_a_progress_bar_and_times():
    for name in ("a.png", "b.png"):
        Image.fromarray(noise(4, 4)).save(name)
    screen, terminal = os.openpty()
    command = [BUILD / "bin/sylvite-filter", "gray", "a.png", "b.png", "--out-dir", "out", "--time"]
    subprocess.run(command, stderr=terminal, check=True)
    os.write(terminal, b"end")
    shown = ""
    while not shown.endswith("end"):
        shown += os.read(screen, 4096).decode()
    assert "[############------------] 1 of 2 files" in shown
    assert len(re.findall(r"[ab]\.png: [\d.]+ ms \(read [\d.]+, filter", shown)) == 2


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["--qu"], ["--quality"]),
        (["gray", "--format", "w"], ["webp"]),
        (["--threads", "2", "gray | letterb"], ["gray | letterbox"]),
        (["resize(scale=2, a"], ["resize(scale=2, antialias=", "resize(scale=2, alpha="]),
        (["gray", "gr"], []),
    ],
)
def test_bash_completes(words, offered):
    script = sylvite_filter("--completion", "bash").stdout + (
        'COMP_WORDS=(sylvite-filter "$@") COMP_CWORD=$#\n'
        '_sylvite_filter sylvite-filter "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"\n'
        'for reply in "${COMPREPLY[@]}"; do echo "$reply"; done'
    )
    assert run("/bin/bash", "-c", script, "bash", *words).stdout.splitlines() == offered


def test_the_gallery_is_current():
    run(sys.executable, ROOT / "apps/demo/gallery.py", "--build", BUILD, "-o", ".")
    assert Path("gallery.md").read_text() == (ROOT / "docs/gallery.md").read_text()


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
