"""The correlation layer of TensorFlow Addons, for Keras 3 on TensorFlow, JAX or PyTorch."""

from __future__ import annotations

import importlib
import numbers
from typing import Any

import keras
from sylvite._keras import standard
from sylvite._shape_query import shape_of

__all__ = ["CorrelationCost"]

_LAYOUTS = {"channels_last": "nhwc", "channels_first": "nchw"}
_COMPATS = ("none", "tfa_cpu")

# Each of these modules has `correlation`, which calls the kernels, and `needs_standard_ops`. Any
# other back end computes with its own operators.
_BACKEND = keras.backend.backend()
_kernels = (
    importlib.import_module(f"sylvite._keras.on_{_BACKEND}")
    if _BACKEND in ("jax", "tensorflow", "torch")
    else None
)


def _integer(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} is {value!r}, but must be an integer")
    return int(value)


@keras.saving.register_keras_serializable(package="Sylvite")
class CorrelationCost(keras.layers.Layer):
    """FlowNet's cost volume of two feature maps. It is called on `[a, b]`.

    With r = max_displacement // stride_2, the result has (2r + 1)^2 channels, on the axis that
    `data_format` says. help(sylvite.correlation) gives the formula.

    Args:
        kernel_size: The side of the patch, which must be odd.
        max_displacement: How far the patch moves each way in b.
        stride_1: The step between output pixels.
        stride_2: The step between displacements.
        pad: The zeros on each side of both maps.
        data_format: "channels_last" or "channels_first". The default is that of Keras.
        compat: "none" places patches as the GPU kernel of TensorFlow Addons does, and "tfa_cpu" as
            its CPU kernel does. They differ only if stride_1 > 1 and pad > 0.
    """

    def __init__(
        self,
        kernel_size: int,
        max_displacement: int,
        stride_1: int,
        stride_2: int,
        pad: int,
        data_format: str | None = None,
        *,
        compat: str = "none",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.data_format = keras.config.image_data_format() if data_format is None else data_format
        if self.data_format not in _LAYOUTS:
            raise ValueError(f"data_format is {data_format!r}, but must be {' or '.join(_LAYOUTS)}")
        if compat not in _COMPATS:
            raise ValueError(f"compat is {compat!r}, but must be {' or '.join(_COMPATS)}")
        self.compat = compat
        self.kernel_size = _integer("kernel_size", kernel_size)
        self.max_displacement = _integer("max_displacement", max_displacement)
        self.stride_1 = _integer("stride_1", stride_1)
        self.stride_2 = _integer("stride_2", stride_2)
        self.pad = _integer("pad", pad)
        # This refuses bad arguments now, whatever the maps will be.
        self.compute_output_shape([(None,) * 4] * 2)
        # TensorFlow's XLA cannot call the kernels, so jit_compile="auto" should not choose it.
        self.supports_jit = _BACKEND != "tensorflow"

    def _window(self) -> dict[str, Any]:
        return {
            "kernel_size": self.kernel_size,
            "max_displacement": self.max_displacement,
            "stride_1": self.stride_1,
            "stride_2": self.stride_2,
            "pad": self.pad,
            "compat": self.compat,
        }

    def _arguments(self) -> dict[str, Any]:
        return self._window() | {"layout": _LAYOUTS[self.data_format]}

    def build(self, input_shape: Any) -> None:
        self.compute_output_shape(input_shape)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        is_pair = isinstance(input_shape, (list, tuple)) and len(input_shape) == 2
        if not (is_pair and all(hasattr(one, "__len__") and len(one) == 4 for one in input_shape)):
            raise ValueError(
                f"CorrelationCost takes [a, b], two maps of rank 4, but got shapes {input_shape}"
            )
        a, b = ((shape, "float32") for shape in input_shape)
        shape: tuple[int | None, ...] = shape_of("correlation", a, b, **self._arguments()).shape
        return shape

    def call(self, inputs: Any) -> Any:
        if not (isinstance(inputs, (list, tuple)) and len(inputs) == 2):
            raise ValueError("CorrelationCost takes [a, b], a list of two maps")
        a, b = (keras.ops.convert_to_tensor(one) for one in inputs)
        if _kernels is None or _kernels.needs_standard_ops():
            # This makes the checks that the kernels would.
            shape_of("correlation", a, b, **self._arguments())
            return standard.correlation(a, b, **self._arguments())
        return _kernels.correlation(a, b, **self._arguments())

    def get_config(self) -> dict[str, Any]:
        config: dict[str, Any] = super().get_config()
        return config | self._window() | {"data_format": self.data_format}
