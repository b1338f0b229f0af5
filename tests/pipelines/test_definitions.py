"""Definitions by index, reductions, scatters and scans give what NumPy gives, at any size."""

import numpy as np
import pytest
from programs import explained, filtered, noise, piped, run

SIZES = [(1, 1), (2, 3), (37, 70), (150, 333)]
PAD_MODES = {"replicate": "edge", "reflect": "reflect", "wrap": "wrap", "constant": "constant"}


def check(head, cases, *arrays, flags=(), tolerance=2e-6):
    """`cases` maps statements that bind `r` to what each must give. Types must match too."""
    text = head + "".join(f"\n{lines}\noutput r{i} = r" for i, lines in enumerate(cases))
    results = piped(text, *arrays, results=len(cases), flags=flags)
    for got, (lines, wanted) in zip(
        results if len(cases) > 1 else [results], cases.items(), strict=True
    ):
        wanted = np.asarray(wanted)
        note = f"{lines}\nat {arrays[0].shape}"
        if wanted.dtype.kind == "f":
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-30)
            np.testing.assert_allclose(
                got, wanted, rtol=0, atol=tolerance * scale, err_msg=note, strict=True
            )
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=note, strict=True)


def at(array, *indices):
    """Reads with each index clamped."""
    return array[tuple(np.clip(i, 0, n - 1) for i, n in zip(indices, array.shape, strict=False))]


def windows(array, radius, mode="edge", **options):
    """The last two axes run over each pixel's window."""
    padded = np.pad(array, [(radius, radius)] * 2 + [(0, 0)] * (array.ndim - 2), mode, **options)
    return np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2, (0, 1))


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_a_matrix_and_a_curve(h, w):
    image, curve = noise(h, w, 3), noise(256, seed=2)
    matrix = np.float32([[0.5, 0.25, 0.25], [0, 1.5, -0.5], [-0.25, 0, 1]])
    text = """
        input image: u8[h, w, 3]
        input matrix: f32[3, 3]
        input curve: u8[256]
        mixed[y: h, x: w, c: 3] = sum(matrix[c, k] * image[y, x, k] for k in range(3))
        output toned[y: h, x: w, c: 3] = curve[u8(mixed[y, x, c])]
    """
    wanted = curve[np.clip(np.rint(image @ matrix.T), 0, 255).astype(int)]
    np.testing.assert_array_equal(piped(text, image, matrix, curve), wanted, strict=True)


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_affine_indices_are_shifts_strides_and_transposes(h, w):
    a = noise(h, w, 3)
    y, x, c = np.indices(a.shape)
    Y, X = np.indices((2 * h, 2 * w))
    cases = {
        "r[y: h, x: w, c: 3] = a[y - 2, x + 1, c]": at(a, y - 2, x + 1, c),
        "r[y: h, x: w, c: 3] = a[y + 1, x, 2 - c]": at(a, y + 1, x, 2 - c),
        "r[x: w, y: h] = a[y, x, -1]": a[..., -1].T,
        "r[c: 3, y: h, x: w] = a[y, w - 1 - x, c]": a[:, ::-1].transpose(2, 0, 1),
        "r[y: (h + 1) / 2, x: (w + 2) / 3, c: 3] = a[2 * y + 1, 3 * x, c]": at(
            a, 2 * y + 1, 3 * x, c
        )[: (h + 1) // 2, : (w + 2) // 3],
        "r[y: 2 * h, x: 2 * w] = a[y // 2, (x + 1) // 2, y % 2 + x % 2]": at(
            a, Y // 2, (X + 1) // 2, Y % 2 + X % 2
        ),
        "r[y: 2 * h, x: 2 * w] = a[y, x, 0]": at(a[..., 0], Y, X),
        "r[y: h, x: w, c: 3] = a[y, x + y - h, c]": at(a, y, x + y - h, c),
        "r[i: h * w] = a[i // w, i % w, 1]": a[..., 1].ravel(),
        "r[y: 5, x: 7] = a[y * h // 5, x * w // 7, 0]": a[
            np.arange(5)[:, None] * h // 5, np.arange(7) * w // 7, 0
        ],
    }
    check("input a: u8[h, w, 3]", cases, a)


@pytest.mark.parametrize("border", PAD_MODES)
def test_borders_hold_near_and_far(border):
    options = {"constant_values": 7} if border == "constant" else {}
    head = f"input a: u8[h, w, 3]\ne = extend(a, border={border}{', value=7' * bool(options)})"
    for h, w in SIZES:
        a = noise(h, w, 3)
        far = np.pad(a, [(400, 400), (400, 400), (2, 2)], PAD_MODES[border], **options)
        y, x, c = np.indices(a.shape)
        near = windows(a, 2, PAD_MODES[border], **options)
        cases = {
            "r[y: h, x: w, c: 3] = max(e[y + j, x + i, c] for j in range(-2, 3) "
            "for i in range(-2, 3))": near.max((-1, -2)),
            "r[y: h, x: w, c: 3] = sum(e[y + j, x, c] for j in range(-2, 3))": near[..., 2].sum(
                -1, np.int64
            ),
            "r[y: h, x: w, c: 3] = e[y, x, c - 2]": far[y + 400, x + 400, c],
            "r[y: h, x: w, c: 3] = e[a[y, x, 0] - 128, x - a[y, x, 1], c]": far[
                a[..., :1].astype(int) + 272, x + 400 - a[..., 1:2], c + 2
            ],
            "r[y: h, x: w, c: 1] = e[y, x, 2 * c - 1]": far[y + 400, x + 400, 1][..., :1],
            "r[y: h, x: w, c: 3] = e[y, x, c // 3 + 4]": far[y + 400, x + 400, 6],
            "r[y: h + 40, x: w + 9] = e[y - 20, x, 0]": far[380 : h + 420, 400 : w + 409, 2],
            "r[y: (h + 1) / 2, x: (w + 1) / 2] = e[2 * y - 2, 2 * x + 2, 1]": far[
                398 : h + 398 : 2, 402 : w + 402 : 2, 3
            ],
        }
        check(head, cases, a)


def test_index_arithmetic_is_exact():
    a = np.int64([0, 1, -1, 7, -7, 2**40 + 1, 2**63 - 1, -(2**63), 5])
    i = np.arange(9)
    exact = [int(v) for v in a]
    cases = {
        "r[i: n] = (i - 4) // 3": (i - 4) // 3,
        "r[i: n] = (i - 4) % -3": (i - 4) % -3,
        "r[i: n] = 7 // (i - 4) + 100 * (7 % (i - 4))": [
            7 // d + 100 * (7 % d) if d else 0 for d in i - 4
        ],
        "r[i: n] = i * 1000000007 * n * n": i * 1000000007 * 81,
        "r[i: n] = i / 2": np.float32(i / 2),
        "r[i: n] = i * 1.0": np.float32(i),
        "r[i: n] = clamp(abs(i - 4), 1, 3) + select(i > 2 and not i == 5, 10, 0)": np.clip(
            abs(i - 4), 1, 3
        )
        + 10 * ((i > 2) & (i != 5)),
        "r[i: n] = a[a[i] % 9]": a[[v % 9 for v in exact]],
        "r[i: n] = a[a[i] * a[i] * a[i] + 1]": a[[min(max(v**3 + 1, 0), 8) for v in exact]],
        "r[i: n] = a[a[i] + a[i]]": a[[min(max(2 * v, 0), 8) for v in exact]],
        "r = n * n - size(a, 0)": np.int64(72),
    }
    check("input a: i64[n]", cases, a)


def test_no_float_makes_an_index_unsafe():
    a = np.float32([0.5, 2.5, -3, 1e30, -1e30, np.inf, -np.inf, np.nan, 3.25])
    table = np.float32([10, 20, 40, 80, 160])
    cases = {
        "r[i: n] = t[floor(a[i])]": table[[0, 2, 0, 4, 0, 4, 0, 0, 3]],
        "r[i: n] = t[round(a[i]) * 2 - 3]": table[[0, 1, 0, 4, 0, 4, 0, 0, 3]],
        "r = t[ceil(a)]": table[[1, 3, 0, 4, 0, 4, 0, 0, 4]],
        "r[i: n] = sample(t, clamp(a[i], -9, 9))": np.float32(
            [15, 60, 10, 160, 10, 160, 10, np.nan, 100]
        ),
        "r[b: 4] += 1 at [floor(a[i])] for i in range(n)": np.int64([1, 0, 1, 1]),
    }
    check("input a: f32[n]\ninput t: f32[m]", cases, a, table)


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_comprehensions(h, w):
    a, k = noise(h, w, dtype=np.float32), noise(9, 9, dtype=np.float32, seed=2)
    near, wide = windows(a, 1), windows(a, 4)
    taps = "for j in range(-4, 5) for i in range(-4, 5)"
    disc = np.hypot(*np.mgrid[-4:5, -4:5]) <= 4
    y, x = np.indices(a.shape)
    costs = [windows(abs(a - at(a, y, x - d)), 0)[..., 0, 0] for d in range(1, 6)]
    nested = [
        sum(abs(at(a, y + j, x) - at(a, y + j, x - d)) for j in range(-20, 21)) for d in (1, 2, 3)
    ]
    cases = {
        f"r[y: h, x: w] = sum(k[j + 4, i + 4] * a[y + j, x + i] {taps})": (wide * k).sum((2, 3)),
        f"r[y: h, x: w] = mean(a[y + j, x + i] {taps} if j * j + i * i <= 16)": wide[
            ..., disc
        ].mean(-1),
        "r[y: h, x: w] = min(a[y + j, x + i] for j in range(-1, 2) "
        "for i in range(1, -2, -2))": near[..., ::2].min((2, 3)),
        f"r[y: h, x: w] = argmax(a[y + j, x + i] {taps})": wide.reshape(h, w, -1).argmax(-1),
        "r[y: h, x: w] = argmin(abs(a[y, x] - a[y, x - d]) for d in range(1, 6))": np.argmin(
            costs, 0
        ),
        f"r[y: h, x: w] = sum(a[y + j, x + i] < a[y, x] {taps})": (wide < a[..., None, None]).sum(
            (2, 3)
        ),
        "r[y: h, x: w] = max(sum(abs(a[y + j, x] - a[y + j, x - d]) for j in range(-20, 21)) "
        "for d in range(1, 4))": np.max(nested, 0),
        "r[y: h, x: w] = a[y, x] - mean(a[y, i] for i in range(w))": a - a.mean(1, keepdims=True),
        "r[y: h] = sum(a[y, i] for i in range(w) if i <= y)": np.tril(a).sum(1),
        "r = sum(a[j, i] * j for j in range(h) for i in range(1, w))": np.float32(
            (np.float64(a) * y)[:, 1:].sum()
        ),
        "r = sum(a * s for s in [1, 2])": 3 * a,
    }
    check("input a: f32[h, w]\ninput k: f32[9, 9]", cases, a, k, tolerance=1e-5)


@pytest.mark.parametrize(("h", "w"), [*SIZES, (700, 1100)])
def test_reductions_of_whole_tensors(h, w):
    a = noise(h, w, 3)
    f = a / np.float32(8)
    cases = {
        "r = sum(a)": a.sum(dtype=np.int64),
        "r = mean(a, axis=[0, 1])": np.float32(a.mean((0, 1))),
        "r = sum(a / 8, axis=0)": np.float32(np.float64(f).sum(0)),
        "r = max(a, axis=1, keepdims=true)": a.max(1, keepdims=True),
        "r = mean(a, axis=-1)": np.float32(a.mean(-1)),
        "r = argmax(a)": np.int64(a.argmax()),
        "r = argmin(a / 8, axis=0)": f.argmin(0),
        "r = argmax(a[..., 0], axis=1)": a[..., 0].argmax(1),
        "r = min(transpose(a, axes=[2, 0, 1])[None], axis=[2, 3])": a.min((0, 1))[None],
        "r = a - mean(a, axis=[0, 1])": np.float32(a - a.mean((0, 1))),
    }
    check("input a: u8[h, w, 3]", cases, a, tolerance=2e-5)


def test_a_long_sum_does_not_drift_and_nan_wins():
    a = np.full(3_000_001, 0.1, np.float32)
    b = a.copy()
    b[[1_234_567, 2_000_000]] = np.nan
    cases = {
        "r = sum(a)": np.float32(np.float64(a).sum()),
        "r = max(b)": np.float32(np.nan),
        "r = argmin(b)": np.int64(1_234_567),
        "r = argmax(a)": np.int64(0),
    }
    check("input a: f32[n]\ninput b: f32[n]", cases, a, b)


def test_an_empty_batch_sums_to_zero():
    cases = {"r = sum(a, axis=0)": np.zeros((4, 5), np.float32), "r = sum(a)": np.float32(0)}
    check("input a: f32[n, h, w]", cases, np.zeros((0, 4, 5), np.float32))


@pytest.mark.parametrize(("h", "w"), [*SIZES, (600, 500)])
def test_scatters(h, w):
    a, f = noise(h, w, 3), noise(h, w, dtype=np.float32)
    y, x, c = np.indices(a.shape)
    grey = a[..., 0]

    def added(shape, targets, amounts):
        total = np.zeros(shape, np.float64 if np.asarray(amounts).dtype.kind == "f" else np.int64)
        np.add.at(total, targets, amounts)
        return np.float32(total) if total.dtype.kind == "f" else total

    every = "for y in range(h) for x in range(w)"
    cells = (y[..., 0] // 8, x[..., 0] // 8, grey // 64)
    grid = ((h + 7) // 8, (w + 7) // 8, 4)
    cases = {
        f"r[b: 256] += 1 at [a[y, x, 0]] {every}": added(256, grey, 1),
        f"r[b: 100] += f[y, x] * b\n at [a[y, x, 0] - 20]\n {every} if x % 2 == 0": added(
            276, grey[:, ::2], (f * (grey - 20.0))[:, ::2]
        )[20:120],
        f"r[c: 3, b: 16] += a[y, x, c] at [c, a[y, x, c] // 16] {every}": added(
            (3, 16), (c, a // 16), a
        ),
        "r[j: (h + 7) / 8, i: (w + 7) / 8, z: 4, k: 2] += select(k == 0, f[y, x], 1) "
        f"at [y // 8, x // 8, a[y, x, 0] // 64] {every}": np.stack(
            [added(grid, cells, f), added(grid, cells, 1.0)], -1
        ),
        f"r[d: h + w - 1] += f[y, x] at [y + x] {every}": added(h + w - 1, (y + x)[..., 0], f),
        f"r[j: h, i: w] += f[y, x] at [a[y, x, 1] % h, floor(f[y, x] * w)] {every}": added(
            (h, w), (a[..., 1] % np.int64(h), np.int64(f * np.float32(w))), f
        ),
        "r[b: 4, x: w] += 1 at [a[y, x, 2] // 64, x] for y in range(h)": added(
            (4, w), (a[..., 2] // 64, x[..., 0]), 1
        ),
    }
    check("input a: u8[h, w, 3]\ninput f: f32[h, w]", cases, a, f, tolerance=1e-5)


def test_a_scatter_of_floats_keeps_its_range_and_what_is_not_finite():
    a = noise(60, 70)
    f = noise(2, 60, 70, dtype=np.float32) - np.float32(0.25)
    f *= np.float32([1e30, 1e-30])[:, None, None]
    a[0, :4] = 0, 64, 64, 128
    f[0, 0, :4] = np.inf, np.inf, -np.inf, np.nan
    text = """input a: u8[h, w]
        input f: f32[2, h, w]
        output r[k: 2, b: 4] += f[k, y, x] at [k, a[y, x] // 64]
            for y in range(h) for x in range(w)"""
    with np.errstate(invalid="ignore"):
        wanted = [np.bincount(a.ravel() // 64, plane.ravel()) for plane in f]
    np.testing.assert_allclose(piped(text, a, f), wanted, rtol=1e-6)


def test_sines_hold_their_accuracy_near_zeros_and_far_out():
    turns = np.arange(-3000, 3000) * (np.pi / 2)
    a = np.float32([*turns, *np.geomspace(1e-6, 1e8, 4000), *-np.geomspace(0.5, 1e8, 500)])
    got = piped("input a: f32[n]\noutput s = sin(a)\noutput c = cos(a)", a, results=2)
    np.testing.assert_allclose(got, [np.sin(np.float64(a)), np.cos(np.float64(a))], rtol=5e-7)


def recurred(x, gain, axis, reverse=False):
    x, gain = (np.moveaxis(np.float64(t), axis, 0) for t in np.broadcast_arrays(x, gain))
    y, last = np.empty_like(x), 0
    for i in range(len(x))[:: -1 if reverse else 1]:
        y[i] = last = x[i] + gain[i] * last
    return np.float32(np.moveaxis(y, 0, axis))


@pytest.mark.parametrize(("h", "w"), [*SIZES, (3, 1100)])
def test_scans(h, w):
    a, g = noise(h, w, 3), noise(h, w, 1, dtype=np.float32)
    cases = {
        "r = cumsum(a, axis=0)": a.cumsum(0, np.int64),
        "r = cumsum(a, axis=1, reverse=true)": a[:, ::-1].cumsum(1, np.int64)[:, ::-1],
        "r = cumsum(g * a, axis=-1)": (g * a).cumsum(-1),
        "r = cumsum(g[0, :, 0])": g[0, :, 0].cumsum(),
        "r = recur(a * 0.5, 0.75, axis=1)": recurred(a * 0.5, 0.75, 1),
        "r = recur(a, g, axis=0, reverse=true)": recurred(a, g, 0, True),
        "r = recur(a, g, axis=1)": recurred(a, g, 1),
        "r = recur(a, [0.1, 0.5, -0.9], axis=1, reverse=true)": recurred(
            a, [0.1, 0.5, -0.9], 1, True
        ),
    }
    check("input a: u8[h, w, 3]\ninput g: f32[h, w, 1]", cases, a, g, tolerance=1e-5)


def test_sums_have_the_same_bits_at_any_thread_count():
    text = """input a: f32[h, w]
        output total = sum(a)
        output bins[b: 7] += a[y, x] at [floor(a[y, x] * 7)] for y in range(h) for x in range(w)"""
    a = noise(900, 700, dtype=np.float32)
    one, *others = (piped(text, a, results=2, flags=["--threads", n]) for n in (1, 2, 7))
    assert all(x.tobytes() == y.tobytes() for got in others for x, y in zip(one, got, strict=True))


def test_products_tables_and_stacks():
    a, m = noise(5, 40, 3), noise(3, 20, dtype=np.float32)
    table = noise(200, 2, dtype=np.uint16)
    cases = {
        "r = a @ m": np.float32(a @ np.float64(m)),
        "r = a @ [0.5, 0.25, 1]": np.float32(a @ [0.5, 0.25, 1]),
        "r = transpose(m, axes=[1, 0]) @ m": m.T @ m,
        "r = t[a]": at(table, a),
        "r = t[a[..., 0] // 2 + 1, 1]": table[a[..., 0] // 2 + 1, 1],
        "r = a[..., [2, 1, 0, -1]]": a[..., [2, 1, 0, -1]],
        "r = a[[0, -1], 1:, [[2], [0]]]": a[[0, -1], 1:, [[2], [0]]],
        "r = a[: h // 2, w - 1]": a[:2, -1],
        "r = stack(a, a[::-1], axis=1)": np.stack([a, a[::-1]], 1),
        "r = stack([a[..., k] * k for k in range(3)])": np.float32(a.transpose(2, 0, 1))
        * np.float32([0, 1, 2])[:, None, None],
    }
    check("input a: u8[h, w, 3]\ninput m: f32[3, k]\ninput t: u16[n, 2]", cases, a, m, table)


@pytest.mark.parametrize(
    "head", ["input a: f32[n, c, h, w]", "input a: f32[n, 3, h, w]", "input a: f32[n, c, p, w]"]
)
def test_channels_first(head):
    a = noise(2, 3, 33, 47, dtype=np.float32)
    near = windows(a.transpose(2, 3, 0, 1), 1).sum((-1, -2)).transpose(2, 3, 0, 1)
    cases = {
        "r[b: n, k: size(a, 1), y: size(a, 2), x: w] = "
        "sum(a[b, k, y + j, x + i] for j in range(-1, 2) for i in range(-1, 2))": near,
        "r = mean(a, axis=[0, 2, 3])": a.mean((0, 2, 3)),
        "r = mean(a, axis=1, keepdims=true) * a": a.mean(1, keepdims=True) * a,
    }
    check(head, cases, a)


@pytest.mark.parametrize("channels", [1, 3, 20])
def test_a_lookup_fuses_with_whatever_follows(channels):
    a, table = noise(41, 150, channels, dtype=np.float32), noise(300, dtype=np.float32)
    v = table[np.int64(a * 256)]
    near = windows(v, 1, "reflect")
    cases = {
        "r = v": v,
        "r = box_blur(v, radius=1)": near.mean((-1, -2)),
        "r = mean(v, axis=[0, 1])": np.float32(np.float64(v).mean((0, 1))),
        "r = cumsum(v, axis=1)": v.cumsum(1),
        "r = resize(v, scale=2)": filtered("resize(scale=2)", v),
        "r = v[1::2, ::-1] + 1": v[1::2, ::-1] + 1,
        "r = v * v[..., :1]": v * v[..., :1],
    }
    head = f"input a: f32[h, w, {channels}]\ninput t: f32[300]\nv = t[floor(a * 256)]"
    for lines, wanted in cases.items():
        check(head, {lines: wanted}, a, table, tolerance=1e-5)


def test_a_definition_fuses_and_reports_its_halo():
    text = """input a: u8[h, w, 3]
        const k = [1, 2, 1] / 4
        b = gaussian_blur(f32(a), sigma=1, radius=2)
        down[y: h, x: w, c: 3] = sum(k[j] * b[y + j - 1, x, c] for j in range(3))
        output r[y: h, x: w, c: 3] = u8(down[y, x - 1, c] - down[y, x + 1, c])"""
    plan = explained(text)
    assert "1 kernel." in plan
    assert "over flat rows" in plan


def test_what_takes_too_long_is_refused_at_the_call():
    text = (
        "input a: f32[n]\noutput r[i: n] = sum(a[i + j] * a[k] for j in range(n) for k in range(n))"
    )
    np.testing.assert_array_equal(piped(text, np.ones(3, np.float32)), [9, 9, 9])
    np.save("long.npy", np.ones(20000, np.float32))
    refusal = run("sylvite-gen", "run", "given.syl", "long.npy", "-o", "r.npy", status=1).stderr
    assert "line 2" in refusal
    assert "limit of 2^40" in refusal
