"""The prebuilt operators, on each kind of array."""

import inspect
import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import sylvite
import torch
from programs import IMAGES, filtered, noise, run
from python.foreign import Foreign

CASES = sorted((IMAGES.parent / "cases").glob("*/cases.json"))


@pytest.mark.parametrize("listing", CASES, ids=lambda path: path.parent.name)
def test_shared_cases(listing):
    for case in json.loads(listing.read_text()):
        function = getattr(sylvite, case["op"])
        inputs = [np.load(listing.parent / name) for name in case["inputs"].values()]
        given = {k: float(v) if v in ("inf", "-inf") else v for k, v in case["args"].items()}
        if "error" in case:
            with pytest.raises(ValueError, match=case["op"]):
                function(*inputs, **given)
            continue
        results = function(*inputs, **given)
        for got, name in zip(
            results if isinstance(results, tuple) else [results],
            case["outputs"].values(),
            strict=True,
        ):
            wanted = np.load(listing.parent / name)
            np.testing.assert_allclose(
                got, wanted, case["rtol"], case["atol"], err_msg=case["name"], strict=True
            )


def test_every_operator_has_a_signature_and_a_docstring():
    listed = [line.split(None, 1) for line in run("sylvite-filter", "--list").stdout.splitlines()]
    assert len(listed) > 30
    for name, summary in listed:
        function = getattr(sylvite, name)
        assert summary in " ".join(function.__doc__.split())
        assert inspect.signature(function).parameters["out"].default is None


@pytest.mark.parametrize(
    ("name", "given", "written"),
    [
        ("max_pool", {"kernel": 3, "padding": "same"}, "kernel=3, padding=same"),
        ("max_pool", {"kernel": np.int8([2, 3]), "padding": 1}, "kernel=[2, 3], padding=1"),
        ("convolve", {"kernel": np.array([[0.25], [0.5]])}, "kernel=[[0.25], [0.5]]"),
        ("normalize", {"mean": (1, 2, 3), "rescale": False}, "mean=[1, 2, 3], rescale=false"),
        ("resize", {"scale": np.float32(0.5)}, "scale=0.5"),
    ],
)
def test_arguments_mean_what_they_do_in_a_chain(name, given, written):
    x = noise(9, 20, 3)
    np.testing.assert_array_equal(
        getattr(sylvite, name)(x, **given), filtered(f"{name}({written})", x), strict=True
    )


def test_read_only_and_strided_arrays_are_taken_and_out_is_filled():
    x = noise(20, 30, 3)[::-1, ::2]
    x.flags.writeable = False
    wanted = sylvite.box_blur(x.copy(), radius=2)
    out = np.zeros((3, 15, 20), np.uint8).T
    assert sylvite.box_blur(x, radius=2, out=out) is out
    np.testing.assert_array_equal(out, wanted)
    assert (sylvite.gray(np.broadcast_to(np.uint8(7), (4, 5, 3))) == 7).all()


def test_several_results_are_a_tuple():
    a, dy = noise(4, 5, 2, dtype=np.float32), noise(4, 5, 9, dtype=np.float32)
    wanted = sylvite.correlation_grad(a, a, dy, max_displacement=1, pad=1)
    out = (np.empty_like(a), np.empty_like(a))
    got = sylvite.correlation_grad(a, a, dy, max_displacement=1, pad=1, out=out)
    assert got[1] is out[1]
    np.testing.assert_array_equal(out, wanted)


def test_nearest_resize_takes_any_type():
    for dtype in (bool, np.float16, np.complex64):
        mask = np.eye(3, dtype=dtype)
        grown = sylvite.resize(mask, scale=2, method="nearest")
        np.testing.assert_array_equal(grown, mask.repeat(2, 0).repeat(2, 1), strict=True)


def test_results_are_of_the_inputs_kind():
    x = noise(4, 5, 3)
    wanted = sylvite.gray(x)
    assert torch.equal(sylvite.gray(torch.from_numpy(x)), torch.from_numpy(wanted))
    np.testing.assert_array_equal(sylvite.gray(Foreign(x)).array, wanted)
    padded = sylvite.pad_same(torch.ones(1, 1, dtype=torch.bfloat16), kernel=[1, 2], value=3)
    assert padded.dtype == torch.bfloat16 and padded.tolist() == [[1, 3]]


X = noise(4, 5, 3)


@pytest.mark.parametrize(
    ("x", "given", "message"),
    [
        (X, {"kernel": "big"}, "max_pool: kernel is 'big', but must be a list of 2"),
        (X, {"kernel": [1, 2.5]}, r"kernel is \[1, 2.5\]"),
        (X, {"kernel": 10**400}, "kernel is 1000"),
        (X, {"kernel": 2, "padding": "full"}, "padding is 'full'"),
        (X, {"kernel": 1, "out": X}, "overlap"),
        (X, {"kernel": 2, "out": X.copy()}, r"must be u8\[2, 2, 3\]"),
        (X, {"kernel": 1, "out": np.broadcast_to(X.copy(), X.shape)}, "read-only"),
        (X, {"kernel": 1, "out": (X.copy(), X.copy())}, "out has 2 arrays"),
        (X.astype(np.int64), {"kernel": 1}, "its type must be"),
        (X.astype(">f4"), {"kernel": 1}, "byte order"),
        (torch.ones(2, 2, requires_grad=True), {"kernel": 1}, "use sylvite.torch"),
    ],
)
def test_refusals_name_their_cause(x, given, message):
    with pytest.raises(ValueError, match=message):
        sylvite.max_pool(x, **given)


def test_a_list_is_no_array():
    with pytest.raises(TypeError, match="input 1 is a list"):
        sylvite.gray([[1]])


def test_operators_load_neither_the_compiler_nor_pytorch():
    script = (
        "import numpy, sylvite; sylvite.gray(numpy.ones((2, 2, 3), 'u1'));"
        "print(open('/proc/self/maps').read())"
    )
    maps = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "sylvite/_native" in maps
    assert not any(name in maps for name in ("libHalide", "libtorch", "libpng"))


def test_other_threads_run_during_a_call():
    x = noise(1, 64, 48, 64, dtype=np.float32)
    calling, finished = threading.Event(), threading.Event()

    def work():
        calling.set()
        for _ in range(2000):
            if not finished.is_set():
                sylvite.correlation(x, x, max_displacement=4, layout="nchw", out=out)
        finished.set()

    out = np.empty((1, 81, 40, 56), np.float32)
    usual = sys.getswitchinterval()
    # The worker then keeps the GIL for as long as it does not give it up.
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        calling.wait()
        overtook = not finished.is_set()
        finished.set()
        worker.join()
    finally:
        sys.setswitchinterval(usual)
    assert overtook


def test_forked_loader_workers_call_operators_and_pipelines():
    pipeline = sylvite.compile("input x: u8[h, w, 3]\noutput y = x | box_blur(radius=2)")

    class Blurred(torch.utils.data.Dataset):
        def __len__(self):
            return 4

        def __getitem__(self, index):
            return sylvite.gray(pipeline(noise(400, 500, 3, seed=index))), os.getpid()

    wanted = [Blurred()[index][0] for index in range(4)]  # Starts the parent's threads.
    loader = torch.utils.data.DataLoader(
        Blurred(), batch_size=None, num_workers=2, multiprocessing_context="fork", timeout=120
    )
    for (got, process), picture in zip(loader, wanted, strict=True):
        assert process != os.getpid()
        np.testing.assert_array_equal(got, picture)
