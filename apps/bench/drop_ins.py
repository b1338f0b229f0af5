"""Times the Python package beside the layers that it replaces."""

from __future__ import annotations

import argparse
import itertools
import json
import multiprocessing
import re
import statistics
import subprocess
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sylvite
import sylvite.torch
import torch
import torch.nn.functional as F
from plain_layers import (
    AllPairs,
    RowPairs,
    groupwise_volume,
    pixel_grid,
    resampled,
)
from torch_forms import banded_matmul, shifted_products

ROUNDS = 3
SAMPLERS: dict[str, tuple[tuple[int, ...], dict[str, int]]] = {
    "FlowNet": ((1, 256, 48, 64), {"patch_size": 21, "dilation_patch": 2}),
    "PWC-Net": ((1, 32, 112, 256), {"patch_size": 9}),
}
# RAFT trains on crops of 368 x 496 and is tested on Sintel's 440 x 1024, at an eighth of each size.
RAFT_MAPS = ((1, 256, 46, 62), (4, 256, 46, 62), (1, 128, 46, 62), (1, 256, 55, 128))
# RAFT-Stereo trains on crops of 320 x 720 with 22 lookups, and is tested on KITTI's 384 x 1248 with
# 32, at a quarter of each size. Its real-time model makes 7, at an eighth.
STEREO_MAPS = (
    ((1, 256, 48, 156), 7),
    ((1, 256, 80, 180), 7),
    ((1, 256, 80, 180), 22),
    ((2, 256, 80, 180), 22),
    ((1, 256, 96, 312), 32),
)
WARPED_MAPS = ((1, 3, 448, 1024), (4, 3, 192, 256), (2, 32, 112, 256), (2, 128, 56, 128))


def medians(*calls: Callable[[], Any], turn: float = 0.2) -> list[float]:
    """The contestants take turns of at least `turn` seconds."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, samples in zip(calls, times, strict=True):
            time.sleep(turn / 2)  # Another library's idle threads spin for a while.
            end = time.perf_counter() + turn
            while time.perf_counter() < end:
                samples.append(timeit.timeit(call, number=1))
    return [statistics.median(samples) for samples in times]


def require_close(got: Any, wanted: Any) -> None:
    torch.testing.assert_close(got, wanted, rtol=0, atol=1e-4 * wanted.abs().max().item())


def samplers() -> None:
    # It is built from source, and the other parts run without it.
    from spatial_correlation_sampler import SpatialCorrelationSampler

    print("| Layer | Pass | Sylvite, ms | Sampler, ms | Speed-up |\n|---|---|--:|--:|--:|")
    for name, (shape, arguments) in SAMPLERS.items():
        maps = [torch.randn(shape, requires_grad=True) for _ in range(2)]
        kinds: Any = sylvite.torch.SpatialCorrelationSampler, SpatialCorrelationSampler
        forward = [partial(kind(**arguments), *maps) for kind in kinds]
        volumes = [call() for call in forward]
        dy = torch.randn_like(volumes[0])
        backward = [partial(torch.autograd.grad, y, maps, dy, retain_graph=True) for y in volumes]
        require_close(*volumes)
        require_close(*(torch.cat(call()) for call in backward))
        for part, calls in (("forward", forward), ("backward", backward)):
            own, peer = medians(*calls)
            print(f"| {name} | {part} | {1e3 * own:.1f} | {1e3 * peer:.0f} | {peer / own:.0f}x |")


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def smooth_flow(images: int, size: tuple[int, ...]) -> Any:
    return F.interpolate(8 * torch.randn(images, 2, 5, 8), size, mode="bilinear")


def iterations(images: int, size: tuple[int, ...], count: int = 12) -> list[Any]:
    """The coordinates of lookups that close in on a flow."""
    flow = smooth_flow(images, size)
    parts = torch.linspace(0, 1, count)
    return [pixel_grid(size) + flow * part + torch.randn_like(flow) / 2 for part in parts]


def refine(block: Any) -> tuple[float, int, np.ndarray]:
    """Twelve lookups for a 1080p pair: their time, their peak memory, and some of each result."""
    torch.manual_seed(0)
    size = (1080 // 8, 1920 // 8)
    a, b = torch.randn(2, 1, 256, *size)
    steps = iterations(1, size)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident_bytes("VmRSS")
    start = time.perf_counter()
    lookup = block(a, b)
    kept = [lookup(coords).flatten()[::101].clone() for coords in steps]
    return time.perf_counter() - start, resident_bytes("VmHWM") - before, torch.cat(kept).numpy()


def lookups() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        ours, peer = pool.map(refine, [sylvite.torch.CorrBlock, AllPairs], chunksize=1)
    require_close(torch.from_numpy(ours[2]), torch.from_numpy(peer[2]))
    print(
        "| RAFT at 1080p, 12 lookups | Sylvite | All pairs | Ratio |\n|---|--:|--:|--:|\n"
        f"| Time, s | {ours[0]:.2f} | {peer[0]:.2f} | {peer[0] / ours[0]:.1f}x |\n"
        f"| Memory, MB | {ours[1] / 1e6:.0f} | {peer[1] / 1e6:.0f} | {peer[1] / ours[1]:.0f}x |"
    )


def look_up(block: Any, maps: list[Any], steps: list[Any], dy: Any) -> list[Any]:
    """Gives every lookup's samples, and then the maps' gradients if there is a dy."""
    with torch.set_grad_enabled(dy is not None):
        results = list(map(block(*maps), steps))
    if dy is not None:
        results += torch.autograd.grad(results, maps, [dy] * len(steps))
    return results


def training() -> None:
    print("| 12 lookups | Passes | Sylvite, ms | All pairs, ms | Speed-up |\n|---|---|--:|--:|--:|")
    torch.manual_seed(0)
    for shape in RAFT_MAPS:
        maps = [torch.randn(shape, requires_grad=True) for _ in range(2)]
        steps = iterations(shape[0], shape[2:])
        for passes, dy in (("forward", None), ("both", torch.randn(shape[0], 324, *shape[2:]))):
            blocks = sylvite.torch.CorrBlock, AllPairs
            contestants = [partial(look_up, block, maps, steps, dy) for block in blocks]
            for got, wanted in zip(*(call() for call in contestants), strict=True):
                require_close(got, wanted)
            own, peer = medians(*contestants)
            name = " x ".join(map(str, shape))
            print(f"| {name} | {passes} | {1e3 * own:.0f} | {1e3 * peer:.0f} | {peer / own:.2f}x |")


def race(layers: list[Callable[..., list[Any]]], inputs: list[Any], turn: float) -> str:
    """Checks and times Sylvite's layer, which is the first, and the best of the others. Returns a
    table's cells for the forward pass and for both passes."""
    inputs = [tensor.requires_grad_() for tensor in inputs]
    dy = torch.randn_like(layers[0](*inputs)[0])

    def run(layer: Callable[..., list[Any]], trains: bool) -> list[Any]:
        with torch.set_grad_enabled(trains):
            results = layer(*inputs)
        if trains:
            results += torch.autograd.grad(results, inputs, [dy] * len(results))
        return results

    cells = []
    for trains in (False, True):
        contestants = [partial(run, layer, trains) for layer in layers]
        for got, *others in zip(*(call() for call in contestants), strict=True):
            for wanted in others:
                require_close(got, wanted)
        own, *peers = medians(*contestants, turn=turn)
        cells.append(f"{1e3 * own:.2f} ({min(peers) / own:.2f}x)")
    return " | ".join(cells)


def race_blocks(blocks: list[Any], shape: tuple[int, ...], count: int, turn: float) -> str:
    """Each block is made anew, and then makes `count` lookups."""
    steps = iterations(shape[0], shape[2:], count)
    layers = [partial(lambda kind, *maps: list(map(kind(*maps), steps)), kind) for kind in blocks]
    return race([*layers], [torch.randn(shape), torch.randn(shape)], turn)


def stereo() -> None:
    print("| CorrBlock1D, ms (speed-up) | Lookups | Forward | Both passes |\n|---|--:|--:|--:|")
    torch.manual_seed(0)
    for shape, count in STEREO_MAPS:
        cells = race_blocks([sylvite.torch.CorrBlock1D, RowPairs], shape, count, 0.2)
        print(f"| {' x '.join(map(str, shape))} | {count} | {cells} |")


def sizes() -> None:
    """Each layer beside its plain form, from maps too small to be worth a call up to large ones."""
    st, turn = sylvite.torch, 0.03

    def of_maps(*layers: Any) -> Callable[[tuple[int, ...]], str]:
        listed: Any = [partial(lambda layer, *given: [layer(*given)], layer) for layer in layers]
        return lambda shape: race(listed, [torch.randn(shape), torch.randn(shape)], turn)

    def correlations(reach: int, step: int) -> Callable[[tuple[int, ...]], str]:
        plain = (partial(form, d=reach, step=step) for form in (banded_matmul, shifted_products))
        return of_maps(st.Correlation(reach, 1, reach, 1, step), *plain)

    def resampling(shape: tuple[int, ...]) -> str:
        # The slope jumps at a pixel's centre, and a grid's rounding could land on its other side.
        flow = (smooth_flow(shape[0], shape[2:]) * 64).floor() / 64 + 1 / 128
        ours = st.Resample2d()
        layers = [lambda *given: [ours(*given)], lambda *given: [resampled(*given)]]
        return race([*layers], [torch.randn(shape), flow], turn)

    rows: dict[str, tuple[Any, list[tuple[int, ...]]]] = {
        "Correlation, 9 x 9": (
            correlations(4, 1),
            [(1, 196, 6, 7), (1, 96, 24, 28), (4, 64, 48, 56), (1, 32, 112, 256)],
        ),
        "Correlation, 21 x 21": (correlations(20, 2), [(1, 256, 8, 8), (1, 256, 24, 32)]),
        "GroupwiseCorrelation, 12 x 8": (
            of_maps(
                st.GroupwiseCorrelation(12, 8), partial(groupwise_volume, disparities=12, groups=8)
            ),
            [(1, 32, 8, 16), (1, 96, 32, 64), (1, 320, 64, 128)],
        ),
        "CorrBlock, 12 lookups": (
            partial(race_blocks, [st.CorrBlock, AllPairs], count=12, turn=turn),
            [(1, 256, 16, 16), (1, 256, 32, 32), (1, 256, 46, 62), (1, 256, 55, 128)],
        ),
        "CorrBlock, 32 lookups": (
            partial(race_blocks, [st.CorrBlock, AllPairs], count=32, turn=turn),
            [(1, 256, 16, 16), (1, 256, 46, 62)],
        ),
        "CorrBlock1D, 7 lookups": (
            partial(race_blocks, [st.CorrBlock1D, RowPairs], count=7, turn=turn),
            [(1, 256, 4, 16), (1, 256, 20, 45), (1, 256, 40, 90), (1, 256, 64, 720)],
        ),
        "Resample2d": (
            resampling,
            [(1, 3, 16, 16), (1, 3, 64, 64), (1, 3, 128, 128), (1, 3, 384, 512), (4, 3, 384, 512)],
        ),
    }
    print("| Layer, ms (speed-up) | Maps | Forward | Both passes |\n|---|---|--:|--:|")
    torch.manual_seed(0)
    for name, (cells_for, shapes) in rows.items():
        for shape in shapes:
            print(f"| {name} | {' x '.join(map(str, shape))} | {cells_for(shape)} |", flush=True)


def warp_cells(x: Any, flow: Any) -> list[str]:
    """grid_sample is given its grid, so it is not charged for making one from the flow."""
    steps = 2 / (torch.tensor(x.shape[:1:-1]) - 1)
    grid = ((pixel_grid(x.shape[2:]) + flow).permute(0, 2, 3, 1) * steps - 1).contiguous()
    forward = sylvite.torch.warp, partial(F.grid_sample, align_corners=True)
    dy = torch.randn(x.shape)

    def backward(function: Any, motion: Any, needs: tuple[bool, bool]) -> Callable[[], Any]:
        given = [t.detach().requires_grad_(it) for t, it in zip((x, motion), needs, strict=True)]
        wanted = list(itertools.compress(given, needs))
        return partial(torch.autograd.grad, function(*given), wanted, dy, retain_graph=True)

    pairs: list[list[Callable[[], Any]]] = [
        [partial(forward[0], x, flow), partial(forward[1], x, grid)]
    ]
    for needs in ((True, True), (True, False), (False, True)):
        pairs.append([backward(forward[0], flow, needs), backward(forward[1], grid, needs)])
    (dx, dflow), (peer_dx, dgrid) = (call() for call in pairs[1])
    require_close(*(call() for call in pairs[0]))
    require_close(dx, peer_dx)
    require_close(dflow, (dgrid * steps).permute(0, 3, 1, 2))
    times = [medians(*pair, turn=0.025) for pair in pairs]
    return [f"{1e3 * own:.2f} ({peer / own:.1f}x)" for own, peer in times]


def warps() -> None:
    print("| warp, ms (speed-up over grid_sample) | Layout | Flow | Forward | Backward ", end="")
    print("| For x alone | For flow alone |\n|---|---|---|--:|--:|--:|--:|")
    torch.manual_seed(0)
    layouts = {"NCHW": torch.contiguous_format, "channels_last": torch.channels_last}
    for shape, layout, kind in itertools.product(WARPED_MAPS, layouts, ("smooth", "noisy")):
        x = torch.randn(shape).contiguous(memory_format=layouts[layout])
        noise = 8 * torch.randn(shape[0], 2, *shape[2:])
        flow = noise if kind == "noisy" else smooth_flow(shape[0], shape[2:])
        # The slope jumps at a pixel's centre, and a grid's rounding could land on its other side.
        flow = (flow * 64).floor() / 64 + 1 / 128
        cells = " | ".join(warp_cells(x, flow))
        print(f"| {' x '.join(map(str, shape))} | {layout} | {kind} | {cells} |")


def native_microseconds(name: str, count: int, arguments: dict[str, int]) -> float:
    """The same call made from C++, into an output that is already there."""
    call = f"{name}({', '.join(f'{key}={value}' for key, value in arguments.items())})"
    program = Path(sylvite.__file__).with_name("bin") / "sylvite-time"
    flags = ["--benchmark_format=json", "--benchmark_repetitions=15", "--benchmark_min_time=0.01"]
    report = subprocess.check_output([program, call, *["f32:2x2x2x2"] * count, *flags])
    return float(
        statistics.median(run["real_time"] for run in json.loads(report)["benchmarks"][:15])
    )


def calls() -> None:
    array = np.ones((2, 2, 2, 2), np.float32)
    tensor = torch.from_numpy(array)
    leaf = tensor.clone().requires_grad_()
    callers = (sylvite, array), (sylvite, tensor), (sylvite.torch, tensor), (sylvite.torch, leaf)
    print("| Whole call, us | C++ | NumPy | Tensor | sylvite.torch | With requires_grad |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, count, arguments in (
        ("correlation", 2, {"max_displacement": 0}),
        ("max_pool", 1, {"kernel": 2}),
    ):
        cells = [native_microseconds(name, count, arguments)]
        for module, x in callers:
            call = partial(getattr(module, name), *[x] * count, **arguments)
            cells.append(1e3 * statistics.median(timeit.repeat(call, number=1000, repeat=15)))
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} |")


def main() -> None:
    parts = {
        part.__name__: part for part in (samplers, lookups, training, stereo, sizes, warps, calls)
    }
    parser = argparse.ArgumentParser(prog="./dev bench-python", description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="run only this")
    chosen = parser.parse_args().part
    print(f"{torch.get_num_threads()} threads. PyTorch {torch.__version__}.")
    for name in [chosen] if chosen else parts:
        print()
        parts[name]()


if __name__ == "__main__":
    main()
