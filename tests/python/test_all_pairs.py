"""CorrBlock's all-pairs pyramid against correlation_lookup, which never builds one."""

import pytest
import sylvite.torch as st
import torch
from torch.utils.checkpoint import checkpoint

SHAPE = (2, 150, 9, 13)


def drawn(shape=SHAPE, lookups=3, dtype=torch.float64):
    """Gives both maps, and coordinates that reach past every edge."""
    torch.manual_seed(1)
    a, b = (torch.randn(shape, dtype=dtype, requires_grad=True) for _ in range(2))
    coords = (max(shape[2:]) + 12) * torch.rand(lookups, shape[0], 2, *shape[2:], dtype=dtype) - 6
    return a, b, list(coords)


def blocks(a, b, levels=3, radius=2):
    return [st.CorrBlock(a, b, levels, radius, max_volume_bytes=most) for most in (1 << 30, 0)]


def has_volume(block):
    return vars(block).get("_all_pairs") is not None


def assert_alike(use, a, b, *arguments, builds=True):
    ours, direct = blocks(a, b, *arguments)
    torch.testing.assert_close(use(ours), use(direct), equal_nan=True)
    assert has_volume(ours) == builds and not has_volume(direct)


def loss(samples):
    return sum((k + 1) * one.sin().sum() for k, one in enumerate(samples))


@pytest.mark.parametrize(
    ("shape", "levels", "radius"),
    [
        (SHAPE, 3, 2),
        ((1, 515, 8, 8), 4, 4),
        ((80, 64, 1, 7), 1, 0),
        ((3, 64, 37, 41), 2, 4),
    ],
)
def test_values_and_gradients(shape, levels, radius):
    a, b, steps = drawn(shape)

    def use(block):
        samples = [block(coords) for coords in steps]
        return samples, torch.autograd.grad(loss(samples), [a, b])

    assert_alike(use, a, b, levels, radius)


def test_wild_and_whole_coordinates_in_a_view():
    a, b, (coords,) = drawn(lookups=1)
    coords = coords.round().mT.contiguous().mT
    coords[0, 0, 0, :5] = torch.tensor([torch.nan, torch.inf, -torch.inf, 3e9, -1e300])
    a, b = (one.contiguous(memory_format=torch.channels_last) for one in (a, b))
    assert_alike(lambda block: (y := block(coords), torch.autograd.grad(y.sum(), [a, b])), a, b)


@pytest.mark.parametrize("index", [0, 1])
def test_one_map_needs_a_gradient(index):
    *maps, steps = drawn()
    maps[1 - index].requires_grad_(False)
    assert_alike(lambda block: torch.autograd.grad(loss(map(block, steps)), maps[index]), *maps)


def test_lookups_and_backward_passes_come_in_any_order():
    a, b, steps = drawn(lookups=40)

    def use(block):
        with torch.inference_mode():
            first = block(steps[0])
        early = [block(coords) for coords in steps[:3]]
        found = [first, torch.autograd.grad(loss(early[1:2]), [a, b], retain_graph=True)]
        late = [block(coords) for coords in steps[3:]]
        return *found, late, torch.autograd.grad(loss(early[:2] + late[::3]), [a, b])

    assert_alike(use, a, b)


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpoints(reentrant):
    a, b, steps = drawn()
    gain = torch.ones((), dtype=a.dtype, requires_grad=True)

    def use(block):
        def step(coords, gain):
            return gain * block(coords)

        a.grad = b.grad = None
        loss([checkpoint(step, at, gain, use_reentrant=reentrant) for at in steps]).backward()
        return a.grad, b.grad

    assert_alike(use, a, b)


def test_autocast_leaves_the_products_in_f32():
    a, b, (coords,) = drawn(lookups=1, dtype=torch.float32)
    found = []
    for block in blocks(a, b):
        with torch.autocast("cpu", torch.bfloat16):
            y = block(coords)
            found.append((y, *torch.autograd.grad(y.sum(), [a, b])))
    torch.testing.assert_close(*found, rtol=0, atol=1e-4)


def test_what_needs_no_volume_or_cannot_use_one():
    a, b, (coords,) = drawn(lookups=1)
    assert_alike(lambda block: block(coords), a, b, 5, builds=False)  # The last level is empty.
    spoilt = b.detach().clone()
    spoilt[0, 0, 0, 0] = torch.nan
    assert_alike(lambda block: block(coords), a, spoilt, builds=False)
    assert_alike(lambda block: torch.compile(block, backend="eager")(coords), a, b, builds=False)
    assert_alike(lambda block: block(coords), a.detach(), b.detach(), builds=False)
    coords.requires_grad_()
    assert_alike(lambda block: torch.autograd.grad(block(coords).sum(), coords), a, b, builds=False)


def test_the_limit_counts_every_level_of_every_image():
    a, b, (coords,) = drawn(lookups=1)
    size = 2 * 117 * (117 + 24 + 6) * 8
    for most in (size - 1, size):
        block = st.CorrBlock(a, b, 3, 2, max_volume_bytes=most)
        block(coords)
        assert has_volume(block) == (most == size)


def test_refusals():
    a, b, (coords,) = drawn(lookups=1)
    with pytest.raises(ValueError, match="radius is 33"):
        st.CorrBlock(a, b, 1, 33)(coords)
    with pytest.raises(ValueError, match="coords is"):
        st.CorrBlock(a, b, 2)(coords[:, :1])
    with pytest.raises(ValueError, match="b is"):
        st.CorrBlock(a, b[:, 1:], 2)(coords)
    (da,) = torch.autograd.grad(st.CorrBlock(a, b, 2)(coords).sum(), a, create_graph=True)
    with pytest.raises(RuntimeError, match="cannot be differentiated again"):
        torch.autograd.grad(da.sum() + b.sum(), b)
