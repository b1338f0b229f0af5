"""A compiled pipeline as expressions, from the graph that apps/python/graph_json.cpp writes."""

from __future__ import annotations

import functools
import json
from typing import Any

import numpy as np
from sylvite._jit import ask_compiler
from sylvite.torch._onnx.definitions import Definition, number
from sylvite.torch._onnx.functions import applied
from sylvite.torch._onnx.geometry import reversed_along
from sylvite.torch._onnx.images import NotExpressible, Tensor
from sylvite.torch._onnx.operators import translated
from sylvite.torch._onnx.types import held, limits, named
from sylvite.torch._onnx.values import Size, Value, as_value, concat, constant, loop, sizes_from

Node = dict[str, Any]

# In the message of a check, a formula's index between two of these stands for its value.
_FORMULA_MARK = "\x01"


@functools.lru_cache(maxsize=16)
def _graph_of(text: str) -> Any:
    return json.loads(ask_compiler(text, "graph"))


def _of_rank(tensor: Tensor, rank: int) -> Value:
    return tensor.value.unsqueeze(*range(rank - len(tensor.shape)))


def _constant(node: Node, dtype: str, shape: list[Size]) -> Value:
    values = [float(one) for one in node["values"]]
    if "float" not in dtype:
        values = [min(int(one), limits(dtype)[1]) for one in values]
    extents = [size for size in shape if isinstance(size, int)]
    return (
        constant(np.array(values, object).reshape(extents), held(dtype)).to(dtype).to(held(dtype))
    )


def _view(node: Node, source: Tensor, shape: list[Size], sizes: list[Size]) -> Value:
    x = source.value
    kept: list[int] = []
    for axis, cut in reversed(list(enumerate(node["slices"]))):
        start, step, extent = sizes[cut["start"]], cut["step"], source.shape[axis]
        if cut["axis"] < 0:
            x = x.take(axis, start)
            continue
        kept.insert(0, cut["axis"])
        if step < 0:
            x, start = reversed_along(x, axis), extent - 1 - start
        if (start, abs(step), shape[cut["axis"]]) != (0, 1, extent):
            x = x.run(axis, start, shape[cut["axis"]], abs(step))
    x = x.transpose(*map(kept.index, sorted(kept)))
    added = [axis for axis in range(len(shape)) if axis not in kept]
    x = x.unsqueeze(*added)
    return x if all(shape[axis] == 1 for axis in added) else x.expand(*shape)


def _scan(node: Node, operands: list[Tensor], dtype: str, shape: list[Size]) -> Value:
    axis, rank = node["axis"], len(shape)
    x, *gains = (_of_rank(one, rank).to(held(dtype)).expand(*shape) for one in operands)
    if not gains:
        return x.apply("CumSum", as_value(axis), reverse=int(node["is_reversed"]))
    order = [axis, *(other for other in range(rank) if other != axis)]
    flips = [0] if node["is_reversed"] else []
    x, gain = (reversed_along(one.transpose(*order), *flips) for one in (x, gains[0]))

    def step(i: Value, so_far: Value) -> Value:
        return x.take(0, i) + gain.take(0, i) * so_far

    rest = [shape[other] for other in order[1:]]
    steps = loop(shape[axis], x.like(0), rest, step, keeps_all=True)
    return reversed_along(steps, *flips).transpose(*map(order.index, range(rank)))


class _Pipeline:
    def __init__(self, graph: Any, inputs: list[Tensor], params: list[Any]) -> None:
        self._sizes = sizes_from(graph["formulas"], [one.shape for one in inputs], params)
        self._inputs = {
            port["node"]: one for port, one in zip(graph["inputs"], inputs, strict=True)
        }
        self._params = {
            port["node"]: one for port, one in zip(graph["params"], params, strict=True)
        }
        self._nodes: list[Node] = graph["nodes"]
        self.tensors: list[Tensor] = []
        self._check(graph)

    def _check(self, graph: Any) -> None:
        """Refuses what a call would, as far as that is known before the model runs."""
        for port in graph["inputs"]:
            name, given, node = port["name"], self._inputs[port["node"]], self._nodes[port["node"]]
            if given.dtype != named(node["type"]):
                raise ValueError(f"{name} is {given.dtype}, but must be {named(node['type'])}")
            for axis, (own, formula) in enumerate(zip(given.shape, node["shape"], strict=True)):
                wanted = self._sizes[formula]
                if isinstance(own, int) and isinstance(wanted, int) and own != wanted:
                    raise ValueError(
                        f"axis {axis} of {name} has {own} elements, but must have {wanted}"
                    )
        for port in graph["params"]:
            value, (low, high) = self._params[port["node"]], map(float, port["range"])
            if not isinstance(value, Value) and (value < low or value > high):
                raise ValueError(f"{port['name']} is {value}, but must be from {low} to {high}")
        for check in graph["checks"]:
            if self._sizes[check["formula"]] == 0:
                words = check["message"].split(_FORMULA_MARK)
                sizes = [self._sizes[int(formula)] for formula in words[1::2]]
                words[1::2] = ["?" if isinstance(size, Value) else str(size) for size in sizes]
                raise ValueError("".join(words))

    def add(self, node: Node) -> None:
        dtype, shape = named(node["type"]), [self._sizes[extent] for extent in node["shape"]]
        self.tensors.append(Tensor(self._value(node, dtype, shape), dtype, shape))

    def _argument(self, described: Any) -> Any:
        if not isinstance(described, dict):
            return described
        if "param" in described:
            node = described["param"]
            return np.array(self._params[node], named(self._nodes[node]["type"])).item()
        if "sizes" in described:
            return [self._sizes[formula] for formula in described["sizes"]]
        if "reals" in described:
            return np.reshape(described["reals"], (described["rows"], -1))
        return float(described["real"])

    def _value(self, node: Node, dtype: str, shape: list[Size]) -> Value:
        operation, operands = node["operation"], [self.tensors[i] for i in node["operands"]]
        if node["is_elementwise"]:
            values = [_of_rank(one, len(shape)) for one in operands]
            return applied(operation, values, operands[-1].dtype, dtype, len(shape))
        if call := node.get("call"):
            arguments = {name: self._argument(one) for name, one in call["arguments"].items()}
            derived = {name: self._sizes[formula] for name, formula in call["derived"].items()}
            return translated(operation, operands, arguments, derived, dtype, shape)
        match operation:
            case "input":
                return self._inputs[len(self.tensors)].value
            case "param":
                given = self._params[len(self.tensors)]
                return given.to(held(dtype)) if isinstance(given, Value) else number(given, dtype)
            case "constant":
                return _constant(node, dtype, shape)
            case "view":
                return _view(node, operands[0], shape, self._sizes)
            case "concat":
                return concat(node["axis"], [one.value for one in operands])
            case "scan":
                return _scan(node, operands, dtype, shape)
            case "definition":
                return Definition(node["definition"], operands, self._sizes).elements(dtype)
            case "accumulation":
                return Definition(node["definition"], operands, self._sizes).scattered(dtype)
        raise NotExpressible(f"{operation} has no translation to standard operators")


def outputs_of(
    inputs: list[Tensor], text: str, params: list[float], sizes: list[Size] | None = None
) -> list[Tensor]:
    """It takes the arguments of sylvite::pipeline, where the params that are sizes come apart."""
    graph = _graph_of(text)
    numbers, extents = iter(params), iter(sizes or ())
    values = [next(extents if port["is_size"] else numbers) for port in graph["params"]]
    pipeline = _Pipeline(graph, inputs, values)
    for node in graph["nodes"]:
        try:
            pipeline.add(node)
        except NotExpressible as error:
            raise NotExpressible(
                f"{node['place']}: cannot export to ONNX: {error}\n"
                f"{node['line']:>4} | {node['text']}{node['calls']}"
            ) from None
    return [pipeline.tensors[port["node"]] for port in graph["outputs"]]
