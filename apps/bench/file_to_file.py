"""Times sylvite-filter beside libvips, from file to file, and prints a Markdown table.

Sylvite is timed as a whole process. libvips is timed within a process that has already done the job
once, so it pays nothing for starting.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

MARGIN = 100
SHARPEN = np.array([[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]]) / 8

# The calls of vips-bench's program.
VIPS_CHAIN = f"""
image = pyvips.Image.new_from_file("in.tif", access="sequential")
image = image.crop({MARGIN}, {MARGIN}, image.width - 2 * {MARGIN}, image.height - 2 * {MARGIN})
image = image.reduce(1 / 0.9, 1 / 0.9, kernel="linear")
mask = pyvips.Image.new_from_array({(8 * SHARPEN).tolist()}, scale=8)
image.conv(mask, precision="integer").write_to_file("vips.tif")
"""
# It runs its argument twice, and prints the seconds of the second run.
VIPS_TIMER = """
import pathlib, sys, time, pyvips
pyvips.cache_set_max(0)
job = compile(sys.argv[1], "job", "exec")
for _ in range(2):
    for old in pathlib.Path().glob("vips.*"):
        old.unlink()
    start = time.perf_counter()
    exec(job, {"pyvips": pyvips})
print(time.perf_counter() - start)
"""


@dataclass
class Cost:
    milliseconds: float
    megabytes: float


def milliseconds_of(command: list[str]) -> float:
    """A command that prints anything has timed itself, in seconds."""
    start = time.perf_counter()
    printed = subprocess.check_output(command)
    return 1000 * (float(printed) if printed else time.perf_counter() - start)


def megabytes_of(command: list[str]) -> float:
    # A direct child would count this process's memory as its own.
    subprocess.check_output(["/usr/bin/time", "-f", "%M", "-o", "peak", *command])
    return int(Path("peak").read_text()) / 1024


def compare(command: list[str], vips_job: str, rounds: int) -> tuple[Cost, Cost]:
    """The command ends in the name of its output. The two take turns, after runs for memory."""
    timer = [sys.executable, "-c", VIPS_TIMER]
    own_peak = megabytes_of(command)
    peer_peak = megabytes_of([*timer, vips_job]) - megabytes_of([*timer, ""])
    ours, theirs = [], []
    for _ in range(rounds):
        Path(command[-1]).unlink()
        ours.append(milliseconds_of(command))
        theirs.append(milliseconds_of([*timer, vips_job]))
    return Cost(statistics.median(ours), own_peak), Cost(statistics.median(theirs), peer_peak)


def texture(height: int, width: int) -> Image.Image:
    speckle = np.random.default_rng(1).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return Image.fromarray(cv2.resize(speckle, (width, height), interpolation=cv2.INTER_CUBIC))


def scene(height: int, width: int, grain: float) -> Image.Image:
    """Like a photograph, it has detail at every scale. The grain sets the size of its JPEG."""
    random = np.random.default_rng(1)
    picture = np.full((1, 1, 3), 128, np.float32)
    for side, strength in [(512, 32), (128, 20), (32, 12), (8, 2 * grain), (1, grain)]:
        rows, columns = height // side + (side > height), width // side + (side > width)
        picture = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_CUBIC)
        picture += strength * random.standard_normal((rows, columns, 3 if side > 8 else 1), "f4")
    return Image.fromarray(picture.clip(0, 255).astype(np.uint8))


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
    costs = compare([*program, chain, "in.tif", "-o", "sylvite.tif"], VIPS_CHAIN, rounds=5)
    inner = picture.crop((MARGIN, MARGIN, side - MARGIN, side - MARGIN))
    shrunk = inner.resize((round(0.9 * inner.width),) * 2, Image.Resampling.BILINEAR)
    wanted = cv2.filter2D(np.asarray(shrunk), -1, SHARPEN)
    # Pillow rounds between its passes, and sharpening triples a difference.
    check("sylvite.tif", wanted, 4, 0.75)
    # libvips also holds its weights in six bits.
    check("vips.tif", wanted, 16, 3)
    return costs


def thumbnail(program: list[str], source: str, side: int, rounds: int) -> tuple[Cost, Cost]:
    """Both use a Lanczos filter, which is libvips's default."""
    command = [*program, f"resize(fit={side}, method=lanczos)", source, "-o"]
    shrink = f"pyvips.Image.thumbnail({source!r}, {side})"
    costs = compare([*command, "sylvite.jpg"], f"{shrink}.write_to_file('vips.jpg', Q=90)", rounds)
    subprocess.run([*command, "sylvite.png"], check=True)
    full = ImageOps.exif_transpose(Image.open(source))
    wanted = np.asarray(full.resize(Image.open("vips.jpg").size, Image.Resampling.LANCZOS))
    check("sylvite.png", wanted, 8, 1)
    # Saving as JPEG moves a pixel by several levels, and libvips also moves the picture a little.
    for name in ["sylvite.jpg", "vips.jpg"]:
        check(name, wanted, 64, 6)
    return costs


def thumbnails(program: list[str], rounds: int) -> Iterator[tuple[str, tuple[Cost, Cost]]]:
    scene(480, 640, grain=3).save("in.jpg", quality=90)
    yield "640 x 480 JPEG to 160", thumbnail(program, "in.jpg", 160, rounds)
    smooth, grainy = scene(3648, 5472, grain=1), scene(3648, 5472, grain=6)
    for picture, kind, sides in [
        (smooth, "upright", [256]),
        (grainy, "upright", [128, 256, 512, 1024]),
        (grainy, "turned", [256, 1024]),
        (grainy, "progressive", [256]),
    ]:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6 if kind == "turned" else 1
        picture.save("in.jpg", quality=90, exif=exif, progressive=kind == "progressive")
        megabytes = Path("in.jpg").stat().st_size / 1e6
        for side in sides:
            name = f"20-megapixel JPEG of {megabytes:.1f} MB, {kind}, to {side}"
            yield name, thumbnail(program, "in.jpg", side, rounds)


def print_row(name: str, costs: tuple[Cost, Cost]) -> None:
    ours, peer = costs
    print(
        f"| {name} | {ours.milliseconds:.1f} | {peer.milliseconds:.1f}"
        f" | {peer.milliseconds / ours.milliseconds:.2f}x"
        f" | {ours.megabytes:.0f} | {peer.megabytes:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--side", type=int, default=10000, help="of the large picture")
    parser.add_argument("--rounds", type=int, default=7, help="for each thumbnail")
    parser.add_argument("--build", type=Path, default=Path("build"))
    options = parser.parse_args()
    build = options.build.resolve()
    program = [str(build / "bin/sylvite-filter"), "--threads", str(options.threads)]
    os.environ["VIPS_CONCURRENCY"] = str(options.threads)
    Image.MAX_IMAGE_PIXELS = None
    ask = "import pyvips; print(*map(pyvips.version, range(3)), sep='.')"
    version = subprocess.check_output([sys.executable, "-c", ask], text=True).strip()
    print(
        f"{options.threads} threads, libvips {version}.\n\n"
        "| Job | Sylvite, ms | libvips, ms | Speed-up | Sylvite, MiB | libvips, MiB |\n"
        "|---|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory(dir=build) as folder:
        os.chdir(folder)
        for name, costs in thumbnails(program, options.rounds):
            print_row(name, costs)
        print_row(f"{options.side} x {options.side} TIFF", big_tiff(program, options.side))


if __name__ == "__main__":
    main()
