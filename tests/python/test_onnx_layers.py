"""sylvite.torch's functions and layers in ONNX Runtime, at other sizes than they were exported."""

import math
import subprocess
import sys
from types import SimpleNamespace

import onnx
import pytest
import sylvite.torch as st
import torch
from onnx_models import Calls, assert_same, exported
from torchvision.models.optical_flow import raft_small

# (images, height, width). The first is the example, and the last is wider than a tile.
SIZES = [(2, 12, 14), (1, 7, 9), (3, 10, 37)]
FREE = (0, 2, 3)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def last(function, **arguments):
    """Calls it with channels last."""
    return lambda *inputs: function(
        *(one.permute(0, 2, 3, 1) for one in inputs), **arguments, layout="nhwc"
    )


def first(function, **arguments):
    return lambda *inputs: function(*inputs, **arguments)


def check(functions, make, path, sizes=SIZES, **options):
    model, example = Calls(functions), make(*sizes[0])
    free = [FREE if one.dim() == 4 else [0] for one in example]
    run = exported(model, example, path / "model.onnx", free, **options)
    for size in sizes:
        inputs = make(*size)
        for i, (found, wanted) in enumerate(zip(run(*inputs), model(*inputs), strict=True)):
            assert_same(found, wanted, f"call {i} at {size}")


def maps(images, height, width):
    return tuple(torch.randn(images, 6, height, width) for _ in range(2))


def with_specials(x):
    flat = x.view(-1)
    for value in (math.nan, math.inf, -math.inf):
        flat[torch.randint(len(flat), (4,))] = value
    return x


def test_correlations(tmp_path):
    flownet = {"kernel_size": 3, "max_displacement": 3, "stride_1": 2, "stride_2": 2, "pad": 2}
    sampler = {"kernel_size": (2, 3), "patch_size": (2, 5), "stride": (2, 1), "padding": (1, 2)}
    functions = [
        first(st.correlation, **flownet),
        first(st.correlation, **flownet, compat="flownet2"),
        last(st.correlation, **flownet, compat="tfa_cpu"),
        first(st.correlation, max_displacement=1, stride_1=3, pad=3),
        last(st.spatial_correlation, **sampler, dilation=(3, 2), dilation_patch=(2, 3)),
        last(st.stereo_volume, disparities=11, groups=3),
        st.Correlation(2, 1, 2, 1, 2),
        st.SpatialCorrelationSampler(patch_size=3, stride=2),
        st.MMCVCorrelation(kernel_size=9, padding=4),
        st.GroupwiseCorrelation(4, 2),
        lambda a, b: st.correlation(a.half(), b.half(), max_displacement=1),
        lambda a, b: st.stereo_volume(a.double(), b.double(), disparities=2),
    ]
    check(functions, maps, tmp_path)


def test_lookups_and_warps(tmp_path):
    def make(images, height, width):
        coords = torch.randn(images, 2, height, width) * 5 + 3
        coords[0, :, 0, :3] = torch.tensor([1e30, -40, 2])
        return *maps(images, height, width), with_specials(coords)

    def along_rows(a, b, coords):
        return st.CorrBlock1D(a, b, num_levels=5, radius=2)(coords)

    def torchvision(a, b, coords):
        block = st.TorchvisionCorrBlock(num_levels=2, radius=1)
        block.build_pyramid(a, b)
        return block.index_pyramid(coords)

    def warp(call, border):
        return lambda a, _, flow: call(st.warp, border=border)(a, flow[:, :, 1:])

    sea_raft = SimpleNamespace(corr_levels=2, corr_radius=1)

    def dilated(a, b, coords):
        near = coords.nan_to_num(0, 0, 0).clamp(max=99)
        return st.SeaRaftCorrBlock(a, b, sea_raft)(near, a[:, :1] + 1)

    functions = [
        last(st.correlation_lookup, radius=1, levels=5),
        lambda a, b, coords: st.CorrBlock(a, b, 2, 2)(coords),
        lambda a, b, coords: st.SeaRaftCorrBlock(a, b, sea_raft)(coords),
        dilated,
        lambda a, b, coords: st.correlation_lookup(a.half(), b.half(), coords, radius=0, levels=1),
        torchvision,
        along_rows,
        lambda a, _, coords: st.stereo_lookup(a, coords[:, :1], radius=1, levels=4),
        *map(warp, (first, last, first, last), (None, "replicate", "reflect", "wrap")),
        lambda a, _, flow: st.warp(1 / a.round(), flow.round()),
        lambda a, _, flow: st.Resample2d()(a, flow),
        lambda a, *_: st.ChannelNorm()(a),
    ]
    check(functions, make, tmp_path)


def test_pooling(tmp_path):
    def make(images, height, width):
        x = with_specials(torch.randn(images, 6, height, width))
        x[0, 0] = -math.inf
        return (x,)

    uneven = {"kernel": (3, 2), "stride": (2, 3), "padding": (1, 2, 0, 1), "ceil_mode": True}
    functions = [
        first(st.max_pool, kernel=2),
        first(st.max_pool, **uneven, dilation=(2, 1)),
        last(st.max_pool, kernel=(4, 3), stride=2, padding="same"),
        first(st.max_pool, kernel=(11, 2), stride=3, padding="centered", dilation=2),
        first(st.avg_pool, kernel=3, stride=2, padding=1),
        first(st.avg_pool, **uneven),
        last(st.avg_pool, **uneven, count_include_pad=True),
        first(st.avg_pool, kernel=(4, 13), stride=3, padding="same_lower", count_include_pad=True),
        first(st.avg_pool, kernel=3, padding=(2, 0, 1, 2), count_include_pad=True),
        lambda x: st.avg_pool(x.half(), kernel=2),
        lambda x: st.avg_pool(x.double(), kernel=(2, 9), stride=2, padding="same"),
        lambda x: st.max_pool((x > 0).to(torch.int8) - 2, kernel=2, padding="same"),
    ]
    check(functions, make, tmp_path)


def test_the_others(tmp_path):
    def make(images, height, width):
        regions = torch.tensor([[2, 5, 1, 4, 3, 7], [3, 2, 1, 1, 1, 1], [1, 6, 2, 2, 1, 9]])
        x = torch.randn(images, 6, 2 * height, 2 * width)
        return x, torch.randint(256, x.shape, dtype=torch.uint8), regions[:images]

    def there_and_back(x, *_):
        blocks = st.space_to_batch(x, block=(2, 1), pads=(1, 3, 0, 2))
        return st.batch_to_space(blocks * 2, block=(1, 2), crops=(1, 0, 2, 1))

    def of_rank_three(x, *_):
        blocks = st.space_to_batch(x[:, 0], block=[2], pads=[1, 1], layout="nhwc")
        return st.batch_to_space(blocks, block=[2], crops=[0, 1], layout="nhwc")

    functions = [
        lambda x, *_: st.integral_image(x),
        lambda x, *_: st.integral_image(x.half()),
        lambda x, *_: st.integral_image(x[0, 0], squared=True, layout="nhwc"),
        lambda _, pixels, __: last(st.integral_image)(pixels),
        lambda _, pixels, __: st.integral_image(pixels, squared=True),
        lambda x, _, regions: st.scale_sub_region(x, regions.float(), value=-1.5),
        lambda _, pixels, regions: st.scale_sub_region(pixels, regions, value=2.5),
        lambda x, *_: st.pad_same(x, kernel=(4, 3), value=-math.inf),
        lambda _, pixels, __: last(st.pad_same, kernel=2, value=7)(pixels),
        lambda x, *_: last(st.space_to_batch, block=2)(x),
        there_and_back,
        of_rank_three,
    ]
    check(functions, make, tmp_path, opset_version=23)


def test_bfloat16(tmp_path):
    """NumPy has no such type, so the model converts at both ends."""
    model = Calls(
        [lambda a, b: st.stereo_volume(a.bfloat16(), b.bfloat16(), disparities=3).float()]
    )
    inputs = tuple(one.round() for one in maps(*SIZES[0]))
    [found] = exported(model, inputs, tmp_path / "model.onnx", opset_version=18)(*inputs)
    assert torch.equal(found, model(*inputs)[0])


def count_of(op, path):
    return sum(node.op_type == op for node in onnx.load(path).graph.node)


def test_raft_small(tmp_path):
    class Flow(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.raft = raft_small(corr_block=st.TorchvisionCorrBlock(num_levels=4, radius=3))

        def forward(self, first, second):
            return self.raft(first, second, num_flow_updates=2)[-1]

    def frames(*shape):
        return torch.rand(shape) * 2 - 1, torch.rand(shape) * 2 - 1

    model, path = Flow().requires_grad_(False), tmp_path / "raft.onnx"
    sides = {axis: 8 * torch.export.Dim(f"side_{axis}", min=2, max=512) for axis in (2, 3)}
    run = exported(model, frames(1, 3, 128, 136), path, dynamic_shapes=[sides, sides])
    inputs = frames(1, 3, 144, 128)
    [found] = run(*inputs)
    torch.testing.assert_close(found, model(*inputs), rtol=0, atol=1e-4)
    assert found.abs().max() > 0.1
    assert count_of("MatMul", path) == 1, "the lookups do not share their volume"


def test_flownets_displacements_make_a_small_graph(tmp_path):
    model, inputs = st.Correlation(20, 1, 20, 1, 2), maps(1, 9, 40)
    [found] = exported(model, inputs, tmp_path / "model.onnx")(*inputs)
    assert_same(found, model(*inputs), "FlowNet")
    assert len(onnx.load(tmp_path / "model.onnx").graph.node) < 441 / 3


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.head = torch.nn.Conv2d(9, 2, 1)

    def forward(self, a, b):
        flow = self.head(st.correlation(a, b, max_displacement=1, pad=1))
        pooled = st.max_pool(st.warp(b, flow), kernel=3, stride=2, padding="same", ceil_mode=True)
        return st.pad_same(pooled, kernel=2, value=0.5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("dynamo", "opset"), [(True, None), (False, 16), (False, 20)])
def test_dynamic_axes_with_either_exporter(tmp_path, dynamo, opset):
    axes = {name: {0: "n", 2: "h", 3: "w"} for name in "ab"}
    options = {"input_names": ["a", "b"], "dynamic_axes": axes, "opset_version": opset}
    model = Network().requires_grad_(False)
    run = exported(model, maps(*SIZES[0]), tmp_path / "model.onnx", dynamo=dynamo, **options)
    for size in SIZES:
        inputs = maps(*size)
        assert_same(*run(*inputs), model(*inputs), size)


@pytest.mark.filterwarnings("ignore")
def test_an_old_opset_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"opset_version is 11, but .* needs at least 16"):
        exported(Network(), maps(*SIZES[0]), tmp_path / "a.onnx", dynamo=False, opset_version=11)


def test_every_forward_operator_has_a_translation():
    [(key, table)] = st.onnx_options().items()
    assert key == "custom_translation_table"
    registered = {
        name
        for name in torch._C._dispatch_get_all_op_names()
        if name.startswith("sylvite::") and not name.endswith(("_grad", "_tangent"))
    }
    assert {"sylvite::warp", "sylvite::pipeline"} <= registered
    assert not registered - {operator.name() for operator in table}


def test_only_export_needs_onnx():
    script = """
import sys
sys.modules.update(onnx=None, onnx_ir=None, onnxscript=None)
import sylvite.torch
print("imported")
sylvite.torch.onnx_options()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "imported\n"
    assert "pip install 'sylvite[onnx]'" in done.stderr
