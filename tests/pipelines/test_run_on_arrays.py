"""f16, i64 and tensors of rank 0, through .npy files."""

from pathlib import Path

import numpy as np
import pytest
from programs import noise, piped, run, saved


def test_f16_files_in_either_order_of_bytes_and_axes():
    text = "input x: f16[h, w]\noutput y = f16(x * x + 1)"
    x = noise(7, 37, dtype=np.float16)
    wanted = (x.astype(np.float32) ** 2 + 1).astype(np.float16)
    for stored in (x, x.astype(">f2"), np.asfortranarray(x)):
        np.testing.assert_array_equal(piped(text, stored), wanted, strict=True)


def test_the_gradient_for_f16_is_f16():
    x, dy = noise(7, 37, dtype=np.float16), noise(7, 37, dtype=np.float16, seed=2)
    got = piped("input x: f16[h, w]\noutput y = f16(x * x)", x, dy, flags=["--grad"])
    wanted = (2 * x.astype(np.float32) * dy).astype(np.float16)
    np.testing.assert_array_equal(got, wanted, strict=True)


def test_no_file_holds_bf16():
    Path("p.syl").write_text("input x: f32[n]\noutput y = bf16(x)")
    done = run("sylvite-gen", "run", "p.syl", *saved([np.float32([1])]), "-o", "y.npy", status=1)
    assert ".npy cannot hold bf16" in done.stderr
    assert not Path("y.npy").exists()


LOSS = "input x: f32[h, w]\ninput gain: f32[]\noutput loss = sum(x * x) * gain"


def test_rank_0_goes_in_and_out():
    x, gain = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32(0.5)
    np.testing.assert_array_equal(piped(LOSS, x, gain), np.array(45.5, np.float32), strict=True)
    dx, d_gain = piped(LOSS, x, gain, np.float32(3), results=2, flags=["--grad"])
    np.testing.assert_array_equal(dx, 3 * x)
    np.testing.assert_array_equal(d_gain, np.array(273, np.float32), strict=True)
    done = run("sylvite-gen", "run", "given.syl", *saved([x, gain]), "-o", "y.png", status=1)
    assert "save it as .npy" in done.stderr


def test_i64_results_are_exact():
    text = """
    input x: i32[h, w]
    output total = sum(x)
    output counts[b: 4] += 1 at [x[y, i] % 4] for y in range(h) for i in range(w)
    """
    x = noise(300, 301, dtype=np.int32)
    total, counts = piped(text, x, results=2)
    np.testing.assert_array_equal(total, np.array(x.sum(dtype=np.int64)), strict=True)
    np.testing.assert_array_equal(counts, np.bincount(x.ravel() % 4), strict=True)


@pytest.mark.parametrize("order", ["a, b", "b, a"])
def test_a_gradient_that_does_not_exist_takes_no_file(order):
    text = "".join(f"input {name}: f32[n]\n" for name in order.split(", "))
    text += "output y = a * f32(u8(b))"
    x = np.float32([1, 2, 3])
    np.testing.assert_array_equal(piped(text, x, x, x, flags=["--grad"]), x * x)
    arguments = "run", "given.syl", *saved([x, x, x]), "--grad", "-o", "a.npy", "b.npy"
    refusal = run("sylvite-gen", *arguments, status=1).stderr
    assert "an -o file for d_a, but got 2; d_b cannot be computed: line 3" in refusal
