"""Where the built programs and the reference data are, and how tests run them."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("SYLVITE_BUILD", ROOT / "build"))
IMAGES = ROOT.parent / "shared/images"
needs_images = pytest.mark.skipif(not IMAGES.exists(), reason=f"there is no {IMAGES}")


def run(program, *arguments, status=0, **options):
    """Runs one of Sylvite's programs, or any other by its absolute path."""
    command = [BUILD / "bin" / program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, **{"text": True, **options})
    assert done.returncode == status, done.stderr
    return done


def filtered(chain, *arrays, flags=()):
    """The result of sylvite-filter, through files in the current directory."""
    names = [f"in{i}.npy" for i in range(len(arrays))]
    for name, array in zip(names, arrays, strict=True):
        np.save(name, array)
    run("sylvite-filter", chain, *names, "-o", "out.npy", *flags)
    return np.load("out.npy")


def noise(*shape, dtype=np.uint8, seed=1):
    """The whole range of an integer type, and 0 to 1 of a float."""
    values = np.random.default_rng(seed).random(shape)
    return (values * (np.iinfo(dtype).max + 1) if np.dtype(dtype).kind in "ui" else values).astype(
        dtype
    )
