"""Gives PyTorch each operator whose description has a gradient rule, and follows that rule."""

from __future__ import annotations

from typing import Any

import torch
from sylvite._native import UPSTREAM, GradientCall, Operator, catalogue, find_operator
from sylvite.torch._library import Tensors, autocast_to_float32, keywords_of, ops, register

# Long sums lose too much in half floats. These give float32 under autocast, or always.
_FLOAT32_UNDER_AUTOCAST = {
    "correlation",
    "spatial_correlation",
    "stereo_volume",
    "correlation_lookup",
}
_ALWAYS_FLOAT32 = {"integral_image"}


class _Call:
    """One call of a backward pass."""

    def __init__(self, call: GradientCall) -> None:
        self.name = call.op
        self.operands = call.operands
        self.with_respect_to = call.with_respect_to
        self._words = dict(call.words)
        renamed = dict(call.renamed)
        self._sources = {key: renamed.get(key, key) for key in keywords_of(find_operator(call.op))}

    def __call__(self, tensors: Tensors, needed: set[str], arguments: dict[str, Any]) -> Tensors:
        given = {key: arguments.get(source) for key, source in self._sources.items()} | self._words
        if not needed.issuperset(self.with_respect_to):
            given["wanted"] = [name in needed for name in self.with_respect_to]
        found = getattr(ops, self.name)(*(tensors[name] for name in self.operands), **given)
        results = found if isinstance(found, tuple) else (found,)
        named = zip(self.with_respect_to, results, strict=True)
        return {name: result for name, result in named if name in needed}


class _Backward:
    def __init__(self, operator: Operator) -> None:
        rule = operator.gradient
        self.calls = [_Call(call) for call in rule.calls]
        self._name = operator.name
        self._squaring_flag = rule.squaring_flag
        self._coordinates = rule.coordinates
        read = {operand for call in self.calls for operand in call.operands}
        reads_all = bool(rule.squaring_flag or rule.coordinates)
        self.saved = [name for name in operator.required_inputs if reads_all or name in read]

    def __call__(
        self, dy: torch.Tensor, saved: Tensors, needed: set[str], arguments: dict[str, Any]
    ) -> Tensors:
        gradients: Tensors = {}
        for call in self.calls:
            if needed.intersection(call.with_respect_to):
                gradients |= call(saved | {UPSTREAM: dy}, needed, arguments)
        if arguments.get(self._squaring_flag):
            gradients = {name: 2 * saved[name] * dx for name, dx in gradients.items()}
        if self._coordinates in needed:
            gradients[self._coordinates] = self._for_coordinates(dy, saved, arguments)
        return gradients

    def _for_coordinates(
        self, dy: torch.Tensor, saved: Tensors, arguments: dict[str, Any]
    ) -> torch.Tensor:
        """Along each axis, the slope within a cell is the difference between the cell's ends."""
        channels = 1 if arguments["layout"] == "nchw" else -1
        dtype = torch.promote_types(saved[self._coordinates].dtype, torch.float32)
        wide = {name: tensor.to(dtype) for name, tensor in saved.items()}
        axes = wide[self._coordinates].unbind(channels)

        def moved(axis: int, position: torch.Tensor) -> torch.Tensor:
            coordinates = torch.stack([*axes[:axis], position, *axes[axis + 1 :]], channels)
            inputs = wide | {self._coordinates: coordinates}
            result: torch.Tensor = getattr(ops, self._name)(*inputs.values(), **arguments)
            return result

        def slope(axis: int) -> torch.Tensor:
            start = axes[axis].floor()
            return (dy * (moved(axis, start + 1) - moved(axis, start))).sum(channels)

        return torch.stack([slope(axis) for axis in range(len(axes))], channels)


def _register_all() -> None:
    passes = {op.name: _Backward(op) for op in catalogue() if op.gradient.calls}
    called = {call.name for backward in passes.values() for call in backward.calls}
    for name in sorted(called - passes.keys()):
        register(name)
    for name, backward in passes.items():
        register(name, backward, rounds=name not in _ALWAYS_FLOAT32)
    for name in sorted(_FLOAT32_UNDER_AUTOCAST):
        autocast_to_float32(name)


_register_all()
