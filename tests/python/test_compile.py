"""sylvite.compile."""

import gc
import json
import pickle
import signal
import weakref
from pathlib import Path

import numpy as np
import pytest
import sylvite
import sylvite.torch
import torch
from programs import explained, noise
from sylvite import _jit

TEXT = """
input x: f32[h, w, 3]
param gain: f32 = 2
param bias: f32
output scaled = x * gain + bias
output blurred = box_blur(x, radius=3)
"""
X = noise(20, 33, 3, dtype=np.float32)


def test_inputs_params_and_out():
    pipeline = sylvite.compile(TEXT)
    assert (pipeline.inputs, pipeline.outputs) == (("x",), ("scaled", "blurred"))
    assert pipeline.params == {"gain": 2, "bias": None}
    scaled, blurred = pipeline(X[:, ::-1], bias=1)
    np.testing.assert_allclose(scaled, X[:, ::-1] * 2 + 1, rtol=1e-6)
    np.testing.assert_allclose(blurred, sylvite.box_blur(X[:, ::-1], radius=3), atol=1e-6)
    out = (torch.empty(X.shape), torch.empty(X.shape))
    assert pipeline(torch.from_numpy(X), gain=4, bias=0, out=out)[0] is out[0]
    np.testing.assert_array_equal(out[0], 4 * X)


def test_the_gradient():
    got = sylvite.compile(TEXT).grad(X, X, np.zeros_like(X), gain=4, bias=0)
    np.testing.assert_array_equal(got, 4 * X)


def test_it_pickles_and_knows_its_halo():
    copy = pickle.loads(pickle.dumps(sylvite.compile(TEXT)))
    np.testing.assert_array_equal(copy(X, bias=0)[0], 2 * X)
    assert copy.halo == 3
    assert sylvite.compile("input x: u8[h, w]\noutput y = x[::-1]").halo is None


@pytest.mark.parametrize(
    ("inputs", "params", "message"),
    [
        ([X], {}, "bias has no default"),
        ([X], {"bias": 0, "gian": 1}, "no param called gian"),
        ([X], {"bias": "low"}, "bias is 'low', but must be a number"),
        ([X, X], {"bias": 0}, "it was given 2"),
        ([X[..., :2]], {"bias": 0}, r"x is f32\[20, 33, 2\]"),
        ([None], {"bias": 0}, "x is null"),
    ],
)
def test_bad_calls_are_refused(inputs, params, message):
    with pytest.raises(ValueError, match=message):
        sylvite.compile(TEXT)(*inputs, **params)


def test_bad_text_is_refused_with_its_line():
    with pytest.raises(ValueError, match=r"<pipeline>:2:.*no operator called sobbel"):
        sylvite.compile("input x: u8[h, w]\noutput y = sobbel(x)")


def test_a_host_that_ignores_sigchld_gets_results_and_refusals(monkeypatch):
    monkeypatch.setenv("SYLVITE_CACHE", "cache")
    previous = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert sylvite.compile("input x: f32[n]\noutput reaped = x + 1")(np.float32([1])) == 2
        with pytest.raises(ValueError, match="no operator called sobbel"):
            sylvite.compile("input x: u8[h, w]\noutput y = sobbel(x)")
    finally:
        signal.signal(signal.SIGCHLD, previous)


@pytest.mark.parametrize("compile", [sylvite.compile, sylvite.torch.compile])
def test_a_pipeline_stays_loaded_for_as_long_as_it_lives(compile, monkeypatch):
    def push_out_recent_texts():
        for i in range(300):
            _jit.libraries_of(f"# {i}")
        gc.collect()

    text = "input x: f32[n]\noutput lasting = x + 1"
    pipeline = compile(text)
    libraries = weakref.ref(_jit.libraries_of(text))
    push_out_recent_texts()
    monkeypatch.delattr(_jit, "ask_compiler")
    assert pipeline(torch.ones(1)) == 2
    assert pickle.loads(pickle.dumps(pipeline))(torch.ones(1)) == 2
    del pipeline
    push_out_recent_texts()
    assert libraries() is None


def old_pickle(text):
    """As version 0.1.0 wrote it."""
    return b"csylvite._pipeline\nPipeline\n" + pickle.dumps((text,), 2)[2:-1] + b"R."


def test_an_old_pickle_opens_unchanged():
    pipeline = pickle.loads(old_pickle(TEXT))
    assert isinstance(pipeline, sylvite.Pipeline) and pipeline.text == TEXT
    np.testing.assert_array_equal(pipeline(X, bias=0)[0], 2 * X)


UNSTATED = """input x: f32[n, 3, h, w]  # é (
output a = box_blur(abs(x), radius=(1)  # )
)
output b = (x | sobel) + (x | laplacian()) + erode(x, radius=1,)
"""
STATED = """input x: f32[n, 3, h, w]  # é (
output a = box_blur(abs(x), radius=(1), layout=nhwc  # )
)
output b = (x | sobel(layout=nhwc)) + (x | laplacian(layout=nhwc)) + erode(x, radius=1,layout=nhwc)
"""


def test_an_old_pickle_that_left_out_a_layout_keeps_its_meaning():
    for make in (sylvite.compile, sylvite.Pipeline, sylvite.torch.compile):
        with pytest.raises(ValueError, match="layout=nchw"):
            make(UNSTATED)
    with pytest.warns(UserWarning, match="layout=nchw"):
        pipeline = pickle.loads(old_pickle(UNSTATED))
    assert pickle.loads(pickle.dumps(pipeline)).text == STATED
    np.testing.assert_allclose(
        pipeline(X[None, :3])[0], sylvite.box_blur(X[None, :3], radius=1), atol=1e-6
    )


def test_an_old_pickle_of_a_module_does_too():
    module = sylvite.torch.compile(STATED)
    x = torch.from_numpy(X[None, :3])
    wanted = module(x)
    module.text = UNSTATED
    del module._compiled
    with pytest.warns(UserWarning, match="layout=nchw"):
        opened = pickle.loads(pickle.dumps(module))
    torch.testing.assert_close(opened(x), wanted)


def test_a_schedule_record_is_used_and_travels_with_a_pickle():
    explained(TEXT, "--save-schedule", "r.json")
    record = json.loads(Path("r.json").read_text())
    for knobs in record["forward"]["groups"].values():
        knobs |= {"tile_height": 3, "stages": {"no_such_stage": "tile"}}
    Path("r.json").write_text(json.dumps(record))
    with pytest.warns(UserWarning, match="no_such_stage"):
        tuned = sylvite.compile(TEXT, schedule=Path("r.json"))
    usual = sylvite.compile(TEXT)
    assert tuned._libraries.load() is not usual._libraries.load()
    Path("r.json").unlink()
    for pipeline in (tuned, pickle.loads(pickle.dumps(tuned))):
        assert pipeline.record == tuned.record
        for got, wanted in zip(pipeline(X, bias=1), usual(X, bias=1), strict=True):
            np.testing.assert_allclose(got, wanted, atol=1e-6)


def test_a_record_that_does_not_apply_is_refused():
    explained(TEXT, "--save-schedule", "r.json")
    with pytest.raises(ValueError, match="made for another pipeline"):
        sylvite.compile(TEXT.replace("radius=3", "radius=4"), schedule="r.json")
    record = json.loads(Path("r.json").read_text())
    for content, cause in [("", "empty"), ("{", "not JSON")]:
        Path("bad.json").write_text(content)
        with pytest.raises(ValueError, match=cause):
            sylvite.compile(TEXT, schedule="bad.json")
    with pytest.raises(FileNotFoundError):
        sylvite.compile(TEXT, schedule="absent.json")

    Path("r.json").write_text(json.dumps(record | {"target": "x86-64-baseline"}))
    with pytest.raises(ValueError, match="made for x86-64-baseline"):
        sylvite.compile(TEXT, schedule="r.json")
    # A pickle of that kind comes from another machine, and must still open.
    elsewhere = sylvite.compile(TEXT)
    elsewhere.record = Path("r.json").read_bytes()
    with pytest.warns(UserWarning, match="default schedule"):
        assert pickle.loads(pickle.dumps(elsewhere)).outputs == elsewhere.outputs
