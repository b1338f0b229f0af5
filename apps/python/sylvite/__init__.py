"""Image and tensor operators, and fused pipelines of them, on NumPy or any DLPack arrays."""

from sylvite import _native
from sylvite._compiled import Pipeline as Pipeline
from sylvite._compiled import compile as compile
from sylvite._operators import *  # noqa: F403
from sylvite._shape_query import TensorType as TensorType
from sylvite._shape_query import shape_of as shape_of

__version__ = _native.version


def set_threads(count: int) -> None:
    """Sets the most threads that a call uses; 0 means every CPU. Calls on PyTorch's tensors follow
    torch.set_num_threads instead."""
    _native.set_threads(count)
