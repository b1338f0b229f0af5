"""Each drop-in layer against its formula, in values and gradients."""

import re
import sys

import pytest
import sylvite.torch as st
import torch
import torch.nn.functional as F
from programs import EXAMPLES, run
from torch.nn.modules.utils import _pair


def assert_same(ours, theirs, *more):
    torch.manual_seed(1)
    maps = [torch.randn(2, 6, 11, 18, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    got, wanted = ours(*maps, *more), theirs(*maps, *more)
    torch.testing.assert_close(got, wanted, rtol=0, atol=1e-12)
    dy = torch.randn_like(got)
    gradients = [torch.autograd.grad(y, [*maps, *more], dy) for y in (got, wanted)]
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-11)


def moved(b, down, right):
    margin = max(abs(down), abs(right))
    top, left = margin + down, margin + right
    return F.pad(b, (margin,) * 4)[..., top : top + b.shape[2], left : left + b.shape[3]]


def sampled(a, b, kernel=1, patch=1, stride=1, padding=0, dilation=1, step=1):
    rows, columns = (
        [(i - (count - 1) // 2) * apart for i in range(count)]
        for count, apart in zip(_pair(patch), _pair(step), strict=True)
    )
    ones = a.new_ones(1, a.shape[1], *_pair(kernel))
    sums = [
        F.conv2d(a * moved(b, j, i), ones, None, stride, padding, dilation)
        for j in rows
        for i in columns
    ]
    return torch.cat(sums, 1).unflatten(1, _pair(patch))


SAMPLERS = [(), (1, 9), (3, 5, 2, 1, 2, 2), ((2, 3), (4, 3), (1, 2), (0, 2), (3, 1), (2, 1))]


@pytest.mark.parametrize("given", SAMPLERS)
def test_the_sampler(given):
    assert_same(st.SpatialCorrelationSampler(*given), lambda a, b: sampled(a, b, *given))


@pytest.mark.parametrize("given", SAMPLERS)
def test_the_sampler_against_the_real_one(given):
    real = pytest.importorskip("spatial_correlation_sampler")
    assert_same(st.SpatialCorrelationSampler(*given), real.SpatialCorrelationSampler(*given))


def test_mmcv_counts_displacement_in_steps():
    layer = st.MMCVCorrelation(3, max_displacement=2, padding=1, dilation_patch=3)
    assert_same(layer, lambda a, b: sampled(a, b, 3, 5, padding=1, step=3))


@pytest.mark.parametrize(
    ("pad", "kernel", "reach", "stride", "step"), [(4, 1, 4, 1, 2), (2, 3, 3, 2, 1)]
)
def test_flownet(pad, kernel, reach, stride, step):
    def formula(a, b):
        a, b = (F.pad(x, (pad,) * 4) for x in (a, b))
        offsets = range(-(reach // step) * step, reach + 1, step)
        products = torch.stack([(a * moved(b, j, i)).mean(1) for j in offsets for i in offsets], 1)
        return F.avg_pool2d(products[..., reach:-reach, reach:-reach], kernel, stride)

    assert_same(st.Correlation(pad, kernel, reach, stride, step, 1), formula)


@pytest.mark.parametrize(("kernel", "stride"), [(1, 1), (3, 1), (5, 2)])
def test_flownet2_centres_its_first_patch_on_the_displacement(kernel, stride):
    def formula(a, b):
        a, b = (F.pad(x, (3,) * 4) for x in (a, b))
        offsets = range(-2, 3, 2)
        products = torch.stack([(a * moved(b, j, i)).mean(1) for j in offsets for i in offsets], 1)
        centred = F.avg_pool2d(products, kernel, 1, kernel // 2)
        return centred[..., 2 : -1 - kernel : stride, 2 : -1 - kernel : stride]

    assert_same(st.Correlation(3, kernel, 2, stride, 2, compat="flownet2"), formula)


def test_stereo():
    def formula(a, b):
        return torch.stack(
            [(a * moved(b, 0, -d)).unflatten(1, (3, 2)).mean(2) for d in range(20)], 2
        )

    assert_same(st.GroupwiseCorrelation(20, 3), formula)


def test_raft_with_a_gradient_for_coordinates_too():
    def formula(a, b, coords):
        volume = torch.einsum("ncyx,ncij->nyxij", a, b).flatten(0, 2)[:, None] / 6**0.5
        offsets = torch.cartesian_prod(*[torch.arange(-2, 3)] * 2)  # x is the outer one.
        levels = []
        for side in (1, 2, 4):
            level = F.avg_pool2d(volume, side)
            places = coords.permute(0, 2, 3, 1).reshape(-1, 1, 1, 2) / side + offsets
            grid = (2 * places + 1) / torch.tensor(level.shape[:1:-1]) - 1
            levels.append(F.grid_sample(level, grid, align_corners=False).view(2, 11, 18, 25))
        return torch.cat(levels, 3).permute(0, 3, 1, 2)

    torch.manual_seed(2)
    coords = (24 * torch.rand(2, 2, 11, 18, dtype=torch.float64) - 4).requires_grad_()
    assert_same(lambda a, b, at: st.CorrBlock(a, b, num_levels=3, radius=2)(at), formula, coords)


def test_the_example_trains_as_plain_pytorch_does():
    printed = run(sys.executable, EXAMPLES / "train_flow.py").stdout
    ours, plain = torch.tensor(
        [list(map(float, pair)) for pair in re.findall(r"(\d\.\d+) +(\d\.\d+)", printed)]
    ).T
    assert len(ours) == 30 and ours[-1] < 0.7 * ours[0]
    torch.testing.assert_close(ours, plain, rtol=1e-4, atol=0)
