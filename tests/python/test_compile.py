"""sylvite.compile."""

import pickle

import numpy as np
import pytest
import sylvite
import torch
from programs import noise

TEXT = """
input x: f32[h, w, 3]
param gain: f32 = 2
param bias: f32
output scaled = x * gain + bias
output blurred = box_blur(x, radius=3)
"""
X = noise(20, 33, 3, dtype=np.float32)


def test_inputs_params_and_out():
    pipeline = sylvite.compile(TEXT)
    assert (pipeline.inputs, pipeline.outputs) == (("x",), ("scaled", "blurred"))
    assert pipeline.params == {"gain": 2, "bias": None}
    scaled, blurred = pipeline(X[:, ::-1], bias=1)
    np.testing.assert_allclose(scaled, X[:, ::-1] * 2 + 1, rtol=1e-6)
    np.testing.assert_allclose(blurred, sylvite.box_blur(X[:, ::-1], radius=3), atol=1e-6)
    out = (torch.empty(X.shape), torch.empty(X.shape))
    assert pipeline(torch.from_numpy(X), gain=4, bias=0, out=out)[0] is out[0]
    np.testing.assert_array_equal(out[0], 4 * X)


def test_the_gradient():
    got = sylvite.compile(TEXT).grad(X, X, np.zeros_like(X), gain=4, bias=0)
    np.testing.assert_array_equal(got, 4 * X)


def test_it_pickles_and_knows_its_halo():
    copy = pickle.loads(pickle.dumps(sylvite.compile(TEXT)))
    np.testing.assert_array_equal(copy(X, bias=0)[0], 2 * X)
    assert copy.halo == 3
    assert sylvite.compile("input x: u8[h, w]\noutput y = x[::-1]").halo is None


@pytest.mark.parametrize(
    ("inputs", "params", "message"),
    [
        ([X], {}, "bias has no default"),
        ([X], {"bias": 0, "gian": 1}, "no param called gian"),
        ([X], {"bias": "low"}, "bias is 'low', but must be a number"),
        ([X, X], {"bias": 0}, "it was given 2"),
        ([X[..., :2]], {"bias": 0}, r"x is f32\[20, 33, 2\]"),
        ([None], {"bias": 0}, "x is null"),
    ],
)
def test_bad_calls_are_refused(inputs, params, message):
    with pytest.raises(ValueError, match=message):
        sylvite.compile(TEXT)(*inputs, **params)


def test_bad_text_is_refused_with_its_line():
    with pytest.raises(ValueError, match=r"<pipeline>:2:.*no operator called sobbel"):
        sylvite.compile("input x: u8[h, w]\noutput y = sobbel(x)")
