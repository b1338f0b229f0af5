"""Where the built programs and the reference data are, and how tests run them."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("SYLVITE_BUILD", ROOT / "build"))
EXAMPLES = ROOT / "apps/examples"
IMAGES = ROOT.parent / "shared/images"
DEVICE = os.environ.get("SYLVITE_TEST_DEVICE", "cpu")
needs_images = pytest.mark.skipif(not IMAGES.exists(), reason=f"there is no {IMAGES}")


def run(program, *arguments, status=0, **options):
    """Runs one of Sylvite's programs, or any other by its absolute path."""
    command = [BUILD / "bin" / program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, **{"text": True, **options})
    assert done.returncode == status, done.stderr
    return done


def saved(arrays):
    names = [f"in{i}.npy" for i in range(len(arrays))]
    for name, array in zip(names, arrays, strict=True):
        np.save(name, array)
    return names


def filtered(chain, *arrays, flags=(), device=DEVICE):
    """The result of sylvite-filter, through files in the current directory."""
    run("sylvite-filter", chain, *saved(arrays), "-o", "out.npy", "--device", device, *flags)
    return np.load("out.npy")


def piped(text, *arrays, results=1, flags=()):
    """The results of sylvite-gen run, likewise. A single one is not in a list."""
    Path("given.syl").write_text(text)
    outputs = [f"out{i}.npy" for i in range(results)]
    run(
        "sylvite-gen",
        "run",
        "given.syl",
        *saved(arrays),
        "-o",
        *outputs,
        "--device",
        DEVICE,
        *flags,
    )
    return np.load(outputs[0]) if results == 1 else [np.load(name) for name in outputs]


def fused(chain, *arrays, flags=()):
    """As `filtered`, but through a pipeline. Height and width are left free."""
    lines = []
    for i, array in enumerate(arrays):
        free = (2, 3) if "nchw" in chain else (1, 2) if array.ndim == 4 else (0, 1)
        sizes = [f"s{i}_{a}" if a in free else str(size) for a, size in enumerate(array.shape)]
        lines.append(f"input x{i}: {type_name(array.dtype)}[{', '.join(sizes)}]")
    name, _, rest = chain.partition("(")
    tensors = ", ".join(f"x{i}" for i in range(len(arrays)))
    lines.append(f"output y = {name}({tensors}, {rest or ')'}")
    return piped("\n".join(lines), *arrays, flags=flags)


both_ways = pytest.mark.parametrize("apply", [filtered, fused])


def type_name(dtype):
    return f"{np.dtype(dtype).kind}{8 * np.dtype(dtype).itemsize}"


def noise(*shape, dtype=np.uint8, seed=1):
    """The whole range of an integer type, and 0 to 1 of a float."""
    values = np.random.default_rng(seed).random(shape)
    return (values * (np.iinfo(dtype).max + 1) if np.dtype(dtype).kind in "ui" else values).astype(
        dtype
    )


def explained(text, *flags):
    """What sylvite-gen explain says of the pipeline, for this CPU."""
    Path("given.syl").write_text(text)
    return run("sylvite-gen", "explain", "given.syl", "--target", "host", *flags).stdout


def all_fused(text):
    """A schedule record in which the pipeline stores only what it must."""
    explained(text, "--save-schedule", "usual.json")
    return json.dumps(json.loads(Path("usual.json").read_text()) | {"forward": {"stored": []}})
