"""Constants, functions, loops, imports and run-time geometry, and the errors of each."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from pipelines.test_definitions import at, check
from programs import filtered, noise, piped, run
from torchvision.ops import roi_align


def test_functions_loops_and_lists():
    a = noise(2, 3, 13, 22, dtype=np.float32)
    text = """
        layout nchw
        input x: f32[n, c, h, w]
        const taps = [1, 4, 6, 4, 1] / sum([1, 4, 6, 4, 1])
        def down(x) = convolve(x, row=taps, column=taps)[..., ::2, ::2]
        def detail(x, amount=1) {
            coarse = resize(down(x), like=x)
            return amount * (x - coarse)
        }
        for level in range(3) {
            x = x + detail(x, amount=level + 1)
        }
        output x
    """
    wanted = a
    for amount in (1, 2, 3):
        taps = [k / 16 for k in (1, 4, 6, 4, 1)]
        small = filtered(f"convolve(row={taps}, column={taps}, layout=nchw)", wanted)[..., ::2, ::2]
        coarse = filtered("resize(size=[13, 22], layout=nchw)", small)
        wanted = wanted + amount * (wanted - coarse)
    np.testing.assert_allclose(piped(text, a), wanted, atol=1e-5)


def test_recursion_results_words_and_scopes():
    a = noise(5, 9, dtype=np.float32)
    head = """input a: f32[h, w]
        def power(x, n) {
            if n == 0 { return 1 } else if n % 2 == 1 {
                return x * power(x, n - 1)
            }
            half = power(x, n // 2)
            return half * half
        }
        def both(x) = x + 1, x - 1
        def soft(x, border=wrap, radius=1) = box_blur(x, radius=radius, border=border)
        def slope(t, y, x) = t[y, x + 1] - t[y, x - 1]
        def inner(t) {
            part[y: size(t, 0) - 2, x: size(t, 1)] = t[y + 1, x]
            return part
        }"""
    y, x = np.indices(a.shape)
    cases = {
        "r = power(a, 11)": a**11,
        "p, q = both(a)\np, q = q, p\nr = p / q": (a - 1) / (a + 1),
        "reflect = 2\nr = soft(a, radius=reflect) + box_blur(a, radius=1, border=reflect)": (
            filtered("box_blur(radius=2, border=wrap)", a) + filtered("box_blur(radius=1)", a)
        ),
        "r[h: h, w: w] = slope(a, h, w)": at(a, y, x + 1) - at(a, y, x - 1),
        "r = a | inner | inner": a[2:-2],
        "all = []\nfor s in [1, 2] { all = append(all, a * s) }\nr = all[-1] + len(all) + s": (
            2 * a + 4
        ),
        "r = a\nr[y: h, x: w] = r[y - 1, x] + 1": at(a, y - 1, x) + 1,
        "r = a / (h * w) + pi": np.float32(a / 45 + np.pi),
        "const k = [i * i for i in range(9) if i != 4]\nr[y: h] = a[y, k[y] % w]": a[
            range(5), [0, 1, 4, 0, 7]
        ],
    }
    check(head, cases, a)


def test_new_words_still_name_values():
    a = noise(3, 4, dtype=np.float32)
    text = """input def: f32[not, pi]
        for, if = def, def
        sum = for + if
        const = 2
        return = sum * const
        at = return - def
        import = at
        output layout = import + not - pi"""
    np.testing.assert_allclose(piped(text, a), 3 * a - 1, atol=1e-6)


FUNCTIONS = {
    "floor(a)": lambda a, b: np.floor(a),
    "ceil(a)": lambda a, b: np.ceil(a),
    "round(a)": lambda a, b: np.rint(a),
    "sign(a)": lambda a, b: np.sign(a),
    "sin(a)": lambda a, b: np.sin(a),
    "cos(a)": lambda a, b: np.cos(a),
    "tan(a)": lambda a, b: np.tan(a),
    "tanh(a)": lambda a, b: np.tanh(a),
    "sigmoid(a)": lambda a, b: 1 / (1 + np.exp(-a)),
    "log2(a)": lambda a, b: np.log2(a),
    "cbrt(a)": lambda a, b: np.cbrt(a),
    "atan2(a, b)": np.arctan2,
    "hypot(a * 1e25, b * 1e25) / 1e25": np.hypot,
    "a // b": np.floor_divide,
    "a % b": np.remainder,
    "a % 6": lambda a, b: a % 6,
    "max(a, b, 0.5)": lambda a, b: np.maximum(np.maximum(a, b), 0.5),
    "1.0 * (a and b or not a > 1)": lambda a, b: 1.0 * ((a != 0) & (b != 0) | ~(a > 1)),
}


@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_functions_follow_numpy(kind):
    special = [0, -0.0, 0.1, 1, -1, 0.5, -2.5, 8, 1e-6, 355, -1e5, np.inf, -np.inf, np.nan]
    values = np.concatenate([special, np.random.default_rng(1).normal(0, 4, 50)])
    a, b = (np.ascontiguousarray(v, f"f{int(kind[1:]) // 8}") for v in np.meshgrid(values, values))
    text = f"input a: {kind}[h, w]\ninput b: {kind}[h, w]\n"
    text += "".join(f"output y{i} = {e}\n" for i, e in enumerate(FUNCTIONS))
    results = piped(text, a, b, results=len(FUNCTIONS))
    for (written, function), got in zip(FUNCTIONS.items(), results, strict=True):
        with np.errstate(all="ignore"):
            wanted = function(np.float64(a), np.float64(b))
        np.testing.assert_allclose(
            got, wanted, 1e-6 if kind == "f32" else 1e-13, 1e-37, True, written
        )
    powers = np.exp2(np.arange(-120, 120), dtype=a.dtype)
    np.testing.assert_array_equal(
        piped(f"input a: {kind}[n]\noutput y = log2(a)", powers), np.arange(-120, 120)
    )


def test_casts_saturate():
    a = np.float32([0.5, 1.5, -200, 4e4, -1e19, 1e19, np.nan, 2**40])
    cases = {
        "r = i8(a)": np.int8([0, 2, -128, 127, -128, 127, 0, 127]),
        "r = i16(a)": np.int16([0, 2, -200, 32767, -32768, 32767, 0, 32767]),
        "r = i64(a)": np.int64([0, 2, -200, 40000, -(2**63), 2**63 - 1, 0, 2**40]),
        "r[i: n] = u8(i * 100 - 100)": np.uint8([0, 0, 100, 200, 255, 255, 255, 255]),
    }
    check("input a: f32[n]", cases, a)


def test_a_stored_number_is_read_in_every_column():
    a, k = noise(4, 50, 3, dtype=np.float32), np.float32(0.25)
    check("input a: f32[h, w, 3]\ninput k: f32[]", {"r = a * k": a * k}, a, k)


def test_a_kernel_or_a_matrix_may_be_a_tensor():
    image, kernel = noise(37, 52, 3), noise(4, 3, dtype=np.float32) / 6
    matrix = np.float32([[0.9, 0.2, -3], [-0.1, 1.1, 4], [1e-3, 0, 1]])
    text = """input x: u8[h, w, 3]
        input k: f32[p, q]
        input m: f32[3, 3]
        output a = convolve(x, k)
        output b = warp_affine(x, m[:2], size=[h // 2, w], border=replicate)
        output c = warp_perspective(x, matrix=m, inverse=true, value=9)"""
    wanted = [
        f"convolve(kernel={kernel.tolist()})",
        f"warp_affine(matrix={matrix[:2].tolist()}, size=[18, 52], border=replicate)",
        f"warp_perspective(matrix={matrix.tolist()}, inverse=true, value=9)",
    ]
    for got, chain in zip(piped(text, image, kernel, matrix, results=3), wanted, strict=True):
        np.testing.assert_allclose(got.astype(int), filtered(chain, image), atol=1, err_msg=chain)


@pytest.mark.parametrize("samples", [0, 2])
def test_crop_resize_is_roi_align(samples):
    image = noise(60, 80, 3, dtype=np.float32)
    boxes = np.float32([[3.2, 5, 20.7, 11], [0, 0, 80, 60], [-15, 40, 30, 90], [9, 9, 9, 9]])
    text = "input x: f32[h, w, 3]\ninput boxes: f32[k, 4]\n"
    text += f"output y = crop_resize(x, boxes, size=[7, 9], samples={samples})"
    planes = torch.tensor(image).permute(2, 0, 1)[None]
    wanted = roi_align(planes, [torch.tensor(boxes)], (7, 9), 1, samples or -1, aligned=True)
    np.testing.assert_allclose(piped(text, image, boxes), wanted.permute(0, 2, 3, 1), atol=2e-5)


def test_sizes_and_offsets_come_at_the_call():
    x = noise(30, 41, 3)
    text = """input x: u8[h, w, 3]
        param side: size = 8
        param top: i32
        output a = resize(x, size=[side, 2 * side], antialias=false)
        output b = crop(x, size=[side, w / 2], top=top, left=1)"""
    a, b = piped(text, x, results=2, flags=["--param", "side=11", "--param", "top=0"])
    np.testing.assert_allclose(a.astype(int), cv2.resize(x, (22, 11)), atol=1)
    np.testing.assert_array_equal(b, x[:11, 1:21])


def refusal(lines, *flags):
    Path("p.syl").write_text("input a: f32[h, w]\n" + lines)
    return run("sylvite-gen", "explain", "p.syl", *flags, status=1).stderr


def test_an_error_in_a_function_shows_the_calls():
    Path("inner.syl").write_text("def g(t) = t[0, 0, 0]")
    assert refusal('import "inner.syl"\ndef f(t) = g(t)\noutput y = f(a)').splitlines() == [
        "inner.syl:1:13: error: slice: f32[h, w] has 2 axes, but the index has 3",
        "  def g(t) = t[0, 0, 0]",
        "              ^",
        "  in g, called at p.syl:3:12",
        "  in f, called at p.syl:4:12",
    ]


ERRORS = {
    "output r[y: h] = a[y, y / 2]": "round it with floor, or interpolate with sample",
    "output r = a[a]": "round it with floor",
    "output r[y: h] = a[y]": "takes a whole number for each of its 2 axes",
    "output r[y: h] = a + y": "one element is wanted here",
    "output r[y: h] = r[y - 1]": "nothing called r comes before this",
    "output r[y: h, y: w] = 1": "y names two axes",
    "output r[y: h * 0.5] = 1": "a size is a whole number",
    "output r[y: 0] = 1": "must be from 1",
    "output r[y: h] = [1, 2][y + 0 * y] + [1, 2][2]": "the index 2 is outside",
    "output r[y: h] = sum(a[y, k] for k in range(y))": "leave out the rest with if",
    "output r[y: h] = sobel(a[y, 0])": "this takes whole tensors",
    "output r[b: 4] += 1 at [a[0, 0]]": "a target must be an integer",
    "output r[b: 4] += 1 at [b + 1]": "cannot depend on an index that a target chooses",
    "def f(v) {\nt[x: w] = v\nreturn t[0]\n}\noutput r[y: h] = f(y)": "t is a whole tensor",
    "for i in range(h) { a = a + 1 }": "its range must be constant",
    "if a[0, 0] > 0 { a = -a }": "use select",
    "while a > 0 { a = a - 1 }": "the language has no while",
    "output r = sort(a)": "the language has no function called sort",
    "output r = where(a, 1, 2)": "write select",
    "output r = rgb_to_hsv(a)": "write import colour",
    "output r = flor(a)": "did you mean floor?",
    "import color": "did you mean colour?",
    'import "p.syl"': "p.syl",
    'import "/etc/hostname"': "must end in .syl",
    "const k = a": "a const is made of literals",
    "def f(x) { y = x }\noutput r = f(a)": "f ends without a return",
    "def f(x) = x\noutput r = f(a, z=1)": "f has no argument called z",
    "def f(x) { output y = x }\nz = f(a)": "only the pipeline itself has",
    "param top: i32\noutput r = crop(a, top=top)": "declare it as param top: size",
    "output r = sum(a, axis=2)": "there is no axis 2",
    "output r = a @ [[1, 2]] @ [1, 2, 3]": "do not fit together",
}


@pytest.mark.parametrize("lines", ERRORS)
def test_errors_have_a_place_and_name_their_cause(lines):
    first = refusal(lines).splitlines()[0]
    assert ERRORS[lines] in first
    assert first.startswith("p.syl:")


def test_rounding_within_a_definition_has_no_gradient_unless_it_is_an_index():
    lines = "output r[y: h] = 2.0 * u8(a[y, 0])"
    assert "r has no gradient, as it rounds" in refusal(lines, "--grad")
