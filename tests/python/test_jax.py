"""sylvite.jax's operators, on the CPU."""

import functools
import inspect
import os
import pickle
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import sylvite
import sylvite.jax
from jax.sharding import AxisType, PartitionSpec
from python.jax_calls import call_of
from sylvite._native import catalogue

# JAX reads this when it first needs a device.
os.environ.setdefault("XLA_FLAGS", "--xla_force_host_platform_device_count=2")

NAMES = [op.name for op in catalogue() if op.gradient.calls]
each_operator = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(autouse=True)
def on_cpu():
    with jax.default_device(jax.devices("cpu")[0]):
        yield


@pytest.fixture
def x64():
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", False)


def both(name, arguments):
    modules = sylvite.jax, sylvite
    return (functools.partial(getattr(module, name), **arguments) for module in modules)


def calls_in(function, *inputs):
    """Gives each custom call's operator, and which of its results it computes."""
    text = jax.jit(function).lower(*inputs).as_text()
    return re.findall(r'operator = "(\w+)", outputs = "(\d+)"', text)


@each_operator
def test_it_has_the_plain_function_s_arguments_and_docstring(name):
    ours, plain = getattr(sylvite.jax, name), getattr(sylvite, name)
    wanted = [p for p in inspect.signature(plain).parameters.values() if p.name != "out"]
    found = inspect.signature(ours).parameters.values()
    assert [(p.name, p.kind, p.default) for p in found] == [
        (p.name, p.kind, p.default) for p in wanted
    ]
    assert all(p.annotation is not p.empty for p in found)
    assert ours.__doc__ == plain.__doc__
    assert pickle.loads(pickle.dumps(ours)) is ours


@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
@each_operator
def test_results_are_the_plain_ones_and_gradients_match_differences(name, layout, x64):
    inputs, arguments = call_of(name, layout, "float64")
    ours, plain = both(name, arguments)
    wanted = plain(*inputs)
    random = np.random.default_rng(1)
    dy = random.normal(size=wanted.shape)

    @jax.jit
    def both_passes(*inputs):
        result, pull_back = jax.vjp(ours, *inputs)
        return result, pull_back(dy)

    result, gradients = both_passes(*inputs)
    np.testing.assert_allclose(result, wanted, rtol=1e-12, atol=1e-12, strict=True)
    for place, array in enumerate(inputs):
        if array.dtype.kind == "f":
            step = 1e-6 * random.normal(size=array.shape)
            ends = [plain(*inputs[:place], array + s, *inputs[place + 1 :]) for s in (step, -step)]
            difference = ((ends[0] - ends[1]) * dy).sum() / 2
            assert (np.asarray(gradients[place]) * step).sum() == pytest.approx(difference, 1e-6)


@each_operator
def test_vmap_over_batches_and_over_images(name):
    calls = [call_of(name, seed=seed) for seed in range(3)]
    ours, plain = both(name, calls[0][1])
    stacks = [np.stack(arrays) for arrays in zip(*(inputs for inputs, _ in calls), strict=True)]
    wanted = np.stack([plain(*inputs) for inputs, _ in calls])
    np.testing.assert_allclose(jax.vmap(ours)(*stacks), wanted, atol=1e-5, strict=True)
    if name not in ("batch_to_space", "space_to_batch", "scale_sub_region"):
        images = jax.vmap(jax.vmap(ours))(*stacks)
        np.testing.assert_allclose(images, wanted, atol=1e-5, strict=True)


def test_vmap_keeps_apart_the_images_that_batch_to_space_of_rank_3_mixes():
    x = np.arange(3 * 4 * 5 * 2, dtype="int32").reshape(3, 4, 5, 2)
    for block in (1, 2):
        ours, plain = both("batch_to_space", {"block": [block]})
        np.testing.assert_array_equal(jax.vmap(ours)(x), np.stack([*map(plain, x)]), strict=True)


def test_vmap_along_any_axes_of_any_inputs_composes_with_grad():
    random = np.random.default_rng(0)
    a = random.normal(size=(1, 5, 3, 6, 2)).astype("float32")  # Its axis 2 is mapped.
    b = random.normal(size=(4, 1, 5, 6, 2)).astype("float32")
    arguments = {"max_displacement": 1, "pad": 1}
    ours, plain = both("correlation", arguments)
    every_pair = jax.vmap(jax.vmap(ours, (None, 0)), (2, None))
    wanted = np.stack([[plain(a[:, :, i], one) for one in b] for i in range(3)])
    np.testing.assert_allclose(every_pair(a, b), wanted, atol=1e-6, strict=True)

    dy = np.ones((1, 5, 6, 9), "float32")
    each = np.stack([sylvite.correlation_grad(a[:, :, 0], one, dy, **arguments)[0] for one in b])
    inside = jax.vmap(jax.grad(lambda a, b: ours(a, b).sum()), (None, 0))
    outside = jax.grad(lambda a, b: jax.vmap(ours, (None, 0))(a, b).sum())
    np.testing.assert_allclose(jax.jit(inside)(a[:, :, 0], b), each, atol=1e-5)
    np.testing.assert_allclose(jax.jit(outside)(a[:, :, 0], b), each.sum(0), atol=1e-5)
    for_b = jax.grad(lambda b: every_pair(a, b).sum())(b)
    summed = a.sum(2)  # The result is linear in a.
    wanted = [sylvite.correlation_grad(summed, one, dy, **arguments)[1] for one in b]
    np.testing.assert_allclose(for_b, wanted, atol=1e-5)
    assert every_pair(a, b[:0]).shape == (3, 0, 1, 5, 6, 9)


@pytest.mark.parametrize(
    ("name", "place", "wanted"),
    [
        ("correlation", 0, [("correlation_grad", "10")]),
        ("correlation", 1, [("correlation_grad", "01")]),
        ("correlation", (0, 1), [("correlation_grad", "11")]),
        ("warp", 1, [("warp_grad", "01")]),
        ("correlation_lookup", 1, [("correlation_lookup_grad", "1")]),
    ],
)
def test_only_the_needed_gradients_are_computed(name, place, wanted):
    inputs, arguments = call_of(name)
    ours, _ = both(name, arguments)
    assert calls_in(jax.grad(lambda *xs: ours(*xs).sum(), place), *inputs) == wanted


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit], ids=["eager", "jit"])
def test_uses_of_one_traced_call_that_need_different_gradients_keep_them_apart(wrap):
    (a, b), arguments = call_of("correlation")
    ours = wrap(functools.partial(sylvite.jax.correlation, **arguments))
    result, for_a = jax.vjp(lambda a: ours(a, b), a)
    _, for_b = jax.vjp(lambda b: ours(a, b), b)
    dy = np.ones(result.shape, "float32")
    da, db = sylvite.correlation_grad(a, b, dy, **arguments)
    np.testing.assert_allclose([*for_a(dy), *for_b(dy)], [da, db], atol=1e-6)
    in_one_loss = jax.grad(lambda x, y: ours(x, b).sum() + ours(a, y).sum(), (0, 1))
    np.testing.assert_allclose(in_one_loss(a, b), [da, db], atol=1e-6)


def test_a_linear_operator_keeps_no_input_for_the_backward_pass():
    x = jnp.ones((2, 6, 8, 3))
    _, pull_back = jax.vjp(functools.partial(sylvite.jax.pad_same, kernel=3), x)
    assert jax.tree.leaves(pull_back) == []


def test_gradients_pass_through_scan_and_checkpoint():
    (x, flow), arguments = call_of("warp")

    def step(x, flow):
        return sylvite.jax.warp(x, flow, **arguments)

    def scanned(flow):
        return jax.lax.scan(lambda x, _: (jax.checkpoint(step)(x, flow), None), x, length=2)[0]

    found = jax.grad(lambda flow: scanned(flow).sum())(flow)
    once = sylvite.warp(x, flow, **arguments)
    dx, last = sylvite.warp_grad(once, flow, np.ones_like(x), **arguments)
    np.testing.assert_allclose(
        found, last + sylvite.warp_grad(x, flow, dx, **arguments)[1], 0, 1e-5
    )


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16])
def test_halves_keep_their_types_beside_float32_coordinates(dtype):
    (a, b, coords), arguments = call_of("correlation_lookup")
    inputs = a.astype(dtype), b.astype(dtype), coords
    ours, plain = both("correlation_lookup", arguments)
    result, pull_back = jax.vjp(ours, *inputs)
    assert result.dtype == dtype
    assert np.asarray(result).tobytes() == plain(*inputs).tobytes()
    _, exactly = jax.vjp(ours, *(array.astype("float32") for array in inputs))
    wanted = exactly(jnp.ones(result.shape))
    for got, array, one in zip(pull_back(jnp.ones_like(result)), inputs, wanted, strict=True):
        assert got.dtype == array.dtype
        np.testing.assert_allclose(got.astype("float32"), one, rtol=2**-7, atol=1e-4)


def test_integers_and_empty_batches():
    x = np.arange(24, dtype="uint8").reshape(1, 4, 6, 1)
    np.testing.assert_array_equal(
        sylvite.jax.integral_image(x), sylvite.integral_image(x), strict=True
    )
    empty = jnp.zeros((0, 4, 6, 2))
    ours, _ = both("correlation", {"max_displacement": 1})
    assert ours(empty, empty).shape == (0, 2, 4, 9)
    assert jax.grad(lambda a: ours(a, a).sum())(empty).shape == empty.shape


def test_a_wider_sum_has_a_gradient_of_its_input_s_type(x64):
    x = np.ones((2, 3), "float32")
    found = jax.grad(lambda x: sylvite.jax.integral_image(x, type="f64").sum())(x)
    np.testing.assert_array_equal(found, np.float32([[6, 4, 2], [3, 2, 1]]), strict=True)
    squared = jax.grad(lambda x: sylvite.jax.integral_image(x, squared=True).sum())(5 * x)
    np.testing.assert_array_equal(squared, 10 * np.asarray(found), strict=True)


def test_complex_numbers_that_are_only_moved_have_gradients():
    def loss(x):
        return jnp.abs(sylvite.jax.space_to_batch((3 + 4j) * x, block=2)).sum()

    np.testing.assert_allclose(jax.grad(loss)(np.ones((1, 2, 2, 1), "float32")), 5, 1e-6)


@pytest.mark.parametrize("way", ["automatic", "explicit", "shard_map"])
def test_a_batch_that_is_split_between_devices(way):
    if len(devices := jax.devices("cpu")[:2]) < 2:
        pytest.skip("JAX has one CPU device")
    (a, b), arguments = call_of("correlation")
    ours, plain = both("correlation", arguments)
    kind = AxisType.Explicit if way == "explicit" else AxisType.Auto
    mesh = jax.make_mesh((2,), ("batch",), axis_types=(kind,), devices=devices)
    split, whole = PartitionSpec("batch"), PartitionSpec()
    b = b[[0, 0]]

    def function(a, b):
        if way != "shard_map":
            return ours(a, b)
        return jax.shard_map(ours, mesh=mesh, in_specs=(split, whole), out_specs=split)(a, b[:1])

    with jax.set_mesh(mesh):
        inputs = jax.device_put((a, b), jax.NamedSharding(mesh, split))
        result = jax.jit(function)(*inputs)
        da, db = jax.jit(jax.grad(lambda *xs: function(*xs).sum(), (0, 1)))(*inputs)
    np.testing.assert_allclose(result, plain(a, b), atol=1e-6)
    wanted = sylvite.correlation_grad(a, b, np.ones(result.shape, "float32"), **arguments)
    np.testing.assert_allclose(da, wanted[0], atol=1e-5)
    np.testing.assert_allclose(np.asarray(db).sum(0), wanted[1].sum(0), atol=1e-5)


def test_subnormal_numbers_survive():
    x = np.full((1, 2, 2, 1), 1e-40, "float32")
    assert np.asarray(sylvite.jax.avg_pool(x, kernel=2)).item() == pytest.approx(1e-40, 1e-4, 0)


def test_arguments_may_be_numpy_values_or_infinite():
    x = np.ones((1, 2, 2, 1), "float32")
    ours, plain = both("pad_same", {"kernel": np.int8([2, 3]), "value": -np.inf})
    np.testing.assert_array_equal(ours(x), plain(x), strict=True)


def test_an_exported_function_takes_symbolic_sizes():
    ours, plain = both("max_pool", {"kernel": 2})
    shape = jax.export.symbolic_shape("n, 2 * h, 8, 3")
    checks = [jax.export.DisabledSafetyCheck.custom_call("sylvite")]
    exported = jax.export.export(jax.jit(ours), platforms=["cpu"], disabled_checks=checks)(
        jax.ShapeDtypeStruct(shape, "float32")
    )
    (x,), _ = call_of("max_pool")
    np.testing.assert_array_equal(exported.call(x), plain(x), strict=True)


X = np.ones((1, 4, 4, 2), "float32")


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: sylvite.jax.max_pool(X, kernel=0), ValueError, "max_pool: kernel is"),
        (lambda: sylvite.jax.max_pool(X, kernel=2, padding="x"), ValueError, "padding is 'x'"),
        (lambda: sylvite.jax.max_pool(X, kernel=1.5), ValueError, "kernel is"),
        (lambda: sylvite.jax.max_pool([1.0], kernel=2), TypeError, "x is a list"),
        (lambda: sylvite.jax.warp(X, X[..., :1]), ValueError, "warp: flow"),
        (lambda: sylvite.jax.integral_image(X, type="f64"), ValueError, "jax_enable_x64"),
        (
            lambda: jax.jit(lambda k: sylvite.jax.max_pool(X, kernel=(k, 2)))(2),
            TypeError,
            "kernel is traced",
        ),
        (
            lambda: jax.jvp(lambda x: sylvite.jax.warp(x, X), (X,), (X,)),
            NotImplementedError,
            "no forward-mode",
        ),
        (
            lambda: jax.hessian(lambda x: (sylvite.jax.warp(x, x) ** 2).sum())(X),
            NotImplementedError,
            "cannot be differentiated again",
        ),
    ],
)
def test_bad_calls_are_refused_as_they_are_traced(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


def test_bad_data_is_an_error_of_xla_s_and_later_calls_work():
    ours, plain = both("scale_sub_region", {"value": 2})
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"INVALID_ARGUMENT.*scale_sub_region"):
        ours(X, np.int32([[1, 1, 1, 9, 1, 1]])).block_until_ready()
    regions = np.int32([[1, 1, 1, 3, 1, 1]])
    np.testing.assert_array_equal(ours(X, regions), plain(X, regions))
