"""Writes expressions into an exporter's graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from sylvite.torch._onnx.values import Value


class Graph(ABC):
    """A graph of one of PyTorch's exporters. Its own objects for values are called handles."""

    opset: int

    @abstractmethod
    def add(self, op: str, inputs: list[Any], attributes: dict[str, Any], results: int) -> Any:
        """Appends a node, and gives the list of its results."""

    @abstractmethod
    def open_loop(self, dtype: str, rank: int) -> tuple[Graph, Any, Any]:
        """Gives a graph for the body of a loop, its index, and the value that it carries."""

    @abstractmethod
    def close_loop(self, body: Any, inputs: list[Any], result: Any, keeps_all: bool) -> Any:
        """Appends the loop, and gives its last result or all of them."""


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
        body, self.handles[index], self.handles[so_far] = graph.open_loop(
            value.dtype, value.attributes["rank"]
        )
        self.write(body, value.attributes["number"])
        inputs = [self.handles[one] for one in outer]
        return graph.close_loop(body, inputs, self.handles[result], value.attributes["keeps_all"])


def write(graph: Graph, results: Sequence[Value]) -> list[Any]:
    """Gives a new handle for each result, since the exporter renames them."""
    writer = _Writer(results)
    writer.write(graph)
    return [graph.add("Identity", [writer.handles[result]], {}, 1)[0] for result in results]
