"""Writes expressions into an exporter's graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sylvite.torch._onnx.values import Value


class Graph(ABC):
    """A graph of one of PyTorch's exporters. Its own objects for values are called handles."""

    opset: int

    @abstractmethod
    def add(self, op: str, inputs: list[Any], attributes: dict[str, Any], results: int) -> Any:
        """Appends a node, and gives the list of its results."""

    @abstractmethod
    def open_loop(self, inputs: list[Any], dtype: str, rank: int, keeps_all: bool) -> Body:
        """Starts a Loop that carries one tensor, of this type and rank."""


class Body(NamedTuple):
    """The body of a Loop."""

    graph: Graph
    iteration: Any
    so_far: Any
    # It takes the next value of `so_far`, and gives the Loop's last result or all of them.
    close: Callable[[Any], Any]


def _needed(results: Sequence[Value]) -> list[Value]:
    found, waiting = set(results), list(results)
    while waiting:
        new = set(waiting.pop().inputs) - found
        found |= new
        waiting += new
    return sorted(found, key=lambda value: value.serial)


def _key(attribute: Any) -> Any:
    if isinstance(attribute, np.ndarray):
        return attribute.dtype, attribute.shape, attribute.tobytes()
    return attribute


class _Writer:
    def __init__(self, results: Sequence[Value]) -> None:
        self.handles: dict[Value, Any] = {}
        self._written: dict[Any, Any] = {}
        # Each value lies in the innermost loop that changes it, which has the highest number.
        self._by_loop: dict[int, list[Value]] = defaultdict(list)
        for value in _needed(results):
            self._by_loop[max(value.loops, default=-1)].append(value)

    def write(self, graph: Graph, loop: int = -1) -> None:
        for value in self._by_loop[loop]:
            if value.op == "given":
                self.handles[value] = value.attributes["handle"]
            elif value.op == "Loop":
                self.handles[value] = self._loop(graph, value)
            elif value not in self.handles:
                inputs = [self.handles[one] for one in value.inputs]
                self.handles[value] = self._node(graph, loop, value.op, inputs, value.attributes)

    def _node(
        self, graph: Graph, loop: int, op: str, inputs: list[Any], attributes: dict[str, Any]
    ) -> Any:
        # A reduction's axes were an attribute before they became an input.
        if "axes" in attributes and (op == "ReduceSum" or graph.opset >= 18):
            attributes = dict(attributes)
            axes = {"value": np.array(attributes.pop("axes"), "int64")}
            inputs = [*inputs, self._node(graph, loop, "Constant", [], axes)]
        key = loop, op, *map(id, inputs), *((name, _key(one)) for name, one in attributes.items())
        if key not in self._written:
            self._written[key] = graph.add(op, inputs, attributes, 2 if op == "TopK" else 1)[0]
        return self._written[key]

    def _loop(self, graph: Graph, value: Value) -> Any:
        *outer, index, so_far, result = value.inputs
        inputs = [self.handles[one] for one in outer]
        rank, keeps_all = value.attributes["rank"], value.attributes["keeps_all"]
        body = graph.open_loop(inputs, value.dtype, rank, keeps_all)
        self.handles[index], self.handles[so_far] = body.iteration, body.so_far
        self.write(body.graph, value.attributes["number"])
        return body.close(self.handles[result])


def write(graph: Graph, results: Sequence[Value]) -> list[Any]:
    """Gives a new handle for each result, since the exporter renames them."""
    writer = _Writer(results)
    writer.write(graph)
    return [graph.add("Identity", [writer.handles[result]], {}, 1)[0] for result in results]
