"""Tests of sylvite.keras, on the back end that KERAS_BACKEND names. test_keras.py runs them."""

import functools
import importlib.util
import json
import os
import subprocess
import sys

import keras
import numpy as np
import pytest
import sylvite
from programs import IMAGES
from sylvite._keras import standard
from sylvite.keras import CorrelationCost

BACKEND = keras.backend.backend()
FORMATS = {"nhwc": "channels_last", "nchw": "channels_first"}
WINDOW = {"kernel_size": 3, "max_displacement": 2, "stride_1": 2, "stride_2": 2, "pad": 3}
CASES = IMAGES.parent / "cases"
A, B = np.random.default_rng(0).normal(size=(2, 4, 7, 9, 3)).astype("float32")
on_tensorflow = pytest.mark.skipif(BACKEND != "tensorflow", reason="it is about TensorFlow")

if BACKEND == "tensorflow":
    import tensorflow as tf
elif BACKEND == "jax":
    import jax


def as_numpy(tensor):
    return keras.ops.convert_to_numpy(tensor)


def layer_of(layout="nhwc", **arguments):
    return CorrelationCost(**arguments, data_format=FORMATS[layout])


def both_passes(layer, a, b, dy):
    """Gives the result, and the gradients for a and b, by the back end's own means."""
    a, b, dy = map(keras.ops.convert_to_tensor, (a, b, dy))
    if BACKEND == "jax":
        y, pull_back = jax.vjp(lambda a, b: layer([a, b]), a, b)
        return y, *pull_back(dy)
    if BACKEND == "torch":
        import torch

        y = layer([a.requires_grad_(), b.requires_grad_()])
        return y, *torch.autograd.grad(y, (a, b), dy)
    with tf.GradientTape() as tape:
        tape.watch([a, b])
        y = layer([a, b])
    return y, *tape.gradient(y, [a, b], dy)


def assert_both_passes(found, a, b, dy, **arguments):
    wanted = (
        sylvite.correlation(a, b, **arguments),
        *sylvite.correlation_grad(a, b, dy, **arguments),
    )
    for got, one in zip(found, wanted, strict=True):
        np.testing.assert_allclose(as_numpy(got), one, atol=1e-5, strict=True)


def upstream(a, **arguments):
    shape = sylvite.shape_of("correlation", a, a, **arguments).shape
    return np.random.default_rng(1).normal(size=shape).astype("float32")


def network():
    keras.utils.set_random_seed(0)
    a, b = keras.Input((None, None, 3)), keras.Input((None, None, 3))
    features = keras.layers.Conv2D(4, 1)
    return keras.Model([a, b], layer_of(**WINDOW)([features(a), features(b)]))


def in_fresh_process(program, backend=BACKEND):
    np.savez("maps.npz", a=A, b=B)
    start = "import numpy as np\na, b = np.load('maps.npz').values()\n"
    command = [sys.executable, "-c", f"{start}{program}\nnp.save('y.npy', y)"]
    environment = os.environ | {"KERAS_BACKEND": backend}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.load("y.npy")


@pytest.mark.skipif(not CASES.exists(), reason=f"there is no {CASES}")
@pytest.mark.parametrize("name", ["correlation", "correlation_grad"])
def test_shared_cases(name):
    for case in json.loads((CASES / name / "cases.json").read_text()):
        inputs = [np.load(CASES / name / file) for file in case["inputs"].values()]

        def run(case=case, inputs=inputs):
            layer = layer_of(**case["args"], dtype=inputs[0].dtype.name)
            return [layer(inputs)] if name == "correlation" else both_passes(layer, *inputs)[1:]

        if "error" in case:
            # PyTorch itself refuses a dy of the wrong shape.
            with pytest.raises(ValueError if name == "correlation" else (ValueError, RuntimeError)):
                run()
            continue
        for got, file in zip(run(), case["outputs"].values(), strict=True):
            wanted, limits = np.load(CASES / name / file), (case["rtol"], case["atol"])
            np.testing.assert_allclose(
                as_numpy(got), wanted, *limits, err_msg=case["name"], strict=True
            )


@pytest.mark.parametrize("layout", FORMATS)
def test_results_and_gradients(layout):
    arguments = WINDOW | {"layout": layout}
    dy = upstream(A, **arguments)
    assert_both_passes(both_passes(layer_of(**arguments), A, B, dy), A, B, dy, **arguments)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"compat": "tfa_cpu", "stride_1": 3, "layout": "nchw"},
        {"kernel_size": 1, "max_displacement": 0, "stride_1": 1, "pad": 0},
        {"max_displacement": 3, "stride_1": 1, "pad": 1},
    ],
)
def test_the_standard_operators_give_the_kernels_results(changes):
    arguments = WINDOW | {"compat": "none", "layout": "nhwc"} | changes
    function = functools.partial(standard.correlation, **arguments)
    # Otherwise JAX would compile each slice by itself.
    function = jax.jit(function) if BACKEND == "jax" else function
    found = function(*map(keras.ops.convert_to_tensor, (A, B)))
    wanted = sylvite.correlation(A, B, **arguments)
    np.testing.assert_allclose(as_numpy(found), wanted, atol=1e-6, strict=True)


def test_shapes_may_be_unknown():
    last, first = (CorrelationCost(1, 4, 2, 2, 4, data_format) for data_format in FORMATS.values())
    assert last.compute_output_shape([(None, 7, None, 8)] * 2) == (None, 4, None, 25)
    assert first.compute_output_shape([(2, None, None, 9)] * 2) == (2, 25, None, 5)
    assert last([keras.Input((6, None, 3)), keras.Input((6, None, 3))]).shape == (None, 3, None, 25)


def test_the_config_holds_every_argument():
    layer = CorrelationCost(3, np.int64(4), 2, 1, 5, "channels_first", compat="tfa_cpu", name="x")
    config = json.loads(json.dumps(CorrelationCost.from_config(layer.get_config()).get_config()))
    names = [*WINDOW, "data_format", "compat", "name"]
    assert [config[name] for name in names] == [3, 4, 2, 1, 5, "channels_first", "tfa_cpu", "x"]


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: CorrelationCost(2, 1, 1, 1, 1), ValueError, "kernel_size"),
        (lambda: CorrelationCost(1, 1, 0, 1, 1), ValueError, "stride_1 is 0"),
        (lambda: CorrelationCost(1, 1.5, 1, 1, 1), TypeError, "max_displacement is 1.5"),
        (lambda: CorrelationCost(1, 1, 1, 1, 1, "NHWC"), ValueError, "data_format is 'NHWC'"),
        (lambda: CorrelationCost(1, 1, 1, 1, 1, compat="x"), ValueError, "compat is 'x'"),
        (lambda: CorrelationCost(1, 1, 1, 1, 1)(A), ValueError, r"takes \[a, b\]"),
        (lambda: CorrelationCost(1, 1, 1, 1, 1)([A, B, B]), ValueError, r"takes \[a, b\]"),
        (lambda: CorrelationCost(1, 1, 1, 1, 1)([A, B[:1]]), ValueError, "correlation: b is"),
    ],
)
def test_bad_arguments_are_refused(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


@pytest.mark.parametrize("policy", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_a_model_trains_and_predicts_with_default_settings(policy):
    keras.config.set_dtype_policy(policy)
    try:
        model = network()
    finally:
        keras.config.set_dtype_policy("float32")
    model.compile(keras.optimizers.SGD(1.0), "mse")
    target = np.zeros_like(upstream(A, **WINDOW))
    losses = model.fit([A, B], target, batch_size=2, epochs=4, verbose=0).history["loss"]
    assert losses[-1] < 0.8 * losses[0]
    # A graph may round the features otherwise than an eager call, so it gives them too.
    with_features = keras.Model(model.inputs, [*model.layers[-1].input, model.output])
    outputs = with_features.predict([A, B], batch_size=2, verbose=0)
    a, b, found = (output.astype("float32") for output in outputs)
    rounding = 1e-5 if policy == "float32" else 2**-8
    np.testing.assert_allclose(found, sylvite.correlation(a, b, **WINDOW), rounding, 1e-6)
    assert keras.ops.dtype(model([A, B])) == policy.removeprefix("mixed_")


def test_a_saved_model_loads_in_a_fresh_process():
    model = network()
    model.save("model.keras")
    program = """import keras, sylvite.keras
y = keras.ops.convert_to_numpy(keras.saving.load_model("model.keras")([a, b]))"""
    wanted = as_numpy(model([A, B]))
    np.testing.assert_array_equal(as_numpy(keras.saving.load_model("model.keras")([A, B])), wanted)
    # The file is the same for every back end, and PyTorch is slow to import.
    found = in_fresh_process(program, "jax" if BACKEND == "torch" else BACKEND)
    np.testing.assert_allclose(found, wanted, atol=1e-6)


SERVE = """import sys, tensorflow as tf
sys.modules["sylvite"] = None
loaded = tf.saved_model.load("saved")
y = loaded.serve([a, b])"""


@pytest.mark.skipif(BACKEND == "torch", reason="PyTorch's models have their own format")
@pytest.mark.skipif(not importlib.util.find_spec("tensorflow"), reason="there is no TensorFlow")
def test_an_exported_model_runs_without_sylvite():
    model = network()
    wanted = model.predict([A, B], verbose=0)
    # JAX cannot slice with a stride along a size that is unknown.
    shape = (None, 7, 9, 3) if BACKEND == "jax" else (None, None, None, 3)
    model.export("saved", input_signature=[[keras.InputSpec("float32", shape)] * 2], verbose=False)
    np.testing.assert_allclose(in_fresh_process(SERVE), wanted, atol=1e-6)


@pytest.mark.skipif(BACKEND != "torch", reason="it is about PyTorch")
def test_a_program_that_pytorch_exports_has_standard_operators():
    import torch

    layer, maps = layer_of(**WINDOW), [torch.from_numpy(A), torch.from_numpy(B)]
    wanted = layer(maps)
    program = torch.export.export(layer, (maps,))
    assert not any("sylvite" in str(node.target) for node in program.graph.nodes)
    torch.testing.assert_close(program.module()(maps), wanted)


@on_tensorflow
@pytest.mark.parametrize("jit_compile", [False, True])
def test_under_tf_function_with_unknown_sizes(jit_compile):
    layer, dy = layer_of(**WINDOW), upstream(A, **WINDOW)
    function = tf.function(
        lambda a, b, dy: both_passes(layer, a, b, dy),
        input_signature=[tf.TensorSpec((None, None, None, channels)) for channels in (3, 3, 9)],
        jit_compile=jit_compile,
        autograph=False,
    )
    assert_both_passes(function(A, B, dy), A, B, dy, **WINDOW)
    kinds = {op.type for op in function.get_concrete_function().graph.get_operations()}
    assert ("EagerPyFunc" in kinds) != jit_compile


@on_tensorflow
def test_a_tape_around_a_tf_function_and_second_derivatives():
    def derivatives(correlate):
        a, b = tf.constant(A), tf.constant(B)
        with tf.GradientTape() as outer:
            outer.watch([a, b])
            with tf.GradientTape() as inner:
                inner.watch([a, b])
                loss = tf.reduce_sum(correlate([a, b]) ** 2)
            first = inner.gradient(loss, [a, b])
            penalty = tf.reduce_sum(first[0] ** 2 + first[1])
        return *first, *outer.gradient(penalty, [a, b])

    wanted = derivatives(lambda maps: standard.correlation(*maps, **WINDOW, compat="", layout=""))
    for layer in (layer_of(**WINDOW), tf.function(layer_of(**WINDOW))):
        np.testing.assert_allclose(derivatives(layer), wanted, atol=1e-5)


@on_tensorflow
def test_a_map_may_be_a_variable():
    a, dy = tf.Variable(A), upstream(A, **WINDOW)
    with tf.GradientTape() as tape:
        y = layer_of(**WINDOW)([a, B])
    wanted, _ = sylvite.correlation_grad(A, B, dy, **WINDOW)
    np.testing.assert_allclose(tape.gradient(y, a, tf.constant(dy)), wanted, atol=1e-6)


@on_tensorflow
def test_saving_a_graph_that_calls_the_kernels_is_refused_with_a_cure():
    model = network()
    signature = [[tf.TensorSpec(A.shape)] * 2]
    module = tf.Module()
    module.weights = [weight.value for weight in model.weights]
    module.serve = tf.function(lambda maps: model(maps), input_signature=signature)
    with pytest.raises(ValueError, match=r"model\.export.*jit_compile=True"):
        tf.saved_model.save(module, "saved")
    module.serve = tf.function(lambda maps: model(maps), signature, jit_compile=True)
    tf.saved_model.save(module, "saved")
    np.testing.assert_allclose(in_fresh_process(SERVE), model([A, B]), atol=1e-6)
