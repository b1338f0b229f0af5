"""The bundle's sweep of block shapes, on OpenCL."""

import json
import shutil
from pathlib import Path

from programs import BUILD, run

PACK, SWEEP = (BUILD / "apps/bundle" / name for name in ("sylvite-pack-sweep", "sylvite-sweep"))


def packed(line):
    Path("sweep").mkdir(exist_ok=True)
    Path("sweep/subjects.txt").write_text(line + "\n")
    run(PACK, "sweep/subjects.txt", "-o", "sweep", "--target", "opencl")
    return Path("sweep", line.split()[0], "opencl")


def swept(status=0):
    return run(SWEEP, "sweep", "--device", "opencl", "--records", "records", status=status)


def test_a_pipelines_candidates_have_records_that_apply_and_a_wrong_one_is_left_out():
    for name, gain in (("other", 3), ("own", 2)):
        Path(f"{name}.syl").write_text(f"input x: f32[h, w]\noutput y = {gain} * x")
        folder = packed(f"{name} | {name}.syl | f32:64x64")
    records = sorted(folder.glob("*.json"))
    assert len({path.read_text() for path in records}) == len(records) >= 4
    for record in records:
        explained = run(
            "sylvite-gen", "explain", "own.syl", "--target=opencl", "--schedule", record
        )
        assert explained.stderr == ""
    assert "rows_8" in swept().stdout

    shutil.copy("sweep/other/opencl/default.so", folder / "rows_8.so")
    done = swept(status=1)
    assert "rows_8.so is left out: it is wrong" in done.stderr
    assert "rows_8" not in done.stdout and "block_32x2" in done.stdout

    shutil.copy("sweep/other/opencl/default.so", folder / "default.so")
    assert "differs from the CPU's" in swept(status=1).stderr


def test_an_operators_candidate_takes_the_place_of_its_prebuilt_kernel():
    other = packed("other | srgb_to_linear() | f32:64x64x4")
    folder = packed("own | linear_to_srgb() | f32:64x64x4")
    record = json.loads((folder / "rows_8.json").read_text())
    assert record["pipeline"].startswith("linear_to_srgb") and record["target"] == "opencl"
    assert "thread_rows" in record["forward"]["groups"]["kernel"]
    shutil.copy(other / "default.so", folder / "rows_8.so")
    done = swept(status=1)
    assert done.stderr.count("is left out: it is wrong") == 1 and "block_32x2" in done.stdout
