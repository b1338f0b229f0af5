"""Runs each family of operators on a picture, and writes the results as pictures."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import scene
from PIL import Image, ImageChops, ImageOps


def run(*command: str | Path) -> None:
    words = [str(word) for word in command]
    print(" ", shlex.join([Path(words[0]).name, *words[1:]]), flush=True)
    if subprocess.run(words, cwd=Path(command[0]).parents[1] / "demo", check=False).returncode:
        sys.exit(1)


def write_inputs(image: Path | None, folder: Path) -> None:
    if image is None:
        page, first, second = scene.page(), scene.frame(0), scene.frame(1)
    else:
        page = first = ImageOps.exif_transpose(Image.open(image)).convert("RGB")
        second = ImageChops.offset(first, 4, 2)
    for name, picture in (("page", page), ("frame1", first), ("frame2", second)):
        picture.save(folder / f"{name}.png")
    width, height = first.size
    box = [2, 3, height // 4 + 1, height - height // 4, width // 4 + 1, width - width // 4]
    np.save(folder / "region.npy", np.array([box], np.int32))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="by default, a drawn scene")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.build / "demo"
    folder.mkdir(exist_ok=True)
    try:
        write_inputs(options.image, folder)
    except OSError as error:
        sys.exit(f"demo: {error}")
    width, height = Image.open(folder / "frame1.png").size
    dealt = f"space_to_batch(block=2, pads=[0, {height % 2}, 0, {width % 2}])"
    for chain, *inputs, output in (
        ("gray | adaptive_threshold", "page.png", "threshold.png"),
        ("box_blur(radius=6)", "page.png", "blur.png"),
        ("flow | flow_color", "frame1.png", "frame2.png", "flow.png"),
        ("scale_sub_region(value=0.4)", "frame1.png", "region.npy", "scaled.png"),
        ("max_pool(kernel=3, padding=same) | pad_same(kernel=21)", "frame1.png", "pooled.png"),
        (
            f"{dealt} | max_pool(kernel=3, stride=1, padding=same) | batch_to_space(block=2)",
            "frame1.png",
            "atrous.png",
        ),
    ):
        run(options.build / "bin/sylvite-filter", chain, *inputs, "-o", output)
    print(f"The pictures are in {folder}")


if __name__ == "__main__":
    main()
