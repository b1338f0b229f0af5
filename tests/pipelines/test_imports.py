"""Imported files in sylvite-gen and in CMake."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import BUILD, ROOT, run

MAIN = 'import "parts/scale.syl"\ninput x: f32[n]\noutput y = scaled(x)\n'
SCALE = 'import "../gain #1 $.syl"\ndef scaled(x) = x * gain\n'
GAIN = Path("my text/gain #1 $.syl")


@pytest.fixture(autouse=True)
def files(in_empty_directory):
    Path("my text/parts").mkdir(parents=True)
    Path("my text/p.syl").write_text(MAIN)
    Path("my text/parts/scale.syl").write_text(SCALE)
    GAIN.write_text("const gain = 2\n")
    np.save("x.npy", np.float32([1, 2]))


def gen(command, *arguments, **options):
    return run("sylvite-gen", command, "my text/p.syl", *arguments, **options)


def test_imports_lie_beside_their_importer_and_are_part_of_the_cache_key():
    for gain in (2, 3):
        GAIN.write_text(f"const gain = {gain}\n")
        gen("run", "x.npy", "-o", "y.npy")
        assert np.load("y.npy").tolist() == [gain, 2 * gain]


def test_a_missing_or_faulty_import_is_named():
    GAIN.write_text("const gain = (\n")
    assert f"{GAIN.name}:1:14: error" in gen("explain", status=1).stderr
    GAIN.unlink()
    refusal = gen("explain", status=1).stderr
    assert "parts/scale.syl:1:8: error" in refusal and str(GAIN) in refusal


def test_a_record_covers_what_is_imported():
    gen("explain", "--save-schedule", "r.json")
    GAIN.write_text("# A comment changes nothing.\nconst gain = 2\n")
    gen("explain", "--schedule", "r.json")
    GAIN.write_text("const gain = 3\n")
    assert "another pipeline" in gen("explain", "--schedule", "r.json", status=1).stderr


@pytest.mark.parametrize(
    ("link", "arguments"),
    [
        ("y.npy", ["run", "x.npy", "-o", "y.npy"]),
        ("p.h", ["compile", "-o", ".", "--target", "host"]),
        (None, ["compile", "-o", ".", "--target", "host", "--depfile", GAIN]),
        (None, ["explain", "--dot", GAIN]),
        (None, ["explain", "--save-schedule", GAIN]),
    ],
)
def test_no_output_replaces_an_import(link, arguments):
    if link:
        Path(link).symlink_to(GAIN)
    assert "is an input, and is not replaced" in gen(*arguments, status=1).stderr
    assert GAIN.read_text() == "const gain = 2\n"
    assert not Path("libp.a").exists()


PROJECT = f"""
cmake_minimum_required(VERSION 3.16)
project(User LANGUAGES C)
add_executable(Sylvite::gen IMPORTED GLOBAL)
set_target_properties(Sylvite::gen PROPERTIES IMPORTED_LOCATION "{BUILD}/bin/sylvite-gen")
include("{ROOT}/cmake/SylvitePipeline.cmake")
add_subdirectory("my text")
"""


@pytest.mark.parametrize(("generator", "tool"), [("Ninja", "ninja"), ("Unix Makefiles", "make")])
def test_cmake_compiles_again_only_when_an_import_changes(generator, tool):
    if not shutil.which(tool):
        pytest.skip(f"there is no {tool}")
    cmake = os.environ.get("SYLVITE_CMAKE") or shutil.which("cmake")
    Path("CMakeLists.txt").write_text(PROJECT)
    Path("my text/CMakeLists.txt").write_text("sylvite_add_pipeline(p p.syl FOR host)\n")
    assert not run(cmake, "-S", ".", "-B", "built", "-G", generator).stderr

    def compiles():
        return "Compiling the" in run(cmake, "--build", "built", "-t", "p_compiled").stdout

    assert compiles()
    assert not compiles()
    library = Path("built/my text/p.pipeline/libp.a")
    before = library.read_bytes()
    GAIN.write_text("const gain = 3\n")
    later = library.stat().st_mtime + 1
    os.utime(GAIN, (later, later))
    assert compiles()
    assert library.read_bytes() != before
