"""Run by the interpreter of an environment in which Sylvite has just been installed."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import sylvite

TEXT = Path(__file__).with_name("doubled.syl")
A = np.float32([[[3, 4]]])


def run(program, *arguments, status=0):
    command = [f"{sys.prefix}/bin/sylvite-{program}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def check_operators():
    assert sylvite.correlation(A, 2 * A, max_displacement=0) == 25
    np.save("a.npy", A)
    run("filter", "correlation(max_displacement=0)", "a.npy", "a.npy", "-o", "y.npy")
    assert np.load("y.npy") == 12.5


def check_codecs():
    picture = np.full((32, 48, 3), (200, 100, 50), np.uint8)
    picture[16:] //= 2
    np.save("picture.npy", picture)
    for name, most_error in {"p.png": 0, "p.tif": 0, "p.jpg": 3, "p.webp": 3}.items():
        run("filter", "gaussian_blur(sigma=0.01)", "picture.npy", "-o", name)
        run("filter", "gaussian_blur(sigma=0.01)", name, "-o", "read.npy")
        assert np.abs(np.load("read.npy") - picture.astype(int)).mean() <= most_error, name


def check_compiler():
    assert sylvite.correlation(A, sylvite.compile(TEXT.read_text())(A), max_displacement=0) == 25
    run("gen", "run", TEXT, "a.npy", "-o", "b.npy")
    assert np.array_equal(np.load("b.npy"), 2 * A)
    run("gen", "compile", TEXT, "-o", "compiled", "--target", "host")
    assert Path("compiled/libdoubled.a").exists() and Path("compiled/dlpack/dlpack.h").exists()
    assert sylvite.__version__ in run("tune", "--version").stdout


def check_that_the_compiler_says_what_it_lacks():
    errors = [run(program, "--version", status=1).stderr for program in ("gen", "tune")]
    try:
        sylvite.compile(TEXT.read_text())
    except RuntimeError as error:
        errors.append(str(error))
    assert sum("needs the package halide 21.0.0, but it is not" in text for text in errors) == 3


assert Path(sylvite.__file__).is_relative_to(sys.prefix)
check_operators()
check_codecs()
if "--without-halide" in sys.argv:
    check_that_the_compiler_says_what_it_lacks()
else:
    check_compiler()
