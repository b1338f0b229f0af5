"""The modules take each type, refuse what does not fit, and have a true reference page."""

import re
from pathlib import Path

import numpy as np
import pytest
from library_checks import check
from programs import ROOT, explained, noise, run, saved

MODULES = sorted((ROOT / "generators/syntax/library").glob("*.syl"))
IMPORTS = "".join(f"import {module.stem}\n" for module in MODULES)
REFERENCE = (ROOT / "docs/library.md").read_text()


def graph_of(text):
    """The graph as built. No output needs any of it, which saves the time that fusion takes."""
    listing = explained(f"{text}\ninput unused: u8[1]\noutput unused", "--passes")
    return listing.partition("pipeline after")[0]


def test_the_reference_names_every_function_and_its_examples_are_accepted():
    for module in MODULES:
        for name in re.findall(r"^def ([a-z]\w*)", module.read_text(), re.MULTILINE):
            assert f"`{name}(" in REFERENCE
    for example in REFERENCE.split("```")[1::2]:
        assert "definition(" in graph_of(example.replace("output ", ""))


def test_a_function_can_ask_for_types():
    a, f = np.uint16([0, 300, 65535]), np.float32([-2, 2.5, 1e9])
    cases = {
        "f * 0 + [white(a), white(f), white(u8(f))]": (np.float32([65535, 1, 255]), 0),
        "f * 0 + [is_integer(a), is_integer(f), is_integer(a * 1)]": (np.float32([1, 0, 0]), 0),
        "cast_like(f, a)": (np.uint16([0, 2, 65535]), 0),
        "cast_like(a, f64(f))": (np.float64(a), 0),
    }
    check("input a: u16[3]\ninput f: f32[3]", cases, a, f)


@pytest.mark.parametrize("kind", ["u16", "f16", "f64"])
def test_results_keep_the_type_of_the_image(kind):
    calls = [
        "hsv_to_rgb(rgb_to_hsv(x))",
        "lab_to_rgb(rgb_to_lab(x))",
        "ycrcb_to_rgb(rgb_to_ycrcb(x))",
        "colour_matrix(x, [[1, 0, 0], [0, 1, 0], [0, 0, 2]])",
        "unpremultiply(premultiply(composite(x, x)))",
        "demosaic(x[..., :1])",
        "undistort(x, [[9, 0, 4], [0, 9, 4], [0, 0, 1]], [0.1, 0, 0, 0])",
        "pyr_up(pyr_down(x), like=x)",
        "clahe(x)",
        "percentile_contrast(x)",
    ]
    lines = [f"y{i} = {call}" for i, call in enumerate(calls)]
    lines += ["z = ssim(x, x) + census_loss(x, x, 1) + imagenet_preprocess(standardise(x))"]
    graph = graph_of("\n".join([f"{IMPORTS}input x: {kind}[h, w, 3]", *lines]))
    types = {int(line): own for own, line in re.findall(r": (\w+)\[.*# line (\d+):", graph)}
    first = len(MODULES) + 2
    assert [types[first + i] for i in range(len(calls))] == [kind] * len(calls)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("rgb_to_hsv(x)", "channels is 4, but must be 3"),
        ("rgb_to_hsv(x, layout=nchw)", "axes is 3, but must be 4"),
        ("pyr_down(x, layout=reflect)", "layout == nhwc or layout == nchw"),
        ("colour_matrix(x, [[1, 2, 3]])", "columns is 3, but must be at least 4"),
        ("composite(x, f32(x))", "the left side is 255, but must be 1"),
        ("demosaic(x)", "channels is 4, but must be 1"),
        ("undistort(x, [[1, 0, 0], [0, 1, 0], [0, 0, 1]], [0, 0])", "count == 4 or count == 5"),
        ("gaussian_pyramid(x, 0)[0]", "levels is 0, but must be at least 1"),
        ("psnr(x, x[..., :1])", "extent is 1, but must be 4"),
    ],
)
def test_what_does_not_fit_is_refused(call, cause):
    Path("given.syl").write_text(f"{IMPORTS}input x: u8[h, w, 4]\noutput y = {call}")
    refusal = run("sylvite-gen", "explain", "given.syl", status=1).stderr
    assert cause in refusal
    assert f"in {call.partition('(')[0]}, called at given.syl:" in refusal


def test_free_sizes_are_checked_at_the_call():
    Path("given.syl").write_text("import colour\ninput x: u8[h, w, c]\noutput y = rgb_to_ycrcb(x)")
    files = saved([noise(2, 2, 4)])
    refusal = run("sylvite-gen", "run", "given.syl", *files, "-o", "y.npy", status=1).stderr
    assert "channels is 4, but must be 3" in refusal
