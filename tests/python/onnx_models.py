"""Exports models, runs them in ONNX Runtime and compares the results with Sylvite's own."""

import onnx
import onnxruntime
import sylvite.torch
import torch

DYNAMIC = torch.export.Dim.DYNAMIC


class Calls(torch.nn.Module):
    """Gives the results of many functions, since one export of them all is far quicker."""

    def __init__(self, functions):
        super().__init__()
        self.functions = functions

    def forward(self, *inputs):
        return tuple(function(*inputs) for function in self.functions)


def exported(model, inputs, path, free_axes=None, **options):
    """`free_axes` has the axes of each input that may change."""
    if free_axes is not None:
        shapes = torch.export.ShapesCollection()
        for tensor, axes in zip(inputs, free_axes, strict=True):
            shapes[tensor] = dict.fromkeys(axes, DYNAMIC)
        options["dynamic_shapes"] = shapes.dynamic_shapes(model, inputs)
    torch.onnx.export(
        model.eval(), inputs, path, verbose=False, **options, **sylvite.torch.onnx_options()
    )
    onnx.checker.check_model(path, full_check=True)
    assert {node.domain for node in onnx.load(path).graph.node} == {""}
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, settings)

    def run(*tensors):
        names = [one.name for one in session.get_inputs()]
        feed = {name: one.numpy() for name, one in zip(names, tensors, strict=True)}
        return [torch.from_numpy(one) for one in session.run(None, feed)]

    return run


def assert_same(found, wanted, name):
    """Floats may differ by rounding, in proportion to the largest finite result."""
    units = {torch.float16: 1e-3, torch.float32: 1e-5, torch.float64: 1e-12}.get(wanted.dtype, 0)
    scale = wanted.nan_to_num(0, 0, 0).abs().max().item() if units and wanted.numel() else 0
    torch.testing.assert_close(
        found, wanted, rtol=0, atol=units * scale, equal_nan=True, msg=lambda why: f"{name}: {why}"
    )
