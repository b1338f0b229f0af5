"""XNNPACK's pooling, which LiteRT runs for a model of that one operator."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter


def pooling_model(kind: str, shape: tuple[int, ...], kernel: int, stride: int, pads: bool) -> bytes:
    operators = schema.BuiltinOperator
    code = operators.MAX_POOL_2D if kind == "max" else operators.AVERAGE_POOL_2D
    padding = schema.Padding.SAME if pads else schema.Padding.VALID
    sides = [(side - (1 if pads else kernel)) // stride + 1 for side in shape[1:3]]
    operator = schema.OperatorT(
        inputs=[0],
        outputs=[1],
        builtinOptionsType=schema.BuiltinOptions.Pool2DOptions,
        builtinOptions=schema.Pool2DOptionsT(padding, stride, stride, kernel, kernel),
    )
    tensors = [schema.TensorT(list(shape)), schema.TensorT([shape[0], *sides, shape[3]])]
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[schema.SubGraphT(tensors, inputs=[0], outputs=[1], operators=[operator])],
        buffers=[schema.BufferT()],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def pooling(
    kind: str, x: np.ndarray, kernel: int, stride: int, pad: int, threads: int
) -> Callable[[], Any] | None:
    """Pools NHWC floats, in buffers that are filled and allocated once.

    LiteRT pads evenly, with the odd pixel after. Where `pad` puts that pixel before, it gets the
    mirrored image. It cannot pad in any other way, for which there is no peer.
    """
    view = [slice(None)]
    for side in x.shape[1:3]:
        after = (side - 1) // stride * stride + kernel - side - pad
        if pad > 0 and pad - after > 1:
            return None
        view.append(slice(None, None, -1 if pad > 0 and after < pad else 1))

    @cache
    def loaded() -> Any:
        model = pooling_model(kind, x.shape, kernel, stride, pad > 0)
        interpreter = Interpreter(model_content=model, num_threads=threads)
        interpreter.allocate_tensors()
        # Otherwise LiteRT's own loops would be timed.
        if interpreter._get_ops_details()[-1]["op_name"] != "DELEGATE":
            raise RuntimeError("LiteRT did not hand the pooling to XNNPACK")
        interpreter.set_tensor(0, np.ascontiguousarray(x[tuple(view)]))
        return interpreter, interpreter.tensor(1)

    def call() -> Any:
        interpreter, result = loaded()
        interpreter.invoke()
        return result()[tuple(view)]

    return call
