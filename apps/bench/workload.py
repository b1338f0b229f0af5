"""What is timed: our call, the peers' calls and the least work that it needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Peers = dict[str, Callable[[], Any]]

rng = np.random.default_rng(7)


@dataclass
class Workload:
    op: str  # a sylvite function's name, or pipeline text
    inputs: list[np.ndarray]
    args: dict[str, Any]
    peers: Peers
    flops: float = 0
    levels: float = 0  # how far a result may be from a peer's that rounds to integers on the way
    reference: Callable[[], Any] | None = None  # checked against, where the peers are less exact
    margin: int = 0  # rows and columns at the edges that a peer leaves unknown
    # In place of `levels`, a limit on the mean difference. It suits a chain of calls, in which a
    # level's difference may be amplified or may flip a threshold. Borders are left out.
    mean_error: float | None = None
    built_in: str | None = None  # The same work by built-in operators, which is timed as a peer.
    # The text has one output, and its gradients for all inputs are further results.
    has_gradient: bool = False
    earlier: Workload | None = None  # This call is timed too, and its results come first.
    into: Sequence[np.ndarray] = ()  # An operator writes its results here, if they are given.


@dataclass(frozen=True)
class Images:
    """The shape and layout of a batch."""

    n: int
    c: int
    h: int
    w: int
    layout: str = "nchw"

    @property
    def size(self) -> int:
        return self.n * self.c * self.h * self.w

    @property
    def shape(self) -> tuple[int, ...]:
        planar = self.layout == "nchw"
        return (self.n, self.c, self.h, self.w) if planar else (self.n, self.h, self.w, self.c)

    def as_nchw(self, tensor: Any) -> Any:
        """A view of a PyTorch tensor that has this layout."""
        return tensor if self.layout == "nchw" else tensor.permute(0, 3, 1, 2)

    def from_nchw(self, tensor: Any) -> Any:
        return tensor if self.layout == "nchw" else tensor.permute(0, 2, 3, 1)


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts a cache line, as PyTorch's tensors do and NumPy's do not."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, memory, -memory.ctypes.data % 64)
    copy[...] = array
    return copy


def f32(*shape: int) -> np.ndarray:
    return rng.standard_normal(shape, dtype=np.float32)


def u8(*shape: int) -> np.ndarray:
    return rng.integers(0, 256, shape, dtype=np.uint8)
