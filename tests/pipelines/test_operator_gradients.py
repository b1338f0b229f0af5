"""The gradients of tone curves, warps, morphology and the guided filter match PyTorch's autograd.

Each reference takes planar batches in f64. Several cases share a pipeline, to spare compilations.
"""

from functools import partial

import numpy as np
import pytest
import torch
from programs import noise, piped, type_name
from torch.nn import functional

SIZES = [(1, 1), (2, 5), (37, 70)]
AFFINE = [[0.83, 0.31, -2.137], [-0.27, 1.21, 3.419]]
PERSPECTIVE = [*AFFINE, [0.0031, -0.0023, 1]]


def mirrored(curve):
    return lambda x: x.sign() * curve(x.abs())


def gamma(value):
    return mirrored(lambda v: v ** (1 / value))


srgb_to_linear = mirrored(
    lambda v: torch.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92)
)
linear_to_srgb = mirrored(
    lambda v: torch.where(v > 0.0031308, 1.055 * v ** (1 / 2.4) - 0.055, v * 12.92)
)


def levels(black=0, white=1, gamma=1, low=0, high=1):
    return lambda x: low + (high - low) * ((x - black) / (white - black)).clamp(0, 1) ** (1 / gamma)


def but_alpha(curve):
    return lambda x: torch.cat([curve(x[:, :-1]), x[:, -1:]], 1)


def inside(index, size, border):
    if border == "reflect":
        folded = index % max(2 * size - 2, 1)
        return torch.minimum(folded, 2 * size - 2 - folded)
    return index % size if border == "wrap" else index.clamp(0, size - 1)


def warped(x, matrix, border="constant", method="bilinear", size=None, inverse=False):
    height, width = x.shape[2:]
    matrix = torch.tensor([*matrix, [0, 0, 1]][:3], dtype=torch.float64)
    rows, columns = torch.from_numpy(np.indices(size or (height, width), np.float64))
    places = torch.stack([columns, rows, torch.ones_like(rows)], -1)
    u, v, scale = (places @ (matrix if inverse else matrix.inverse()).T).unbind(-1)
    u, v = (p / scale if method == "bilinear" else (p / scale + 0.5).floor() for p in (u, v))
    result = 0
    for row in (v.floor(), v.floor() + 1):
        for column in (u.floor(), u.floor() + 1):
            i, j = inside(row.long(), height, border), inside(column.long(), width, border)
            weight = (1 - (row - v).abs()) * (1 - (column - u).abs())
            if border == "constant":
                weight = weight * (i == row) * (j == column)
            result = result + weight * x[:, :, i, j]
    return result


def dilate(x, radius):
    radius = np.minimum(radius, x.shape[2:]).tolist()
    return functional.max_pool2d(x, [2 * r + 1 for r in radius], 1, radius)


def erode(x, radius):
    return -dilate(-x, radius)


MORPHOLOGY = {
    "erode": erode,
    "dilate": dilate,
    "open": lambda x, radius: dilate(erode(x, radius), radius),
    "close": lambda x, radius: erode(dilate(x, radius), radius),
}


def morphology(name, radius):
    return f"{name}($x, radius={radius}, $layout)", partial(MORPHOLOGY[name], radius=radius)


def box_mean(x, radius):
    i, j = (inside(torch.arange(-radius, size + radius), size, "reflect") for size in x.shape[2:])
    return functional.avg_pool2d(x[:, :, i[:, None], j], 2 * radius + 1, 1)


def guided_filter(x, guide=None, *, radius, epsilon=0.01):
    guide = x if guide is None else guide
    mean = partial(box_mean, radius=radius)
    a = (mean(guide * x) - mean(guide) * mean(x)) / (mean(guide**2) - mean(guide) ** 2 + epsilon)
    return mean(a) * guide + mean(mean(x) - a * mean(guide))


def gradients(expressions, inputs, upstream, layout, channels, flags=(), header=""):
    """Each expression has its own copy of the inputs, $x and $guide, and its own upstream."""
    order = (0, 1, 2, 3) if layout == "nchw" else (0, 2, 3, 1)
    lines = [header]
    for i, expression in enumerate(expressions):
        for name, array, count in zip(["x", "guide"], inputs, channels, strict=False):
            shape = ", ".join(str(["n", count, "h", "w"][axis]) for axis in order)
            lines.append(f"input {name}{i}: {type_name(array.dtype)}[{shape}]")
            expression = expression.replace(f"${name}", f"{name}{i}")
        lines.append(f"output y{i} = " + expression.replace("$layout", f"layout={layout}"))
    arrays = [np.ascontiguousarray(a.transpose(order)) for a in inputs * len(upstream) + upstream]
    count = len(inputs) * len(upstream)
    found = piped("\n".join(lines), *arrays, results=count, flags=["--grad", *flags])
    return [array.transpose(np.argsort(order)) for array in (found if count > 1 else [found])]


def check(cases, inputs, layout, channels=None, header=""):
    """Each case is an expression and its reference."""
    dtype = inputs[0].dtype
    upstream, wanted = [], []
    for expression, reference in cases:
        tensors = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in inputs]
        result = reference(*tensors)
        upstream.append(noise(*result.shape, dtype=dtype, seed=7) - 0.5)
        found = torch.autograd.grad(result, tensors, torch.tensor(upstream[-1]).double())
        wanted += [(expression, gradient.numpy()) for gradient in found]
    channels = channels or [x.shape[1] for x in inputs]
    got = gradients([case[0] for case in cases], inputs, upstream, layout, channels, header=header)
    tolerance = 1e-5 if dtype == np.float32 else 1e-11
    for ours, (expression, theirs) in zip(got, wanted, strict=True):
        assert ours.dtype == dtype
        np.testing.assert_allclose(
            ours, theirs, rtol=tolerance, atol=tolerance, err_msg=f"{expression} {ours.shape}"
        )


def images(size, dtype, channels=3, seed=1):
    return noise(2, channels, *size, dtype=dtype, seed=seed)


either_kind = pytest.mark.parametrize(
    ("dtype", "layout"), [(np.float32, "nhwc"), (np.float64, "nchw")]
)


@either_kind
def test_tone_curves(dtype, layout):
    cases = [
        ("gamma($x, gamma=2.2)", gamma(2.2)),
        ("gamma($x, gamma=g, alpha=true, $layout)", but_alpha(gamma(0.5))),
        ("srgb_to_linear($x, alpha=true, $layout)", but_alpha(srgb_to_linear)),
        ("linear_to_srgb($x) | srgb_to_linear | linear_to_srgb", linear_to_srgb),
        ("levels($x, black=0.25)", levels(0.25)),
        (
            "levels($x, black=-0.5, white=g, gamma=g, output_black=3, output_white=1, alpha=true,"
            " $layout)",
            but_alpha(levels(-0.5, 0.5, 0.5, 3, 1)),
        ),
    ]
    for size in SIZES:
        x = (2.2 * images(size, dtype, channels=4) - 1.1) ** 3
        check(cases, [x], layout, header="param g: f32 = 0.5")


def test_tone_curves_at_their_ends_and_where_the_gradient_is_zero():
    slopes = {
        "gamma($x, gamma=2)": [0.5, np.inf, 0.5, 0.25],
        "gamma($x, gamma=1)": [1, 1, 1, 1],
        "gamma($x, gamma=0.5)": [2, 0, 2, 8],
        "levels($x, output_white=3)": [0, 3, 3, 0],
        "levels($x, gamma=2)": [0, np.inf, 0.5, 0],
        "levels($x, black=one, white=one)": [0, 0, 0, 0],
        "linear_to_srgb(min(abs($x), 0) + $x / 4096)": [12.92 / 4096] * 4,
    }
    x = np.float32([-1, 0, 1, 4, 0, np.nan, np.inf, -np.inf]).reshape(1, 1, 1, 8)
    dy = np.float32([1, 1, 1, 1, 0, 0, 0, 0]).reshape(x.shape)
    found = gradients(slopes, [x], [dy] * len(slopes), "nchw", [1], header="param one: f32 = 1")
    for (expression, wanted), got in zip(slopes.items(), found, strict=True):
        np.testing.assert_allclose(got.ravel(), wanted + [0] * 4, rtol=1e-6, err_msg=expression)


def warp(matrix, **options):
    name = "warp_affine" if len(matrix) == 2 else "warp_perspective"
    spelt = "".join(f"{key}={str(value).lower()}, " for key, value in options.items())
    return f"{name}($x, matrix={matrix}, {spelt}$layout)", partial(warped, matrix=matrix, **options)


@either_kind
def test_warps(dtype, layout):
    methods = ["bilinear", "nearest"][:: 1 if layout == "nhwc" else -1]
    cases = [
        warp(AFFINE, border="constant", method=methods[0], size=[9, 83]),
        warp(AFFINE, border="replicate", method=methods[1], inverse=True),
        warp(PERSPECTIVE, border="reflect", method=methods[0]),
        warp(PERSPECTIVE, border="wrap", method=methods[1], size=[41, 6]),
    ]
    for size in SIZES:
        check(cases, [images(size, dtype)], layout)


@either_kind
def test_morphology_gives_a_tie_to_the_first_and_a_window_with_nan_to_the_last(dtype, layout):
    names = list(MORPHOLOGY)[:: 1 if layout == "nhwc" else -1]
    cases = list(map(morphology, names, [[1, 2], [0, 1024], [2, 0], [9, 3]]))
    for size in SIZES:
        check(cases, [images(size, dtype)], layout)
    tied = np.floor(8 * images(SIZES[-1], dtype))
    tied[0, 0], tied[0, 1], tied[1, 0, ::7, ::3] = np.inf, -np.inf, np.nan
    check(cases, [tied], layout)


@pytest.mark.parametrize(
    ("layout", "radius", "channels"), [("nhwc", 2, [3]), ("nchw", 1, [3, 1]), ("nhwc", 0, [2, 2])]
)
def test_guided_filter(layout, radius, channels):
    tensors = ", ".join(["$x", "$guide"][: len(channels)])
    call = f"guided_filter({tensors}, radius={radius}, $layout)"
    for size in SIZES:
        inputs = [images(size, np.float32, count, seed) for seed, count in enumerate(channels)]
        check([(call, partial(guided_filter, radius=radius))], inputs, layout)


def test_a_chain_with_its_neighbours():
    chain = (
        "($x * $x + 0.25) | gamma(gamma=2.2) | dilate($layout) | box_blur(radius=1, $layout)"
        f" | warp_affine(matrix={AFFINE}, border=reflect, $layout) | srgb_to_linear"
    )

    def reference(x):
        smooth = box_mean(dilate(gamma(2.2)(x * x + 0.25), 1), 1)
        return srgb_to_linear(warped(smooth, AFFINE, "reflect"))

    for size in SIZES:
        check([(chain, reference)], [images(size, np.float32)], "nhwc")


def test_neither_threads_nor_a_hole_that_has_no_gradient_change_a_bit():
    expressions = [
        "guided_filter($x, radius=1, $layout)",
        morphology("erode", 8)[0],
        warp(AFFINE, border="replicate")[0],
    ]
    x, dy = (images((150, 600), np.float32, 2, seed) for seed in (1, 2))
    dy[:, :, 100:] = 0
    holed = x.copy()
    holed[:, :, 120, ::50], holed[:, :, 130, ::50] = np.nan, np.inf
    wanted, *others = (
        gradients(expressions, [given], [dy] * 3, "nchw", [2], ["--threads", threads])
        for given, threads in [(x, 1), (x, 5), (holed, 2)]
    )
    assert all(gradient.any() and np.isfinite(gradient).all() for gradient in wanted)
    for got in others:
        np.testing.assert_array_equal(got, wanted)
