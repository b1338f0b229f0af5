"""Records outlive renamings, and those of version 1 still open.

Sylvite 0.1.0 wrote the records in records/v1, with `explain --save-schedule`. In each, a group's
tile_width is 16 times the number that its root had then.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import noise, piped, run

OLD = Path(__file__).parent / "records/v1"
BASELINE = ["--target", "x86-64-baseline"]


def explain(pipeline, *flags, **options):
    return run("sylvite-gen", "explain", pipeline, *BASELINE, *flags, **options)


def read(path):
    return json.loads(Path(path).read_text())


def for_this_cpu(name):
    """A copy of an old record and its pipeline, with the record's target changed to the host."""
    shutil.copy(OLD / f"{name}.syl", "p.syl")
    run("sylvite-gen", "explain", "p.syl", "--save-schedule", "r.json")
    record = read(OLD / f"{name}.json") | {"target": read("r.json")["target"]}
    Path("r.json").write_text(json.dumps(record))


def roots(part):
    """The operation at the root of each group, by the number that the root had in version 1."""
    return {group["tile_width"] // 16: key.split("@")[0] for key, group in part["groups"].items()}


def test_a_record_outlives_new_names_comments_and_order():
    Path("a.syl").write_text(
        "input a: f32[h, w]\ninput b: f32[h, 9]\nparam k: f32\n"
        "p = sobel(a)\nq = b * k\noutput y = concat(box_blur(p, radius=1), q)"
    )
    Path("b.syl").write_text(
        "# The inputs swap names.\ninput b: f32[rows,h]\ninput a: f32[rows,9]\nparam gain: f32\n"
        "first = a*gain\n\noutput z = concat(b | sobel | box_blur(radius=1), first)"
    )
    text = explain("a.syl", "--grad", "--save-schedule", "r.json").stdout
    assert all(f"key: {key}\n" in text for key in read("r.json")["forward"]["groups"])
    record = read("r.json") | {"shapes": [{"a": [50, 60], "b": [50, 9]}]}
    for part in ("forward", "gradient"):
        for group in record[part]["groups"].values():
            group["tile_height"] = 5
    Path("r.json").write_text(json.dumps(record))
    done = explain("b.syl", "--grad", "--schedule", "r.json", "--save-schedule", "new.json")
    assert done.stderr == ""
    renamed = {"inputs": ["b", "a"], "shapes": [{"a": [50, 9], "b": [50, 60]}]}
    assert read("new.json") == record | renamed
    Path("b.syl").write_text(Path("b.syl").read_text().replace("radius=1", "radius=2"))
    assert "another pipeline" in explain("b.syl", "--schedule", "r.json", status=1).stderr


def test_version_2_keeps_its_keys():
    """If this fails, stored records no longer open, and the format needs a new version."""
    done = explain(OLD / "learnt.syl", "--grad", "--schedule", OLD.parent / "v2/learnt.json")
    assert done.stderr == ""
    assert "tiles of 1008 x" in done.stdout


def test_keys_that_name_nothing_are_reported():
    explain(OLD / "learnt.syl", "--save-schedule", "r.json")
    record = read("r.json")
    [group] = record["forward"]["groups"].values()
    group["stages"]["gone"] = "tile"
    record["forward"]["stored"] = ["lost@0"]
    record["forward"]["groups"]["lost@1"] = {}
    Path("r.json").write_text(json.dumps(record))
    notes = explain(OLD / "learnt.syl", "--schedule", "r.json").stderr.splitlines()
    assert sorted(re.search('"(.*)"', note.rsplit(":", 1)[1])[1] for note in notes) == [
        "gone",
        "lost@0",
        "lost@1",
    ]


def test_version_1_keeps_what_has_a_meaning_and_reports_the_rest():
    old = OLD / "filters.json"
    done = explain(OLD / "filters.syl", "--schedule", old, "--save-schedule", "new.json")
    new = read("new.json")
    assert (new["version"], new["shapes"]) == (2, [{"image": [300, 400, 3]}])
    assert roots(new["forward"]) == {19: "gaussian_blur", 20: "add", 21: "open", 26: "cast"}
    last = list(new["forward"]["groups"].values())[1]
    assert last["stages"]["filter_down#2"] == "tile"  # By default it slides in rows.
    assert "node 14 (- on line 2) is left out, since the node is a constant" in done.stderr
    assert 'node 20 (+ on line 5): the stage "4:filter_down" is left out' in done.stderr
    assert "node 26" not in done.stderr
    again = explain(OLD / "filters.syl", "--schedule", "new.json")
    assert (again.stdout, again.stderr) == (done.stdout, "")


@pytest.mark.parametrize("flags", [[], ["--grad"]])
def test_version_1_keeps_its_gradient(flags):
    old = OLD / "learnt.json"
    explain(OLD / "learnt.syl", "--schedule", old, "--save-schedule", "new.json", *flags)
    expected = {14: "multiply", 17: "pow", 29: "multiply_no_nan", 32: "subtract", 54: "select"}
    expected |= {57: "equal", 63: "gaussian_blur_adjoint", 64: "add"}
    assert roots(read("new.json")["gradient"]).items() >= expected.items()
    assert len(read("new.json")["gradient"]["stored"]) == len(read(old)["gradient"]["stored"])


def test_version_1_compiles_and_runs():
    for_this_cpu("filters")
    command = ["compile", "p.syl", "-o", "out", "--target", "host", "--try-schedule", "r.json"]
    notes = run("sylvite-gen", *command).stderr
    assert "r.json: warning: forward:" in notes and "using the default" not in notes
    x, text = noise(33, 70, 3) // 8, Path("p.syl").read_text()
    scheduled = piped(text, x, flags=["--schedule", "r.json"])
    assert np.abs(scheduled.astype(int) - piped(text, x)).max() <= 1


def test_version_1_is_refused_for_another_text():
    done = explain(OLD / "learnt.syl", "--schedule", OLD / "filters.json", status=1)
    assert "another pipeline" in done.stderr


def test_the_tuner_migrates_the_part_that_it_does_not_tune():
    for_this_cpu("learnt")
    Path("r.json.tuning").mkdir()
    Path("r.json.tuning/lock").touch()
    Path("r.json.tuning/trials.jsonl").write_text('"another build"\n{"change": "the default"}\n')
    done = run("sylvite-tune", "p.syl", "-o", "r.json", "--shape", "x=20x30x3", "--budget", 15)
    assert "starting again" in done.stderr
    assert read("r.json")["version"] == 2
    assert roots(read("r.json")["gradient"])[63] == "gaussian_blur_adjoint"
