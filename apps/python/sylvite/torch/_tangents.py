"""Forward mode for operators. A tangent is a sum with one share for each input that has one, and
most shares are further calls of the operator itself."""

from __future__ import annotations

from typing import Any

import torch
from sylvite._native import Operator, find_operator
from sylvite.torch._library import REAL, NamedTensors, ops
from torch import Tensor
from torch.nn import functional

# These are linear in each image, although their gradient calls read it.
_LINEAR = {"correlation", "spatial_correlation", "stereo_volume", "avg_pool", "warp"}
# A whole flow points at whole positions, so it behaves as a description's `coordinates` do.
_FLOWS = {"warp": "flow"}


def channel_axis(arguments: dict[str, Any]) -> int:
    return 1 if arguments["layout"] == "nchw" else -1


def with_four_axes(image: Tensor) -> Tensor:
    """An NHWC image may leave out its batch, and then its channels too."""
    return image[None, ..., None] if image.ndim == 2 else image[None] if image.ndim == 3 else image


def slopes(
    name: str, positions: str, tensors: NamedTensors, arguments: dict[str, Any]
) -> list[Tensor]:
    """Gives the result's slope along each channel of the input `positions`. Within a cell, that is
    the difference between the results at the cell's ends."""
    channels = channel_axis(arguments)
    dtype = torch.promote_types(tensors[positions].dtype, torch.float32)
    wide = {key: tensor.to(dtype) for key, tensor in tensors.items()}
    axes = with_four_axes(wide[positions]).unbind(channels)

    def moved(axis: int, position: Tensor) -> Tensor:
        stacked = torch.stack([*axes[:axis], position, *axes[axis + 1 :]], channels)
        inputs = wide | {positions: stacked.reshape(wide[positions].shape)}
        return getattr(ops, name)(*inputs.values(), *arguments.values())

    starts = [axis.floor() for axis in axes]
    return [moved(axis, start + 1) - moved(axis, start) for axis, start in enumerate(starts)]


class TangentRule:
    """It follows from the operator's gradient rule."""

    def __init__(self, operator: Operator) -> None:
        rule = operator.gradient
        self._name = operator.name
        self._squaring_flag = rule.squaring_flag
        self._positions = rule.coordinates or _FLOWS.get(operator.name)
        self._differentiable = {name for call in rule.calls for name in call.with_respect_to}
        # The result is linear in an input whose gradient does not depend on that input, and in one
        # that it interpolates.
        self._linear = {
            name
            for call in rule.calls
            for name in call.with_respect_to
            if name not in call.operands or rule.coordinates or operator.name in _LINEAR
        }
        # A number that no gradient depends on is only added to the result, as padding is.
        read = {key for call in rule.calls for key in find_operator(call.op).parameters}
        self._without_constants = {
            key: 0.0
            for key, kind in operator.parameters.items()
            if kind == REAL and key not in read
        }

    def __call__(
        self,
        tensors: NamedTensors,
        dxs: NamedTensors,
        dtype: torch.dtype,
        arguments: dict[str, Any],
    ) -> Tensor | None:
        """Gives None if only inputs that count as constants have tangents."""
        shares = [
            self._share(name, dx, tensors, dtype, arguments)
            for name, dx in dxs.items()
            if name in self._differentiable or name == self._positions
        ]
        return sum(shares[1:], shares[0]) if shares else None

    def _share(
        self,
        name: str,
        dx: Tensor,
        tensors: NamedTensors,
        dtype: torch.dtype,
        arguments: dict[str, Any],
    ) -> Tensor:
        if name == self._positions:
            found = slopes(self._name, name, tensors, arguments)
            changes = with_four_axes(dx).split(1, channel_axis(arguments))
            steps = [with_four_axes(s) * change for s, change in zip(found, changes, strict=True)]
            return sum(steps[1:], steps[0]).reshape(found[0].shape)
        if self._name == "max_pool":
            return _tangent_of_maxima(tensors[name], dx, arguments)
        if name not in self._linear:
            raise NotImplementedError(f"{self._name} has no forward-mode derivative for {name}")
        if arguments.get(self._squaring_flag):
            dx = 2 * tensors[name].to(dtype) * dx
            arguments = arguments | {self._squaring_flag: False}
        given = *(tensors | {name: dx}).values(), *(arguments | self._without_constants).values()
        return getattr(ops, self._name)(*given)


def _padding_before(arguments: dict[str, Any], axis: int, size: int, span: int, stride: int) -> Any:
    if (sides := arguments["padding_list"]) is not None:
        return sides[2 * axis]
    if (rule := arguments["padding"]) in (None, "valid"):
        return 0
    last_start = (size - 1) // stride * stride
    total = span - 1 if rule == "centered" else torch.sym_max(last_start + span - size, 0)
    return total - total // 2 if rule == "same_lower" else total // 2


def _tangent_of_maxima(x: Tensor, dx: Tensor, arguments: dict[str, Any]) -> Tensor:
    """Each window takes the tangent of the element that max_pool_grad gives its gradient to. That
    is the one that PyTorch's pooling finds: the first maximum, or the last NaN."""
    y = ops.max_pool(x.detach(), *arguments.values())
    is_planar = arguments["layout"] == "nchw"
    planes, changes, maxima = (
        t if is_planar else with_four_axes(t).movedim(-1, 1) for t in (x.detach(), dx, y)
    )
    kernel = arguments["kernel"]
    stride, dilation = arguments["stride"] or kernel, arguments["dilation"] or (1, 1)
    margins: list[Any] = []
    for axis in (1, 0):
        size, span = planes.shape[2 + axis], (kernel[axis] - 1) * dilation[axis] + 1
        before = _padding_before(arguments, axis, size, span, stride[axis])
        reach = (maxima.shape[2 + axis] - 1) * stride[axis] + span
        margins += before, torch.sym_max(reach - before - size, 0)
    padded = functional.pad(planes, margins, value=-torch.inf)
    _, winners = functional.max_pool2d(padded, kernel, stride, 0, dilation, return_indices=True)
    rows = winners // padded.shape[3] - margins[2]
    columns = winners % padded.shape[3] - margins[0]
    # Padding can tie with a window of -inf. The winner is then its first tap inside the image.
    rows = torch.where(rows < 0, rows % dilation[0], rows)
    columns = torch.where(columns < 0, columns % dilation[1], columns)
    places = (rows * planes.shape[3] + columns).flatten(2)
    found = changes.flatten(2).gather(2, places).reshape(maxima.shape)
    return found if is_planar else found.movedim(1, -1).reshape(y.shape)
