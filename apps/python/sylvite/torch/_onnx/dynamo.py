"""Translations for the exporter that is built on torch.export."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx_ir as ir
import onnxscript
from sylvite.torch._onnx.calls import Operator, entered, gives_list, results_of
from sylvite.torch._onnx.values import TYPE_CODES, given
from sylvite.torch._onnx.writing import Body, Graph, write

_TYPE_NAMES = {code: name for name, code in TYPE_CODES.items()}
_serials = itertools.count()


def _typed(dtype: str, rank: int) -> Any:
    kind = ir.TensorType(ir.DataType(TYPE_CODES[dtype]))
    return ir.Value(type=kind, shape=ir.Shape([None] * rank))


class DynamoGraph(Graph):
    # Every operator that is written has the same form in all later opsets.
    opset = 18

    def __init__(self, nodes: list[Any]) -> None:
        self.nodes = nodes

    def add(self, op: str, inputs: list[Any], attributes: dict[str, Any], results: int) -> Any:
        converted = {
            name: ir.tensor(one) if isinstance(one, np.ndarray) else one
            for name, one in attributes.items()
        }
        self.nodes.append(ir.node(op, inputs, converted, num_outputs=results))
        return self.nodes[-1].outputs

    def open_loop(self, inputs: list[Any], dtype: str, rank: int, keeps_all: bool) -> Body:
        index, goes_on, so_far = _typed("int64", 0), _typed("bool", 0), _typed(dtype, rank)
        body = DynamoGraph([])

        def close(result: Any) -> Any:
            outputs = []
            for value, like in [(goes_on, goes_on)] + [(result, so_far)] * (1 + keeps_all):
                outputs += body.add("Identity", [value], {}, 1)
                outputs[-1].type, outputs[-1].shape = like.type, like.shape.copy()
            # Left to itself, the body would reuse the names of the graph around it.
            made = [value for node in body.nodes for value in node.outputs]
            for value in (index, goes_on, so_far, *made):
                value.name = f"in_loop_{next(_serials)}"
            graph = ir.Graph([index, goes_on, so_far], outputs, nodes=body.nodes, name="body")
            return self.add("Loop", inputs, {"body": graph}, 1 + keeps_all)[-1]

        return Body(body, index, so_far, close)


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
        graph = DynamoGraph(onnxscript.evaluator.default().nodes)
        handles = write(graph, [result.value for result in results])
        return handles if gives_list(operator) else handles[0]

    translate.__name__ = operator._schema.name.replace("::", "_")
    return translate
