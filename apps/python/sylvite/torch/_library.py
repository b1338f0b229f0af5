"""Registers operators with torch.library as sylvite::NAME, from their descriptions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any, Protocol

import torch
from sylvite._arrays import call_on_torch
from sylvite._native import Operator, find_operator
from sylvite._shapes import shapes_of
from torch._library.autograd import Info, make_autograd_impl
from torch.autograd import forward_ad

ops = torch.ops.sylvite
_library = torch.library.Library("sylvite", "FRAGMENT")

DEVICES = ("cpu", "cuda")
_HALVES = (torch.float16, torch.bfloat16)
# By Parameter::Kind. A word or a list is two arguments, as in C.
_SCHEMAS = ("int? {0}", "float? {0}", "bool? {0}", "str? {0}", "int[]? {0}")
_WORD_OR_LIST = "str? {0}, int[]? {0}_list"

Tensors = dict[str, torch.Tensor]  # By the inputs' names.


class Backward(Protocol):
    """The backward pass of one operator."""

    saved: list[str]  # The inputs that it reads.

    def __call__(
        self, dy: torch.Tensor, saved: Tensors, needed: set[str], arguments: dict[str, Any]
    ) -> Tensors:
        """Gives a gradient for at least each needed input that has one."""


def empty_results(
    like: torch.Tensor, ports: Any, formulas: Any, inputs: Any, params: Any = ()
) -> list[torch.Tensor]:
    shapes = shapes_of(
        ports, formulas, [t.shape for t in inputs], params, torch.sym_min, torch.sym_max
    )
    return [
        like.new_empty(shape, dtype=getattr(torch, dtype))
        for (_, dtype, _), shape in zip(ports, shapes, strict=True)
    ]


def no_second_derivative(*_: Any) -> None:
    raise RuntimeError("Sylvite's gradients cannot be differentiated again")


def _has_tangent(argument: Any) -> bool:
    if isinstance(argument, list):
        return any(map(_has_tangent, argument))
    return (
        isinstance(argument, torch.Tensor) and forward_ad.unpack_dual(argument).tangent is not None
    )


def register_autograd(
    name: str, backward: Callable[..., Any], save: Callable[..., None] | None = None
) -> None:
    """Like torch.library.register_autograd, whose kernel alone would drop the tangents of forward
    mode in silence, so that the derivative came out as zero."""
    kernel = make_autograd_impl(getattr(ops, name).default, Info(backward, save))

    def checked(keyset: Any, *arguments: Any) -> Any:
        if forward_ad._current_level >= 0 and any(map(_has_tangent, arguments)):
            raise NotImplementedError(
                f"sylvite::{name} has no forward-mode derivative: use reverse mode, as in "
                "backward or torch.autograd.grad"
            )
        return kernel(keyset, *arguments)

    _library.impl(name, checked, "Autograd", with_keyset=True)


def autocast_to_float32(name: str) -> None:
    for device in DEVICES:
        torch.library.register_autocast(f"sylvite::{name}", device, torch.float32)


def register_autocast(name: str, cast: Callable[..., tuple[Any, ...]]) -> None:
    """`cast` takes a type of device and the arguments, and gives those to call it with."""

    def kernel(device: str, key: Any, *arguments: Any) -> Any:
        with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(key)):
            return getattr(ops, name).default(*cast(device, *arguments))

    for device in DEVICES:
        key = f"Autocast{device.upper()}"
        _library.impl(name, partial(kernel, device, getattr(torch._C.DispatchKey, key)), key)


def _declarations(operator: Operator) -> list[str]:
    return [
        declaration
        for key, kind in operator.parameters.items()
        for declaration in (*_SCHEMAS, _WORD_OR_LIST)[kind].format(key).split(", ")
    ]


def keywords_of(operator: Operator) -> list[str]:
    """The names of the arguments that follow the tensors in the operator's schema."""
    return [declaration.split()[1] for declaration in _declarations(operator)]


def _as_taken(types: dict[str, list[str]], given: tuple[Any, ...]) -> tuple[torch.Tensor, ...]:
    """Widens the halves that an operator does not take, or that meet another type."""
    tensors = dict(zip(types, given, strict=True))
    # Beside halves, the fast kernels take positions in f32, and a flow in either type.
    if "coords" in tensors and tensors["coords"].dtype in _HALVES:
        tensors["coords"] = tensors["coords"].float()
    is_direct = given[0].dtype in _HALVES and all(
        "float16" in types[key]
        and (t.dtype == given[0].dtype or (key in ("coords", "flow") and t.dtype == torch.float32))
        for key, t in tensors.items()
    )
    return tuple(
        t.float() if t.dtype in _HALVES and types[key] and not is_direct else t
        for key, t in tensors.items()
    )


def register(name: str, backward: Backward | None = None, *, rounds: bool = True) -> None:
    """If it `rounds`, a forward result is narrowed again where halves were widened for it."""
    operator = find_operator(name)
    allowed = operator.required_inputs
    count = len(allowed)
    names = list(allowed)
    declared = ", ".join([f"Tensor {tensor}" for tensor in names] + _declarations(operator))
    keys = keywords_of(operator)
    if operator.result_count > 1:
        declared += ", bool[]? wanted=None"  # A result that is not wanted is empty.

    def run(compute: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        tensors = _as_taken(allowed, arguments[:count])
        values = {
            key.removesuffix("_list"): value
            for key, value in zip([*keys, "wanted"], arguments[count:], strict=False)
            if value is not None
        }
        if not all(wanted := values.pop("wanted", ())):
            # Two results are the gradients for the first two inputs.
            pairs = zip(tensors, wanted, strict=False)
            made = tuple(like.new_empty(like.shape if keeps else 0) for like, keeps in pairs)
            if compute is not pretend:
                out = (one if keeps else None for one, keeps in zip(made, wanted, strict=True))
                compute(operator, tensors, values, tuple(out))
            return made
        results = compute(operator, tensors, values)
        if len(results) > 1:
            return tuple(results)
        narrows = backward and rounds and tensors[0] is not arguments[0]
        return results[0].to(arguments[0].dtype) if narrows else results[0]

    def pretend(_: Any, tensors: tuple[torch.Tensor, ...], values: dict[str, Any]) -> Any:
        types = [
            (str(t.dtype).removeprefix("torch."), [e if type(e) is int else None for e in t.shape])
            for t in tensors
        ]
        formulas, ports = operator.shape_rule(types, values)
        return empty_results(tensors[0], ports, formulas, tensors)

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        assert backward is not None
        ctx.save_for_backward(*(inputs[names.index(saved)] for saved in backward.saved))
        ctx.arguments = dict(zip(keys, inputs[count:], strict=True))

    def differentiate(ctx: Any, dy: torch.Tensor) -> tuple[Any, ...]:
        assert backward is not None
        saved = dict(zip(backward.saved, ctx.saved_tensors, strict=True))
        needed = set(compress(names, ctx.needs_input_grad))
        gradients = backward(dy, saved, needed, ctx.arguments)
        return (*map(gradients.get, names), *(None for _ in keys))

    full_name = f"sylvite::{name}"
    results = "Tensor" if operator.result_count == 1 else "(Tensor, Tensor)"
    torch.library.define(full_name, f"({declared}) -> {results}", tags=torch.Tag.pt2_compliant_tag)
    torch.library.impl(full_name, DEVICES, lambda *arguments: run(call_on_torch, arguments))
    torch.library.register_fake(full_name, lambda *arguments: run(pretend, arguments))
    if backward:
        register_autograd(name, differentiate, save)
    else:
        register_autograd(name, no_second_derivative)
