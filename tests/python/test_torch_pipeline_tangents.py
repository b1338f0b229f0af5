"""Forward mode and vmap for pipelines. Each text has many outputs, so that few are compiled."""

import pytest
import sylvite.torch as st
import torch
from torch import func
from torch.testing import assert_close
from torch_calls import Recorder, listed

IMAGES = "layout nchw\ninput x: f64[n, 3, 6, 7]\ninput z: f64[n, 3, 6, 7]\nparam k: f64 = 0.1\n"
LINEAR = [
    "gaussian_blur(x, sigma=1) + box_blur(z, radius=1, border=constant)",
    "unsharp(x) + laplacian(z) + sobel(x, output=dy) + convolve(z, kernel=[[1, 2], [3, 4]])",
    "invert(x) + normalize(z, mean=[1, 2, 3], std=[2, 3, 4])",
    "pad(x, pads=[1, 0, 2, 0], value=k)",
    "pad_same(x, kernel=3, value=7)",
    "letterbox(x, size=[8, 5], value=3)",
    "resize(gray(x), size=[4, 9])",
    "rotate(flip(crop(x, size=[3, 4], at=center), axis=horizontal))",
    "warp_affine(x, matrix=[[1, 0.2, 1], [0.1, 1, -2]], value=5)",
    "batch_to_space(space_to_batch(x[..., :4, :4], block=2), block=2)",
    "integral_image(x) + integral_image(z, squared=true)",
]
NONLINEAR = [
    "gamma(x, gamma=2.2) + levels(z, black=0.1, white=0.8) + srgb_to_linear(linear_to_srgb(x * z))",
    "sobel(x, border=constant)",
    "harris(x, window=2, k=k)",
    "open(x, radius=[0, 1]) + 2 * close(z, radius=[1, 0])",
    "max_pool(x, kernel=[2, 3], stride=2, dilation=2, padding=same)",
]
MATCHING = [
    "correlation(x, z, max_displacement=1, pad=1)",
    "stereo_lookup(x, 3 * z[:, :1], radius=0, levels=1)",
    "warp(x, 4 * z[:, :2] - 2)",
]
FORMS = """
const h = 5
const w = 6
input t: f64[h, w]
input row: f64[w]
output broadcast = row - floor(3 * t)
output functions = select(t > 0.5, sqrt(t - 0.5), t ** row) + max(t, row) / hypot(t, row) + t % row
output joined = concat(t[1:, ::-1], floor(t), row[None], axis=0)
output reduced = max(t, axis=0) * sum(t * t) + min(t) + mean(t @ row)
output scans = recur(t, row / 2, axis=0) + cumsum(row, axis=0, reverse=true) + recur(row, t, axis=1)
padded = extend(t, border=constant, value=9)
output window[y: h, x: w] = sum(
    max(padded[y + i, x + j] * row[j + m] for j in range(3) for m in range(2) if j != m)
    for i in range(2))
output sampled[x: w] = sample(t, 3 * row[x], x / 2)
output counts[b: 4] += t[y, x] * row[x] at [floor(4 * t[y, x])] for y in range(h) for x in range(w)
output filtered = convolve(t, t[:2, :3])
output constant = floor(t)
"""


def outputs_of(expressions):
    return "".join(f"output y{i} = {expression}\n" for i, expression in enumerate(expressions))


def drawn(*shapes, dtype=torch.float64):
    return tuple(torch.rand(shape, dtype=dtype) for shape in shapes)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)


@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        (IMAGES + outputs_of(LINEAR), 2 * [(2, 3, 6, 7)]),
        (IMAGES + outputs_of(NONLINEAR), 2 * [(2, 3, 6, 7)]),
        (IMAGES + outputs_of(MATCHING), 2 * [(2, 3, 6, 7)]),
        (FORMS, [(5, 6), (6,)]),
    ],
    ids=["linear", "nonlinear", "matching", "forms"],
)
def test_tangents_are_differences(text, shapes):
    pipeline = st.compile(text)
    given, dxs = drawn(*shapes), drawn(*shapes)
    ahead, behind = (
        pipeline(*(x + step * dx for x, dx in zip(given, dxs, strict=True)))
        for step in (1e-7, -1e-7)
    )
    wanted = [(a - b) / 2e-7 for a, b in zip(ahead, behind, strict=True)]
    found = func.jvp(pipeline, given, dxs)[1]
    assert_close(*(dict(enumerate(ys)) for ys in (found, wanted)), atol=1e-5, rtol=1e-5)


def test_the_guided_filter_has_a_tangent_for_both_images():
    pipeline = st.compile(
        "input x: f32[6, 7, 3]\ninput guide: f32[6, 7]\nparam k: f32 = 0.1\n"
        "output y = guided_filter(x, guide, radius=1, epsilon=k)"
    )
    x, guide, dx, dguide = drawn(*2 * [(6, 7, 3), (6, 7)], dtype=torch.float32)
    ahead, behind = (pipeline(x + step * dx, guide + step * dguide) for step in (0.01, -0.01))
    found = func.jvp(pipeline, (x, guide), (dx, dguide))[1]
    assert_close(found, (ahead - behind) / 0.02, atol=1e-3, rtol=0)


def test_ties_and_halves_go_as_in_the_gradient():
    pipeline = st.compile(
        "input x: f16[4, 5]\n"
        + outputs_of(
            [
                "erode(x) + max_pool(x, kernel=3, stride=1, padding=same)",
                "max(x, axis=1) + min(x)",
                "max(abs(x), x[::-1])",
            ]
        )
    )
    x = torch.randint(-1, 2, (4, 5)).half()
    assert_close(
        func.jacfwd(pipeline)(x), func.jacrev(pipeline)(x), check_dtype=False, rtol=0, atol=0
    )


def test_only_the_inputs_with_tangents_need_a_derivative():
    pipeline = st.compile("input a: f32[n]\ninput b: f32[n]\noutput y = a * u8(9 * b)")
    a, b = drawn(5, 5, dtype=torch.float32)
    assert_close(func.jvp(lambda a: pipeline(a, b), (a,), (b,))[1], b * (9 * b).round())
    with pytest.raises(ValueError, match=r"(?s):3:.*has no gradient, as it rounds"):
        func.jvp(pipeline, (a, b), (a, b))


def test_vmap_keeps_the_calls_of_a_pipeline_apart():
    """The calls share one launch along `n`, unless a weight is batched or needs its gradient."""
    pipeline = st.compile("input x: f32[c, n]\ninput m: f32[k, c]\noutput y = (m @ x) - sum(m)")

    def plain(x, m):
        return m @ x - m.sum()

    def weights_gradient(function):
        return func.grad(lambda x, m: function(x, m).square().sum(), 1)

    xs, ms = drawn((3, 2, 5), (3, 4, 2), dtype=torch.float32)
    for axes, given, launches in (((0, None), (xs, ms[0]), 1), (0, (xs, ms), 3)):
        with Recorder() as recorder:
            assert_close(func.vmap(pipeline, axes)(*given), func.vmap(plain, axes)(*given))
        assert len(recorder.calls) == launches
        assert_close(*(func.vmap(weights_gradient(f), axes)(*given) for f in (pipeline, plain)))
    assert listed(func.vmap(pipeline)(xs[:0], ms[:0]))[0].shape == (0, 4, 5)
