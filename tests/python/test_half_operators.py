"""The operators that take f16 and bf16 give their f32 results, rounded once."""

import ml_dtypes
import numpy as np
import pytest
import sylvite
import sylvite.torch as st
import torch
from foreign import Foreign
from programs import explained

HALVES = {"f16": torch.float16, "bf16": torch.bfloat16}
each_half = pytest.mark.parametrize("half", HALVES.values(), ids=HALVES)


def drawn(half, *shape, scale=1):
    generator = torch.Generator().manual_seed(sum(shape) + scale)
    return (scale * torch.randn(shape, generator=generator)).to(half)


def assert_rounded_once(got, wide, dtype):
    """A sum in another order may lie on the other side of a tie, but only just."""
    assert got.dtype == dtype
    info = torch.finfo(dtype)
    half_a_unit = 2 ** wide.abs().clamp(min=info.tiny).log2().floor() * info.eps / 2
    assert ((got.double() - wide).abs() <= half_a_unit + 4e-6 * wide.abs().max()).all()


def assert_as_in_f64(function, *inputs):
    given = [x.clone().requires_grad_() for x in inputs]
    wide = [x.double().requires_grad_() for x in inputs]
    got, wanted = function(*given), function(*wide)
    assert_rounded_once(got.detach(), wanted.detach(), inputs[0].dtype)
    dy = drawn(got.dtype, *got.shape)
    if not inputs[0].is_contiguous():
        dy = dy.contiguous(memory_format=torch.channels_last)
    got.backward(dy)
    wanted.backward(dy.double())
    for x, reference in zip(given, wide, strict=True):
        assert_rounded_once(x.grad, reference.grad, x.dtype)


@pytest.fixture(params=[torch.contiguous_format, torch.channels_last], ids=["planes", "pixels"])
def maps(request, half):
    both = drawn(half, 2, 2, 36, 10, 77)
    return [x.contiguous(memory_format=request.param) for x in both]


@each_half
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("correlation", {"max_displacement": 4, "pad": 4}),
        ("correlation", {"max_displacement": 2, "pad": 2, "stride_1": 2, "stride_2": 2}),
        ("correlation", {"max_displacement": 1, "pad": 2, "kernel_size": 3}),
        ("spatial_correlation", {"patch_size": [3, 7], "dilation_patch": 2}),
        ("stereo_volume", {"disparities": 5, "groups": 3}),
    ],
)
def test_correlations(maps, name, arguments):
    assert_as_in_f64(lambda a, b: getattr(st, name)(a, b, **arguments), *maps)


@each_half
@pytest.mark.parametrize("has_wide_positions", [False, True])
def test_lookups_and_warps(maps, half, has_wide_positions):
    # Such positions have exact fractions in every type.
    flow = (drawn(half, 2, 2, 10, 77, scale=24).round() / 8).to(
        torch.float32 if has_wide_positions else half
    )
    assert_as_in_f64(st.warp, maps[0], flow)

    def looked_up(a, b):
        coords = flow.double() if a.dtype == torch.float64 else flow
        return st.correlation_lookup(a, b, coords + 4, radius=2, levels=2)

    assert_as_in_f64(looked_up, *maps)


@each_half
@pytest.mark.parametrize("border", ["constant", "reflect", "wrap"])
def test_motion_that_is_not_finite_points_as_in_f32(half, border):
    x, flow = drawn(half, 1, 3, 4, 40), drawn(half, 1, 2, 4, 40)
    for start, motion in enumerate([torch.nan, torch.inf, -torch.inf]):
        flow.view(-1)[start::7] = motion
    wanted = st.warp(x.float(), flow.float(), border=border)
    assert_rounded_once(st.warp(x, flow, border=border), wanted.double(), half)


WINDOWS = [(3, 1, 1), (3, 2, 1), (2, 2, 0), (4, 3, 2)]


@each_half
@pytest.mark.parametrize(("kernel", "stride", "padding"), WINDOWS)
def test_means(maps, kernel, stride, padding):
    assert_as_in_f64(
        lambda x: st.avg_pool(x, kernel=kernel, stride=stride, padding=padding), maps[0]
    )


@each_half
@pytest.mark.parametrize(("kernel", "stride", "padding"), WINDOWS)
def test_maxima_are_exact_among_ties_and_nan(maps, half, kernel, stride, padding):
    x = maps[0].round()
    x[maps[1] > 2] = torch.nan
    x[maps[1] < -1] = -torch.inf
    x[:, 0] = maps[0][:, 0] * torch.finfo(half).tiny
    wide = x.float().requires_grad_()
    window = {"kernel": kernel, "stride": stride, "padding": padding}
    got = st.max_pool(x.requires_grad_(), **window)
    wanted = torch.nn.functional.max_pool2d(wide.detach(), kernel, stride, padding)
    torch.testing.assert_close(got, wanted.to(half), rtol=0, atol=0, equal_nan=True)
    dy = torch.empty_like(got).copy_(drawn(half, *got.shape, scale=4).round())
    got.backward(dy)
    st.max_pool(wide, **window).backward(dy.float())
    assert torch.equal(x.grad, wide.grad.to(half))


@each_half
def test_pytorch_passes_halves_as_they_are(half, monkeypatch):
    x, flow = drawn(half, 1, 8, 6, 9).requires_grad_(), drawn(half, 1, 2, 6, 9)
    seen = set()
    call = st._library.call_on_torch

    def spy(operator, tensors, *rest):
        seen.update(tensor.dtype for tensor in tensors)
        return call(operator, tensors, *rest)

    monkeypatch.setattr(st._library, "call_on_torch", spy)
    volume = st.correlation(x, st.warp(x, flow), max_displacement=1)
    st.avg_pool(st.max_pool(volume, kernel=2), kernel=2).sum().backward()
    assert seen == {half}


def test_pytorch_widens_mixed_types():
    a, b = drawn(torch.float16, 1, 2, 6, 9), drawn(torch.bfloat16, 1, 2, 6, 9)
    for first, second in ((a, b), (a, b.float()), (a.float(), b)):
        for function in (st.warp, lambda *maps: st.correlation(*maps, max_displacement=1)):
            wanted = function(first.double(), second.double())
            assert_rounded_once(function(first, second), wanted, first.dtype)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_numpy_arrays(dtype):
    x = np.random.default_rng(1).normal(size=(9, 40, 3)).astype(dtype)[::-1, ::2]
    x.flags.writeable = False
    wanted = sylvite.max_pool(x.astype(np.float32), kernel=2).astype(dtype)
    got = sylvite.max_pool(x, kernel=2)
    assert got.dtype == dtype and got.tobytes() == wanted.tobytes()
    out = np.zeros_like(wanted)
    assert sylvite.max_pool(x, kernel=2, out=out) is out
    assert out.tobytes() == wanted.tobytes()
    out.flags.writeable = False
    with pytest.raises(ValueError, match="output 1 is read-only"):
        sylvite.max_pool(x, kernel=2, out=out)


def test_bf16_by_dlpack():
    x = drawn(torch.bfloat16, 6, 8, 3)
    got = sylvite.max_pool(Foreign(x), kernel=2)
    assert got.dtype == ml_dtypes.bfloat16
    np.testing.assert_array_equal(got.astype(np.float32), sylvite.max_pool(x.float(), kernel=2))


def test_the_plain_package_refuses_mixed_types():
    a, flow = np.zeros((4, 5, 2), np.float16), np.zeros((4, 5, 2), np.float64)
    with pytest.raises(ValueError, match=r"b is f32\[4, 5, 2\], but must be f16"):
        sylvite.correlation(a, a.astype(np.float32), max_displacement=0)
    with pytest.raises(ValueError, match="for x of f16 it must be f32 or f16"):
        sylvite.warp(a, flow)
    with pytest.raises(ValueError, match="coords is f64"):
        sylvite.correlation_lookup(a, a, flow)


@pytest.mark.parametrize(
    ("name", "op", "arguments"),
    [
        ("f16", "correlation", {"max_displacement": 1, "pad": 1, "layout": "nchw"}),
        ("bf16", "correlation", {"max_displacement": 1, "pad": 1, "layout": "nhwc"}),
        ("bf16", "warp", {"layout": "nchw"}),
    ],
)
def test_a_pipeline_makes_no_copy_in_f32(name, op, arguments):
    shape = [1, 2, 9, 21] if arguments["layout"] == "nchw" else [1, 9, 21, 2]
    keywords = ", ".join(f"{key}={value}" for key, value in arguments.items())
    text = f"input a: {name}{shape}\ninput b: {name}{shape}\noutput y = {op}(a, b, {keywords})"
    assert "f32[" not in explained(text, "--grad")
    pipeline = st.compile(text)

    def function(a, b):
        return getattr(st, op)(a, b, **arguments) if a.dtype == torch.float64 else pipeline(a, b)

    assert_as_in_f64(function, *drawn(HALVES[name], 2, *shape))
