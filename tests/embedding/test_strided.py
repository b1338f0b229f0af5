"""Strided buffers and cv::Mat in C++17 programs, which check their own results."""

import shutil
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

HERE = Path(__file__).parent
STRICT = ["-std=c++17", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
OPENCV = ["-isystem", "/usr/include/opencv4", "-lopencv_core"]


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    """The flags for a compiled pipeline, which name nothing but its folder."""
    folder = tmp_path_factory.mktemp("pipeline")
    text = folder / "doubled.syl"
    text.write_text("input x: u16[h, w, 3]\noutput y = 2 * f32(x)\n")
    run("sylvite-gen", "compile", text, "-o", folder, "--target", "host")
    return [f"-I{folder}", f"-L{folder}", "-ldoubled", "-lsylvite_core", "-lpthread", "-ldl"]


def build_and_run(name, *flags):
    run(shutil.which("g++"), *STRICT, HERE / name, *flags, "-o", "program")
    run(Path("program").absolute())


def test_a_pipeline_takes_strided_buffers_without_opencv(pipeline):
    build_and_run("strided_pipeline.cpp", *pipeline)


def test_a_pipeline_takes_a_region_of_a_mat(pipeline):
    build_and_run("opencv_pipeline.cpp", *pipeline, *OPENCV)


def test_operators_take_mats_of_every_depth():
    includes = [f"-I{ROOT}/runtime/include", f"-I{BUILD}/lib/sylvite/include"]
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lsylvite"]
    build_and_run("opencv_operators.cpp", *includes, *library, *OPENCV)
