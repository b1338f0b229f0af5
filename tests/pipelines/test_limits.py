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
    "iterations": (HEAD + "for i in range(1000) { for j in range(1000) { k = i } }", "65536"),
    "range": (HEAD + "const k = [i for i in range(1000000000)]", "65536"),
    "unrolled operations": (HEAD + "for i in range(60000) { x = sqrt(x) }", "4096"),
    "recursion": (HEAD + "def f(x) = f(x)\noutput y = f(x)", "64"),
    "branching recursion": (
        HEAD + "def f(n) {\nif n == 0 { return 1 }\nreturn f(n - 1) + f(n - 1)\n}\nk = f(50)",
        "limit",
    ),
    "deep calls": (HEAD + "def f(x) = f(x)" + " + 1" * 500 + "\noutput y = f(x)", "1024"),
    "growing list": (HEAD + "k = [x]\nfor i in range(60) { k = [k, k] }", "limit"),
    "growing constant": (
        HEAD + "const k = [1]\nfor i in range(60000) { const k = append(k, i) }",
        "limit",
    ),
    "blocks": (HEAD + "if 1 {" * 100000, "64"),
    "negations": (HEAD + "output y = " + "not " * 200000 + "x", "64"),
    "calls after pipes": (HEAD + "output y = " + "x | abs(" * 50000 + ")" * 50000, "64"),
    "element": (
        HEAD + "def f(v) {\nfor i in range(9000) { v = v * v }\nreturn v\n}\nr[y: h] = f(x[y, 0])",
        "512",
    ),
    "work": (HEAD + "r[y: 1e6] = sum(x[j, i] for j in range(2e6) for i in range(1e6))", "2^40"),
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
