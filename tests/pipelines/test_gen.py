"""sylvite-gen, as its user sees it."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from programs import EXAMPLES, noise, piped, run

UNSHARP = EXAMPLES / "unsharp.syl"


def gen(*arguments, **options):
    return run("sylvite-gen", *arguments, **options)


def test_run_compiles_once_and_again_when_the_text_changes(monkeypatch):
    monkeypatch.setenv("SYLVITE_CACHE", "cache")
    x = noise(3, 4)
    piped("input x: u8[h, w]\noutput y = x + 1", x)
    [library] = Path("cache").iterdir()
    made = library.stat().st_mtime_ns
    piped("input x: u8[h, w]\noutput y = x + 1", noise(9, 9))
    assert [path.stat().st_mtime_ns for path in Path("cache").iterdir()] == [made]
    np.testing.assert_array_equal(piped("input x: u8[h, w]\noutput y = x + 2", x), x + 2.0)


def test_a_grey_picture_binds_with_or_without_its_channel():
    Image.fromarray(noise(4, 6)).save("grey.png")
    for shape in ["h, w", "h, w, 1", "n, h, w, c"]:
        Path("copy.syl").write_text(f"input x: u8[{shape}]\noutput y = x")
        gen("run", "copy.syl", "grey.png", "-o", "out.png")
        np.testing.assert_array_equal(Image.open("out.png"), noise(4, 6))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["grey.npy", "-o", "y.npy"], 1, "image is u8[4, 6], but must be u8[h, w, 3]"),
        (["x.npy", "x.npy", "-o", "y.npy"], 1, "an input file for image, but got 2"),
        (["x.npy", "-o", "y.npy", "--param", "amuont=2"], 1, "did you mean amount?"),
        (["x.npy", "-o", "y.npy", "--param", "amount"], 2, "NAME=NUMBER"),
        (["x.npy", "-o", "y.txt"], 1, "its name must end in"),
        (["x.npy"], 2, "--output"),
    ],
)
def test_run_refuses_clearly(arguments, status, cause):
    np.save("x.npy", noise(4, 6, 3))
    np.save("grey.npy", noise(4, 6))
    assert cause in gen("run", UNSHARP, *arguments, status=status).stderr
    assert not Path("y.npy").exists()


def test_checks_that_free_sizes_left_open_are_made_at_the_call():
    Path("p.syl").write_text(
        "input a: u8[h, w]\ninput b: u8[h, w]\n\noutput y = max_pool(a + b, kernel=5)"
    )
    for shapes, cause in [
        (
            [(4, 9), (4, 9)],
            "line 4: max_pool: kernel is [5, 5], whose span of 5 does not fit a padded height of 4",
        ),
        ([(8, 9), (8, 7)], "b is u8[8, 7], but must be u8[h, w], where axis 1 has 9"),
    ]:
        for name, shape in zip("ab", shapes, strict=True):
            np.save(name, noise(*shape))
        assert cause in gen("run", "p.syl", "a.npy", "b.npy", "-o", "y.npy", status=1).stderr


@pytest.mark.parametrize("name", ["3d", "int", "exp", "m", "sylvite_core"])
def test_a_name_that_c_cannot_have_is_refused(name):
    shutil.copy(UNSHARP, f"{name}.syl")
    assert "give --name" in gen("compile", f"{name}.syl", "-o", "out", status=1).stderr
    assert not Path("out").exists()


def test_other_characters_of_a_name_become_underscores():
    shutil.copy(UNSHARP, "my-filter *.v2.syl")
    gen("compile", "my-filter *.v2.syl", "-o", "out", "--target", "host")
    assert "int my_filter___v2(" in Path("out/my_filter___v2.h").read_text()


def test_names_and_comments_stay_text_in_the_header_and_the_graph():
    hostile = '*/ #error "}] <b> ??/ \\'
    name = hostile.replace("/", "") + "\n.syl"
    Path(name).write_text(f"# {hostile}\ninput node: u8[graph] # {hostile}\noutput edge = node + 1")
    gen("compile", name, "-o", "out", "--name", "plain", "--target", "host")
    strict = ["-std=c99", "-trigraphs", "-Wall", "-Werror", "-fsyntax-only", "-Iout"]
    run("/usr/bin/gcc", *strict, "out/plain.h")
    gen("explain", name, "--dot", "graph.dot")
    assert "edge = " in run("/usr/bin/dot", "-Tsvg", "graph.dot").stdout


@pytest.mark.parametrize("target", ["pentium", "x86-32-linux", "x86-64-windows", ""])
def test_an_unknown_target_is_refused(target):
    assert (
        "the target is" in gen("compile", UNSHARP, "-o", "out", "--target", target, status=1).stderr
    )


def test_explain_shows_groups_tiles_and_scratch():
    text = gen("explain", UNSHARP).stdout
    assert "1 kernel." in text
    assert all(
        part in text for part in ["blurred = gaussian_blur", "tiles of", "KiB for each thread"]
    )
    shape = ["--shape", "a=2x64x64x4", "--grad", "--dot", "graph.dot"]
    assert (
        "kept in 128 KiB of scratch"
        in gen("explain", EXAMPLES / "five_families.syl", *shape).stdout
    )
    assert "correlation gradient" in run("/usr/bin/dot", "-Tsvg", "graph.dot").stdout


def test_explain_lists_the_graph_after_each_pass():
    Path("p.syl").write_text(
        "input x: f32[h, w]\nunused = close(x)\noutput y = sobel(x) * sobel(x)"
    )
    listings = gen("explain", "p.syl", "--passes", "--grad").stdout.split("\n\n")
    passes = [
        "expand_subgraphs",
        "split_reductions",
        "fold_constants",
        "merge_common_subexpressions",
        "absorb_half_casts",
    ]
    titles = ["as built", *(f"after {name}" for name in [*passes, "remove_dead_nodes"])]
    assert [text.split(":")[0] for text in listings[:14]] == [
        f"{name} {title}" for name in ("pipeline", "pipeline_grad") for title in titles
    ]
    assert [text.count("= sobel(") for text in listings[:7]] == [2, 2, 2, 2, 1, 1, 1]
    assert ["dilate in close" in text for text in listings[:7]] == [False, *[True] * 5, False]


def test_a_schedule_can_be_saved_edited_and_used():
    gen("explain", UNSHARP, "--save-schedule", "s.json")
    assert gen("explain", UNSHARP, "--schedule", "s.json").stdout == gen("explain", UNSHARP).stdout
    record = json.loads(Path("s.json").read_text())
    [group] = record["forward"]["groups"].values()
    group.update(tile_width=128, tile_height=5, stages=dict.fromkeys(group["stages"], "tile"))
    Path("s.json").write_text("\ufeff" + json.dumps(record, indent=1).replace("\n", "\r\n"))
    assert "tiles of 128 x 5" in gen("explain", UNSHARP, "--schedule", "s.json").stdout
    x, text = noise(33, 70, 3), "# Comments do not count.\n" + UNSHARP.read_text()
    assert (
        np.abs(piped(text, x, flags=["--schedule", "s.json"]).astype(int) - piped(text, x)).max()
        <= 1
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pipeline": "0"}, "another pipeline"),
        ({"target": "z80"}, "it was made for z80"),
        ({"version": 99}, "its version is 99"),
        ({"forward": {"groups": {"8": {"tile_widht": 3}}}}, "did you mean tile_width?"),
        ({"forward": {"groups": {"8": {"vectors": -1}}}}, "vectors is -1"),
    ],
)
def test_a_wrong_schedule_is_never_applied(change, cause):
    gen("explain", UNSHARP, "--save-schedule", "s.json")
    Path("s.json").write_text(json.dumps(json.loads(Path("s.json").read_text()) | change))
    command = ["compile", UNSHARP, "-o", "out", "--target", "host"]
    assert cause in gen(*command, "--schedule", "s.json", status=1).stderr
    assert cause in gen(*command, "--try-schedule", "s.json").stderr
    assert "libunsharp.a" in os.listdir("out")


@pytest.mark.parametrize("key", ["version", "pipeline", "target", "compiler"])
def test_a_schedule_names_the_key_that_it_lacks(key):
    gen("explain", UNSHARP, "--save-schedule", "s.json")
    record = json.loads(Path("s.json").read_text())
    del record[key]
    Path("s.json").write_text(json.dumps(record))
    assert f"{key} is missing" in gen("explain", UNSHARP, "--schedule", "s.json", status=1).stderr
