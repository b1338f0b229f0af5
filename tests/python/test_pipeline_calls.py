"""Sizes as params, imports, rank 0 and partial gradients, in Python and under autograd."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import sylvite
import sylvite.dask
import sylvite.torch as st
import torch
from programs import explained, noise
from sylvite import _jit

SIZED = """
input x: f32[h, w]
param gain: f32 = 2
param side: size = 3
param top: i32 = 0
output y = gain * crop(x, top=top, left=1, size=[side, 2 * side])
"""
X = noise(12, 30, dtype=np.float32)


def window(x, side=3, top=0):
    return 2 * x[top : top + side, 1 : 1 + 2 * side]


def test_sizes_shape_results_and_gradients():
    pipeline = sylvite.compile(SIZED)
    assert pipeline.params == {"gain": 2, "side": 3, "top": 0}
    assert type(pipeline.params["side"]) is int
    np.testing.assert_array_equal(pipeline(X), window(X))
    np.testing.assert_array_equal(pipeline(X, side=np.int64(5), top=4), window(X, 5, 4))
    out = np.empty((5, 10), np.float32)
    np.testing.assert_array_equal(pipeline(X, side=5, out=out), window(X, 5))
    wanted = np.pad(2 * out, [(4, 3), (1, 19)])
    np.testing.assert_array_equal(pipeline.grad(X, out, side=5, top=4), wanted)
    with pytest.raises(ValueError, match=r"y is f32\[5, 10\]"):
        pipeline(X, side=4, out=out)


@pytest.mark.parametrize("compile", [sylvite.compile, st.compile])
@pytest.mark.parametrize("side", [0, -1, 2.5, float("nan"), float("inf"), 2**40])
def test_a_bad_size_is_refused(compile, side):
    with pytest.raises(ValueError, match=r"side is .*, but must be"):
        compile(SIZED)(torch.from_numpy(X), side=side)


@torch._dynamo.config.patch(error_on_recompile=True)
def test_one_compiled_graph_serves_every_value_of_a_size():
    module = st.compile(SIZED)

    @torch.compile(backend="aot_eager", fullgraph=True, dynamic=True)
    def function(x, side):
        y = module(x, side=side)
        return y * y.shape[1], module(x, side=x.shape[0] // 2)

    for height, side in [(12, 3), (14, 5), (9, 7)]:
        x = torch.rand(height, 30, requires_grad=True)
        got, wanted = function(x, side), (window(x, side) * 2 * side, window(x, height // 2))
        torch.testing.assert_close(got, wanted)
        torch.testing.assert_close(
            *(torch.autograd.grad(a.sum() + b.sum(), x) for a, b in (got, wanted))
        )


@pytest.mark.parametrize(
    "resize",
    ["size=[side, side + 1]", "shorter=side", "fit=[side, side]", "fit=[side, 9], enlarge=false"],
)
def test_fake_shapes_are_the_real_ones(resize):
    module = st.compile(f"input x: f32[h, w, 3]\nparam side: size\noutput y = resize(x, {resize})")
    for shape, side in [((7, 19, 3), 5), ((31, 8, 3), 40), ((1, 50, 3), 1)]:
        real = module(torch.zeros(shape), side=side)
        assert module(torch.zeros(shape, device="meta"), side=side).shape == real.shape


def test_the_operator_is_sound_with_sizes_and_without():
    x = torch.rand(12, 30, requires_grad=True)
    torch.library.opcheck(torch.ops.sylvite.pipeline, ([x], SIZED, [2.0, 1.0], [4]))
    torch.library.opcheck(
        torch.ops.sylvite.pipeline, ([x], "input x: f32[h, w]\noutput y = -x", [])
    )


IMPORTER = 'import "gain.syl"\ninput x: f32[h, w]\noutput y = x * gain'


def test_imports_are_read_once_from_the_current_folder(monkeypatch):
    pipelines = {}
    for gain in (2, 3):
        Path("gain.syl").write_bytes(b"const gain = %d  # Caf\xe9\n" % gain)
        pipelines[gain] = sylvite.compile(IMPORTER), st.compile(IMPORTER)
    pickled = pickle.dumps(pipelines)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    with pytest.raises(ValueError, match=r"<pipeline>:1:8: .*gain\.syl"):
        sylvite.compile(IMPORTER)

    def check(gain, pipeline, module):
        assert pipeline.text == module.text == IMPORTER
        np.testing.assert_array_equal(pipeline(X), gain * X)
        np.testing.assert_array_equal(pipeline.grad(X, X), gain * X)
        np.testing.assert_array_equal(sylvite.dask.apply(pipeline, X).compute(), gain * X)
        x = torch.ones(1, 1, requires_grad=True)
        copy.deepcopy(module)(x).backward()
        assert x.grad == gain

    for gain in (2, 3):
        check(gain, *pipelines.pop(gain))
    _jit.libraries_of.cache_clear()
    _jit._in_use.clear()
    for gain, pair in pickle.loads(pickled).items():
        check(gain, *pair)


def test_a_schedule_travels_with_imports():
    Path("gain.syl").write_text("const gain = 5")
    explained(IMPORTER, "--save-schedule", "r.json")
    tuned = sylvite.compile(IMPORTER, schedule="r.json")
    Path("gain.syl").write_text("const gain = 6")
    with pytest.raises(ValueError, match="another pipeline"):
        sylvite.compile(IMPORTER, schedule="r.json")
    opened = pickle.loads(pickle.dumps(tuned))
    assert opened.record == tuned.record
    np.testing.assert_array_equal(opened(X), 5 * X)


LOSS = """
input x: f32[h, w]
input gain: f32[]
output loss = mean(x * x) * gain
output place = argmax(x)
"""


def test_rank_0_and_i64_in_numpy():
    pipeline = sylvite.compile(LOSS)
    for gain in (np.float32(3), np.array(3, np.float32)):
        loss, place = pipeline(X, gain)
        assert (loss.shape, loss.dtype, place.shape, place.dtype) == ((), np.float32, (), np.int64)
        assert loss == pytest.approx(3 * (X * X).mean(), rel=1e-6) and place == X.argmax()
    dx, d_gain = pipeline.grad(X, gain, np.ones_like(loss))
    np.testing.assert_allclose(dx, 6 * X / X.size, rtol=1e-6)
    assert d_gain.shape == () and d_gain == pytest.approx((X * X).mean(), rel=1e-6)
    assert not pipeline.grad(X, gain, None, wrt="x").any()


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_loss_under_autograd(is_compiled):
    module = st.compile(LOSS)
    function = torch.compile(module, backend="aot_eager", fullgraph=True) if is_compiled else module
    x, gain = torch.rand(5, 6, requires_grad=True), torch.tensor(3.0, requires_grad=True)
    loss, place = function(x, gain)
    wanted = (x * x).mean() * gain
    torch.testing.assert_close((loss, place), (wanted, x.argmax()))
    loss.backward()
    torch.testing.assert_close((x.grad, gain.grad), torch.autograd.grad(wanted, (x, gain)))


PARTIAL = """
input rounded: f32[n]
input count: u8[n]
input a: f32[n]
input b: f32[n]
output y = f32(u8(rounded)) * a + count * b
"""
INPUTS = np.float32([1.2, 2.9]), np.uint8([5, 7]), np.float32([1, 1]), np.float32([1, 1])


def test_grad_gives_those_that_are_named():
    pipeline = sylvite.compile(PARTIAL)
    arguments = *INPUTS, np.float32([1, 10])
    assert pipeline.grad(*arguments, wrt="a").tolist() == [1, 30]
    tensors = map(torch.from_numpy, arguments)
    assert [d.tolist() for d in pipeline.grad(*tensors, wrt=["b", "a"])] == [[5, 70], [1, 30]]
    out = np.empty(2, np.float32)
    assert pipeline.grad(*arguments, wrt="b", out=out) is out and out.tolist() == [5, 70]
    pipeline.grad(*arguments, out=(None, out, None))
    assert out.tolist() == [1, 30]
    for options, cause in [
        ({}, "d_rounded cannot be computed: line 6: u8 has no gradient"),
        ({"wrt": "rounded"}, "d_rounded cannot be computed"),
        ({"wrt": "count"}, "the float inputs are rounded, a, b"),
        ({"wrt": ["a", "a"]}, "names a twice"),
        ({"wrt": ["a", "b"], "out": out}, "out has 1 arrays, but there are 2 results"),
    ]:
        with pytest.raises(ValueError, match=cause):
            pipeline.grad(*arguments, **options)


def test_a_param_may_be_called_wrt():
    pipeline = sylvite.compile("input x: f32[h, w]\nparam wrt: f32 = 2\noutput y = x * wrt")
    np.testing.assert_array_equal(pipeline.grad(X, X, wrt=4), 4 * X)
    np.testing.assert_array_equal(pipeline.grad(X, X), 2 * X)
    np.testing.assert_array_equal(pipeline.grad(X, X, wrt="x"), 2 * X)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_autograd_asks_only_for_what_it_needs(is_compiled):
    module = st.compile(PARTIAL)
    function = torch.compile(module, backend="aot_eager", fullgraph=True) if is_compiled else module
    rounded, count, a, b = map(torch.tensor, INPUTS)
    function(rounded, count, a.requires_grad_(), b).sum().backward()
    assert a.grad.tolist() == [1, 3]
    y = function(rounded.requires_grad_(), count, a, b)
    with pytest.raises(ValueError, match="d_rounded cannot be computed"):
        y.sum().backward()
