"""Translations for the older exporter, which traces a model with TorchScript."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from sylvite.torch._onnx.calls import Operator, entered, results_of
from sylvite.torch._onnx.images import NotExpressible
from sylvite.torch._onnx.values import given
from sylvite.torch._onnx.writing import Graph, write

_FIRST_OPSET = 16


class _Graph(Graph):
    def __init__(self, context: Any) -> None:
        self._context = context
        self.opset = context.opset

    def add(self, op: str, inputs: list[Any], attributes: dict[str, Any], results: int) -> Any:
        typed = {}
        for name, one in attributes.items():
            if isinstance(one, np.ndarray):
                typed[f"{name}_t"] = torch.tensor(one)
            else:
                typed[f"{name}_{'s' if isinstance(one, str) else 'i'}"] = one
        made = self._context.op(op, *inputs, outputs=results, **typed)
        return made if results > 1 else [made]

    def open_loop(self, dtype: str, rank: int) -> tuple[Graph, Any, Any]:
        raise NotExpressible("this pipeline needs ONNX's Loop, so export it with dynamo=True")

    def close_loop(self, body: Any, inputs: list[Any], result: Any, keeps_all: bool) -> Any:
        raise AssertionError("no loop is ever opened")


def _tensor(handle: Any) -> Any:
    """A trace has the example's sizes, but does not say which of them may change."""
    kind = handle.type()
    if kind.dim() is None or kind.dtype() is None:
        raise NotExpressible(
            "the trace has lost a tensor's rank or type, so export with dynamo=True"
        )
    return entered(handle, str(kind.dtype()).removeprefix("torch."), [None] * kind.dim())


def _argument(handle: Any, is_tensor: bool) -> Any:
    node = handle.node()
    if node.kind() == "prim::ListConstruct":
        return [_argument(one, is_tensor) for one in node.inputs()]
    if is_tensor:
        return _tensor(handle)
    if node.mustBeNone():
        return None
    if node.kind() not in ("onnx::Constant", "prim::Constant"):
        return given(handle, "int64").reshape()
    value = getattr(node, node.kindOf("value"))("value")
    return value.tolist() if isinstance(value, torch.Tensor) else value


def register(operator: Operator) -> None:
    name = operator._schema.name

    def translate(context: Any, *handles: Any) -> Any:
        if context.opset < _FIRST_OPSET:
            raise ValueError(
                f"opset_version is {context.opset}, but {name} needs at least {_FIRST_OPSET}"
            )
        arguments = {
            declared.name: _argument(handle, "Tensor" in str(declared.type))
            for declared, handle in zip(operator._schema.arguments, handles, strict=True)
        }
        results = results_of(operator, arguments)
        if isinstance(results, list):
            return context.op("prim::ListConstruct", *write(_Graph(context), results))
        [handle] = write(_Graph(context), [results])
        traced = context.original_node.output().type()
        return handle.setType(traced.with_sizes([None] * traced.dim()))

    torch.onnx.register_custom_op_symbolic(name, translate, 9)
