"""Translations for the exporter that is built on torch.export."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx_ir as ir
import onnxscript
from sylvite.torch._onnx.calls import Operator, entered, results_of
from sylvite.torch._onnx.values import TYPE_CODES, given
from sylvite.torch._onnx.writing import Graph, write

_TYPE_NAMES = {code: name for name, code in TYPE_CODES.items()}


def _typed(dtype: str, rank: int) -> Any:
    kind = ir.TensorType(ir.DataType(TYPE_CODES[dtype]))
    return ir.Value(type=kind, shape=ir.Shape([None] * rank))


class _Graph(Graph):
    # Every operator that is written has the same form in all later opsets.
    opset = 18

    def __init__(self, nodes: list[Any], inputs: tuple[Any, ...] = ()) -> None:
        self.nodes = nodes
        self.inputs = inputs

    def add(self, op: str, inputs: list[Any], attributes: dict[str, Any], results: int) -> Any:
        converted = {
            name: ir.tensor(one) if isinstance(one, np.ndarray) else one
            for name, one in attributes.items()
        }
        self.nodes.append(ir.node(op, inputs, converted, num_outputs=results))
        return self.nodes[-1].outputs

    def open_loop(self, dtype: str, rank: int) -> tuple[Graph, Any, Any]:
        index, goes_on, so_far = _typed("int64", 0), _typed("bool", 0), _typed(dtype, rank)
        return _Graph([], (index, goes_on, so_far)), index, so_far

    def close_loop(self, body: Any, inputs: list[Any], result: Any, keeps_all: bool) -> Any:
        _, goes_on, so_far = body.inputs
        outputs = []
        for value, like in [(goes_on, goes_on)] + [(result, so_far)] * (1 + keeps_all):
            outputs += body.add("Identity", [value], {}, 1)
            outputs[-1].type, outputs[-1].shape = like.type, like.shape.copy()
        graph = ir.Graph(body.inputs, outputs, nodes=body.nodes, name="body")
        return self.add("Loop", inputs, {"body": graph}, 1 + keeps_all)[-1]


def _argument(handle: Any, is_tensor: bool) -> Any:
    if isinstance(handle, list):
        return [_argument(one, is_tensor) for one in handle]
    if not isinstance(handle, ir.Value):
        return handle
    if not is_tensor:
        return given(handle, "int64").reshape()
    extents = [extent if isinstance(extent, int) else None for extent in handle.shape]
    return entered(handle, _TYPE_NAMES[handle.dtype], extents)


def translation(operator: Operator) -> Callable[..., Any]:
    declared = operator._schema.arguments
    holds_tensors = {one.name: "Tensor" in str(one.type) for one in declared}

    def translate(*positional: Any, **named: Any) -> Any:
        named.update(zip(holds_tensors, positional, strict=False))
        arguments = {name: _argument(one, holds_tensors[name]) for name, one in named.items()}
        results = results_of(operator, arguments)
        graph = _Graph(onnxscript.evaluator.default().nodes)
        handles = write(graph, results if isinstance(results, list) else [results])
        return handles if isinstance(results, list) else handles[0]

    translate.__name__ = operator._schema.name.replace("::", "_")
    return translate
