"""sylvite.shape_of, which gives results' shapes and types with no data."""

import subprocess
import sys

import numpy as np
import pytest
import sylvite
from python.jax_calls import CALLS, call_of
from sylvite import TensorType, shape_of

PIPELINE = """
input a: f32[h, w, 3]
input b: u8[h, w]
param rows: size
param gain: f32
output top = gain * a[:rows]
output pooled = max_pool(b, kernel=4)
"""


@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
@pytest.mark.parametrize("name", sorted(CALLS.keys() & vars(sylvite).keys()))
def test_it_agrees_with_the_call_whichever_size_is_unknown(name, layout):
    inputs, arguments = call_of(name, layout)
    function = getattr(sylvite, name)
    result = function(*inputs, **arguments)
    assert shape_of(function, *inputs, **arguments) == (result.shape, "float32")
    for axis in (0, *((1, 2) if layout == "nhwc" else (2, 3))):

        def without(array, axis=axis):
            is_hidden = [i == axis and (array.ndim == 4 or i == 0) for i in range(array.ndim)]
            return tuple(None if h else n for h, n in zip(is_hidden, array.shape, strict=True))

        types = [(without(array), array.dtype) for array in inputs]
        assert shape_of(name, *types, **arguments).shape == without(result)


def test_types_several_results_and_optional_inputs():
    assert shape_of("integral_image", ((None, 5), np.uint16)) == ((None, 6), "int64")
    assert shape_of(sylvite.resize, ((None, None, 3), "uint8"), size=(4, 5)).shape == (4, 5, 3)
    maps = TensorType((None, 4, 4, 8), "bfloat16")
    dy = (None, 4, 4, 1), "bfloat16"
    assert shape_of("correlation_grad", maps, maps, dy, max_displacement=0) == (maps, maps)
    x, regions = ((1, 4, 4, 2), "float32"), ((1, 6), "int32")
    for into in (None, x):
        assert shape_of("scale_sub_region_grad", x, regions, into, value=2) == x


def test_a_pipeline_takes_each_named_size_from_any_input_that_knows_it():
    pipeline = sylvite.compile(PIPELINE)
    a, b = np.zeros((9, 12, 3), "float32"), np.zeros((9, 12), "uint8")
    wanted = tuple(TensorType.of(result) for result in pipeline(a, b, rows=2, gain=1))
    assert shape_of(pipeline, a, b, rows=2) == wanted
    found = shape_of(pipeline, ((None, None, None), "float32"), ((None, 12), "uint8"))
    assert found == (((None, 12, 3), "float32"), ((None, 3), "uint8"))


@pytest.mark.parametrize(
    ("a", "b", "params", "cause"),
    [
        ((9, 12, 3), (None, 11), {}, r"b has shape \(None, 11\), but must have \(9, 12\)"),
        ((None, 12, 4), (None, 12), {}, r"a has shape \(None, 12, 4\)"),
        ((9, 12), (9, 12), {}, "a is float32 of rank 2, but must be float32 of rank 3"),
        ((3, 12, 3), (3, 12), {"rows": 1}, "max_pool"),
        ((9, 12, 3), (9, 12), {"rows": 0}, "rows is 0"),
        ((9, 12, 3), (9, 12), {"row": 1}, "no param called row"),
    ],
)
def test_a_pipeline_refuses_what_the_known_sizes_rule_out(a, b, params, cause):
    with pytest.raises(ValueError, match=cause):
        shape_of(sylvite.compile(PIPELINE), (a, "float32"), (b, "uint8"), **params)


@pytest.mark.parametrize(
    ("function", "given", "kind", "cause"),
    [
        ("max_pool", ((None, 1, 9, 3), "float32"), ValueError, "max_pool: "),
        ("max_pool", ((4, 4), "int64"), ValueError, "its type must be"),
        ("max_pool", ((4, -1), "uint8"), ValueError, "a size is -1"),
        ("max_pool", ((4, 2.5), "uint8"), ValueError, "a size is 2.5"),
        ("max_pool", ((4, 4), "text"), ValueError, "no tensors of text"),
        ("max_pool", (4, 4), TypeError, r"must be an array or \(shape, dtype\)"),
        ("min_pool", ((4, 4), "uint8"), ValueError, "no operator called min_pool"),
        (np.pad, ((4, 4), "uint8"), TypeError, "none of Sylvite's"),
    ],
)
def test_bad_queries_are_refused(function, given, kind, cause):
    with pytest.raises(kind, match=cause):
        shape_of(function, given, kernel=2)


def test_it_imports_no_framework():
    program = """import sys, sylvite
sylvite.shape_of("gray", ((None, None, 3), "uint8"))
assert not {"jax", "keras", "tensorflow", "torch"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], check=True)
