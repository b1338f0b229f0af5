"""The descendants of RAFT's CorrBlock, and flownet2's other layers, against their formulas."""

import copy
from types import SimpleNamespace

import pytest
import sylvite.torch as st
import torch
import torch.nn.functional as F
from torchvision.models.optical_flow import raft, raft_small

SEA = SimpleNamespace(corr_levels=3, corr_radius=2)


def drawn(*shapes):
    torch.manual_seed(1)
    return [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]


def assert_same(ours, theirs, inputs):
    got, wanted = ours(*inputs), theirs(*inputs)
    torch.testing.assert_close(got, wanted, rtol=0, atol=1e-11)
    dy = torch.randn_like(got)
    gradients = [torch.autograd.grad(y, inputs, dy) for y in (got, wanted)]
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-10)


def tents(places, size):
    """The weight of each of `size` cells in a linear sample at each place."""
    return (1 - (places[..., None] - torch.arange(size)).abs()).clamp(min=0)


def stereo_formula(a, b, coords, levels, radius):
    samples = []
    for run in (2**level for level in range(levels)):
        cells = b.shape[3] // run
        pooled = b[..., : cells * run].unflatten(3, (cells, run)).mean(4)
        places = coords[:, 0, :, :, None] / run + torch.arange(-radius, radius + 1)
        samples.append(torch.einsum("nchw,nchv,nhwkv->nkhw", a, pooled, tents(places, cells)))
    return torch.cat(samples, 1) / a.shape[1] ** 0.5


@pytest.mark.parametrize(
    ("width", "other", "axes", "levels", "radius"),
    [(37, 37, 2, 4, 4), (9, 45, 1, 3, 1), (21, 5, 2, 4, 0), (1, 1, 1, 1, 2)],
)
def test_raft_stereo(width, other, axes, levels, radius):
    def ours(a, b, coords):
        block = st.CorrBlock1D(a, b, levels, radius)
        return block(coords * other) + 2 * block(coords + 3)

    def formula(a, b, coords):
        first, second = (
            stereo_formula(a, b, at, levels, radius) for at in (coords * other, coords + 3)
        )
        return first + 2 * second

    assert_same(ours, formula, drawn((2, 5, 3, width), (2, 5, 3, other), (2, axes, 3, width)))


def test_raft_stereo_gives_dense_float32_for_halves():
    a, b, coords = (t.detach().half() for t in drawn((1, 8, 3, 20), (1, 8, 3, 20), (1, 2, 3, 20)))
    got = st.CorrBlock1D(a, b)(coords)
    assert got.is_contiguous()
    torch.testing.assert_close(got, stereo_formula(a.float(), b.float(), coords.float(), 4, 4))


def test_torchvision():
    def use(kind, a, b, coords):
        block = kind(num_levels=3, radius=2)
        block.build_pyramid(a, b)
        samples = block.index_pyramid(centroids_coords=4 * coords + 5)
        assert samples.shape[1] == block.out_channels
        return samples, torch.autograd.grad(samples.sin().sum(), [a, b, coords])

    inputs = [t.float() for t in drawn((2, 4, 9, 13), (2, 4, 9, 13), (2, 2, 9, 13))]
    got, wanted = (use(kind, *inputs) for kind in (st.TorchvisionCorrBlock, raft.CorrBlock))
    torch.testing.assert_close(got, wanted, rtol=0, atol=1e-4)


def test_torchvisions_model_takes_the_block_and_can_be_copied_after_a_pass():
    torch.manual_seed(1)
    plain = raft_small().eval()
    ours = raft_small(corr_block=st.TorchvisionCorrBlock(radius=3)).eval()
    ours.load_state_dict(plain.state_dict())
    frames = torch.rand(2, 1, 3, 128, 136)
    wanted = plain(*frames, num_flow_updates=2)
    torch.testing.assert_close(ours(*frames, num_flow_updates=2), wanted, rtol=0, atol=1e-3)
    copied = copy.deepcopy(ours)
    torch.testing.assert_close(copied(*frames, num_flow_updates=2), wanted, rtol=0, atol=1e-3)


def sea_formula(a, b, coords, dilation):
    offsets = dilation[:, 0, :, :, None] * torch.arange(-2, 3)
    samples = []
    for level in range(3):
        across, down = (
            tents(coords[:, axis, :, :, None] / 2**level + offsets, b.shape[3 - axis])
            for axis in (0, 1)
        )
        products = torch.einsum("nchw,ncyx->nhwyx", a, b)
        samples.append(torch.einsum("nhwyx,nhwix,nhwjy->nijhw", products, across, down))
        b = F.interpolate(b, scale_factor=0.5, mode="bilinear")
    return torch.cat(samples, 1).flatten(1, 2) / a.shape[1] ** 0.5


@pytest.mark.parametrize("steps", ["none", "ones", "fixed", "learnt"])
def test_sea_raft(steps):
    *inputs, dilation = drawn((2, 4, 9, 13), (2, 4, 9, 13), (2, 2, 9, 13), (2, 1, 9, 13))
    fixed = dilation.detach() if steps == "fixed" else torch.ones_like(dilation)

    def ours(a, b, coords, dilation=None if steps == "none" else fixed):
        return st.SeaRaftCorrBlock(a, b, SEA)(4 * coords + 5, dilation=dilation)

    def formula(a, b, coords, dilation=fixed):
        return sea_formula(a, b, 4 * coords + 5, dilation)

    assert_same(ours, formula, inputs + [dilation] * (steps == "learnt"))


def resample_formula(x, flow, side=1, bilinear=True):
    height, width = x.shape[2:]
    columns, rows = flow[:, 0] + torch.arange(width), flow[:, 1] + torch.arange(height)[:, None]
    across, down = (
        tents((at if bilinear else at.round()).clamp(0, size - 1), size)
        for at, size in ((columns, width), (rows, height))
    )
    x = F.pad(x, (0, side, 0, side), "replicate")
    shifted = (x[..., j : j + height, i : i + width] for j in range(side) for i in range(side))
    return torch.einsum("ncyx,nhwx,nhwy->nchw", sum(shifted), across, down)


@pytest.mark.parametrize("given", [(), (3,), (1, False)])
def test_resample2d(given):
    assert_same(
        lambda x, flow: st.Resample2d(*given)(x, 3 * flow),
        lambda x, flow: resample_formula(x, 3 * flow, *given),
        drawn((2, 3, 7, 10), (2, 2, 7, 10)),
    )


def test_channel_norm_has_a_gradient_at_zero():
    x = drawn((2, 3, 7, 10))[0].detach()
    x[0, :, 1] = 0
    lengths = (x * x).sum(1, keepdim=True).sqrt()
    got = st.ChannelNorm()(x.requires_grad_())
    torch.testing.assert_close(got, lengths)
    torch.testing.assert_close(torch.autograd.grad(got.sum(), x)[0], x / (lengths + 1e-12))
    assert st.ChannelNorm()(torch.full((1, 4, 1, 1), 300.0).half()).item() == 600


def by_torchvision(a, b, coords):
    block = st.TorchvisionCorrBlock(num_levels=2, radius=2)
    block.build_pyramid(a, b)
    return block.index_pyramid(coords)


LAYERS = {
    "operator": lambda a, b, at: st.CorrBlock(a, b, 2, 2, max_volume_bytes=0)(at),
    "all_pairs": lambda a, b, at: st.CorrBlock(a, b, 2, 2)(at),
    "stereo": lambda a, b, at: st.CorrBlock1D(a, b, 2, 2)(at),
    "torchvision": by_torchvision,
    "sea": lambda a, b, at: st.SeaRaftCorrBlock(a, b, SEA)(at, torch.ones_like(at[:, :1])),
    "dilated": lambda a, b, at: st.SeaRaftCorrBlock(a, b, SEA)(at, a[:, :1]),
    "flownet2": lambda a, b, at: st.ChannelNorm()(a - st.Resample2d()(b, at)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_coordinate_that_is_not_finite_gives_nan_in_its_pixel_alone(name):
    # These are deep enough for CorrBlock to build its volume.
    a, b, coords = drawn((2, 256, 8, 9), (2, 256, 8, 9), (2, 2, 8, 9))
    coords = coords.detach()
    wanted = LAYERS[name](a, b, coords).detach()
    coords[1, 0, 2, :3] = torch.tensor([torch.nan, torch.inf, -torch.inf])
    wanted[1, :, 2, :3] = torch.nan
    coords[0, 1, 5, 5] = torch.nan
    if name != "stereo":
        wanted[0, :, 5, 5] = torch.nan
    torch.testing.assert_close(LAYERS[name](a, b, coords), wanted, equal_nan=True)


@pytest.mark.parametrize("name", ["stereo", "torchvision", "sea", "flownet2"])
def test_layers_compile_whole(name):
    compiled = torch.compile(LAYERS[name], backend="aot_eager", fullgraph=True)
    assert_same(compiled, LAYERS[name], drawn((2, 4, 8, 9), (2, 4, 8, 9), (2, 2, 8, 9)))


@pytest.mark.parametrize("form", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("name", LAYERS)
def test_results_have_the_format_of_the_maps(name, form):
    a, b, coords = drawn((2, 256, 8, 9), (2, 256, 8, 9), (2, 2, 8, 9))
    coords = coords.detach()
    got = LAYERS[name](a.contiguous(memory_format=form), b.contiguous(memory_format=form), coords)
    assert got.is_contiguous(memory_format=form)
    assert_same(lambda *_: got, lambda *maps: LAYERS[name](*maps, coords), [a, b])


@pytest.mark.parametrize("name", LAYERS)
def test_layers_under_torch_func(name):
    inputs = drawn((3, 1, 4, 8, 9), (3, 1, 4, 8, 9), (3, 1, 2, 8, 9))

    def loss(*given):
        return LAYERS[name](*given).sin().sum()

    wanted = torch.autograd.grad(loss(*(t[:, 0] for t in inputs)), inputs)
    got = torch.func.vmap(torch.func.grad(loss, (0, 1, 2)))(*inputs)
    torch.testing.assert_close(got, wanted)
    firsts, tangents = tuple(t[0] for t in inputs), tuple(t[1] for t in inputs)
    slope = sum((dx[0] * tangent).sum() for dx, tangent in zip(wanted, tangents, strict=True))
    torch.testing.assert_close(torch.func.jvp(loss, firsts, tangents)[1], slope)


def test_refusals():
    a, coords = drawn((1, 4, 8, 9), (1, 2, 8, 9))
    with pytest.raises(ValueError, match="differ at most in W"):
        st.CorrBlock1D(a, a[:, :, :1])
    with pytest.raises(ValueError, match=r"must be \[1, 1 or 2, 8, 9\]"):
        st.CorrBlock1D(a, a)(coords.permute(0, 2, 3, 1))
    with pytest.raises(ValueError, match=r"must be \[1, 1, 8, 9\]"):
        st.SeaRaftCorrBlock(a, a, SEA)(coords, coords)
    with pytest.raises(RuntimeError, match="call build_pyramid first"):
        st.TorchvisionCorrBlock().index_pyramid(coords)
    with pytest.raises(ValueError, match="kernel_size is 0"):
        st.Resample2d(0)
    with pytest.raises(ValueError, match="norm_deg is 1"):
        st.ChannelNorm(1)
