"""Runs each family of operators and one compiled pipeline on a picture, and writes the results."""

import argparse
import io
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import scene
from PIL import Image, ImageChops, ImageOps

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def run(*command: str | Path, given: bytes = b"") -> bytes:
    print(
        " ",
        shlex.join(word.name if isinstance(word, Path) else word for word in command),
        flush=True,
    )
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(1)
    return done.stdout


def run_compiled_pipeline(build: Path) -> None:
    run(build / "bin/sylvite-gen", "compile", EXAMPLES / "unsharp.syl", "-o", "unsharp")
    libraries = ["-lunsharp", "-lsylvite_core", "-lstdc++", "-lpthread", "-ldl", "-lm"]
    run("cc", EXAMPLES / "sharpen_ppm.c", "-Iunsharp", "-Lunsharp", *libraries, "-o", "sharpen_ppm")
    picture = io.BytesIO()
    Image.open("frame1.png").save(picture, "ppm")
    Image.open(io.BytesIO(run("./sharpen_ppm", given=picture.getvalue()))).save("sharp.png")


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
    os.chdir(folder)
    width, height = Image.open("frame1.png").size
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
    run_compiled_pipeline(options.build)
    print(f"The pictures are in {folder}")


if __name__ == "__main__":
    main()
