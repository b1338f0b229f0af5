"""PyTorch's operators as expressions, whichever exporter asks for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from sylvite._native import find_operator
from sylvite.torch._onnx.images import Tensor
from sylvite.torch._onnx.operators import TRANSLATIONS, called
from sylvite.torch._onnx.pipeline import outputs_of
from sylvite.torch._onnx.types import held
from sylvite.torch._onnx.values import Value, given

Operator: TypeAlias = Any  # An overload in torch.ops.sylvite.


def exported_operators() -> list[Operator]:
    names = [*TRANSLATIONS, "pipeline"]
    ops = torch.ops.sylvite
    return [getattr(ops, name).default for name in names if hasattr(ops, name)]


def entered(handle: Any, dtype: str, extents: Sequence[int | None]) -> Tensor:
    """A tensor of the model. An extent that is None is read when the model runs."""
    value = given(handle, dtype)
    shape = Value("Shape", "int64", value)
    sizes = [shape.take(0, axis) if one is None else one for axis, one in enumerate(extents)]
    return Tensor(value.to(held(dtype)), dtype, sizes)


def gives_list(operator: Operator) -> bool:
    return bool(operator._schema.name == "sylvite::pipeline")


def results_of(operator: Operator, arguments: dict[str, Any]) -> list[Tensor]:
    """Each result's value has its own type again."""
    name = operator._schema.name.removeprefix("sylvite::")
    if name == "pipeline":
        results = outputs_of(**arguments)
    else:
        tensors = [arguments.pop(key) for key in find_operator(name).required_inputs]
        results = [called(name, tensors, arguments)]
    return [result.holding(result.value.to(result.dtype)) for result in results]
