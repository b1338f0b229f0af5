"""Input past each stated limit is refused by name, within 10 seconds and 1 GiB."""

import json
import resource
from pathlib import Path

import numpy as np
import pytest
from programs import EXAMPLES, noise, run

HEAD = "input x: f32[h, w]\n"


def refusal(program, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    return run(program, *arguments, status=1, preexec_fn=cap).stderr


PIPELINES = {
    "text": (HEAD + "#" * 2**20, "1048576"),
    "operations": (HEAD + "x = sqrt(x)\n" * 5000 + "output x", "4096"),
    "arguments": ("".join(f"input x{i}: u8[h]\n" for i in range(9000)), "64"),
    "brackets": (HEAD + "output y = " + "(" * 400000 + "x" + ")" * 400000, "64"),
    "lists": (HEAD + "output y = x * " + "[" * 400000 + "1" + "]" * 400000, "64"),
    "signs": (HEAD + "output y = " + "-" * 400000 + "x", "limit"),
    "sums": (HEAD + "output y = x" + " + x" * 200000, "512"),
    "powers": (HEAD + "output y = x" + " ** x" * 200000, "limit"),
    "pipes": (HEAD + "output y = x" + " | abs" * 100000, "512"),
    "name": (HEAD + "output " + "y" * 900000 + " = x", "64"),
    "rank": ("input x: u8[a, b, c, d, e]\noutput x", "4"),
    "extent": ("input x: u8[4000000000, 2]\noutput y = x", "1073741824"),
}


@pytest.mark.parametrize("kind", PIPELINES)
def test_a_pipeline_past_a_limit(kind):
    text, cause = PIPELINES[kind]
    Path("p.syl").write_text(text)
    message = refusal("sylvite-gen", "compile", "p.syl", "-o", "out")
    assert cause in message.splitlines()[0]
    assert len(message) < 1000


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" " * 2**23, "4194304"), ("[" * 2**21, "nested"), (json.dumps({"version": 1e99}), "version")],
    ids=["length", "depth", "number"],
)
def test_a_record_past_a_limit(text, cause):
    Path("r.json").write_text(text)
    assert cause in refusal(
        "sylvite-gen", "explain", EXAMPLES / "unsharp.syl", "--schedule", "r.json"
    )


def test_a_file_with_no_end():
    assert "1048576" in refusal("sylvite-gen", "explain", "/dev/zero")


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("gaussian_blur(sigma=1e6)", "sigma"),
        ("box_blur(radius=2e9)", "radius"),
        ("median(radius=1e5)", "radius"),
        ("max_pool(kernel=2e9)", "kernel"),
        ("pad(pads=2e9)", "pads"),
        ("space_to_batch(block=2e9)", "block"),
        ("resize(size=2e9)", "size"),
        ("resize(scale=1e12)", "scale"),
        ("resize(size=60000)", "memory"),
    ],
)
def test_an_argument_past_a_limit(chain, cause):
    np.save("x.npy", noise(1, 4, 4, 3))
    assert cause in refusal(
        "sylvite-filter", f"{chain} | integral_image(type=f64)", "x.npy", "-o", "y.npy"
    )
    assert not Path("y.npy").exists()
