"""Times sylvite-filter beside libvips, as whole processes, and prints a Markdown table."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

MARGIN = 100
SHARPEN = np.array([[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]]) / 8

# The calls of vips-bench's C program. The `vips` command would write each step to a file.
VIPS_CHAIN = f"""
from ctypes import CDLL, byref, c_double, c_void_p
vips = CDLL("libvips.so.42")
vips.vips_image_new_from_file.restype = vips.vips_image_new_matrix_from_array.restype = c_void_p
def step(name, image, *arguments):
    result = c_void_p()
    assert getattr(vips, name)(image, byref(result), *arguments, None) == 0
    return result
SEQUENTIAL, LINEAR, INTEGER = 1, 1, 0
assert vips.vips_init(b"bench") == 0
image = c_void_p(vips.vips_image_new_from_file(b"in.tif", b"access", SEQUENTIAL, None))
side = vips.vips_image_get_width(image) - 2 * {MARGIN}
image = step("vips_extract_area", image, {MARGIN}, {MARGIN}, side, side)
image = step("vips_reduce", image, c_double(1 / 0.9), c_double(1 / 0.9), b"kernel", LINEAR)
weights = (c_double * 9)(*{(8 * SHARPEN).ravel().tolist()})
mask = c_void_p(vips.vips_image_new_matrix_from_array(3, 3, weights, 9))
vips.vips_image_set_double(mask, b"scale", c_double(8))
image = step("vips_conv", image, mask, b"precision", INTEGER)
assert vips.vips_image_write_to_file(image, b"vips.tif", None) == 0
"""


@dataclass
class Cost:
    milliseconds: float
    megabytes: float

    def less(self, other: "Cost") -> "Cost":
        return Cost(self.milliseconds - other.milliseconds, self.megabytes - other.megabytes)


def median_costs(commands: dict[str, list[str]], rounds: int) -> dict[str, Cost]:
    """Each command is named by the file that it writes. They take turns, after one to warm up."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            Path(name).unlink(missing_ok=True)
            start = time.perf_counter()
            # A direct child would count this process's memory as its own.
            subprocess.run(["/usr/bin/time", "-f", "%M", "-o", "peak", *command], check=True)
            elapsed = time.perf_counter() - start
            costs[name].append(Cost(1000 * elapsed, int(Path("peak").read_text()) / 1024))
    return {
        name: Cost(
            statistics.median(cost.milliseconds for cost in found[1:]),
            statistics.median(cost.megabytes for cost in found[1:]),
        )
        for name, found in costs.items()
    }


def texture(height: int, width: int) -> Image.Image:
    speckle = np.random.default_rng(1).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return Image.fromarray(cv2.resize(speckle, (width, height), interpolation=cv2.INTER_CUBIC))


def check(name: str, wanted: np.ndarray, most: int, most_on_average: float) -> None:
    """Away from the edges, where borders differ."""
    errors = cv2.absdiff(np.asarray(Image.open(name)), wanted)[2:-2, 2:-2]
    if errors.max() > most or errors.mean() > most_on_average:
        sys.exit(f"{name} is off by {errors.mean():.2f} levels, and at most by {errors.max()}")


def big_tiff(program: list[str], side: int) -> tuple[Cost, Cost]:
    picture = texture(side, side)
    picture.save("in.tif")
    chain = (
        f"crop(top={MARGIN}, left={MARGIN}, bottom={MARGIN}, right={MARGIN}) | resize(scale=0.9)"
        f" | convolve(kernel={SHARPEN.tolist()})"
    )
    python = [sys.executable, "-I", "-S", "-c"]
    costs = median_costs(
        {
            "sylvite.tif": [*program, chain, "in.tif", "-o", "sylvite.tif"],
            "vips.tif": [*python, VIPS_CHAIN],
            "nothing": [*python, "import ctypes"],
        },
        rounds=5,
    )
    inner = picture.crop((MARGIN, MARGIN, side - MARGIN, side - MARGIN))
    shrunk = inner.resize((round(0.9 * inner.width),) * 2, Image.Resampling.BILINEAR)
    wanted = cv2.filter2D(np.asarray(shrunk), -1, SHARPEN)
    # Pillow rounds between its passes, and sharpening triples a difference.
    check("sylvite.tif", wanted, 4, 0.75)
    # libvips also holds its weights in six bits.
    check("vips.tif", wanted, 16, 3)
    return costs["sylvite.tif"], costs["vips.tif"].less(costs["nothing"])


def thumbnail(program: list[str]) -> tuple[Cost, Cost]:
    texture(480, 640).save("in.jpg", quality=90)
    costs = median_costs(
        {
            "sylvite.jpg": [*program, "resize(scale=0.25)", "in.jpg", "-o", "sylvite.jpg"],
            "vips.jpg": [
                "vips",
                "reduce",
                "in.jpg",
                "vips.jpg[Q=90]",
                "4",
                "4",
                "--kernel",
                "linear",
            ],
        },
        rounds=21,
    )
    Image.open("in.jpg").resize((160, 120), Image.Resampling.BILINEAR).save(
        "wanted.jpg", quality=90, subsampling="4:4:4"
    )
    # A level either way before quantising can move a JPEG's pixel by many.
    for name in costs:
        check(name, np.asarray(Image.open("wanted.jpg")), 48, 5)
    return costs["sylvite.jpg"], costs["vips.jpg"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--side", type=int, default=10000, help="of the large picture")
    parser.add_argument("--build", type=Path, default=Path("build"))
    options = parser.parse_args()
    build = options.build.resolve()
    program = [str(build / "bin/sylvite-filter"), "--threads", str(options.threads)]
    os.environ["VIPS_CONCURRENCY"] = str(options.threads)
    Image.MAX_IMAGE_PIXELS = None
    version = subprocess.check_output(["vips", "--version"], text=True).strip()
    print(
        f"{options.threads} threads, {version}.\n\n"
        "| Job | Sylvite, ms | libvips, ms | Speed-up | Sylvite, MiB | libvips, MiB |\n"
        "|---|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory(dir=build) as folder:
        os.chdir(folder)
        for name, (ours, peer) in {
            f"{options.side} x {options.side} TIFF": big_tiff(program, options.side),
            "640 x 480 JPEG to 160 x 120": thumbnail(program),
        }.items():
            print(
                f"| {name} | {ours.milliseconds:.1f} | {peer.milliseconds:.1f}"
                f" | {peer.milliseconds / ours.milliseconds:.2f}x"
                f" | {ours.megabytes:.0f} | {peer.megabytes:.0f} |"
            )


if __name__ == "__main__":
    main()
