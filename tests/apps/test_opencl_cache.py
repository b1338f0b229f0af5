"""OpenCL programs are kept between runs."""

import os
from pathlib import Path

import numpy as np
import pytest
from programs import BUILD, filtered, noise, piped

pytestmark = pytest.mark.skipif(
    not (BUILD / "tests/fake_cuda").exists(), reason="the build has no GPU kernels"
)

CACHE = Path("cache")
X = noise(20, 30)


@pytest.fixture(autouse=True)
def own_cache(in_empty_directory, monkeypatch):
    monkeypatch.setenv("SYLVITE_CACHE", str(CACHE))


def invert():
    np.testing.assert_array_equal(filtered("invert", X, device="opencl"), 255 - X)


def entries():
    """An entry that is written again is a new file."""
    return {entry: entry.stat().st_ino for entry in CACHE.glob("opencl-*/*")}


def test_a_second_run_loads_what_the_first_kept(monkeypatch):
    invert()
    kept = entries()
    [entry] = kept
    os.utime(entry, (0, 0))
    monkeypatch.setenv("POCL_CACHE_DIR", str(Path("empty").absolute()))
    invert()
    assert entries() == kept and entry.stat().st_mtime > 0


def test_a_damaged_entry_is_built_again():
    invert()
    [entry] = entries()
    damaged = entry.read_bytes()[:-100] + bytes(range(100))
    entry.write_bytes(damaged)
    invert()
    assert entry.read_bytes() != damaged


def test_a_call_needs_no_cache():
    CACHE.write_text("This is no folder.")
    invert()


def test_compiled_pipelines_still_close_a_folder_that_also_has_programs():
    invert()
    CACHE.chmod(0o755)
    piped("input x: u8[h, w]\noutput y = x", X)
    assert CACHE.stat().st_mode & 0o077 == 0
