"""f16 and bf16 tensors in pipelines, beside NumPy's and PyTorch's."""

import sys

import numpy as np
import pytest
import sylvite
import sylvite.torch as st
import torch
from programs import noise
from sylvite._arrays import call

HALVES = {"f16": torch.float16, "bf16": torch.bfloat16}
each_half = pytest.mark.parametrize("name", HALVES)
# The baseline has no instructions that convert halves.
each_target = pytest.mark.parametrize("target", ["host", "x86-64-baseline"])


def run_for(target, text, x):
    return call(sylvite.compile(text)._libraries.load(target), (x,), {}, None)


def every(name):
    return torch.arange(-(2**15), 2**15, dtype=torch.int16).view(HALVES[name])


def assert_same_bits(got, wanted):
    """Any NaN will do for another."""
    assert got.dtype == wanted.dtype
    assert torch.equal(got.isnan(), wanted.isnan())
    bits = {2: torch.int16, 4: torch.int32, 8: torch.int64}[got.element_size()]
    numbers = ~wanted.isnan()
    np.testing.assert_array_equal(got.view(bits)[numbers], wanted.view(bits)[numbers])


def around_ties(name, dtype):
    """Each half, each tie between two, the floats on either side of those, and extremes."""
    values = every(name).double()
    values = values[values.isfinite() & ~values.signbit()]
    past_the_largest = 2 * values[-1:] - values[-2:-1]
    ties = (values + torch.cat([values[1:], past_the_largest])) / 2
    limits = np.finfo(dtype)
    extremes = [limits.smallest_subnormal, limits.tiny, limits.max, np.inf, np.nan]
    points = np.concatenate([values.numpy(), ties.numpy(), extremes]).astype(dtype)
    with np.errstate(over="ignore"):
        points = np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, 0)])
    return np.concatenate([points, -points])


@each_half
@each_target
def test_every_half_widens_exactly(name, target):
    text = f"input x: {name}[n]\noutput y = f32(x)\noutput z = f64(x)"
    single, double = run_for(target, text, every(name))
    assert_same_bits(single, every(name).float())
    assert_same_bits(double, every(name).double())


@each_half
@each_target
def test_floats_round_to_the_nearest_half_and_ties_to_even(name, target):
    # These NaNs have their only set bits where a half has none, or would carry out of it.
    nans = np.uint32([0x7F800001, 0xFF800001, 0x7FFFFFFF, 0xFFFFFFFF]).view(np.float32)
    anything = noise(1 << 16, dtype=np.uint32).view(np.float32)
    x = np.concatenate([around_ties(name, np.float32), nans, anything])
    got = run_for(target, f"input x: f32[n]\noutput y = {name}(x)", torch.from_numpy(x))
    assert_same_bits(got, torch.from_numpy(x).to(HALVES[name]))
    if name == "f16":
        with np.errstate(over="ignore", invalid="ignore"):
            assert_same_bits(got, torch.from_numpy(x.astype(np.float16)))


@each_half
@each_target
def test_doubles_are_rounded_once(name, target):
    x = around_ties(name, np.float64)
    got = run_for(target, f"input x: f64[n]\noutput y = {name}(x)", torch.from_numpy(x))
    with np.errstate(over="ignore", invalid="ignore"):
        if name == "f16":
            wanted = torch.from_numpy(x.astype(np.float16))
        else:  # PyTorch would round twice.
            unit = np.ldexp(1.0, np.maximum(np.frexp(x)[1], -125) - 8)
            wanted = torch.from_numpy(np.rint(x / unit) * unit).bfloat16()
    assert_same_bits(got, wanted)


@each_half
@each_target
def test_a_half_within_a_kernel_is_rounded_too(name, target):
    x = torch.from_numpy(around_ties(name, np.float32))
    got = run_for(target, f"input x: f32[n]\noutput y = f32({name}(x))", x)
    assert_same_bits(got, x.to(HALVES[name]).float())


@each_half
@each_target
def test_every_half_converts_to_the_other_kind_and_to_bytes(name, target):
    (other,) = HALVES.keys() - {name}
    text = f"input x: {name}[n]\noutput y = {other}(x)\noutput z = u8(x)"
    halves, whole = run_for(target, text, every(name))
    assert_same_bits(halves, every(name).to(HALVES[other]))
    assert torch.equal(whole, every(name).float().nan_to_num(0).round().clamp(0, 255).byte())


def test_numpy_views_of_f16():
    pipeline = sylvite.compile("input x: f16[h, w, 3]\noutput y = f16(box_blur(x, radius=1) * 3)")
    whole = noise(40, 70, 4, dtype=np.float16)
    for view in (whole[..., :3], whole[::-1, ::2, 2::-1], whole[..., 1:].transpose(1, 0, 2)):
        wanted = pipeline(view.copy())
        plain = 3 * sylvite.box_blur(view.astype(np.float32), radius=1)
        np.testing.assert_allclose(wanted, plain, rtol=2**-9)
        np.testing.assert_array_equal(pipeline(view), wanted, strict=True)
        out = np.zeros((*view.shape[:2], 6), np.float16)
        pipeline(view, out=out[..., ::2])
        np.testing.assert_array_equal(out[..., ::2], wanted)
        assert not out[..., 1::2].any()


def test_numpy_alone_is_given_no_bf16(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    pipeline = sylvite.compile("input x: f32[n]\noutput y = bf16(x)")
    with pytest.raises(ValueError, match="bf16, which NumPy does not have"):
        pipeline(np.float32([1]))
    assert pipeline(np.float32([1]), out=torch.empty(1, dtype=torch.bfloat16)).tolist() == [1]


def product(name):
    return st.compile(
        f"input x: {name}[n, c, h, w]\ninput gain: f32[c, 1, 1]\noutput y = {name}(x * x * gain)"
    )


@each_half
def test_gradients_of_strided_halves_are_rounded_once(name):
    x = torch.rand(2, 9, 35, 4).to(HALVES[name]).permute(0, 3, 1, 2).requires_grad_()
    gain = torch.tensor([0.5, 1, 2, 4]).view(4, 1, 1).requires_grad_()
    dy = torch.rand(2, 4, 9, 70).to(HALVES[name])[..., ::2]
    got, wanted = product(name)(x, gain), (x.float() ** 2 * gain).to(HALVES[name])
    assert_same_bits(got.detach(), wanted.detach())
    dx, d_gain = torch.autograd.grad(got, (x, gain), dy)
    wanted_dx, wanted_d_gain = torch.autograd.grad(wanted, (x, gain), dy)
    assert_same_bits(dx, wanted_dx)
    torch.testing.assert_close(d_gain, wanted_d_gain)


@each_half
@pytest.mark.parametrize("is_compiled", [False, True])
def test_autocast_gives_each_input_its_declared_type(name, is_compiled):
    module = product(name)
    function = torch.compile(module, backend="aot_eager", fullgraph=True) if is_compiled else module
    x = torch.rand(2, 4, 5, 6, requires_grad=True)
    gain = torch.rand(4, 1, 1, dtype=torch.bfloat16, requires_grad=True)
    with torch.autocast("cpu"):
        got = function(x, gain)
    wanted = module(x.to(HALVES[name]), gain.float())
    assert_same_bits(got.detach(), wanted.detach())
    torch.testing.assert_close(
        torch.autograd.grad(got.sum(), (x, gain)), torch.autograd.grad(wanted.sum(), (x, gain))
    )
    with pytest.raises(ValueError, match=f"must be {name}"):
        module(x, gain.float())
