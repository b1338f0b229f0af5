"""Compiled pipelines in ONNX Runtime, at other sizes than they were exported."""

import math

import pytest
import sylvite.torch as st
import torch
from onnx_models import assert_same, exported


class Call(torch.nn.Module):
    """`params` gives the pipeline's params from its inputs."""

    def __init__(self, text, params=lambda *_: {}):
        super().__init__()
        self.pipeline = st.compile(text)
        self.params = params

    def forward(self, *inputs):
        return self.pipeline(*inputs, **self.params(*inputs))


def check(model, examples, free_axes, path, **options):
    run = exported(model, examples[0], path / "model.onnx", free_axes, **options)
    lines = [line for line in model.pipeline.text.splitlines() if line.startswith("output")]
    for inputs in examples:
        for line, found, wanted in zip(lines, run(*inputs), model(*inputs), strict=True):
            assert_same(found, wanted, line)


def outputs(*expressions):
    return "".join(f"output r{i} = {one}\n" for i, one in enumerate(expressions))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_arithmetic(tmp_path):
    text = "input a: f32[n]\ninput b: f32[n]\ninput big: i64[n]\nparam k: f32 = 2\n" + outputs(
        "stack(a // b, a % b, min(a, b), clamp(a, -1, 1), round(a), sign(a), select(a, k, b))",
        "stack(atan2(a, b), sigmoid(a), tanh(a), cbrt(a), log2(a), sqrt(a), a ** 2)",
        "stack(hypot(a, b), pow(a, b), exp(a))",
        "stack(atan2(f64(a), f64(b)), big / 2 ** 40)",
        "stack(u8(a * 100), a <= b, a != b and not b, convert(a, type=u8), u8(big))",
        "stack(i32(a * 1e9), i32(big))",
        "stack(i64(a * 4e18), min(big, i64(a)))",
        "max(i16(a * 1e4), i16(b))",
        "f16(a / 3) - a / 3",
        "(a - a + 1e-9) * 1e9",
    )
    values = [0, 0.005, 0.025, -0.75, 1, 2.5, -3, 3.5, math.inf, -math.inf, math.nan]
    a, b = torch.cartesian_prod(*[torch.tensor(values)] * 2).T.contiguous()
    big = torch.randint(-(2**40), 2**40, a.shape) >> torch.arange(len(a)) % 40
    examples = [(a, b, big), (a[:1], b[:1], big[:1])]
    check(Call(text, lambda *_: {"k": -4}), examples, [[0]] * 3, tmp_path)


def test_views_and_reductions(tmp_path):
    text = "input x: f32[h, w, 3]\ninput bytes: u8[h, w]\nparam side: size\n" + outputs(
        "concat(x[::-2, 1:, 0], x[::-2, :1, -1], axis=1)",
        "transpose(x[None, ..., [2, 0]], axes=[3, 1, 0, 2])",
        "min(x, axis=2) + mean(x, axis=-1) / w",
        "argmax(x, axis=2)",
        "sum(bytes)",
        "x @ [[1, 2], [3, 4], [5, 6]]",
        "cumsum(bytes, axis=0, reverse=true)",
        "recur(x, [0.5, 0.25, -1], axis=1, reverse=true)",
        "resize(crop(bytes, top=1, left=w // 3), size=[side, 2 * side], method=nearest)",
    )

    def example(height, width):
        x = torch.randn(height, width, 3)
        x[1, 1:3, 1] = math.nan
        return x, torch.randint(256, (height, width), dtype=torch.uint8)

    model = Call(text, lambda x, _: {"side": x.shape[0] + 2})
    check(model, [example(6, 9), example(13, 4)], [[0, 1]] * 2, tmp_path)


def test_definitions_by_index(tmp_path):
    text = """
input image: u8[h, w]
input flow: f32[h, w, 2]
input kernel: f32[p, q]
mirrored = extend(image, border=reflect)
padded = extend(flow, border=constant, value=-3)
output moved[y: h, x: w] = sample(mirrored, y + flow[y, x, 1], x + flow[y, x, 0])
output turned[x: w, c: 2, y: h + 1] = padded[y - x, (x * 3) // (y - 2), c] + x % (y - 2)
output best[y: h, x: w] = argmin(abs(image[y, x] - image[y, x - d]) for d in range(1, 40))
output peak[y: h] = max(flow[y, x, 0] for x in range(w) if image[y, x] > 200)
output counts[b: 8] += 1 at [image[y, x] // 25 - 1] for y in range(h) for x in range(w)
output filtered = convolve(f32(image), kernel, border=wrap)
"""

    def example(height, width, *kernel):
        image = torch.randint(256, (height, width), dtype=torch.uint8)
        return image, torch.randn(height, width, 2) * 6, torch.randn(kernel)

    examples = [example(7, 9, 3, 4), example(1, 1, 2, 1), example(12, 45, 1, 5)]
    check(Call(text), examples, [[0, 1]] * 3, tmp_path)


SHARPEN = """
import colour
layout nchw
input x: f32[n, 3, h, w]
param sigma: f32 = 1
output sharp = 2 * x - gaussian_blur(x, sigma=sigma, radius=2)
output hsv = rgb_to_hsv(x)
output trail = recur(x, 0.5, axis=2)
"""


@pytest.mark.filterwarnings("ignore")
def test_the_older_exporter(tmp_path):
    examples = [(torch.rand(2, 3, 5, 6),), (torch.rand(1, 3, 9, 4),)]
    axes = {"x": {0: "n", 2: "h", 3: "w"}}
    options = {"dynamo": False, "opset_version": 17, "input_names": ["x"], "dynamic_axes": axes}
    check(Call(SHARPEN, lambda _: {"sigma": 0.7}), examples, None, tmp_path, **options)


def test_a_loop_needs_no_optimizer_to_make_its_names_unique(tmp_path):
    check(Call(SHARPEN), [(torch.rand(2, 3, 5, 6),)], None, tmp_path, optimize=False)


def test_an_input_of_the_wrong_shape_is_refused(tmp_path):
    with pytest.raises(
        torch.onnx.OnnxExporterError, match="axis 1 of x has 4 elements, but must have 3"
    ):
        exported(Call(SHARPEN), (torch.rand(1, 4, 5, 6),), tmp_path / "model.onnx")


def test_a_refusal_names_the_line(tmp_path):
    model = Call("input x: u8[h, w]\ny = invert(x)\noutput edge = canny(y, low=9, high=30)\n")
    with pytest.raises(torch.onnx.OnnxExporterError) as refusal:
        exported(model, (torch.zeros(4, 5, dtype=torch.uint8),), tmp_path / "model.onnx")
    assert "<pipeline>:3:15: cannot export to ONNX: canny" in str(refusal.value)
    assert "output edge = canny(y, low=9, high=30)" in str(refusal.value)
    assert not (tmp_path / "model.onnx").exists()
