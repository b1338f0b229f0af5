"""Params that are sizes, and integer params that place a crop, in sylvite-gen and from C."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import explained, noise, piped, run, saved

TEXT = """
param side: size = 4
input x: f32[h, w]
param top: i32 = 1
param times: size
output window = crop(x, top=top, left=2, size=[side, 2 * side])
output repeated[y: h * times, i: w] = x[y // times, i]
"""
X = noise(9, 20, dtype=np.float32)


def params(**values):
    return [word for name, value in values.items() for word in ("--param", f"{name}={value}")]


@pytest.mark.parametrize("given", [{}, {"side": 1}, {"side": 7, "top": 2}])
def test_run_takes_sizes_and_their_defaults(given):
    window, repeated = piped(TEXT, X, results=2, flags=params(times=3, **given))
    side, top = given.get("side", 4), given.get("top", 1)
    np.testing.assert_array_equal(window, X[top : top + side, 2 : 2 + 2 * side])
    np.testing.assert_array_equal(repeated, X.repeat(3, 0))


def test_the_gradient_takes_them_too():
    d_window, d_repeated = noise(3, 6, dtype=np.float32), noise(18, 20, dtype=np.float32)
    got = piped(TEXT, X, d_window, d_repeated, flags=["--grad", *params(side=3, top=4, times=2)])
    wanted = d_repeated.reshape(9, 2, 20).sum(1)
    wanted[4:7, 2:8] += d_window
    np.testing.assert_allclose(got, wanted, rtol=1e-6)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "times has no default"),
        ({"tiems": 2}, "did you mean times?"),
        ({"times": 0}, "times is 0, but must be from 1"),
        ({"times": 1.5}, "times is 1.5, but must be a whole number"),
        ({"times": 1, "side": 10}, "crop"),
        ({"times": 1, "top": 6}, "crop"),
        ({"times": 1, "top": -1}, "top is -1"),
    ],
)
def test_bad_values_are_refused(given, cause):
    Path("p.syl").write_text(TEXT)
    arguments = "run", "p.syl", *saved([X]), "-o", "a.npy", "b.npy", *params(**given)
    assert cause in run("sylvite-gen", *arguments, status=1).stderr
    assert not Path("a.npy").exists()


def test_explain_lists_sizes_and_takes_their_values():
    text = "param side: size = 9\ninput x: f32[h, w]\ninput k: f32[side]\n"
    text += "output y[i: h, j: side] = x[i, j] * k[j]"
    assert "side = 9" in explained(text)
    assert "side = 33" in explained(text, "--shape", "side=33")
    both = explained(text, "--grad", "--shape", "k=512", "--param", "side=512")
    assert both.count("side = 512") == 2
    for flags, cause in [
        (["--param", "sied=2"], "did you mean side?"),
        (["--param", "side=0"], "whole number from 1"),
        (["--shape", "side=2x2"], "a size is one number"),
        (["--shape", "k=5", "--param", "side=6"], "the shape of k is [5]"),
    ]:
        assert cause in run("sylvite-gen", "explain", "given.syl", *flags, status=1).stderr


PROGRAM = r"""
#include "cut.h"
#include <stdio.h>

int main(void) {
    static float in[9 * 20], window[3 * 6], repeated[18 * 20];
    int64_t extents[] = {9, 20};
    DLTensor x = {in, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, extents, NULL, 0}, a = x, b = x;
    int (*query)(const DLTensor *, int64_t, int64_t, sylvite_shape *, sylvite_shape *) = cut_shape;
    sylvite_shape first, second;
    for (int i = 0; i < 9 * 20; ++i) in[i] = (float)i;
    if (query(&x, 0, 2, &first, &second) != SYLVITE_INVALID_ARGUMENT) return 1;
    puts(sylvite_last_error());
    if (query(&x, 3, 2, &first, &second) != SYLVITE_OK) return 2;
    a.data = window, a.shape = first.shape, b.data = repeated, b.shape = second.shape;
    if (cut(NULL, &x, 4, 4, 2, &a, &b) != SYLVITE_INVALID_ARGUMENT) return 3;
    if (cut(NULL, &x, 3, 4, 2, &a, &b) != SYLVITE_OK) return 4;
    printf("%d %d %d %d %g %g\n", (int)a.shape[0], (int)a.shape[1], (int)b.shape[0],
           (int)b.shape[1], window[0], repeated[18 * 20 - 1]);
    return 0;
}
"""


def test_the_shape_query_takes_only_the_sizes():
    Path("cut.syl").write_text(TEXT)
    Path("main.c").write_text(PROGRAM)
    run("sylvite-gen", "compile", "cut.syl", "-o", ".", "--target", "host")
    assert "i64, usually 4, from 1 to" in Path("cut.h").read_text()
    strict = "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"
    libraries = "-lcut", "-lsylvite_core", "-lstdc++", "-lpthread", "-ldl", "-lm"
    run(shutil.which("gcc"), *strict, "main.c", "-I.", "-L.", *libraries, "-o", "program")
    refusal, results = run(Path("program").absolute()).stdout.splitlines()
    assert "side is 0" in refusal
    assert results == "3 6 18 20 82 179"
