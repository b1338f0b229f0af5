"""Translations for the older exporter, which traces a model with TorchScript."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
import torch
from sylvite.torch._onnx.calls import Operator, entered, gives_list, results_of
from sylvite.torch._onnx.writing import Body, Graph, write

_FIRST_OPSET = 16


class _Graph(Graph):
    def __init__(self, context: Any) -> None:
        self.context = context
        self.opset = context.opset

    def add(self, op: str, inputs: list[Any], attributes: dict[str, Any], results: int) -> Any:
        typed = {}
        for name, one in attributes.items():
            if isinstance(one, np.ndarray):
                typed[f"{name}_t"] = torch.tensor(one)
            else:
                typed[f"{name}_{'s' if isinstance(one, str) else 'i'}"] = one
        made = self.context.op(op, *inputs, outputs=results, **typed)
        return made if results > 1 else [made]

    def open_loop(self, inputs: list[Any], dtype: str, rank: int, keeps_all: bool) -> Body:
        node = self.context.block.addNode("onnx::Loop", inputs)
        if keeps_all:
            node.addOutput()
        block = node.addBlock()
        kinds = [("int64", 0), ("bool", 0), (dtype, rank)]
        index, goes_on, so_far = (block.addInputToBlock().setType(_type(*one)) for one in kinds)
        body = _Graph(dataclasses.replace(self.context, block=block))

        def close(result: Any) -> Any:
            for value, like in [(goes_on, goes_on)] + [(result, so_far)] * (1 + keeps_all):
                block.registerOutput(body.context.op("Identity", value).setType(like.type()))
            return list(node.outputs())[-1].setType(_type(dtype, rank + keeps_all))

        return Body(body, index, so_far, close)


def _type(dtype: str, rank: int) -> Any:
    example = torch.empty((), dtype=getattr(torch, dtype))
    return torch._C.TensorType.create_from_tensor(example).with_sizes([None] * rank)


def _argument(handle: Any, traced: Any, declared: Any) -> Any:
    """`traced` is the same value in the trace, which knows its rank even where ONNX does not."""
    node = handle.node()
    if node.kind() == "prim::ListConstruct":
        pairs = zip(node.inputs(), traced.node().inputs(), strict=True)
        return [_argument(*pair, declared) for pair in pairs]
    if "Tensor" in str(declared.type):
        # A trace has the example's sizes, but does not say which of them may change.
        kind = traced.type()
        return entered(handle, str(kind.dtype()).removeprefix("torch."), [None] * kind.dim())
    if node.mustBeNone():
        return None
    if node.kind() not in ("onnx::Constant", "prim::Constant"):
        raise ValueError(f"{declared.name} follows from a tensor or its size, but must be constant")
    value = getattr(node, node.kindOf("value"))("value")
    return value.tolist() if isinstance(value, torch.Tensor) else value


def register(operator: Operator) -> None:
    name = operator._schema.name

    def translate(context: Any, *handles: Any) -> Any:
        if context.opset < _FIRST_OPSET:
            raise ValueError(
                f"opset_version is {context.opset}, but {name} needs at least {_FIRST_OPSET}"
            )
        traced = context.original_node
        given = zip(handles, traced.inputs(), operator._schema.arguments, strict=True)
        results = results_of(operator, {one[-1].name: _argument(*one) for one in given})
        written = write(_Graph(context), [result.value for result in results])
        for handle, result in zip(written, results, strict=True):
            handle.setType(_type(result.dtype, len(result.shape)))
        return context.op("prim::ListConstruct", *written) if gives_list(operator) else written[0]

    torch.onnx.register_custom_op_symbolic(name, translate, 9)
