"""The steps of a random graph that are definitions, reductions, scans and scatters.

Each is continuous in its operands, so that rounding in an earlier step cannot flip a result.
"""

import numpy as np
from programs import type_name

PAD_MODES = {"replicate": "edge", "reflect": "reflect", "wrap": "wrap", "constant": "edge"}


def reader(array, border):
    """Reads an array of [n, h, w, c] at any indices."""

    def read(*indices):
        places, inside = [], True
        for index, extent in zip(indices, array.shape, strict=True):
            far = int(np.abs(index).max()) + 1
            places.append(np.pad(np.arange(extent), far, PAD_MODES[border])[index + far])
            inside = inside & (places[-1] == index)
        return array[tuple(places)] * (inside | (border != "constant"))

    return read


def by_formula(graph, formula, operands=None):
    """`formula` is both text and Python, but for the names that it calls."""
    border = graph.random.choice(list(PAD_MODES))

    def compute(*arrays):
        names = dict(zip("myxk", np.indices(arrays[0].shape), strict=True))
        names |= dict(zip("nhw", arrays[0].shape, strict=False))
        names |= {"AB"[i]: reader(array, border) for i, array in enumerate(arrays)}
        names |= {
            "max": lambda terms: np.max(list(terms), 0),
            "mean": lambda terms: np.mean(list(terms), 0),
            "select": np.where,
            "tanh": np.tanh,
        }
        return eval(formula, names)

    graph.define(f"= {formula}", operands or [graph.recent()], compute, f", border={border}")


def window(graph):
    pick = graph.random.choice
    rows, columns = (f"range({pick([-4, -1, 0])}, {pick([1, 2, 7])})" for _ in "yx")
    first = graph.recent()
    term = pick(
        ["A(m, y + j, x + i, k)", "A(m, y - j, x + i, k) * B(m, y, x - i, k) * (i + 2) / 9"]
    )
    formula = f"{pick(['mean', 'max'])}({term} for j in {rows} for i in {columns})"
    by_formula(graph, formula, [first, graph.like(first)])


def rearrangement(graph):
    def index(own, extent):
        return graph.random.choice(
            [own] * 4
            + [f"{own} + 3", f"2 * {own} - 1", f"({own} + 1) // 2", f"{extent} - 1 - {own}"]
            + [f"{own} // 3 * 3", f"{own} + y % 2", f"{own} * {own} % 7", f"{own} - {extent} // 2"]
        )

    reads = [
        f"A({index('m', 'n')}, {index('y', 'h')}, {index('x', 'w')}, {index('k', '3')})"
        for _ in range(2)
    ]
    join = graph.random.choice(["{} - tanh({}) / 2", "select(x % 2 == y % 2, {}, {})"])
    by_formula(graph, join.format(*reads))


def lookup(graph):
    """It looks up an input, which nothing has rounded."""
    graph.lines.append(f"table[i: 300] = sin({type_name(graph.dtype)}(i))")
    graph.define(
        "= table[floor(128 * B(m, y, x, k)) + 100] / 2",
        [graph.values[0]] * 2,
        lambda a, b: np.sin(np.clip(np.floor(128 * b) + 100, 0, 299)) / 2,
    )


def reduction(graph):
    name = graph.random.choice(["mean", "max", "min"])
    axes = tuple(sorted(graph.random.sample(range(4), graph.random.randint(1, 4))))
    text = f"{{0}} - {name}({{0}}, axis={list(axes)}, keepdims=true) / 2"
    graph.add(
        text, [graph.recent()], lambda x: x - getattr(np.float64(x), name)(axes, keepdims=True) / 2
    )


def scan(graph):
    axis, reverse = graph.random.randrange(4), graph.random.random() < 0.5
    first = graph.recent()

    def compute(x, gain):
        x, gain = np.moveaxis(x, axis, 0).copy(), np.moveaxis(np.tanh(gain) / 2, axis, 0)
        last = 0
        for i in range(len(x))[:: -1 if reverse else 1]:
            x[i] = last = x[i] + gain[i] * last
        return np.moveaxis(x, 0, axis)

    text = f"recur({{}}, tanh({{}}) / 2, axis={axis}, reverse={str(reverse).lower()})"
    graph.add(text, [first, graph.like(first)], compute)


def scatter(graph):
    row = graph.random.choice(["v", "v // 2", "v - 1", "(v + u) % h"])
    column = graph.random.choice(["u", "2 * u", "u * 7 % w"])

    def compute(a):
        m, v, u, k = np.indices(a.shape)
        h, w = a.shape[1:3]
        y, x = (eval(index, {"v": v, "u": u, "h": h, "w": w}) for index in (row, column))
        total, kept = np.zeros(a.shape), (y >= 0) & (x < w)
        np.add.at(total, (m[kept], y[kept], x[kept], k[kept]), a[kept] / 4)
        return total

    target = ", ".join(graph.ordered("m", row, column, "k"))
    loops = "for v in range(h) for u in range(w)"
    graph.define(f"+= A(m, v, u, k) / 4 at [{target}] {loops}", [graph.recent()], compute)


FORMS = [window, window, rearrangement, rearrangement, lookup, reduction, scan, scatter]
