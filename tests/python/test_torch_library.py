"""The operators of sylvite.torch under autograd, autocast and torch.compile."""

import pytest
import sylvite
import sylvite.torch as st
import torch
from torch.autograd import forward_ad
from torch.utils._python_dispatch import TorchDispatchMode

MAP = (2, 4, 5, 6)
REGIONS = torch.tensor([[1, 2, 2, 4, 1, 3], [2, 4, 1, 5, 6, 6]])
TEXT = """
input a: f64[n, 4, h, w]
input b: f64[n, 4, h, w]
param gain: f64 = 2
output y = gain * a * avg_pool(b, kernel=3, stride=1, padding=same, layout=nchw)
output small = max_pool(a, kernel=2, layout=nchw)
output signs = a > b
"""
PLAIN = "input a: f32[n, c, h, w]\noutput y = a * a"

CALLS = {
    "correlation": (lambda a, b: st.correlation(a, b, max_displacement=2, pad=2, stride_1=2), 2),
    "spatial": (lambda a, b: st.spatial_correlation(a, b, patch_size=(2, 3), kernel_size=2), 2),
    "stereo": (lambda a, b: st.stereo_volume(a, b, disparities=3, groups=2), 2),
    "lookup": (lambda a, b, c: st.correlation_lookup(a, b, 5 * c[:, :2], radius=1, levels=2), 3),
    "lookup_nhwc": (
        lambda a, b, c: st.correlation_lookup(a, b, 5 * c[..., :2], radius=0, layout="nhwc"),
        3,
    ),
    "integral": (st.integral_image, 1),
    "squares": (lambda x: st.integral_image(x, squared=True), 1),
    "region": (lambda x: st.scale_sub_region(x, REGIONS, value=3), 1),
    "to_space": (lambda x: st.batch_to_space(x, block=[2, 1], crops=[1, 0, 0, 2]), 1),
    "to_batch": (lambda x: st.space_to_batch(x, block=2, pads=[1, 0, 0, 0]), 1),
    "pad": (lambda x: st.pad_same(x, kernel=[2, 3], value=1), 1),
    "max": (lambda x: st.max_pool(x, kernel=3, stride=2, padding="same"), 1),
    "mean": (lambda x: st.avg_pool(x, kernel=2, padding=[1, 0, 0, 1], ceil_mode=True), 1),
    "pipeline": (lambda a, b: st.compile(TEXT)(a, b, gain=3)[:2], 2),
}


def inputs(count, shape=MAP, dtype=torch.float64):
    torch.manual_seed(1)
    return [torch.rand(shape, dtype=dtype, requires_grad=True) for _ in range(count)]


class Recorder(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, arguments=(), keywords=None):
        if op.namespace == "sylvite":
            self.call = op, arguments
        return op(*arguments, **keywords or {})


def opcheck(function, tensors):
    with Recorder() as recorder:
        function(*tensors)
    op, arguments = recorder.call
    leaves = torch.utils._pytree.tree_map_only(
        torch.Tensor, lambda t: t.detach().requires_grad_(t.is_floating_point()), arguments
    )
    assert set(torch.library.opcheck(op, leaves).values()) == {"SUCCESS"}


@pytest.mark.parametrize("name", CALLS)
def test_gradcheck_and_opcheck(name):
    function, count = CALLS[name]
    assert torch.autograd.gradcheck(function, inputs(count))
    opcheck(function, inputs(count))


def test_values_are_the_plain_operators():
    (x,) = inputs(1)
    window = {"kernel": [2, 3], "stride": 2, "padding": "same_lower"}
    for name, more in (
        ("max_pool", {"dilation": [2, 1]}),
        ("avg_pool", {"count_include_pad": True}),
    ):
        wanted = getattr(sylvite, name)(x.detach(), layout="nchw", **window, **more)
        assert torch.equal(getattr(st, name)(x, **window, **more), wanted)


def test_a_pipeline_skips_gradients_that_nobody_needs():
    a, b = inputs(2)
    st.compile(TEXT)(a.detach(), b)[0].sum().backward()
    (wanted,) = torch.autograd.grad(st.compile(TEXT)(a, b)[0].sum(), b)
    assert torch.equal(b.grad, wanted)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_floats_are_summed_in_float32(dtype):
    x = torch.full((1, 256, 3, 3), 20, dtype=dtype, requires_grad=True)
    y = st.correlation(x, x, max_displacement=0)
    assert y.dtype == dtype and (y == 400).all()
    y.sum().backward()
    assert x.grad.dtype == dtype and (x.grad == 40 / 256).all()
    assert st.max_pool(x, kernel=2).dtype == dtype
    assert st.integral_image(x).dtype == torch.float32


def test_autocast_gives_float32():
    (x,) = inputs(1, dtype=torch.float32)
    layer = torch.nn.Conv2d(4, 4, 1)
    with torch.autocast("cpu"):
        features = layer(x)
        y = st.correlation(features, x, max_displacement=1)
        squares = st.compile(PLAIN)(features)
    assert features.dtype == torch.bfloat16
    assert torch.equal(y, st.correlation(features.float(), x, max_displacement=1))
    assert torch.equal(squares, features.float() ** 2)
    (y.sum() + squares.sum()).backward()
    assert layer.weight.grad.abs().min() > 0


def test_one_compiled_graph_serves_every_size():
    pipeline = st.compile(PLAIN)
    sampler = st.SpatialCorrelationSampler(patch_size=3)

    def model(a, b):
        volume = sampler(pipeline(a), b).flatten(1, 2)
        looked_up = st.CorrBlock(a, b, 2, 1)(b[:, :2].detach())
        return st.max_pool(torch.cat([volume, looked_up], 1), kernel=3, stride=2, padding="same")

    compiled = torch.compile(model, fullgraph=True, dynamic=True)
    for shape, stance in (((2, 4, 9, 11), "default"), ((3, 4, 14, 7), "fail_on_recompile")):
        given = inputs(2, shape, torch.float32)
        with torch.compiler.set_stance(stance):
            got = compiled(*given)
        wanted = model(*given)
        torch.testing.assert_close(got, wanted)
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), given) for y in (got, wanted)))


def test_refusals():
    a, b = inputs(2)
    with pytest.raises(ValueError, match="kernel_size is 2, but must be odd"):
        st.correlation(a, b, kernel_size=2, max_displacement=0)
    with pytest.raises(ValueError, match="no param called gian"):
        st.compile(TEXT)(a, b, gian=1)
    loss = st.correlation(a, b, max_displacement=1).sum()
    with pytest.raises(RuntimeError, match="cannot be differentiated again"):
        torch.autograd.grad(loss, a, create_graph=True)[0].sum().backward()


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("needs_grad", [False, True])
def test_forward_mode_is_refused_for_each_input(name, needs_grad):
    function, count = CALLS[name]
    given = [tensor.detach().requires_grad_(needs_grad) for tensor in inputs(count)]
    tangent = torch.ones_like(given[0])
    for i in range(count):

        def of_one(x, i=i):
            return function(*given[:i], x, *given[i + 1 :])

        with pytest.raises(NotImplementedError, match="no forward-mode derivative"):
            torch.func.jvp(of_one, (given[i],), (tangent,))
        with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
            of_one(forward_ad.make_dual(given[i], tangent))


def test_forward_mode_is_refused_through_a_gradient_and_a_jacobian():
    (x,) = inputs(1)
    y = st.avg_pool(x, kernel=2)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        torch.autograd.grad(y, x, forward_ad.make_dual(y.detach(), y.detach()))
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jacfwd(st.integral_image)(x.detach())


def test_forward_mode_may_pass_an_operator_by():
    x = inputs(1)[0].detach()
    scale = torch.tensor(2.0, dtype=x.dtype)
    _, tangent = torch.func.jvp(lambda k: k * st.max_pool(x, kernel=2), (scale,), (scale / 2,))
    assert torch.equal(tangent, st.max_pool(x, kernel=2))
