"""sylvite.dask gives the whole array's result."""

import os
import signal
import time

import dask.array as da
import numpy as np
import pytest
import sylvite
import sylvite.dask
from distributed import Client, LocalCluster
from programs import noise

FILTERS = """
input x: u8[h, w, 3]
input floor: u8[w, 1]
param limit: u8 = 255
smooth = x | box_blur(radius=3) | box_blur(radius=1, border=constant)
output y = clamp(smooth, floor, limit)
output peaks = max_pool(smooth, kernel=3, stride=1, padding=same)[..., 0]
"""
INPUTS = noise(45, 70, 3), noise(70, 1) // 2


@pytest.mark.parametrize("chunks", [(16, 25, 1), (2, 69, 3), (45, 70, 3)])
def test_any_chunks(chunks):
    pipeline = sylvite.compile(FILTERS)
    x = da.from_array(INPUTS[0], chunks)
    lazy = sylvite.dask.apply(pipeline, x, INPUTS[1], limit=150)
    for got, wanted in zip(lazy, pipeline(*INPUTS, limit=150), strict=True):
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        assert got.npartitions > 1 or x.npartitions == 1
        np.testing.assert_array_equal(got.compute(), wanted)


def test_a_batch_is_cut_with_no_overlap_and_a_short_axis_not_at_all():
    pipeline = sylvite.compile(
        "input x: u8[n, c, h, w]\noutput y = box_blur(x, radius=4, layout=nchw)"
    )
    x = noise(3, 2, 3, 40)
    lazy = sylvite.dask.apply(pipeline, da.from_array(x, (1, 1, 1, 20)))
    assert lazy.chunks == ((1, 1, 1), (2,), (3,), (20, 20))
    np.testing.assert_array_equal(lazy.compute(), pipeline(x))


@pytest.mark.parametrize(
    ("expression", "cut"),
    [
        ("x - x[:1]", "hwc"),
        ("x - x[0]", "hwc"),
        ("x[1:] - x[:-1]", "hwc"),
        ("x[:2]", "hwc"),
        ("x[::-1] + x", "hwc"),
        ("concat(x, x * 2, axis=0)", "hwc"),
        ("concat(x[1:], x[:1], axis=0)", "hwc"),
        ("x - x[..., :1]", "nhw"),
        ("x - x[:, :1]", "nwc"),
        ("box_blur(x - x[:1], radius=2)", "hw"),
        ("transpose(x - x[:1], axes=[1, 0, 3, 2])", "hwc"),
        ("transpose(x, axes=[1, 0, 2, 3]) | box_blur(radius=1, layout=nhwc)", "nhw"),
        ("equalize(x)", "n"),
        ("threshold(x, method=otsu)", "n"),
        ("integral_image(x)", "n"),
        ("x | resize(scale=0.5) | flip", "n"),
        ("space_to_batch(x, block=2)", ""),
    ],
)
def test_an_axis_is_joined_if_the_pipeline_reads_across_it(expression, cut):
    pipeline = sylvite.compile(f"input x: f32[n, h, w, c]\noutput y = {expression}")
    x = noise(4, 6, 10, 4, dtype=np.float32)
    lazy = sylvite.dask.apply(pipeline, da.from_array(x, (2, 3, 5, 2)))
    assert lazy.npartitions == 2 ** len(cut)
    assert lazy.shape == pipeline(x).shape
    np.testing.assert_allclose(lazy.compute(), pipeline(x), rtol=1e-6, atol=1e-6)


def test_one_output_or_input_that_reads_across_the_batch_joins_it_for_all():
    pipeline = sylvite.compile(
        "input x: f32[n, h, w, 1]\ninput g: f32[n, 1, 1, 1]\noutput a = x * 2\noutput b = x - g[:1]"
    )
    x, g = noise(4, 3, 5, 1, dtype=np.float32), noise(4, 1, 1, 1, dtype=np.float32)
    a, b = sylvite.dask.apply(pipeline, da.from_array(x, 2), da.from_array(g, 2))
    np.testing.assert_array_equal(a.compute(), x * 2)
    np.testing.assert_array_equal(b.compute(), x - g[:1])


def assert_whole(pipeline, arrays, chunks, **params):
    """Returns the number of chunks in which it ran."""
    lazy = sylvite.dask.apply(pipeline, da.from_array(arrays[0], chunks), *arrays[1:], **params)
    wanted = pipeline(*arrays, **params)
    assert (lazy.shape, lazy.dtype) == (wanted.shape, wanted.dtype)
    np.testing.assert_allclose(lazy.compute(), wanted, rtol=1e-5, atol=1e-6)
    return lazy.npartitions


@pytest.mark.parametrize(
    ("body", "halo"),
    [
        ("output y[i: h, j: w] = x[i - 1, j] + 2 * x[i + 3, j - 2]", 3),
        ("output y[i: h, j: w] = sum(k[a + 2] * x[i + a, j - a] for a in range(-2, 3))", 2),
        ("output y[i: h, j: w] = max(x[i + a, j + b] for a in range(5) for b in range(2))", 4),
        ("e = extend(x, border=reflect)\noutput y[i: h, j: w] = e[i + 4, j] - e[i, j - 4]", 4),
        ("e = extend(x, border=constant, value=7)\noutput y[i: h, j: w] = e[i + 1, j - 2]", 2),
        ("d[i: h, j: w] = x[i + 2, j] - x[i, j - 1]\noutput y = box_blur(d, radius=2)", 4),
        ("output y[i: h, j: w] = k[u8(4 * x[i, j + 1])]", 1),
        ("output y[i: h, j: w, c: 5] = x[i - 1, j] * k[c] + c", 1),
    ],
)
def test_a_stencil_by_index_is_cut_and_knows_its_halo(body, halo):
    pipeline = sylvite.compile(f"input x: f32[h, w]\ninput k: f32[5]\n{body}")
    assert pipeline.halo == halo
    arrays = noise(23, 31, dtype=np.float32), noise(5, dtype=np.float32)
    for chunks in [(8, 10), (1, 30)]:
        assert assert_whole(pipeline, arrays, chunks) > 1


AT = "y[b: n, i: h, j: w, c: 2] ="


@pytest.mark.parametrize(
    ("body", "cut"),
    [
        (f"{AT} x[b, i, j, c] + j", "nh"),
        (f"{AT} x[b, i, j, c] / h", "nw"),
        (f"{AT} select(i % 2 == 0, x[b, i, j, c], 0)", "nw"),
        (f"{AT} x[b, h - 1 - i, j, c]", "nw"),
        (f"{AT} x[b, i, j // 2, c]", "nh"),
        (f"{AT} x[b, i, min(j, 3), c]", "nh"),
        (f"{AT} x[b, i, j, c] - x[b, 0, j, c]", "nw"),
        (f"{AT} x[b, i, i, c]", "n"),
        (f"{AT} x[b, i + floor(4 * x[b, i, j, 0]), j, c]", "nw"),
        (f"{AT} sample(x, b, i, j + 5 * x[b, i, j, 0], c)", "nh"),
        (f"{AT} sum(x[b, i, k, c] for k in range(w))", "nh"),
        (f"{AT} sum(x[b, i, j + k, c] for k in range(h))", "n"),
        (f"e = extend(x, border=wrap)\n{AT} e[b, i - 1, j, c]", "nw"),
        ("y = x / w", "nh"),
        ("y = x * size(x, 0)", "hw"),
        ("y = x[:, :, h - 1]", "n"),
        ("y = crop(x, top=0, left=n, size=[2, 2])", ""),
        ("y = x - mean(x, axis=1, keepdims=true)", "nw"),
        ("y = x - mean(x)", ""),
        ("y = sum(x)", ""),
        ("y = argmax(x, axis=2)", "nh"),
        ("y = cumsum(x, axis=2)", "nh"),
        ("y = recur(x, 0.5, axis=1, reverse=true)", "nw"),
        ("y[v: 4] += 1 at [floor(4 * x[0, i, j, 0])] for i in range(h) for j in range(w)", ""),
    ],
)
def test_an_axis_is_joined_where_place_size_or_distant_elements_count(body, cut):
    pipeline = sylvite.compile(f"input x: f32[n, h, w, 2]\n{body}\noutput result = y")
    assert pipeline.halo is None or {"h", "w"} <= set(cut)
    x = noise(4, 6, 10, 2, dtype=np.float32)
    assert assert_whole(pipeline, [x], (2, 3, 5, 2)) == 2 ** len(cut)


def test_sizes_and_tensors_of_rank_0_reach_every_chunk():
    pipeline = sylvite.compile(
        "input x: f16[n, h, w, 2]\ninput gain: f32[]\nparam side: size = 2\n"
        "output y = gain * resize(x, size=[side, side + 1])"
    )
    arrays = noise(4, 6, 10, 2, dtype=np.float16), np.array(3, np.float32)
    assert assert_whole(pipeline, arrays, 2) == 2
    assert assert_whole(pipeline, arrays, 2, side=7) == 2


def test_refusals_come_before_any_work():
    with pytest.raises(ValueError, match="not local"):
        sylvite.dask.apply(sylvite.compile("input x: u8[h, w]\noutput y = x[::-1]"), noise(4, 4))
    with pytest.raises(ValueError, match="floor is"):
        sylvite.dask.apply(sylvite.compile(FILTERS), INPUTS[0], noise(71, 1))


def test_a_cluster_finishes_when_a_worker_is_killed(tmp_path):
    pipeline = sylvite.compile(FILTERS)
    gate = tmp_path / "gate"

    def read(block, block_id=None):
        while block_id[0] >= 3 and not gate.exists():
            time.sleep(0.02)
        return block

    x = da.from_array(INPUTS[0], (9, 35, 3)).map_blocks(read, meta=INPUTS[0][:0, :0])
    # Threads enough that the reads which wait cannot hold up the rest.
    options = {"n_workers": 2, "threads_per_worker": 5, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        y = sylvite.dask.apply(pipeline, x, INPUTS[1])[0]
        futures = client.compute(list(y.to_delayed().flat))
        futures[0].result(timeout=120)
        holder = client.who_has([futures[0]])[futures[0].key][0]
        victim = client.run(os.getpid)[holder]
        assert not futures[-1].done()
        os.kill(victim, signal.SIGKILL)
        while holder in client.scheduler_info()["workers"]:
            time.sleep(0.02)
        gate.touch()
        blocks = [future.result(timeout=120) for future in futures]
    got = np.concatenate([np.concatenate(blocks[i : i + 2], 1) for i in range(0, len(blocks), 2)])
    np.testing.assert_array_equal(got, pipeline(*INPUTS)[0])
