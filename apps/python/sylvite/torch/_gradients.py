"""Gives PyTorch each operator whose description has a gradient rule, and follows that rule."""

from __future__ import annotations

from itertools import compress
from typing import Any

import torch
from sylvite._native import UPSTREAM, GradientCall, catalogue, find_operator
from sylvite.torch._library import HALVES, NamedTensors, PrebuiltOperation, keywords_of, ops
from sylvite.torch._operation import Arguments, Derivatives, Tensors
from sylvite.torch._tangents import TangentRule, channel_axis, slopes, with_four_axes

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

    def __call__(
        self, tensors: NamedTensors, needed: set[str], arguments: dict[str, Any]
    ) -> NamedTensors:
        given = {key: arguments.get(source) for key, source in self._sources.items()} | self._words
        if len(self.with_respect_to) > 1:
            wanted = tuple(name in needed for name in self.with_respect_to)
            given["wanted"] = None if all(wanted) else wanted
        found = getattr(ops, self.name)(*(tensors[name] for name in self.operands), *given.values())
        results = found if isinstance(found, tuple) else (found,)
        named = zip(self.with_respect_to, results, strict=True)
        return {name: result for name, result in named if name in needed}


class _Differentiable(PrebuiltOperation):
    def __init__(self, name: str) -> None:
        super().__init__(name, rounds=name not in _ALWAYS_FLOAT32)
        rule = self.operator.gradient
        self._inputs = list(self.operator.required_inputs)
        self._calls = [_Call(call) for call in rule.calls]
        self._squaring_flag = rule.squaring_flag
        self._coordinates = rule.coordinates
        self._tangent = TangentRule(self.operator)
        read = {operand for call in self._calls for operand in call.operands}
        reads_all = bool(rule.squaring_flag or rule.coordinates)
        self._is_saved = [reads_all or name in read for name in self._inputs]
        if name in _FLOAT32_UNDER_AUTOCAST:
            self.cast_under_autocast(_in_float32)

    def saved(self, tensors: Tensors) -> Tensors:
        return tuple(compress(tensors, self._is_saved))

    def gradients(
        self, saved: Tensors, dys: Tensors, needs: list[bool], arguments: Arguments
    ) -> Derivatives:
        tensors = dict(zip(compress(self._inputs, self._is_saved), saved, strict=True))
        values = dict(zip(self.keywords, arguments, strict=True))
        needed = set(compress(self._inputs, needs))
        found: NamedTensors = {}
        for call in self._calls:
            if needed.intersection(call.with_respect_to):
                found |= call(tensors | {UPSTREAM: dys[0]}, needed, values)
        if values.get(self._squaring_flag):
            found = {name: 2 * tensors[name] * dx for name, dx in found.items()}
        if (name := self._coordinates) in needed:
            channels = channel_axis(values)
            shares = (with_four_axes(dys[0] * s) for s in slopes(self.name, name, tensors, values))
            sums = torch.stack([share.sum(channels) for share in shares], channels)
            found[name] = sums.reshape(tensors[name].shape)
        return [found.get(name) for name in self._inputs]

    def tangents(
        self, tensors: Tensors, dxs: Derivatives, dtype: torch.dtype, arguments: Arguments
    ) -> Derivatives:
        inputs = dict(zip(self._inputs, tensors, strict=True))
        given = {name: dx for name, dx in zip(self._inputs, dxs, strict=True) if dx is not None}
        values = dict(zip(self.keywords, arguments, strict=True))
        return [self._tangent(inputs, given, dtype, values)]


def _in_float32(device: str, tensors: Tensors, _: Arguments) -> Tensors:
    return tuple(t.float() if t.dtype in HALVES and t.device.type == device else t for t in tensors)


def _register_all() -> None:
    rules = {op.name: op.gradient.calls for op in catalogue() if op.gradient.calls}
    for name in sorted({call.op for calls in rules.values() for call in calls} - rules.keys()):
        PrebuiltOperation(name)
    for name in rules:
        _Differentiable(name)


_register_all()
