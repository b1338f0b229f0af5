"""Generated libraries in C programs that have no Halide."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from programs import BUILD, EXAMPLES, ROOT, noise, piped, run

SYSTEM = ["-lsylvite_core", "-lstdc++", "-lpthread", "-ldl", "-lm"]
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    run("sylvite-gen", "compile", EXAMPLES / "unsharp.syl", "-o", folder)
    run(
        "sylvite-gen", "compile", Path(__file__).with_name("scaled_sum.syl"), "-o", folder, "--grad"
    )
    return folder


def link(folder, *inputs, compiler="gcc"):
    run(
        shutil.which(compiler),
        *STRICT,
        f"-I{folder}",
        f"-L{folder}",
        *inputs,
        *SYSTEM,
        "-s",
        "-o",
        "program",
    )
    return Path("program").absolute()


def sharpens(*command):
    x = noise(37, 91, 3)
    header = b"P6\n91 37\n255\n"
    printed = run(*command, input=header + x.tobytes(), text=False, env={}).stdout
    got = np.frombuffer(printed.removeprefix(header), np.uint8).reshape(x.shape)
    wanted = 2.5 * x - 1.5 * cv2.GaussianBlur(
        x.astype(float), (7, 7), 1.5, borderType=cv2.BORDER_REPLICATE
    )
    return np.abs(got - wanted.clip(0, 255)).max() < 0.501


def test_a_program_with_one_pipeline_is_small_and_needs_no_halide(folder):
    program = link(folder, EXAMPLES / "sharpen_ppm.c", "-lunsharp")
    assert program.stat().st_size < 1_000_000
    assert "Halide" not in run("/usr/bin/ldd", program).stdout
    assert sharpens(program)


@pytest.mark.parametrize(
    "libraries", [["-lunsharp", "-lscaled_sum"], ["-lscaled_sum", "-lunsharp"]]
)
def test_two_pipelines_link_beside_another_halide_runtime(folder, libraries):
    foreign = BUILD / "tests/embedding/foreign.o"
    halide_headers = next(ROOT.glob(".venv/lib/*/site-packages/halide/include"), "/usr/include")
    source = ROOT / "tests/embedding/two_pipelines.c"
    run(link(folder, f"-isystem{halide_headers}", source, foreign, *libraries), env={})


def test_arm64_runs_under_qemu():
    if not (BUILD / "lib/sylvite/arm-64").exists() or not shutil.which("qemu-aarch64"):
        pytest.skip("it needs aarch64-linux-gnu-g++ and qemu-aarch64")
    run("sylvite-gen", "compile", EXAMPLES / "unsharp.syl", "-o", "arm", "--target", "arm-64-linux")
    program = link("arm", EXAMPLES / "sharpen_ppm.c", "-lunsharp", compiler="aarch64-linux-gnu-gcc")
    assert sharpens(shutil.which("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", program)


def test_the_video_example_matches_opencv():
    frame = noise(540, 854)
    printed = run(
        BUILD / "apps/examples/prepare_frame", 854, 360, input=frame.tobytes(), text=False
    ).stdout
    inner = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12), (640, 270))
    boxed = cv2.copyMakeBorder(inner, 185, 185, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    got = np.frombuffer(printed, np.float32).reshape(3, 640, 640).transpose(1, 2, 0)
    levels = 255 * (got * [0.229, 0.224, 0.225] + [0.485, 0.456, 0.406])
    assert np.abs(levels - boxed).max() < 2.01  # Both libraries round twice.


def test_the_corner_example_finds_a_squares_corners():
    picture = np.zeros((40, 50, 3), np.uint8)
    picture[10:30, 15:40] = 200
    _, corners = piped((EXAMPLES / "corners.syl").read_text(), picture, results=2)
    assert np.argwhere(corners[..., 0]).tolist() == [[10, 15], [10, 39], [29, 15], [29, 39]]


def test_the_page_example_keeps_ink_and_drops_shadow():
    ink = np.zeros((120, 200), bool)
    ink[20::20, 10:-10] = True
    light = np.linspace(60, 250, 200) * np.where(ink, 0.3, 1)
    scan = np.repeat(light.astype(np.uint8)[..., None], 3, 2)
    _, text = piped((EXAMPLES / "clean_page.syl").read_text(), scan, results=2)
    np.testing.assert_array_equal(text[..., 0] == 0, ink)


def test_the_algorithms_serve_another_halide_program():
    assert run(BUILD / "apps/examples/own_generator").stdout == "40\n"
