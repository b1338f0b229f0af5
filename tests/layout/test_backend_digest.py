"""Which edits to the source make the kernel cache compile everything again."""

import os
import shutil
from pathlib import Path

import pytest
from programs import ROOT, run

SCRIPT = f"""
cmake_minimum_required(VERSION 3.28)
include("{ROOT}/cmake/BackendDigest.cmake")
foreach(kind CPU DEVICE)
    sylvite_digest_backend("${{CMAKE_CURRENT_LIST_DIR}}" ${{kind}} digest files)
    message("${{kind}};${{digest}};${{files}}")
endforeach()
"""


def digests():
    """For each kind of kernel, its digest and then the files that the build watches for it."""
    printed = run(os.environ.get("SYLVITE_CMAKE") or shutil.which("cmake"), "-P", "digests.cmake")
    return {kind: rest for kind, *rest in (line.split(";") for line in printed.stderr.splitlines())}


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        ("schedules/lowering/streaming.cpp", {"CPU", "DEVICE"}),
        ("schedules/lowering/checked_memory.h", {"CPU", "DEVICE"}),
        ("schedules/lowering/new_pass.cpp", {"CPU", "DEVICE"}),
        ("generators/emit/object_file.cpp", {"CPU", "DEVICE"}),
        ("generators/emit/symbol_table.cpp", {"CPU", "DEVICE"}),
        ("generators/emit/signature.cpp", {"CPU", "DEVICE"}),
        ("schedules/lowering/gpu.cpp", {"DEVICE"}),
        ("generators/emit/device_source.cpp", {"DEVICE"}),
        ("generators/algorithms/numbers.h", {"DEVICE"}),  # A pass for CUDA calls it.
        ("generators/algorithms/median.h", set()),
        ("generators/algorithms/border.h", set()),
        ("schedules/cpu/tiles.cpp", set()),
        ("schedules/knobs.h", set()),
    ],
)
def test_an_edit_changes_the_digests_that_it_should(edited, changed):
    for folder in ("generators", "runtime", "schedules"):
        shutil.copytree(ROOT / folder, folder)
    Path("digests.cmake").write_text(SCRIPT)
    before = digests()
    with open(edited, "a") as file:
        file.write("int edited;\n")
    after = digests()
    assert {kind for kind in after if after[kind][0] != before[kind][0]} == changed
    assert {kind for kind in after if str(Path(edited).absolute()) in after[kind]} == changed
