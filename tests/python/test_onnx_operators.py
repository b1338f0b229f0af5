"""The operators that only pipelines can call, in ONNX Runtime. They are checked against the
prebuilt kernels, and written without PyTorch's exporter, so that no pipeline has to be compiled."""

import numpy as np
import onnx_ir as ir
import onnxruntime
import onnxscript.optimizer
import pytest
import sylvite
from sylvite.torch._onnx.calls import entered
from sylvite.torch._onnx.dynamo import DynamoGraph
from sylvite.torch._onnx.pipeline import outputs_of
from sylvite.torch._onnx.types import named
from sylvite.torch._onnx.values import TYPE_CODES
from sylvite.torch._onnx.writing import write

BORDERS = ("constant", "replicate", "reflect", "wrap")
METHODS = ("bilinear", "bicubic", "lanczos")
AFFINE = [[0.9, 0.23, -1.37], [-0.21, 1.13, 0.71]]
PERSPECTIVE = [*AFFINE, [0.003, -0.002, 1]]

# These give the very same numbers.
EXACT = [
    *(("pad", {"pads": [1, 12, 0, 3], "border": border, "value": 7}) for border in BORDERS),
    ("crop", {"top": 0, "left": 0, "size": [1, 1], "at": "center"}),
    *(("flip", {"axis": axis}) for axis in ("horizontal", "vertical", "both")),
    *(("rotate", {"turns": turns}) for turns in (1, 2, -1)),
    ("resize", {"size": [5, 23], "method": "nearest"}),
    ("resize", {"size": [14, 5], "method": "nearest_floor"}),
    ("resize", {"scale": [1.3, 0.7], "method": "nearest_floor"}),
    ("equalize", {"alpha": True}),
    ("erode", {"radius": [0, 5]}),
    ("dilate", {"radius": [2, 1]}),
    ("open", {}),
    ("close", {}),
    ("invert", {"alpha": True}),
    ("threshold", {}),
    ("threshold", {"value": 0.25, "alpha": True}),
    ("median", {"radius": 2, "border": "reflect"}),
    ("adaptive_threshold", {"radius": 5}),
]
# In these, an integer may round the other way.
ROUNDED = [
    *(("resize", {"size": [4, 19], "method": method}) for method in (*METHODS, "area")),
    *(("resize", {"scale": [1.5, 0.4], "method": one, "antialias": False}) for one in METHODS),
    ("resize", {"shorter": 5, "alpha": True}),
    ("letterbox", {"size": [8, 7], "value": 1}),
    *(("warp_affine", {"matrix": AFFINE, "border": border, "value": 1}) for border in BORDERS),
    ("warp_affine", {"matrix": AFFINE, "inverse": True, "method": "nearest", "size": [4, 6]}),
    ("warp_perspective", {"matrix": PERSPECTIVE}),
    ("box_blur", {"radius": 6, "border": "constant"}),
    ("box_blur", {"radius": 1, "alpha": True}),
    ("gaussian_blur", {"sigma": 1.3, "border": "wrap"}),
    ("gaussian_blur", {"sigma": 0}),
    ("unsharp", {"amount": 1.5, "alpha": True}),
    ("convolve", {"kernel": [[0.5, 0, -1, 0.25], [0, 1, 0, 0.125]]}),
    ("convolve", {"row": [0.25, 0.5], "flip": False, "border": "replicate"}),
    ("convolve", {"row": [1, 0, -1], "column": [0.1, 0.2, 0.3, 0.4]}),
    *(("sobel", {"output": output}) for output in ("magnitude", "dx", "dy")),
    ("laplacian", {"border": "constant"}),
    ("harris", {"window": 4}),
    ("bilateral", {"sigma_space": 1.5}),
    ("guided_filter", {"radius": 2}),
    ("gray", {}),
    ("normalize", {"mean": [0.1, 0.2, 0.3, 0.4], "std": [0.5]}),
    ("gamma", {"gamma": 2.2, "alpha": True}),
    ("levels", {"black": 0.125, "gamma": 0.7, "output_black": 0.25}),
    ("srgb_to_linear", {"alpha": True}),
    ("linear_to_srgb", {}),
]
LEFT_OUT = {"f32": ["equalize"], "f64": ["equalize", "median", "bilateral", "guided_filter"]}
# They make no promise about samples that are not finite.
ONLY_FINITE = ("adaptive_threshold", "guided_filter", "harris")


def spelt(name, operands, arguments):
    words = [f"{key}={value}".lower() for key, value in arguments.items()]
    return f"{name}({', '.join([operands, *words])})"


def runner(inputs, calls):
    """`inputs` maps each name to its type and its shape, as they are written in a pipeline."""
    text = "".join(f"input {name}: {kind}{shape}\n" for name, (kind, shape) in inputs.items())
    text += "".join(f"output result_{i} = {call}\n" for i, call in enumerate(calls))
    handles, tensors = [], []
    for name, (kind, shape) in inputs.items():
        extents = [None] * (shape.count(",") + 1)
        handles.append(ir.val(name, ir.DataType(TYPE_CODES[named(kind)]), extents))
        tensors.append(entered(handles[-1], named(kind), extents))
    outputs, nodes = outputs_of(tensors, text, []), []
    results = write(DynamoGraph(nodes), [one.value.to(one.dtype) for one in outputs])
    for result, one in zip(results, outputs, strict=True):
        result.dtype = ir.DataType(TYPE_CODES[one.dtype])
    graph = ir.Graph(handles, results, nodes=nodes, opset_imports={"": 18}, name="pipeline")
    model = ir.Model(graph, ir_version=10)
    ir.passes.common.NameFixPass()(model)
    onnxscript.optimizer.optimize(model)
    session = onnxruntime.InferenceSession(ir.to_proto(model).SerializeToString())
    return lambda *arrays: session.run(None, dict(zip(inputs, arrays, strict=True)))


def image(random, shape, dtype):
    white = 1 if "float" in dtype else np.iinfo(dtype).max
    return (random.random(shape) * white).astype(dtype)


@pytest.mark.parametrize(("kind", "layout"), [("u8", "nhwc"), ("f32", "nchw"), ("f64", "nhwc")])
def test_operators_on_images(kind, layout):
    cases = [case for case in EXACT + ROUNDED if case[0] not in LEFT_OUT.get(kind, ())]
    calls = [spelt(name, "x", {**arguments, "layout": layout}) for name, arguments in cases]
    run = runner({"x": (kind, "[n, c, h, w]" if layout == "nchw" else "[n, h, w, c]")}, calls)
    random = np.random.default_rng(0)
    for *size, has_nan in [(2, 11, 16, False), (1, 1, 1, False), (1, 25, 9, "f" in kind)]:
        x = image(random, (*size, 4), named(kind))
        if has_nan:
            x[0, 12, 4, 1] = np.nan
        x = x.transpose(0, 3, 1, 2).copy() if layout == "nchw" else x
        for (name, arguments), call, found in zip(cases, calls, run(x), strict=True):
            if has_nan and name in ONLY_FINITE:
                continue
            wanted = getattr(sylvite, name)(x, **arguments, layout=layout)
            assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), call
            tolerance = 0 if (name, arguments) in EXACT else 1
            if wanted.dtype.kind == "f":
                scale = np.abs(np.nan_to_num(wanted)).max()
                tolerance *= max(scale, 1) * (1e-12 if kind == "f64" else 1e-5)
            elif wanted.size > 100:
                assert np.mean(found != wanted) < 0.05, call
            np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance, err_msg=call)


def test_video_frames():
    inputs = {
        "frame": ("u8", "[rows, columns]"),
        "y": ("u8", "[h, w]"),
        "uv": ("u8", "[(h + 1) / 2, (w + 1) / 2, 2]"),
    }
    full = {"matrix": "bt709", "range": "full"}
    calls = [
        "nv12_to_rgb(frame)",
        spelt("i420_to_rgb", "frame", full),
        spelt("nv12_to_rgb", "y, uv", full),
        "i420_to_rgb(y, uv[..., 0], uv[..., 1])",
    ]
    random = np.random.default_rng(0)
    frame, y, uv = (image(random, shape, "uint8") for shape in [(9, 10), (5, 7), (3, 4, 2)])
    wanted = [
        sylvite.nv12_to_rgb(frame),
        sylvite.i420_to_rgb(frame, **full),
        sylvite.nv12_to_rgb(y, uv, **full),
        sylvite.i420_to_rgb(y, uv[..., 0], uv[..., 1]),
    ]
    for found, expected in zip(runner(inputs, calls)(frame, y, uv), wanted, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
