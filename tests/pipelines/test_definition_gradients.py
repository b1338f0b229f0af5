"""The gradients of definitions, scatters, scans and functions are those of PyTorch's autograd."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from programs import piped, run, saved

SIZES = [(1, 1), (2, 3), (21, 45)]
PAD_MODES = {"replicate": "edge", "reflect": "reflect", "wrap": "wrap"}


def random(*shape, seed=1, dtype=np.float32):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(dtype)


def check(head, cases, *arrays, tolerance=2e-5):
    """`cases` maps statements that bind `r` to a function of PyTorch's tensors."""
    for lines, function in cases.items():
        text = f"{head}\n{lines}\noutput y = r"
        tensors = [torch.tensor(a, dtype=torch.float64, requires_grad=True) for a in arrays]
        wanted = function(*tensors)
        upstream = random(*wanted.shape, seed=9)
        gradients = torch.autograd.grad(
            wanted, tensors, torch.tensor(upstream).double(), materialize_grads=True
        )
        got = piped(text, *arrays, upstream, results=len(arrays), flags=["--grad"])
        for own, other in zip(got if len(arrays) > 1 else [got], gradients, strict=True):
            bound = tolerance * max(other.abs().max().item(), 1)
            np.testing.assert_allclose(own, other, rtol=0, atol=bound, err_msg=text)


def at(tensor, *indices, border="replicate"):
    """Reads under a border rule."""
    far = 200
    places = [
        np.pad(np.arange(n), far, PAD_MODES.get(border, "edge"))[np.asarray(i) + far]
        for i, n in zip(indices, tensor.shape, strict=False)
    ]
    inside = np.all(np.broadcast_arrays(*map(np.equal, places, indices)), 0)
    read = tensor[tuple(torch.tensor(np.array(p)) for p in np.broadcast_arrays(*places))]
    return read * torch.tensor(inside) if border == "constant" else read


@pytest.mark.parametrize("border", [*PAD_MODES, "constant"])
def test_affine_reads_under_each_border(border):
    for h, w in SIZES:
        y, x, c = np.indices((h, w, 3))
        Y, X, C = np.indices(((h + 1) // 2, (w + 1) // 2, 3))
        V, U = np.indices((2 * h, 2 * w))

        def read(a, *indices):
            return at(a, *indices, border=border)

        cases = {
            "r[y: h, x: w, c: 3] = sum(k[j, i] * e[y + j - 2, x - i + 1, c] "
            "for j in range(5) for i in range(3))": lambda a, k, y=y, x=x, c=c: sum(
                k[j, i] * read(a, y + j - 2, x - i + 1, c) for j in range(5) for i in range(3)
            ),
            "r[y: (h + 1) / 2, x: (w + 1) / 2, c: 3] = "
            "sum(k[j, 0] * e[2 * y + j - 2, 2 * x + 1, c + 1] for j in range(5))": (
                lambda a, k, Y=Y, X=X, C=C: sum(
                    k[j, 0] * read(a, 2 * Y + j - 2, 2 * X + 1, C + 1) for j in range(5)
                )
            ),
            "r[y: 2 * h, x: 2 * w] = e[(y + 1) // 2, x // 2 - 1, 0] * e[0, w - 1 - x // 2, 2]": (
                lambda a, k, V=V, U=U, w=w: (
                    read(a, (V + 1) // 2, U // 2 - 1, 0) * read(a, 0, w - 1 - U // 2, 2)
                )
            ),
        }
        head = f"input a: f32[h, w, 3]\ninput k: f32[5, 3]\ne = extend(a, border={border})"
        check(head, cases, random(h, w, 3), random(5, 3, seed=2))


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_reductions(h, w):
    y, x = np.indices((h, w))

    def near(a):
        return torch.stack([at(a, y + j, x + i) for j in range(-2, 3) for i in range(-2, 3)], -1)

    def weighted(a):
        weights = torch.exp(-((near(a) - a[..., None]) ** 2))
        return (weights * near(a)).sum(-1) / weights.sum(-1)

    taps = "for j in range(-2, 3) for i in range(-2, 3)"
    weight = "exp(-(a[y + j, x + i] - a[y, x]) ** 2)"
    cases = {
        f"r[y: h, x: w] = max(a[y + j, x + i] {taps})": lambda a: near(a).max(-1).values,
        f"r[y: h, x: w] = sum({weight} * a[y + j, x + i] {taps}) / sum({weight} {taps})": weighted,
        "r = mean((a - mean(a, axis=0)) ** 2) + min(a) * sum(max(a, axis=1))": lambda a: (
            ((a - a.mean(0)) ** 2).mean() + a.min() * a.max(1).values.sum()
        ),
        "r = a @ transpose(a * a, axes=[1, 0])": lambda a: a @ (a * a).T,
        "r[y: h] = sum(min(a[y, i] * a[j, i] for i in range(w)) for j in range(h) if j != y)": (
            lambda a: ((a[:, None] * a).min(-1).values * (1 - torch.eye(h))).sum(1)
        ),
    }
    check("input a: f32[h, w]", cases, random(h, w))


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_gathers_samples_and_scatters(h, w):
    y, x = np.indices((h, w))

    def sampled(a, f):
        rows, columns = torch.tensor(y) + 5 * f[..., 0], torch.tensor(x) - 5 * f[..., 1]
        top, left = rows.floor().long().numpy(), columns.floor().long().numpy()
        down, across = rows - rows.floor(), columns - columns.floor()
        return torch.lerp(
            torch.lerp(at(a, top, left), at(a, top, left + 1), across),
            torch.lerp(at(a, top + 1, left), at(a, top + 1, left + 1), across),
            down,
        )

    def bins(f):
        return (f[..., 0] * 4 + 4).floor().long()

    cases = {
        "r[y: h, x: w] = sample(a, y + 5 * f[y, x, 0], x - 5 * f[y, x, 1])": sampled,
        "r = a[0][u8(floor(f[..., 0] * 4 + 4))] * f[..., 1]": lambda a, f: (
            at(a[0], bins(f).numpy()) * f[..., 1]
        ),
        "r[y: h, x: w] = f[y, x, a[y, x] > 0]": lambda a, f: torch.where(
            a > 0, f[..., 1], f[..., 0]
        ),
        "r[b: 8] += a[y, x] ** 2 * f[y, x, 1] at [floor(f[y, x, 0] * 4 + 4)] "
        "for y in range(h) for x in range(w)": lambda a, f: a.new_zeros(8).index_add(
            0, bins(f).ravel(), (a**2 * f[..., 1]).ravel()
        ),
    }
    check("input a: f32[h, w]\ninput f: f32[h, w, 2]", cases, random(h, w), random(h, w, 2, seed=2))


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_scans(h, w):
    def recurred(x, gain):
        rows = [x[0]]
        for i in range(1, len(x)):
            rows.append(x[i] + gain[i] * rows[-1])
        return torch.stack(rows)

    cases = {
        "r = cumsum(a * g, axis=1, reverse=true)": lambda a, g: (a * g).flip(1).cumsum(1).flip(1),
        "r = recur(a, g, axis=0)": recurred,
        "r = recur(a, g[0, 0], axis=1, reverse=true)": lambda a, g: recurred(
            a.flip(1).T, g[0, 0].expand(w)
        ).T.flip(1),
    }
    check("input a: f32[h, w]\ninput g: f32[h, w]", cases, random(h, w), random(h, w, seed=2))


@pytest.mark.parametrize("form", ["r = {}", "r[y: h, x: w] = {}"])
def test_functions(form):
    formula = (
        "sin(3 * A) * cos(B) + tan(A) + atan2(A, B) + tanh(2 * B) * sigmoid(A) + log2(2 + A)"
        " + cbrt(B) + hypot(A, B) + lerp(A, B, A) + (3 * A) % (B + 2) + floor(A) * sign(B)"
        " + detach(A) * B + A // 0.3 + select(A > 0, sqrt(A), B)"
    )
    index = "[y, x]" if "[" in form else ""

    def function(a, b):
        root = torch.where(a > 0, a.abs().sqrt(), b)
        return (
            (3 * a).sin() * b.cos() + a.tan() + a.atan2(b) + (2 * b).tanh() * a.sigmoid()
        ) + (
            (2 + a).log2() + b.sign() * b.abs() ** (1 / 3) + a.hypot(b) + a.lerp(b, a)
        ) + (3 * a) % (b + 2) + a.detach() * b + root  # fmt: skip

    lines = form.format(formula.replace("A", f"a{index}").replace("B", f"b{index}"))
    head = "input a: f32[h, w]\ninput b: f32[h, w]"
    check(head, {lines: function}, random(9, 40), random(9, 40, seed=2))


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_a_kernel_and_a_matrix_that_are_tensors(h, w):
    def warped(a, k):
        rows, columns = (torch.tensor(i).double() for i in np.indices((h, w)))
        matrix = torch.linalg.inv(torch.eye(3) + k * torch.tensor([[0.3], [0.3], [0.002]]))
        u, v, z = torch.einsum("ij,jyx->iyx", matrix, torch.stack([columns, rows, 0 * rows + 1]))
        grid = torch.stack([(2 * u / z + 1) / w - 1, (2 * v / z + 1) / h - 1], -1)
        return F.grid_sample(a, grid.expand(2, -1, -1, -1), align_corners=False)

    cases = {
        "r = convolve(a, k, border=constant, flip=false)": lambda a, k: F.conv2d(
            a, k.expand(3, 1, 3, 3), padding=1, groups=3
        ),
        "const one = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]\n"
        "r = warp_perspective(a, one + k * [[0.3], [0.3], [0.002]])": warped,
    }
    head = "layout nchw\ninput a: f32[n, 3, h, w]\ninput k: f32[3, 3]"
    check(head, cases, random(2, 3, h, w), random(3, 3, seed=3), tolerance=2e-4)


def test_only_the_gradients_that_are_asked_for_must_exist():
    a = random(4, 5)
    text = "input a: f32[h, w]\ninput b: f32[h, w]\noutput y = median(a, radius=1) * b"
    piped(text, a, a)
    files = [*saved([a, a, a]), "-o", "da.npy", "db.npy"]
    refusal = run("sylvite-gen", "run", "--grad", "given.syl", *files, status=1).stderr
    assert "d_a cannot be computed: line 3: median has no gradient" in refusal
