from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

# Its kind, numbered as in runtime/base/formula.h, and two operands.
Formula: TypeAlias = tuple[int, int, int]
# A name, a dtype, and the formula of each extent.
Port: TypeAlias = tuple[str, str, list[int]]

version: str
UPSTREAM: str

def set_threads(count: int, /) -> None: ...
def catalogue() -> list[Operator]: ...
def find_operator(name: str, /) -> Operator: ...

# These serve sylvite.jax. Each handler is a capsule, under the name of XLA's platform.
def xla_handlers() -> dict[str, object]: ...
def keep_for_xla(key: str, device_type: int, library: Library, /) -> None: ...

class Context:
    def set_threads(self, count: int, /) -> None: ...
    def synchronize(self) -> None: ...
    def allocate_with(
        self,
        allocate: Callable[[int], int],
        deallocate: Callable[[int], object],
        serves_captures: bool,
    ) -> None: ...
    def set_cuda_stream(self, device: int, stream: int, /) -> None: ...

class _Function:
    def __call__(
        self,
        inputs: tuple[Any, ...],
        values: dict[str, Any],
        out: tuple[Any, ...] | None,
        allocate: Callable[[list[int], str], Any],
        context: Context | None,
    ) -> tuple[Any, ...]: ...

# runtime/catalogue/description/gradient_rule.h explains these two.
class GradientCall:
    op: str
    operands: list[str]
    with_respect_to: list[str]
    renamed: list[tuple[str, str]]
    words: list[tuple[str, str]]

class GradientRule:
    calls: list[GradientCall]
    squaring_flag: str
    coordinates: str

class Operator(_Function):
    name: str
    gradient: GradientRule
    result_count: int
    required_inputs: dict[str, list[str]]  # The types that each takes, or none for any.
    parameters: dict[str, int]  # Each one's Parameter::Kind.
    def shape_rule(
        self, inputs: Sequence[tuple[str, Sequence[int | None]]], values: dict[str, Any], /
    ) -> tuple[list[Formula], list[Port]]: ...

class Library(_Function):
    halo: int  # -1 for none.
    inputs: list[Port]
    outputs: list[Port]
    params: dict[str, float]  # Each one's default, or NaN.
    sizes: list[str]  # The params on which shapes may depend.
    formulas: list[Formula]
    refusals: list[str]  # For each output, why it cannot be computed, or nothing.
    def __call__(
        self,
        inputs: tuple[Any, ...],
        values: dict[str, Any],
        out: tuple[Any, ...] | None,
        allocate: Callable[[list[int], str], Any],
        context: Context | None,
        chosen: list[int] | None = None,  # The places of the only outputs to compute.
    ) -> tuple[Any, ...]: ...
    def __init__(self, path: bytes, function: str, /) -> None: ...
    def check(self, inputs: tuple[Any, ...], values: dict[str, Any], /) -> None: ...
    def check_types(
        self, inputs: Sequence[tuple[str, Sequence[int]]], values: dict[str, Any], /
    ) -> None: ...

# A call whose values, and whose arrays' types, shapes, strides and devices, are those given here.
class PreparedCall:
    def __init__(
        self,
        function: Operator | Library,
        inputs: tuple[Any, ...],
        values: dict[str, Any],
        out: tuple[Any, ...],
        /,
    ) -> None: ...
    # It takes the address of each input and then each output, but for those that were None.
    def run(self, context: Context, addresses: list[int], /) -> None: ...
