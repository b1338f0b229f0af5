"""sylvite-tune as a program, and what becomes of its records."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from programs import BUILD, EXAMPLES, all_fused, explained, noise, piped, run

TEXT = "input image: f32[h, w]\noutput y = image | sobel | box_blur(radius=1)\n"


def tune(*flags, subject="p.syl", **options):
    Path("p.syl").write_text(TEXT)
    return run("sylvite-tune", subject, "-o", "r.json", *flags, **options)


def test_a_record_and_a_report_are_written_and_the_record_is_used():
    name = "<b>&p.syl"
    Path(name).write_text(TEXT)
    shapes = ["--shape", "image=300x400", "--shape", "image=64x64"]
    done = tune(*shapes, "--budget", 30, "--report", "r.html", subject=name)
    assert "default" in done.stdout and "box_blur" in done.stdout
    assert "trial 0" in done.stderr and "\r" not in done.stderr
    assert json.loads(Path("r.json").read_text())["shapes"] == [
        {"image": [300, 400]},
        {"image": [64, 64]},
    ]
    page = Path("r.html").read_text()
    assert "<svg" in page and "produce" in page and "<b>" not in page
    assert not Path("r.json.tuning").exists()
    x = noise(33, 7, dtype=np.float32)
    np.testing.assert_allclose(
        piped(TEXT, x, flags=["--schedule", "r.json"]), piped(TEXT, x), atol=1e-5
    )


def test_rivals_enter_late_in_a_search_that_has_stopped_gaining():
    Path("p.syl").write_text(TEXT)
    command = [BUILD / "bin/sylvite-tune", "p.syl", "--shape", "image=99x99", "-o", "r.json"]

    def log_until(*words):
        log = ""
        with subprocess.Popen(
            [*command, "--budget", "1000"], stderr=subprocess.PIPE, text=True
        ) as search:
            while not all(word in log for word in words) and (line := search.stderr.readline()):
                log += line
            search.kill()
        return log

    rivals = ["Adams2019", "Mullapudi2016"]
    early = log_until("trial 6 ")
    assert not any(name in early for name in rivals)
    # Real gains and times depend on the machine, so the journal is given those of such a search.
    journal = Path("r.json.tuning/trials.jsonl")
    lines = journal.read_text().splitlines()
    stalled = [
        json.dumps(json.loads(line) | {"is_best": False, "ended": 700}) for line in lines[2:8]
    ]
    journal.write_text("\n".join([*lines[:2], *stalled, ""]))
    late = log_until("trial 8 ")
    assert all(name in late for name in rivals)
    table = run(*command, "--budget", 2).stdout
    assert all(name in table for name in rivals)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_search_resumes(how):
    Path("p.syl").write_text(TEXT)
    command = [
        BUILD / "bin/sylvite-tune",
        "p.syl",
        "--shape",
        "image=99x99",
        "-o",
        "r.json",
        "--budget",
    ]
    with subprocess.Popen([*command, "1000"], stderr=subprocess.PIPE, text=True) as first:
        next(line for line in first.stderr if line.startswith("trial 4 "))
        assert "another tuner" in run(*command, 1000, status=1).stderr
        first.send_signal(how)
    assert not Path("r.json").exists()
    journal = Path("r.json.tuning/trials.jsonl")
    trials = journal.read_text().count("\n") - 2
    with journal.open("a") as torn:
        torn.write('{"change": "tile_wi')
    assert trials >= 4
    assert run(*command, 2).stderr.startswith(f"resuming after trial {trials}\n")
    assert Path("r.json").exists()


@pytest.mark.parametrize("scheduler", ["Adams2019", "Mullapudi2016", "Li2018", "none"])
def test_an_autoscheduled_kernel_is_right_below_its_tiles_too(scheduler):
    Path("p.syl").write_text(TEXT)
    run("sylvite-gen", "explain", "p.syl", "--save-schedule", "r.json")
    record = json.loads(Path("r.json").read_text())
    record["shapes"] = [{"image": [500, 600]}]
    for root in record["forward"]["groups"]:
        record["forward"]["groups"][root] = {"scheduler": scheduler, "parallelism": 2}
    Path("r.json").write_text(json.dumps(record))
    for shape in [(1, 1), (3, 70), (500, 600)]:
        x = noise(*shape, dtype=np.float32)
        np.testing.assert_allclose(
            piped(TEXT, x, flags=["--schedule", "r.json"]), piped(TEXT, x), atol=1e-5
        )


def test_a_device_is_tuned_through_its_block_shapes():
    if "opencl" not in run("sylvite-filter", "--list-devices").stdout:
        pytest.skip("there is no OpenCL device")
    Path("p.syl").write_text(TEXT)
    command = [BUILD / "bin/sylvite-tune", "p.syl", "--shape", "image=99x99", "-o", "r.json"]
    command += ["--device", "opencl", "--trial-seconds", "20", "--budget"]
    with subprocess.Popen([*command, "1000"], stderr=subprocess.PIPE, text=True) as search:
        line = next(line for line in search.stderr if "block_" in line)
        search.kill()
    assert "skipped" not in line
    run(*command, 2)
    assert json.loads(Path("r.json").read_text())["target"] == "opencl"


def test_an_operators_record_names_its_kernel_and_suits_no_pipeline():
    tune("--shape", "x=200x300x3", "--budget", 15, subject="gaussian_blur(sigma=1, radius=5)")
    record = json.loads(Path("r.json").read_text())
    assert record["pipeline"] == "gaussian_blur(u8, u8)"
    assert (
        "another pipeline"
        in run("sylvite-gen", "explain", "p.syl", "--schedule", "r.json", status=1).stderr
    )


def test_a_kernel_with_loops_of_its_own_is_searched_through_its_knobs():
    command = [BUILD / "bin/sylvite-tune", "pad_same(kernel=3)", "--type", "f32", "-o", "r.json"]
    command += ["--shape", "x=2x20x30x24", "--budget"]
    with subprocess.Popen([*command, "1000"], stderr=subprocess.PIPE, text=True) as search:
        lines = [search.stderr.readline() for _ in range(3)]
        search.kill()
    for line in lines[1:]:
        assert any(f"{knob} = " in line for knob in ["vectors", "unrolled_rows", "prefetch"])
        assert "skipped" not in line
    run(*command, 2)
    title = json.loads(Path("r.json").read_text())["pipeline"]
    assert title == "pad_same(u32, u32): constant, over flat rows"


@pytest.mark.parametrize(
    ("subject", "flags", "cause"),
    [
        ("p.syl", ["--shape", "imgae=9x9"], "did you mean image?"),
        ("p.syl", ["--shape", "image=9x9x9"], "must be f32[h, w]"),
        ("p.syl", ["--device", "opencl:99"], "there is no"),
        ("p.syl", ["--target", "arm64"], "does not run on this cpu"),
        ("missing.syl", [], "missing.syl"),
        (EXAMPLES / "five_families.syl", ["--shape", "a=1x3x3x4"], "does not divide"),
        ("sobel", [], "needs --shape x="),
        ("open", ["--shape", "x=9x9"], "no prebuilt kernel that has knobs"),
        ("flip", ["--shape", "x=9x9"], "no prebuilt kernel that has knobs"),
        ("sobel", ["--shape", "x=9x9", "--result", "z"], "--result is z, but sobel gives"),
        ("p.syl", ["--result", "y"], "--result is for operators"),
    ],
)
def test_refusals_name_their_cause(subject, flags, cause):
    assert cause in tune(*flags, subject=subject, status=1).stderr
    assert not Path("r.json").exists()


DEFINED = """
import "taps.syl"
input x: f16[h, w]
input rounded: f32[h, w]
param side: size
smooth[i: h, j: w] = sum(taps[k] * x[i, j + k - 1] for k in range(3)) * f32(u8(rounded[i, j]))
output small = f16(resize(recur(smooth, 0.5, axis=0), size=[side, side]))
output bins[b: 8] += smooth[i, j] at [floor(rounded[i, j] * 8)] for i in range(h) for j in range(w)
output loss = mean(smooth)
"""


def search_until(word, *flags):
    """The log of a search of folder/p.syl, which is killed at the line that has `word`."""
    command = [BUILD / "bin/sylvite-tune", "folder/p.syl", "--shape", "x=90x120", "-o", "r.json"]
    log = ""
    with subprocess.Popen(
        [*command, *flags, "--budget", "1000"], stderr=subprocess.PIPE, text=True
    ) as search:
        while word not in log and (line := search.stderr.readline()):
            log += line
        search.kill()
    assert word in log
    return log


@pytest.fixture
def defined(in_empty_directory):
    Path("folder").mkdir()
    Path("folder/p.syl").write_text(DEFINED)
    Path("folder/taps.syl").write_text("const taps = [1, 2, 1] / 4\n")


@pytest.mark.parametrize("flags", [[], ["--grad"]])
def test_definitions_sizes_and_halves_are_tuned(defined, flags):
    flags = [*flags, "--param", "side=50"]
    assert "skipped" not in search_until("trial 2 ", *flags)
    run(
        "sylvite-tune", "folder/p.syl", "--shape", "x=90x120", "-o", "r.json", *flags, "--budget", 2
    )
    shapes = {"x": [90, 120], "rounded": [90, 120], "side": [50]}
    assert json.loads(Path("r.json").read_text())["shapes"] == [shapes]
    Path("folder/p.syl").write_text(DEFINED.replace("side", "edge"))
    done = run("sylvite-gen", "explain", "folder/p.syl", "--grad", "--schedule", "r.json")
    assert not done.stderr


@pytest.mark.parametrize("scheduler", ["Mullapudi2016", "none"])
def test_definitions_give_the_same_results_under_another_scheduler(defined, scheduler):
    text = DEFINED.replace("taps.syl", "folder/taps.syl")
    explained(text, "--save-schedule", "r.json")
    record = json.loads(Path("r.json").read_text())
    record["shapes"] = [{"x": [90, 120], "side": [50]}]
    for root in record["forward"]["groups"]:
        record["forward"]["groups"][root] = {"scheduler": scheduler, "parallelism": 2}
    Path("r.json").write_text(json.dumps(record))
    for shape, side in [((3, 5), 2), ((90, 120), 50)]:
        arrays = noise(*shape, dtype=np.float16), noise(*shape, dtype=np.float32, seed=2)
        flags = ["--param", f"side={side}"]
        usual = piped(text, *arrays, results=3, flags=flags)
        other = piped(text, *arrays, results=3, flags=[*flags, "--schedule", "r.json"])
        for got, wanted in zip(other, usual, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=max(1e-5, np.finfo(got.dtype).eps))


def test_an_edited_import_starts_the_search_again_and_is_never_replaced(defined):
    search_until("trial 0 ")
    Path("folder/taps.syl").write_text("const weights = [1, 2, 1] / 4\nconst taps = weights\n")
    search_until("starting again")
    Path("folder/taps.syl").write_text('import "empty.syl"\nconst taps = [1, 2, 1]\n')
    Path("folder/empty.syl").touch()
    refusal = run("sylvite-tune", "folder/p.syl", "-o", "folder/empty.syl", status=1).stderr
    assert "is an input, and is not replaced" in refusal


def test_a_file_that_is_no_record_is_not_replaced():
    Path("r.json").write_text('{"precious": 1}')
    assert "is not replaced" in tune(status=1).stderr
    assert Path("r.json").read_text() == '{"precious": 1}'


def test_a_search_starts_at_a_record_and_first_tries_the_models_groups():
    text = "input x: u8[h, w]\noutput y = u8(x - box_blur(x, radius=100) + 128)\n"
    Path("bad.json").write_text(all_fused(text))
    Path("p.syl").write_text(text)
    flags = ["--shape", "x=400x600", "--from", "bad.json", "-o", "r.json", "--budget", "1000"]
    command = [BUILD / "bin/sylvite-tune", "p.syl", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tuner:
        lines = [tuner.stderr.readline() for _ in range(3)]
        tuner.kill()
    assert ": the record: " in lines[1]
    assert any(change in lines[2] for change in ["by the model", "store box_blur", "scanned"])


def test_a_record_to_start_at_must_be_for_the_subject():
    Path("other.json").write_text(all_fused("input x: u8[h, w]\noutput y = sobel(x)"))
    assert "another pipeline" in tune("--from", "other.json", status=1).stderr
    flags = ["--from", "other.json", "--shape", "x=50x50"]
    assert "another kernel" in tune(*flags, subject="median", status=1).stderr
