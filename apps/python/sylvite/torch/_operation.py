"""What operators and pipelines share as PyTorch's operators: their kernels in its dispatcher, their
node in autograd, and a way round the dispatcher for calls that it would only pass on.

The autograd kernel works as those of PyTorch's own operators do. It records one level of a stack of
torch.func transforms and passes the call down, so torch.ops.sylvite.NAME serves under all of them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NoReturn

import torch
from sylvite.torch._formats import in_format, is_channels_last
from sylvite.torch._replay import NativeCall, Replay
from torch import Tensor, is_grad_enabled
from torch._C import (
    _are_functorch_transforms_active,
    _is_any_autocast_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import _profiler_enabled, forward_ad
from torch.autograd.function import Function, _SingleLevelFunction
from torch.overrides import has_torch_function

Tensors = tuple[Tensor, ...]
# None stands for zeros.
Derivatives = Sequence[Tensor | None]
# All that follows the tensors in a schema, with tuples for lists.
Arguments = tuple[Any, ...]
# It takes a type of device too, and gives the tensors to make a call with under autocast.
Cast = Callable[[str, Tensors, Arguments], Tensors]

_library = torch.library.Library("sylvite", "FRAGMENT")

_DEVICES = ("cpu", "cuda")
_BACKENDS = (torch._C.DispatchKey.CPU, torch._C.DispatchKey.CUDA)
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
# An operation forgets its replays when it has this many.
_MOST_REPLAYS = 256


def no_second_derivative(*_: Any) -> NoReturn:
    raise RuntimeError("Sylvite's gradients cannot be differentiated again")


def frozen(arguments: Sequence[Any], count: int) -> Arguments:
    """The dispatcher gives lists, and leaves out the last arguments if they are None."""
    given = [tuple(value) if type(value) is list else value for value in arguments]
    return tuple(given + [None] * (count - len(given)))


class Operation(ABC):
    """One of torch.ops.sylvite. Its methods take all tensors as one tuple, and give a tuple."""

    # Equal arguments must mean the same call, but 0.0 equals -0.0. So an operation that takes real
    # numbers sets this, to give what stands for its arguments in the key of a replay.
    key_of: Callable[[Arguments], Hashable] | None = None

    def __init__(self, name: str, schema: str) -> None:
        self.name = name
        self._cast: Cast | None = None
        self._replays: dict[Hashable, Replay] = {}
        self._node, self._single_level_node = _node_types(self)
        full_name = f"sylvite::{name}"
        torch.library.define(full_name, schema, tags=torch.Tag.pt2_compliant_tag)
        self.op = getattr(torch.ops.sylvite, name)
        torch.library.impl(full_name, _DEVICES, self._kernel)
        torch.library.register_fake(full_name, self._fake_kernel)
        torch.library.register_vmap(full_name, self._vmap_kernel)
        _library.impl(name, self._autograd_kernel, "Autograd", with_keyset=True)

    @abstractmethod
    def split(self, given: Sequence[Any]) -> tuple[Tensors, Arguments]:
        """Takes what the dispatcher passes to a kernel."""

    @abstractmethod
    def join(self, tensors: Tensors, arguments: Arguments) -> Sequence[Any]:
        """Undoes `split`."""

    @abstractmethod
    def returned(self, results: Sequence[Any]) -> Any:
        """Gives the results in the form that the schema declares."""

    @abstractmethod
    def compute(self, tensors: Tensors, arguments: Arguments) -> tuple[Tensors, NativeCall | None]:
        """It also gives the native call, unless tensors were converted on their way."""

    @abstractmethod
    def pretend(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        """Gives uninitialised results, with the strides of real ones. Sizes may be symbols."""

    @abstractmethod
    def batched(
        self, size: int, tensors: Tensors, is_batched: list[bool], arguments: Arguments
    ) -> Tensors:
        """Makes `size` calls. They lie along the first axis of each batched tensor and result."""

    def has_formats(self, arguments: Arguments) -> bool:
        """Tells whether tensors of four axes are NCHW, and so may be channels_last."""
        return True

    def saved(self, tensors: Tensors) -> Tensors:
        """Gives those that `gradients` reads."""
        return ()

    def gradients(
        self, saved: Tensors, dys: Tensors, needs: list[bool], arguments: Arguments
    ) -> Derivatives:
        """Takes a gradient for each float result, and gives one for each tensor that `needs` it."""
        no_second_derivative()

    def tangents(
        self, tensors: Tensors, dxs: Derivatives, dtype: torch.dtype, arguments: Arguments
    ) -> Derivatives:
        """Takes a tangent for each tensor, and gives one for each float result. The first of those
        has the type `dtype`."""
        raise NotImplementedError(
            f"sylvite::{self.name} has no forward-mode derivative: it is itself a derivative, and "
            "cannot be differentiated again"
        )

    def cast_under_autocast(self, cast: Cast) -> None:
        def kernel(device: str, key: Any, *given: Any) -> Any:
            tensors, arguments = self.split(given)
            with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(key)):
                return self.op.default(*self.join(cast(device, tensors, arguments), arguments))

        self._cast = cast
        for device in _DEVICES:
            key = f"Autocast{device.upper()}"
            _library.impl(
                self.name, partial(kernel, device, getattr(torch._C.DispatchKey, key)), key
            )

    def dispatch(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        """Calls torch.ops.sylvite.NAME."""
        return _as_tuple(self.op(*self.join(tensors, arguments)))

    def __call__(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        """Does what `dispatch` does. Each step through the dispatcher into Python costs more than a
        small call's kernels, so this goes round it unless something there would act on the call.
        torch.compile cannot trace this, and its callers must test for that."""
        if (
            has_torch_function(tensors)
            or _len_torch_dispatch_stack()
            or _are_functorch_transforms_active()
            or forward_ad._current_level >= 0
            or _is_tracing()
            or _profiler_enabled()
        ):
            return self.dispatch(tensors, arguments)
        if self._cast is not None and _is_any_autocast_enabled():
            for device in _DEVICES:
                if torch.is_autocast_enabled(device):
                    tensors = self._cast(device, tensors, arguments)
        needs_grad = False
        addresses = []
        for tensor in tensors:
            # A meta tensor has no address, and a sparse or a wrapped one refuses to give it.
            try:
                address = type(tensor) in _PLAIN_TYPES and tensor.data_ptr()
            except RuntimeError:
                address = 0
            if not address or tensor.is_neg():
                return self.dispatch(tensors, arguments)
            addresses.append(address)
            needs_grad = needs_grad or tensor.requires_grad
        if needs_grad and is_grad_enabled():
            results: Tensors = self._node.apply(self._run, arguments, *tensors)
            return results
        return self._run(tensors, arguments, addresses)

    def _run(
        self, tensors: Tensors, arguments: Arguments, addresses: list[int] | None = None
    ) -> Tensors:
        key: Any = (arguments if self.key_of is None else self.key_of(arguments),)
        for t in tensors:
            key += (t.shape, t.stride(), t.dtype, t.is_cpu or t.device)
        try:
            replay = self._replays.get(key)
        except TypeError:  # An argument, such as an array, can be no key.
            return self.compute(tensors, arguments)[0]
        if replay is not None:
            return replay.run(addresses or [tensor.data_ptr() for tensor in tensors])
        results, made = self.compute(tensors, arguments)
        # A complex tensor may be a lazy conjugate, which its address and strides do not show.
        if made and not _holds_tensor(arguments) and not any(t.is_complex() for t in tensors):
            if len(self._replays) >= _MOST_REPLAYS:
                self._replays.clear()
            self._replays[key] = Replay(made, tensors, results)
        return results

    def _kernel(self, *given: Any) -> Any:
        return self.returned(self._run(*self.split(given)))

    def _fake_kernel(self, *given: Any) -> Any:
        tensors, arguments = self.split(given)
        # One meta tensor brings a call here, and its results would look real but hold nothing.
        if not tensors[0].is_meta and any(tensor.is_meta for tensor in tensors):
            raise ValueError(f"a tensor is on meta, but the call is on {tensors[0].device}")
        return self.returned(self.pretend(tensors, arguments))

    def _autograd_kernel(self, keys: Any, *given: Any) -> Any:
        below = keys & torch._C._after_autograd_keyset
        tensors, arguments = self.split(given)

        def pass_down(*_: Any) -> Tensors:
            if below.highestPriorityTypeId() in _BACKENDS:  # Only our own kernel is left.
                return self._run(tensors, arguments)
            with torch._C._AutoDispatchBelowAutograd():
                return _as_tuple(self.op.default.redispatch(below, *given))

        # Only the node can tell whether there are tangents, since a compiled graph enters forward
        # mode without Python's knowledge.
        modes = is_grad_enabled(), torch._C._is_fwd_grad_enabled()
        if not any(modes):
            return self.returned(pass_down())
        if not _are_functorch_transforms_active():
            return self.returned(self._node.apply(pass_down, arguments, *tensors))

        # A node turns both modes off while it runs, but the transforms below this one need them.
        def pass_to_lower_levels(*_: Any) -> Tensors:
            with torch.set_grad_enabled(modes[0]), forward_ad._set_fwd_grad_enabled(modes[1]):
                return pass_down()

        with enable_single_level_autograd_function():
            node = self._single_level_node
            return self.returned(node.apply(pass_to_lower_levels, arguments, *tensors))

    def _vmap_kernel(self, info: Any, in_dims: Any, *given: Any) -> tuple[Any, Any]:
        tensors, arguments = self.split(given)
        axes: tuple[Any, ...] = self.split(in_dims)[0]
        pairs = zip(tensors, axes, strict=True)
        tensors = tuple(t if axis is None else t.movedim(axis, 0) for t, axis in pairs)
        is_batched = [axis is not None for axis in axes]
        results = self.batched(info.batch_size, tensors, is_batched, arguments)
        return self.returned(results), self.returned([0] * len(results))


def _as_tuple(results: Any) -> Tensors:
    return (results,) if isinstance(results, Tensor) else tuple(results)


def _holds_tensor(value: Any) -> bool:
    """A tensor may stand for a number, and change later."""
    return any(map(_holds_tensor, value)) if isinstance(value, tuple) else isinstance(value, Tensor)


def _find_needs(ctx: Any) -> list[bool]:
    """needs_input_grad says which inputs require a gradient. One backward pass may ask for fewer,
    as torch.autograd.grad does, and only the engine knows which."""
    needs = list(ctx.needs_input_grad[2:])
    if sum(needs) < 2 or torch.compiler.is_compiling():
        return needs
    nodes = (node for node, _ in ctx.next_functions)
    return [needed and _is_asked_for(node) for needed, node in zip(needs, nodes, strict=True)]


def _is_asked_for(node: Any) -> bool:
    try:
        return bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:
        # The engine declines to answer for a leaf whose gradient torch.autograd.grad returns.
        return True


def _node_types(operation: Operation) -> tuple[Any, Any]:
    """Gives autograd's function for the operation, and its twin for one level of torch.func."""

    def forward(ctx: Any, run: Any, arguments: Arguments, *tensors: Tensor) -> Tensors:
        results: Tensors = run(tensors, arguments)
        ctx.save_for_backward(*operation.saved(tensors))
        ctx.arguments = arguments
        ctx.formats = [*map(is_channels_last, tensors)] if operation.has_formats(arguments) else ()
        ctx.results = [(y.shape, y.dtype, y.device) for y in results]
        # An input with no tangent must be told from one whose tangent is zero.
        ctx.set_materialize_grads(False)
        ctx.save_for_forward(*tensors)
        return results

    def float_results(ctx: Any, derivatives: Derivatives) -> Tensors:
        kinds = [kind for kind in ctx.results if _is_float(kind[1])]
        return tuple(
            torch.zeros(shape, dtype=dtype, device=device) if found is None else found
            for found, (shape, dtype, device) in zip(derivatives, kinds, strict=True)
        )

    def backward(ctx: Any, *dys: Tensor | None) -> tuple[Any, ...]:
        floats = [dy for dy, kind in zip(dys, ctx.results, strict=True) if _is_float(kind[1])]
        upstream, needs = float_results(ctx, floats), _find_needs(ctx)
        dxs = list(operation.gradients(ctx.saved_tensors, upstream, needs, ctx.arguments))
        for i, channels_last in enumerate(ctx.formats):
            if (dx := dxs[i]) is not None:
                dxs[i] = in_format(dx, channels_last)
        return None, None, *dxs

    def jvp(ctx: Any, _run: None, _arguments: None, *dxs: Tensor | None) -> tuple[Any, ...]:
        dtypes = [dtype for _, dtype, _ in ctx.results]
        if not (floats := [dtype for dtype in dtypes if _is_float(dtype)]):
            return (None,) * len(dtypes)
        # Autograd turns forward mode off here, which would hide these calls from an outer jvp, and
        # make a second derivative zero. The inputs leave this level's tangents behind instead.
        with forward_ad._set_fwd_grad_enabled(True):
            tensors = tuple(forward_ad.unpack_dual(t, level=0).primal for t in ctx.saved_tensors)
            pairs = zip(tensors, dxs, strict=True)
            given = [None if dx is None else dx.to(x.dtype) for x, dx in pairs]
            found = operation.tangents(tensors, given, floats[0], ctx.arguments)
            dys = iter(float_results(ctx, found))
            return tuple(next(dys).to(dtype) if _is_float(dtype) else None for dtype in dtypes)

    name = f"Sylvite{operation.name.title().replace('_', '')}"
    methods = {
        "forward": staticmethod(forward),
        "backward": staticmethod(backward),
        "jvp": staticmethod(jvp),
    }
    return type(name, (Function,), methods), type(name, (_SingleLevelFunction,), methods)


def _is_float(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex)
