"""Flips, quarter turns and warps."""

import cv2
import numpy as np
import pytest
import torch
from programs import DEVICE, both_ways, filtered, fused, noise, run, saved
from scipy import ndimage

MODES = {
    "constant": "grid-constant",
    "replicate": "nearest",
    "reflect": "mirror",
    "wrap": "grid-wrap",
}
TURN = np.array([[0.9, 0.31, -7.3], [-0.27, 1.13, 9.9]])
TILT = np.array([[1.1, 0.1, -15], [0.02, 1.15, -10], [1e-3, 3e-3, 1]])
MOVES = {
    "flip(axis=horizontal": lambda x: x[:, :, ::-1],
    "flip(axis=vertical": lambda x: x[:, ::-1],
    "flip(axis=both": lambda x: x[:, ::-1, ::-1],
    **{f"rotate(turns={k}": lambda x, k=k: np.rot90(x, k, (1, 2)) for k in (-1, 0, 1, 2)},
}


@pytest.mark.parametrize("call", MOVES)
def test_flips_and_turns_match_numpy(call):
    for dtype, channels in [("u1", 1), ("u1", 3), ("u1", 5), ("u2", 3), ("f4", 4), ("f8", 3)]:
        for size in [(1, 1), (67, 131)]:
            x = noise(2, *size, channels, dtype=dtype)
            np.testing.assert_array_equal(filtered(call + ")", x), MOVES[call](x))
        planes = filtered(call + ", layout=nchw)", x.transpose(0, 3, 1, 2).copy())
        np.testing.assert_array_equal(planes.transpose(0, 2, 3, 1), MOVES[call](x))
    np.testing.assert_array_equal(fused(call + ")", x), MOVES[call](x))


def sampled(x, columns, rows, border, value=0):
    planes = np.moveaxis(x * 1.0, 2, 0)
    return np.dstack(
        [
            ndimage.map_coordinates(p, [rows, columns], order=1, mode=MODES[border], cval=value)
            for p in planes
        ]
    )


def assert_rounds(got, wanted):
    assert np.abs(got - wanted).max() <= {"u": 0.52, "f": 1e-6}[got.dtype.kind]


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize(
    ("dtype", "channels"), [("u1", 1), ("u1", 2), ("u1", 3), ("u1", 4), ("u2", 3), ("f4", 2)]
)
def test_warps_match_scipy(border, dtype, channels):
    rows, columns = np.indices((45, 150))
    flow = 30 * (noise(45, 150, 2, dtype=np.float32) - 0.5)
    for size in [(1, 1), (3, 2), (50, 140)]:
        x = noise(*size, channels, dtype=dtype)
        wanted = sampled(x, columns + flow[..., 0], rows + flow[..., 1], border)
        assert_rounds(filtered(f"warp(border={border})", x, flow), wanted)
        u, v, w = np.tensordot(np.linalg.inv(TILT), [columns, rows, np.ones_like(rows)], 1)
        call = f"warp_perspective(matrix={TILT.tolist()}, size=[45, 150], border={border}, value=1)"
        assert_rounds(filtered(call, x), sampled(x, u / w, v / w, border, 1))


@both_ways
def test_warps_match_opencv(apply):
    x = noise(70, 190, 3)

    def assert_near(got, wanted):
        assert np.abs(got.astype(int) - wanted).max() <= 1

    assert_near(
        apply(f"warp_affine(matrix={TURN.tolist()})", x), cv2.warpAffine(x, TURN, (190, 70))
    )
    got = apply(f"warp_perspective(matrix={TILT.tolist()}, inverse=true, size=[9, 99])", x)
    assert_near(
        got, cv2.warpPerspective(x, TILT, (99, 9), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    )
    flow = 9 * noise(70, 190, 2, dtype=np.float32)
    places = flow + np.dstack(np.meshgrid(range(190), range(70))).astype(np.float32)
    assert_near(apply("warp", x, flow), cv2.remap(x, places, None, cv2.INTER_LINEAR))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_nearest_keeps_samples(dtype):
    x = noise(20, 40, 3, dtype=dtype)
    got = filtered(
        "warp_affine(matrix=[[1, 0, 2.4], [0, 1, -0.7]], method=nearest, border=wrap)", x
    )
    np.testing.assert_array_equal(got, np.roll(x, (-1, 2), (0, 1)))
    got = filtered("warp_affine(matrix=[[1, 0, 2.4], [0, 1, -0.7]], method=nearest)", x)
    np.testing.assert_array_equal(got[:-1, 2:], x[1:, :-2])


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("border", MODES)
def test_wild_motion_stays_within_the_image(dtype, border):
    flow = np.resize(np.array([np.nan, np.inf, -np.inf, 3e38, -2e9], np.float32), (5, 33, 2))
    got = filtered(f"warp(border={border})", np.full((5, 33, 3), 7, dtype), flow)
    np.testing.assert_array_equal(got, 0 if border == "constant" else 7)


def test_no_motion_changes_nothing():
    x = noise(5, 33, 1, dtype=np.float32)
    x[2, 3:5, 0] = np.nan, np.inf
    np.testing.assert_array_equal(filtered("warp", x, np.zeros((5, 33, 2), np.float32)), x)


@pytest.mark.parametrize(
    ("border", "mode"), [("constant", "zeros"), ("replicate", "border"), ("reflect", "reflection")]
)
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 2e-5), ("f8", 1e-11)])
def test_the_gradients_match_pytorch(border, mode, dtype, tolerance):
    shapes = [(2, 3, 19, 37), (2, 2, 23, 41), (2, 3, 23, 41)]
    x, flow, dy = (noise(*shape, dtype=dtype, seed=i) - 0.5 for i, shape in enumerate(shapes))
    flow *= 12
    tx, tflow = (torch.tensor(v, dtype=torch.float64, requires_grad=True) for v in (x, flow))
    places = tflow.permute(0, 2, 3, 1) + torch.tensor(np.dstack(np.meshgrid(range(41), range(23))))
    y = torch.nn.functional.grid_sample(
        tx, places / torch.tensor([18, 9]) - 1, padding_mode=mode, align_corners=True
    )
    y.backward(torch.tensor(dy, dtype=torch.float64))
    call = f"warp_grad(border={border}, layout=nchw)"
    run(
        "sylvite-filter",
        call,
        *saved([x, flow, dy]),
        "-o",
        "dx.npy",
        "-o",
        "df.npy",
        "--device",
        DEVICE,
    )
    np.testing.assert_allclose(np.load("dx.npy"), tx.grad, atol=tolerance)
    np.testing.assert_allclose(np.load("df.npy"), tflow.grad, atol=tolerance)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("warp_affine(matrix=[[1, 2, 0], [2, 4, 0]])", "singular"),
        ("warp_perspective(matrix=[[1, 0, 0], [0, 1, 0]])", "must be 3 x 3"),
        ("warp_affine(matrix=[[1, 0, 0], [0, 1, 0]], value=300)", "u8 cannot hold"),
    ],
)
def test_refusals(call, cause):
    assert (
        cause in run("sylvite-filter", call, *saved([noise(3, 3)]), "-o", "y.npy", status=1).stderr
    )
