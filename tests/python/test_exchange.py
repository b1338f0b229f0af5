"""What passes between Sylvite and an array's library besides the memory: versions, lazy views,
types and streams. None of this needs a GPU; test_cuda.py tries the real libraries on one."""

import ctypes
import json
import os
import subprocess
import sys
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
import sylvite
import torch
from programs import ROOT, noise
from python import cuda_stand_ins
from python.foreign import Foreign
from torch.autograd import forward_ad

DOUBLED = "input x: f32[h, w]\noutput y = 2 * x"


class Narrowing(Foreign):
    """An array of a library that narrows 64-bit types as it takes them, as JAX does by default."""

    @classmethod
    def from_dlpack(cls, array):
        return cls(array.astype(array.dtype.name.replace("64", "32")))


class Exact(Narrowing):
    @classmethod
    def from_dlpack(cls, array):
        return cls(array)


@pytest.mark.parametrize("kind", [torch.from_numpy, np.asarray, Exact])
@pytest.mark.parametrize("through", ["operator", "pipeline", "gradient"])
def test_autograd_notices_that_out_overwrote_a_saved_tensor(kind, through):
    weights, saved = torch.ones(4, 4, requires_grad=True), torch.ones(5, 4)
    loss = (weights * saved[1:]).sum()
    x = kind(noise(4, 4, dtype=np.float32))
    if through == "operator":
        sylvite.invert(x, out=saved[:4])
    elif through == "pipeline":
        sylvite.compile(DOUBLED)(x, out=saved[:4])
    else:
        sylvite.compile(DOUBLED).grad(x, x, out=[saved[:4]])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_every_output_and_no_input_gets_a_new_version():
    a, dy = torch.rand(4, 5, 2), torch.rand(4, 5, 9)
    out = (torch.empty_like(a), torch.empty_like(a))
    sylvite.correlation_grad(a, a, dy, max_displacement=1, pad=1, out=out)
    assert [tensor._version for tensor in (a, dy, *out)] == [0, 0, 1, 1]


def test_out_works_in_inference_mode_and_on_a_parameter_under_no_grad():
    x = torch.rand(3, 3)
    with torch.inference_mode():
        assert torch.equal(sylvite.invert(x, out=torch.empty(3, 3)), 1 - x)
    parameter = torch.zeros(3, 3, requires_grad=True)
    with pytest.raises(ValueError, match="requires grad"):
        sylvite.invert(x.numpy(), out=parameter)
    with torch.no_grad():
        sylvite.invert(x, out=parameter)
    assert torch.equal(parameter, 1 - x) and parameter._version == 1


def test_a_forward_mode_tangent_is_not_dropped():
    with forward_ad.dual_level(), pytest.raises(ValueError, match="forward-mode"):
        sylvite.invert(forward_ad.make_dual(torch.ones(2, 2), torch.ones(2, 2)))


def lazy_views():
    """Gives a conjugate and a negation, whose memory holds other values than they do."""
    conjugate = torch.randn(4, 6, 2, dtype=torch.complex64).conj()
    assert conjugate.is_conj() and conjugate.imag.is_neg()
    return conjugate, conjugate.imag


def test_lazy_inputs_give_their_values():
    conjugate, negation = lazy_views()
    for view in (conjugate, negation):
        assert torch.equal(sylvite.pad_same(view, kernel=1), view)
    add = sylvite.compile("input a: f32[h, w, c]\ninput b: f32[h, w, c]\noutput y = a + b")
    for kind in (torch.from_numpy, np.asarray, Exact):
        got = add(kind(np.zeros((4, 6, 2), np.float32)), negation)
        assert torch.equal(torch.from_dlpack(got), negation)


@pytest.mark.parametrize("kind", [torch.from_numpy, np.asarray, Exact])
def test_lazy_outputs_are_refused_and_left_alone(kind):
    for view, cure in zip(lazy_views(), ("resolve_conj", "resolve_neg"), strict=True):
        before = view.clone()
        with pytest.raises(ValueError, match=f"output 1 is a lazy .*{cure}"):
            sylvite.pad_same(kind(torch.ones_like(before).numpy()), kernel=1, out=view)
        assert torch.equal(view, before)


def test_results_that_a_library_would_narrow_stay_in_numpy():
    bright = np.full((300, 300), 65535, np.uint16)
    sums = sylvite.integral_image(Narrowing(bright))
    assert sums.dtype == np.int64 and sums[-1, -1] == 300 * 300 * 65535
    assert sylvite.integral_image(Exact(bright)).array.dtype == np.int64

    both = sylvite.compile("input x: f32[h, w]\noutput wide = f64(x) / 3\noutput same = 2 * x")
    wide, same = both(Narrowing(np.ones((2, 2), np.float32)))
    np.testing.assert_allclose(wide, np.full((2, 2), 1 / 3), rtol=1e-15, strict=True)
    assert isinstance(same, Narrowing) and (same.array == 2).all()


def test_an_immutable_array_is_no_output(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", SimpleNamespace(Array=Narrowing))
    with pytest.raises(ValueError, match="output 1 is a JAX array, which is immutable"):
        sylvite.invert(noise(2, 2), out=Narrowing(noise(2, 2)))


PIPELINE = "compile('input x: u8[h, w]\\noutput y = x')"
ON_SIDE = ["export side", "export side", "launch side"]
ON_DEFAULT = ["export default", "export default", "launch default", "wait default"]
needs_driver = pytest.mark.skipif(
    not cuda_stand_ins.DRIVER.exists(), reason="the build has no GPU kernels"
)


def on_stand_ins(expression):
    """Gives the name of the result's type, and the events. No rule of the driver may be broken."""
    paths = os.pathsep.join([str(ROOT / "tests"), os.path.dirname(sylvite.__path__[0])])
    printed = subprocess.check_output(
        [sys.executable, cuda_stand_ins.__file__, expression],
        env={**os.environ, "PYTHONPATH": paths},
    )
    kind, events = json.loads(printed)
    assert not [event for event in events if event.startswith("fault")]
    return kind, events


@needs_driver
@pytest.mark.parametrize(
    ("expression", "kind", "events"),
    [
        ("invert(cupy)", "Cupy", ON_SIDE),
        (f"{PIPELINE}(cupy)", "Cupy", ON_SIDE),
        (
            "invert(numpy, out=cupy)",
            "Cupy",
            ["export side", "take cupy", "launch side", "return cupy"],
        ),
        ("invert(managed)", "Cupy", ON_SIDE),
        ("invert(torch)", "Tensor", ["launch side"]),
        ("invert(jax)", "Jax", ON_DEFAULT),
        (f"{PIPELINE}(jax)", "Jax", ON_DEFAULT),
        ("invert(jax, out=cupy)", "Cupy", [*ON_SIDE, "wait side"]),
        ("integral_image(jax, type='i64')", "ndarray", ON_DEFAULT[1:]),
    ],
)
def test_a_call_runs_on_the_librarys_stream_or_waits(expression, kind, events):
    got_kind, got_events = on_stand_ins(expression)
    assert got_kind == kind
    # How many launches an operator takes is its schedule's business.
    assert [event for event, _ in groupby(got_events)] == [event for event, _ in groupby(events)]


# Both need scratch memory, and the first also tables from the host.
WITH_SCRATCH = pytest.mark.parametrize(
    "call",
    [
        "convolve({}, row=[1, 2], column=[3, 4])",
        "compile('input x: u8[h, w]\\noutput y = x | equalize | equalize')({})",
    ],
    ids=["operator", "pipeline"],
)


@needs_driver
@WITH_SCRATCH
def test_a_capture_takes_its_scratch_from_pytorch(call):
    kind, events = on_stand_ins(f"replayed(lambda: {call.format('torch')})")
    assert kind == "Tensor"
    assert events.count("take torch side") == events.count("return torch") > 0
    assert "allocate side" not in events
    assert events[-2:] == ["replay side", "wait side"]


@needs_driver
@pytest.mark.parametrize("context", ["({})()", "replayed({})", "running_out(1, {})"])
def test_a_repeated_call_uses_pytorchs_stream_and_allocator_as_a_first_does(context):
    first = on_stand_ins(context.format("lambda: equalize(torch)"))
    assert "take torch side" in first[1]
    assert on_stand_ins(context.format("repeated('equalize', torch)")) == first


@needs_driver
@WITH_SCRATCH
def test_a_capture_takes_no_scratch_from_cupy_which_would_reuse_it(call):
    _, events = on_stand_ins(f"replayed(lambda: {call.format('cupy')})")
    assert "allocate side" in events and "take cupy" not in events


@needs_driver
@WITH_SCRATCH
def test_running_out_is_pytorchs_error_and_leaks_nothing(call):
    kind, events = on_stand_ins(f"running_out(1, lambda: {call.format('torch')})")
    assert kind == "OutOfMemoryError"
    assert events.count("take torch side") == events.count("return torch") == 1


@needs_driver
def test_an_allocators_error_is_raised_only_once():
    failing = "running_out(0, lambda: equalize(torch))"
    kind, _ = on_stand_ins(f"{failing} and running_out(9, lambda: box_blur(torch, radius=-1))")
    assert kind == "ValueError"


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_negative_strides_may_come_as_cupy_writes_them(dtype):
    class Unsigned(Foreign):
        def __dlpack__(self, **_):
            capsule = self.array.__dlpack__()
            prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            # The address of a DLTensor's strides is its fifth word.
            strides = ctypes.POINTER(ctypes.c_uint64).from_address(tensor + 32)
            for axis, stride in enumerate(self.array.strides):
                strides[axis] = stride % 2**64 // self.array.itemsize
            return capsule

    x = np.arange(90, dtype=dtype).reshape(5, 6, 3)[::-1, ::2, ::-1]
    np.testing.assert_array_equal(sylvite.invert(Unsigned(x)).array, sylvite.invert(x))
