"""The correlation on Keras's TensorFlow back end. A graph calls back into Python, where the
kernels read and write TensorFlow's own memory, by DLPack."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sylvite
import tensorflow as tf
from sylvite._keras.standard import is_keras_exporting

_UNSAVEABLE = (
    "this function calls Sylvite's kernels through Python, which a SavedModel cannot hold. Use "
    "model.export or keras.export.ExportArchive, or wrap the model in a new tf.function with "
    "jit_compile=True. These write standard operators."
)


def needs_standard_ops() -> bool:
    if tf.executing_eagerly():
        return False
    return tf.__internal__.get_enclosing_xla_context() is not None or is_keras_exporting()


def correlation(a: tf.Tensor, b: tf.Tensor, **arguments: Any) -> tf.Tensor:
    # The result is linear in each map, so the gradients of both passes are made of those passes.
    def forward_with_gradient(a: tf.Tensor, b: tf.Tensor) -> Any:
        (y,) = _call(sylvite.correlation, (a, b), arguments)
        return y, lambda dy: backward(a, b, tf.convert_to_tensor(dy))

    def backward_with_gradient(a: tf.Tensor, b: tf.Tensor, dy: tf.Tensor) -> Any:
        # The second derivative's graph can read tensors of this graph, but not of the forward one.
        a, b, dy = tf.identity_n([a, b, dy])

        def second(for_da: tf.Tensor, for_db: tf.Tensor) -> Any:
            return *backward(for_da, for_db, dy), forward(for_da, b) + forward(a, for_db)

        return _call(sylvite.correlation_grad, (a, b, dy), arguments), second

    forward = tf.custom_gradient(forward_with_gradient)
    backward = tf.custom_gradient(backward_with_gradient)
    return forward(tf.convert_to_tensor(a), tf.convert_to_tensor(b))  # Either may be a variable.


def _call(
    function: Callable[..., Any], inputs: Sequence[tf.Tensor], arguments: dict[str, Any]
) -> list[tf.Tensor]:
    def types_for(tensors: Sequence[tf.Tensor]) -> list[sylvite.TensorType]:
        # In a graph even the rank may be unknown, until the call checks it.
        shapes = ((None,) * 4 if t.shape.rank is None else tuple(t.shape) for t in tensors)
        given = zip(shapes, (tensor.dtype for tensor in tensors), strict=True)
        found = sylvite.shape_of(function, *given, **arguments)
        return [found] if isinstance(found, sylvite.TensorType) else list(found)

    def run(*tensors: tf.Tensor) -> list[tf.Tensor]:
        # Unlike tf.zeros, tf.fill never gives memory that another tensor shares.
        with tf.device(tensors[0].backing_device):
            results = [tf.fill(one.shape, tf.zeros((), one.dtype)) for one in types_for(tensors)]
        function(*map(_Exported, tensors), **arguments, out=[*map(_Exported, results)])
        return results

    if tf.executing_eagerly():
        return run(*inputs)
    types = types_for(inputs)
    results: list[tf.Tensor] = tf.py_function(run, inputs, [one.dtype for one in types])
    for result, one in zip(results, types, strict=True):
        result.set_shape(one.shape)
    # Saving would otherwise succeed, and give a model that fails in any other process.
    if (graph := tf.compat.v1.get_default_graph()).building_function:
        graph.mark_as_unsaveable(_UNSAVEABLE)
    return results


@dataclass
class _Exported:
    """TensorFlow refuses to be told a stream. It finishes its device's work before an export."""

    tensor: tf.Tensor

    def __dlpack__(self, **_: Any) -> Any:
        return tf.experimental.dlpack.to_dlpack(self.tensor)

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()
