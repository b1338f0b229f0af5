"""Seeded random pipelines, with what each gives when it is run one operator at a time."""

import random
from dataclasses import dataclass

import numpy as np
from pipelines.random_definitions import FORMS
from programs import filtered, type_name

BORDERS = ["constant", "replicate", "reflect", "wrap"]


@dataclass
class Value:
    name: str
    channels: int


class RandomGraph:
    """Every value has the inputs' height and width, so that any two can meet."""

    def __init__(self, seed, dtype, steps, by_index=False):
        self.random = random.Random(seed)
        self.dtype = dtype
        self.layout = self.random.choice(["nhwc", "nhwc", "nchw"])
        self.channels = self.random.choice([1, 3, 3, 4, 5, 17])
        self.axes = (2, 3, 1) if self.layout == "nchw" else (1, 2, 3)
        depth = self.channels if self.random.random() < 0.7 else "c"
        sizes = self.ordered("n", "h", "w", depth)
        self.lines = [
            f"input {name}: {type_name(dtype)}[{', '.join(map(str, sizes))}]" for name in "ab"
        ]
        self.lines.append("param gain: f32 = 0.75")
        self.values = [Value("a", self.channels), Value("b", self.channels)]
        self.steps = []
        for _ in range(steps):
            kinds = [self.arithmetic, self.stencil, self.stencil, self.rearrange, self.detour]
            kinds += [lambda form=form: form(self) for form in FORMS * by_index]
            self.random.choice(kinds)()
        self.ends = [self.values[-1].name, self.random.choice(self.values[2:]).name]
        self.text = "\n".join(
            self.lines + [f"output y{i} = {name}" for i, name in enumerate(self.ends)]
        )

    def ordered(self, n, h, w, c):
        return (n, c, h, w) if self.layout == "nchw" else (n, h, w, c)

    def inputs(self, n, h, w):
        rng = np.random.default_rng(h * w)
        return [
            rng.uniform(-1, 1, self.ordered(n, h, w, self.channels)).astype(self.dtype)
            for _ in "ab"
        ]

    def step_by_step(self, a, b):
        known = {"a": a, "b": b}
        for name, operands, compute in self.steps:
            known[name] = compute(*(known[operand.name] for operand in operands)).astype(
                self.dtype, "C"
            )
        return [known[name] for name in self.ends]

    def recent(self):
        return self.random.choice(self.values[-2:])

    def add(self, text, operands, compute, channels=None):
        name = f"v{len(self.steps)}"
        self.lines.append(f"{name} = " + text.format(*(operand.name for operand in operands)))
        self.steps.append((name, operands, compute))
        self.values.append(Value(name, channels or operands[0].channels))

    def define(self, formula, operands, compute, extended=""):
        """`formula` gives the element at (m, y, x, k), and reads as A(m, y, x, k) and B(...).
        `compute` takes and gives arrays with channels last."""
        name = f"v{len(self.steps)}"
        indices = self.ordered("m: n", "y: h", "x: w", f"k: {operands[0].channels}")
        for letter, operand in zip("AB", operands, strict=False):
            at = ", ".join(self.ordered("m", "y", "x", "k"))
            tensor = f"extend({operand.name}{extended})"
            self.lines.append(f"def {letter}(m, y, x, k) = {tensor}[{at}]")
        self.lines.append(f"{name}[{', '.join(indices)}] {formula}")
        order = (0, *self.axes)
        self.steps.append(
            (
                name,
                operands,
                lambda *arrays: compute(
                    *(np.float64(a).transpose(order) for a in arrays)
                ).transpose(np.argsort(order)),
            )
        )
        self.values.append(Value(name, operands[0].channels))

    def chain(self, calls, operands=None, channels=None):
        operands = operands or [self.recent()]
        chain = " | ".join(
            f"{call[:-1]}{', ' * (call[-2] != '(')}layout={self.layout})" for call in calls
        )
        text = chain.replace("(", "(" + "{}, " * len(operands), 1)
        self.add(text, operands, lambda *arrays: filtered(chain, *arrays, device="cpu"), channels)

    def like(self, value):
        return self.random.choice(
            [other for other in self.values if other.channels == value.channels]
        )

    def arithmetic(self):
        first = self.recent()
        text, compute = self.random.choice(
            [
                ("{} * gain - {}", lambda x, y: x * 0.75 - y),
                ("{} / (1 + {} ** 2)", lambda x, y: x / (1 + y**2)),
                ("max({}, {} - 0.1)", lambda x, y: np.maximum(x, y - 0.1)),
                (
                    "clamp({}, -0.51, 0.49) * abs({} + 0.01)",
                    lambda x, y: np.clip(x, -0.51, 0.49) * abs(y + 0.01),
                ),
                (
                    "select({0} > 0.01, {0} - 0.01, 0) + exp(-{1} * {1})",
                    lambda x, y: np.maximum(x - 0.01, 0) + np.exp(-y * y),
                ),
                (
                    "log(2 + sqrt(1 + {0} * {0})) + {1}",
                    lambda x, y: np.log(2 + np.sqrt(1 + x * x)) + y,
                ),
            ]
        )
        self.add(text, [first, self.like(first)], compute)

    def stencil(self):
        pick = self.random.choice
        border = f"border={pick(BORDERS)}"
        window = f"kernel=[{pick([1, 2, 3])}, {pick([2, 3, 5])}], stride=1, padding=same"
        self.chain(
            [
                pick(
                    [
                        f"gaussian_blur(sigma={pick([0.5, 1, 3])}, {border})",
                        f"box_blur(radius={pick([1, 2, 6])}, {border})",
                        f"convolve(kernel=[[0.1, -0.3], [0.5, 0.2], [0, 0.25]], {border})",
                        f"convolve(row=[0.5, -0.25, 0.125, 0.25], "
                        f"column=[0.75, 0.25], flip=false, {border})",
                        f"sobel(output={pick(['dx', 'dy'])}, {border})",
                        f"harris(window={pick([2, 3])})",
                        f"max_pool({window})",
                        f"avg_pool({window}, count_include_pad={pick(['true', 'false'])})",
                        "normalize(mean=0.25, std=2)",
                    ]
                )
            ]
        )

    def rearrange(self):
        first = self.recent()
        rows, columns, depth = self.axes
        kind = self.random.randrange(5)

        def along(axis, entry):
            return "[" + ":, " * axis + entry + "]"

        if kind == 0:
            axis = self.random.choice(self.axes)
            self.add("{}" + along(axis, "::-1"), [first], lambda x: np.flip(x, axis))
        elif kind == 1:
            self.add(
                "{} * {}" + along(depth, "-1:"),
                [first, self.recent()],
                lambda x, y: x * np.take(y, [-1], depth),
            )
        elif kind == 2:
            text = f"concat({{}}, {{}}{along(depth, ':1')}, axis={depth})"
            self.add(
                text,
                [first, self.recent()],
                lambda x, y: np.concatenate([x, np.take(y, [0], depth)], depth),
                first.channels + 1,
            )
        elif kind == 3:
            weights = np.linspace(0.5, 1, first.channels).reshape(self.ordered(1, 1, 1, -1)[1:])
            self.add(f"{{}} * {weights.tolist()}", [first], lambda x: x * weights)
        else:
            axis = self.random.choice([rows, columns])
            self.add(
                "{0} - {0}" + along(axis, ":1") + " / 2",
                [first],
                lambda x: x - np.take(x, [0], axis) / 2,
            )

    def detour(self):
        """Changes the size and changes it back."""
        pick = self.random.choice
        first = self.recent()
        name = pick(["nearest", "bilinear", "bicubic", "lanczos", "area"])
        method = f"method={name}, antialias={pick(['true', 'false'])}"
        calls = pick(
            [
                [
                    f"pad(pads=[2, 0, 19, 3], border={pick(BORDERS)}, value=0.5)",
                    "crop(top=1, bottom=1, left=20, right=2)",
                ],
                ["pad_same(kernel=[3, 2])", "avg_pool(kernel=[3, 2], stride=1)"],
                [
                    f"resize(scale=2, {method})",
                    f"{pick(['max', 'avg'])}_pool(kernel=3, stride=2, padding=same)",
                ],
                [f"resize(scale=3, {method})", f"resize(scale=1/3, {method})"],
                [
                    "resize(scale=2)",
                    "space_to_batch(block=2)",
                    "box_blur(radius=1)",
                    "batch_to_space(block=2)",
                    "avg_pool(kernel=2)",
                ],
                [
                    "integral_image()",
                    "normalize(std=1000)",
                    "crop(top=1, left=1)",
                ],
                ["correlation(max_displacement=1, pad=1)"],
                ["gray()"] if first.channels <= 4 else ["sobel(output=dx)"],
            ]
        )
        if calls[0].startswith("correlation"):
            self.chain(calls, [first, self.like(first)], 9)
        else:
            self.chain(calls, [first], 1 if calls == ["gray()"] else None)
