"""sylvite.torch under torch.func and forward mode."""

import itertools

import pytest
import sylvite.torch as st
import torch
from torch import func
from torch.autograd import forward_ad
from torch.testing import assert_close
from torch_calls import CALLS, MAP, Recorder, inputs, listed

each_call = pytest.mark.parametrize("name", CALLS)


def plain(count, shape=MAP, seed=1):
    return tuple(tensor.detach() for tensor in inputs(count, shape, seed=seed))


def as_loss(function):
    return lambda *given: sum(y.sin().sum() for y in listed(function(*given)))


def by_autograd(loss, given):
    leaves = [tensor.detach().requires_grad_() for tensor in given]
    return torch.autograd.grad(loss(*leaves), leaves)


def assert_modes_agree(function, given):
    """Forward mode must be the transpose of reverse mode, at ties and kinks too."""
    torch.manual_seed(2)
    dxs = tuple(map(torch.randn_like, given))
    results, pull_back = func.vjp(lambda *xs: listed(function(*xs)), *given)
    dys = [torch.randn_like(y) for y in results]
    _, tangents = func.jvp(lambda *xs: listed(function(*xs)), given, dxs)
    pulled = sum((a * b).sum() for a, b in zip(pull_back(dys), dxs, strict=True))
    assert pulled != 0
    assert_close(sum((a * b).sum() for a, b in zip(tangents, dys, strict=True)), pulled)


@each_call
def test_grad_is_autograds(name):
    function, count = CALLS[name]
    found = func.grad(as_loss(function), tuple(range(count)))(*plain(count))
    assert_close(found, by_autograd(as_loss(function), plain(count)))


@each_call
def test_tangents_are_differences(name):
    function, count = CALLS[name]
    given, dxs = plain(count), plain(count, seed=2)
    for chosen in {(i,) for i in range(count)} | {tuple(range(count))}:

        def moved(step, chosen=chosen):
            xs = (x + step * dxs[i] if i in chosen else x for i, x in enumerate(given))
            return listed(function(*xs))

        wanted = [(a - b) / 2e-7 for a, b in zip(moved(1e-7), moved(-1e-7), strict=True)]
        zero, one = torch.tensor([0, 1.0], dtype=torch.float64).unbind()
        assert_close(func.jvp(moved, (zero.clone(),), (one,))[1], wanted, atol=1e-6, rtol=1e-6)
        with forward_ad.dual_level():
            duals = moved(forward_ad.make_dual(zero.clone().requires_grad_(), one))
            found = [forward_ad.unpack_dual(y).tangent for y in duals]
        assert_close(found, wanted, atol=1e-6, rtol=1e-6)


@each_call
def test_vmap_is_a_loop(name):
    function, count = CALLS[name]
    calls = [plain(count, seed=seed) for seed in range(3)]
    loss = as_loss(function)
    for axes in itertools.product((None, 0, 2), repeat=count):
        if axes == (None,) * count:
            continue
        own = [[calls[0 if a is None else k][i] for i, a in enumerate(axes)] for k in range(3)]
        given = [
            column[0] if axis is None else torch.stack(column, axis)
            for column, axis in zip(zip(*own, strict=True), axes, strict=True)
        ]
        for mapped, single in (
            (function, function),
            (func.grad(loss, tuple(range(count))), lambda *xs: by_autograd(loss, xs)),
        ):
            wanted = [
                torch.stack(ys) for ys in zip(*(listed(single(*x)) for x in own), strict=True)
            ]
            assert_close(listed(func.vmap(mapped, axes)(*given)), wanted)


@each_call
def test_vmap_nests_and_is_one_call(name):
    function, count = CALLS[name]
    given = plain(count, (2, 3, *MAP))
    with Recorder() as recorder:
        found = listed(func.vmap(func.vmap(function))(*given))
    assert len(recorder.calls) == 1
    for i, j in itertools.product(range(2), range(3)):
        assert_close([y[i, j] for y in found], listed(function(*(x[i, j] for x in given))))
    stacked = func.grad(as_loss(func.vmap(function)))(*(x[0] for x in given))
    assert_close(stacked[1], by_autograd(as_loss(function), [x[0, 1] for x in given])[0])


@each_call
def test_jacobians_agree(name):
    function, count = CALLS[name]
    every = tuple(range(count))
    assert_close(*(mode(function, every)(*plain(count)) for mode in (func.jacfwd, func.jacrev)))


@pytest.mark.parametrize("shape", [(5, 6), (5, 6, 3)])
def test_images_without_a_batch(shape):
    def function(x, flow):
        return st.max_pool(st.warp(x, flow, layout="nhwc"), kernel=2, layout="nhwc")

    (xs,), (flows,) = plain(1, (3, *shape)), plain(1, (3, 5, 6, 2))
    assert_close(func.vmap(function)(xs, flows), torch.stack([*map(function, xs, flows)]))
    assert_modes_agree(function, (xs[0], flows[0]))


@pytest.mark.parametrize(
    "padding", ["valid", "same", "same_lower", "centered", [1, 0, 0, 2], [0, 1, 2, 1]]
)
def test_max_pool_breaks_ties_alike_in_both_modes(padding):
    x = (3 * plain(1, (2, 2, 9, 11))[0]).floor()
    x[0, 0], x[1, 1, 2:4, 3] = -torch.inf, torch.nan
    for stride, dilation, ceil_mode in itertools.product((None, 1, [2, 3]), (1, 2), (False, True)):
        window = {"stride": stride, "dilation": dilation, "ceil_mode": ceil_mode}
        assert_modes_agree(
            lambda x, w=window: st.max_pool(x, kernel=[2, 3], padding=padding, **w), (x,)
        )


@pytest.mark.parametrize("border", ["constant", "replicate", "reflect", "wrap"])
def test_a_whole_flow_takes_the_same_side_in_both_modes(border):
    x, flow = plain(2)
    assert_modes_agree(lambda *xs: st.warp(*xs, border=border), (x, (4 * flow[:, :2] - 2).round()))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("name", [name for name in CALLS if name != "pipeline"])
def test_a_tangent_has_its_results_type(name, dtype):
    function, count = CALLS[name]
    # These are exact in every type, and so are the positions that the calls make of them.
    given = tuple((x * 16).floor() / 16 for x in plain(count))
    narrow = tuple(x.to(dtype) for x in given)
    y, dy = func.jvp(function, narrow, narrow)
    assert dy.dtype == y.dtype
    wanted = func.jvp(function, given, given)[1]
    assert (dy - wanted).abs().max() <= 4 * torch.finfo(dtype).eps * wanted.abs().max()


def test_forward_mode_nests():
    (x,), (dx,) = plain(1), plain(1, seed=2)

    def square(x):
        return st.correlation(x, x, max_displacement=1)

    second = func.jvp(lambda x: func.jvp(square, (x,), (dx,))[1], (x,), (dx,))[1]
    assert_close(second, 2 * square(dx))
    slope = func.grad(lambda x: func.jvp(square, (x,), (dx,))[1].sum())(x)
    assert_close(slope, func.grad(lambda x: square(x).sum())(dx))


@pytest.mark.parametrize("name", ["correlation", "pipeline"])
def test_a_gradient_has_no_derivative_in_either_mode(name):
    function, _ = CALLS[name]
    a, b = inputs(2)

    def loss(x):
        return listed(function(x, x))[0].sum()

    with pytest.raises(NotImplementedError, match="cannot be differentiated again"):
        func.jvp(func.grad(loss), (a,), (b,))
    with pytest.raises(RuntimeError, match="cannot be differentiated again"):
        func.grad(lambda x: func.grad(loss)(x).sum())(a)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="again"):
        torch.autograd.grad(loss(forward_ad.make_dual(a, b.detach())), a)


def test_transforms_compile():
    function, count = CALLS["correlation"]

    def transformed(a, b):
        per_sample = func.vmap(func.grad(as_loss(function)), (0, None))(a, b)
        return per_sample, func.jvp(lambda x: st.max_pool(x, kernel=2), (b,), (b * b,))[1]

    given = plain(1, (3, *MAP))[0], plain(count)[1]
    compiled = torch.compile(transformed, fullgraph=True, backend="aot_eager")
    assert_close(compiled(*given), transformed(*given))


def test_drop_ins_follow():
    a, b, coords = plain(3)
    assert_modes_agree(lambda a, b, c: st.CorrBlock(a, b, 2, 1)(c), (a, b, 4 * coords[:, :2]))
    assert_modes_agree(st.SpatialCorrelationSampler(patch_size=3), (a, b))


@pytest.mark.parametrize("name", ["correlation", "lookup", "warp", "pipeline"])
@pytest.mark.parametrize("are_leaves", [False, True])
def test_only_the_gradient_that_a_pass_asks_for_is_computed(name, are_leaves):
    function, count = CALLS[name]
    for i in range(2):
        given = [x if are_leaves else x * 1 for x in inputs(count)]

        def loss(x, i=i, given=given):
            return as_loss(function)(*given[:i], x, *given[i + 1 :])

        wanted = by_autograd(as_loss(function), given)[i]
        for ask in (
            lambda x: torch.autograd.grad(loss(x), x)[0],
            lambda x: loss(x).backward(inputs=[x]) or x.grad,
            func.grad(loss),
        ):
            with Recorder() as recorder:
                assert_close(ask(given[i]), wanted)
            _, (_, arguments) = recorder.calls
            flags = [value for value in arguments if isinstance(value, (str, list))]
            assert "ab"[i] in flags or str([i == 0, i == 1]) in map(str, flags)
