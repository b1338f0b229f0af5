"""sylvite.torch.warp."""

import pytest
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
