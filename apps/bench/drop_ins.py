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

ROUNDS = 3
SAMPLERS: dict[str, tuple[tuple[int, ...], dict[str, int]]] = {
    "FlowNet": ((1, 256, 48, 64), {"patch_size": 21, "dilation_patch": 2}),
    "PWC-Net": ((1, 32, 112, 256), {"patch_size": 9}),
}
# RAFT trains on crops of 368 x 496 and is tested on Sintel's 440 x 1024, at an eighth of each size.
RAFT_MAPS = ((1, 256, 46, 62), (4, 256, 46, 62), (1, 128, 46, 62), (1, 256, 55, 128))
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


class AllPairs:
    """RAFT's lookup in a pyramid of the whole volume."""

    def __init__(self, a: Any, b: Any) -> None:
        n, c, h, w = a.shape
        self.levels = [((a / c**0.5).flatten(2).mT @ b.flatten(2)).view(n * h * w, 1, h, w)]
        for _ in range(3):
            self.levels.append(F.avg_pool2d(self.levels[-1], 2))
        self.offsets = torch.cartesian_prod(*[torch.arange(-4.0, 5)] * 2)

    def __call__(self, coords: Any) -> Any:
        centres = coords.permute(0, 2, 3, 1)
        samples = []
        for octave, level in enumerate(self.levels):
            places = centres.reshape(-1, 1, 1, 2) / 2**octave + self.offsets
            grid = (2 * places + 1) / torch.tensor(level.shape[:1:-1]) - 1
            samples.append(
                F.grid_sample(level, grid, align_corners=False).view(*centres.shape[:3], -1)
            )
        return torch.cat(samples, 3).permute(0, 3, 1, 2).contiguous()


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def pixel_grid(size: tuple[int, ...]) -> Any:
    return torch.stack(torch.meshgrid(*map(torch.arange, size[::-1]), indexing="xy"))


def smooth_flow(images: int, size: tuple[int, ...]) -> Any:
    return F.interpolate(8 * torch.randn(images, 2, 5, 8), size, mode="bilinear")


def iterations(images: int, size: tuple[int, ...]) -> list[Any]:
    """The coordinates of twelve lookups that close in on a flow."""
    flow = smooth_flow(images, size)
    return [pixel_grid(size) + flow * step / 11 + torch.randn_like(flow) / 2 for step in range(12)]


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
    print("| Whole call, us | C++ | NumPy | Tensor | sylvite.torch |\n|---|--:|--:|--:|--:|")
    for name, count, arguments in (
        ("correlation", 2, {"max_displacement": 0}),
        ("max_pool", 1, {"kernel": 2}),
    ):
        cells = [native_microseconds(name, count, arguments)]
        for module, x in ((sylvite, array), (sylvite, tensor), (sylvite.torch, tensor)):
            call = partial(getattr(module, name), *[x] * count, **arguments)
            cells.append(1e3 * statistics.median(timeit.repeat(call, number=1000, repeat=15)))
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} |")


def main() -> None:
    parts = {part.__name__: part for part in (samplers, lookups, training, warps, calls)}
    parser = argparse.ArgumentParser(prog="./dev bench-python", description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="run only this")
    chosen = parser.parse_args().part
    print(f"{torch.get_num_threads()} threads. PyTorch {torch.__version__}.")
    for name in [chosen] if chosen else parts:
        print()
        parts[name]()


if __name__ == "__main__":
    main()
