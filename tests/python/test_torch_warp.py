"""sylvite.torch.warp."""

import pytest
import sylvite
import sylvite.torch as st
import torch
from test_torch_library import opcheck


def inputs():
    torch.manual_seed(1)
    x = torch.rand(2, 3, 5, 6, dtype=torch.float64)
    flow = 4 * torch.rand(2, 2, 5, 6, dtype=torch.float64) - 2
    return x.requires_grad_(), flow.requires_grad_()


@pytest.mark.parametrize(("border", "mode"), [("constant", "zeros"), ("replicate", "border")])
def test_it_matches_grid_sample(border, mode):
    x, flow = inputs()
    columns = (torch.arange(6) + flow[:, 0]) / 2.5 - 1
    rows = (torch.arange(5)[:, None] + flow[:, 1]) / 2 - 1
    grid = torch.stack([columns, rows], -1)
    wanted = torch.nn.functional.grid_sample(x, grid, padding_mode=mode, align_corners=True)
    torch.testing.assert_close(st.warp(x, flow, border=border), wanted)


def test_gradcheck_and_opcheck():
    assert torch.autograd.gradcheck(st.warp, inputs())
    opcheck(st.warp, inputs())


LAYOUTS = [torch.contiguous_format, torch.channels_last]
BORDERS = ["constant", "replicate", "reflect", "wrap"]


def with_gradients(x, flow, dy, **arguments):
    given = [one.detach().requires_grad_() for one in (x, flow)]
    y = st.warp(*given, **arguments)
    return y, *torch.autograd.grad(y, given, dy)


# f64 takes the general kernels, which other tests hold against PyTorch and SciPy.
@pytest.mark.parametrize("channels", [1, 3, 5, 8, 19])
@pytest.mark.parametrize("memory", LAYOUTS)
@pytest.mark.parametrize("border", BORDERS)
def test_f32_matches_f64(channels, memory, border):
    torch.manual_seed(1)
    for source, size in [((2, 2), (1, 1)), ((1, 5), (3, 7)), ((11, 290), (9, 301))]:
        x = torch.randn(2, channels, *source).contiguous(memory_format=memory)
        flow = 5 * torch.randn(2, 2, *size)
        flow[:, :, ::2, ::3].round_()
        dy = torch.randn(2, channels, *size)
        wanted = with_gradients(x.double(), flow.double(), dy.double(), border=border)
        planes = with_gradients(x, flow, dy, border=border)
        moved = (one.permute(0, 2, 3, 1) for one in (x, flow, dy))
        pixels = with_gradients(*moved, border=border, layout="nhwc")
        for got in (planes, [one.permute(0, 3, 1, 2) for one in pixels]):
            torch.testing.assert_close(got, wanted, rtol=1e-5, atol=3e-5, check_dtype=False)


@pytest.mark.parametrize("channels", [2, 3, 11])
@pytest.mark.parametrize("memory", LAYOUTS)
def test_a_pixel_that_is_not_finite_spoils_only_what_reads_it(channels, memory):
    x = torch.ones(1, channels, 6, 20).contiguous(memory_format=memory)
    x[0, :, 2, 9], x[0, :, 5, 19] = torch.nan, torch.inf
    flow = torch.zeros(1, 2, 6, 20)
    flow[0, :, 0, :3] = torch.tensor([torch.nan, torch.inf, -torch.inf])
    dy = torch.ones(x.shape)
    dy[..., 1:3, 8:10] = dy[..., 4:, 18:] = 0
    y, dx, dflow = with_gradients(x, flow, dy)
    x[..., 0, :3] = dy[..., 0, :3] = 0
    torch.testing.assert_close((y, dx), (x, dy), rtol=0, atol=0, equal_nan=True)
    assert dflow.isfinite().all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize(
    "function", [st.warp, lambda a, b: st.correlation(a, b, max_displacement=1, kernel_size=3)]
)
def test_only_the_gradient_that_is_wanted_is_computed(function, index, dtype, monkeypatch):
    given = [one[:, :2].detach().to(dtype).requires_grad_() for one in inputs()]
    wanted = torch.autograd.grad(function(*given).sum(), given)[index]
    given[1 - index].requires_grad_(False)
    total = function(*given).sum()
    call, seen = st._library.call_on_torch, []

    def spy(operator, tensors, values, out):
        seen.append([one is not None for one in out])
        return call(operator, tensors, values, out)

    monkeypatch.setattr(st._library, "call_on_torch", spy)
    assert torch.equal(torch.autograd.grad(total, given[index])[0], wanted)
    assert seen == [[index == 0, index == 1]]


@pytest.mark.parametrize("index", [0, 1])
def test_one_gradient_compiles(index):
    given = inputs()
    given[1 - index].requires_grad_(False)
    compiled = torch.compile(st.warp, fullgraph=True, dynamic=True, backend="aot_eager")
    found = [torch.autograd.grad(f(*given).sum(), given[index]) for f in (compiled, st.warp)]
    torch.testing.assert_close(*found)


def test_both_results_cannot_be_left_out():
    x, flow = (one.detach() for one in inputs())
    with pytest.raises(ValueError, match="dx is null"):
        sylvite.warp_grad(x, flow, x, layout="nchw", out=(None, None))


@pytest.mark.parametrize(
    ("layout", "channels", "size"),
    [("nchw", 3, "h, w"), ("nhwc", 3, "h, w"), ("nchw", 9, "10, 70"), ("nhwc", 9, "10, 70")],
)
def test_pipelines_match_the_operator(layout, channels, size):
    sizes = f"n, {{}}, {size}" if layout == "nchw" else f"n, {size}, {{}}"
    pipeline = st.compile(
        f"input x: f32[{sizes.format(channels)}]\ninput flow: f32[{sizes.format(2)}]\n"
        f"output y = warp(x, flow, layout={layout})"
    )
    torch.manual_seed(1)
    for plane in [(10, 70), (1, 4)] if size == "h, w" else [(10, 70)]:
        x, flow, dy = (
            torch.randn((2, c, *plane) if layout == "nchw" else (2, *plane, c))
            for c in (channels, 2, channels)
        )
        y = pipeline(x.requires_grad_(), flow.requires_grad_())
        got = y, *torch.autograd.grad(y, [x, flow], dy)
        torch.testing.assert_close(got, with_gradients(x, flow, dy, layout=layout))
