"""Writes docs/gallery.md, and the contact sheet that it shows, from pictures drawn by scene.py."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import scene
from PIL import Image, ImageDraw, ImageFont

DOCS = Path(__file__).resolve().parents[2] / "docs"
CELL = (256, 160)
CAPTION = 22
COLUMNS = 4

PICTURES: dict[str, Callable[[], Image.Image]] = {
    "shapes": scene.shapes,
    "page": scene.page,
    "badge": scene.badge,
    "frame1": lambda: scene.frame(0),
    "frame2": lambda: scene.frame(1),
    "noisy": scene.noisy,
    "noisy_grey": lambda: scene.noisy().convert("L"),
    "mosaic": scene.mosaic,
}

# A caption, a chain or an example's file, and the pictures that it is given.
ROWS = [
    ("shapes.png", "", "shapes"),
    ("gray", "gray", "shapes"),
    ("gaussian_blur", "gaussian_blur(sigma=6)", "shapes"),
    ("box_blur", "box_blur(radius=14)", "shapes"),
    ("sobel", "gray | convert(type=f32) | sobel", "shapes"),
    ("convolve", "gray | convolve(kernel=[[-4, -2, 0], [-2, 1, 2], [0, 2, 4]])", "shapes"),
    ("resize", "resize(scale=1/16, method=area) | resize(scale=16, method=nearest)", "shapes"),
    ("letterbox", "crop(width=300) | letterbox(size=[400, 640], value=114)", "shapes"),
    (
        "pad",
        "crop(height=200, left=340) | pad(pads=[0, 200, 340, 0], border=reflect)",
        "shapes",
    ),
    ("max_pool", "max_pool(kernel=13, stride=1, padding=same)", "shapes"),
    ("unsharp", "unsharp(sigma=5, amount=2)", "shapes"),
    ("median", "median(radius=12)", "shapes"),
    ("bilateral", "bilateral(sigma_space=8, sigma_color=120)", "shapes"),
    ("guided_filter", "guided_filter(radius=12, epsilon=0.05)", "shapes"),
    ("erode", "erode(radius=8)", "shapes"),
    ("invert", "invert", "shapes"),
    ("levels", "levels(black=60, white=200, gamma=1.5)", "shapes"),
    ("equalize", "gray | equalize", "shapes"),
    ("rotate", "rotate(turns=2)", "shapes"),
    (
        "warp_perspective",
        "warp_perspective(matrix=[[1, 0.4, 0], [0, 1.4, 0], [0, 0.001, 1]])",
        "shapes",
    ),
    ("page.png", "", "page"),
    ("threshold", "gray | threshold(method=otsu)", "page"),
    ("adaptive_threshold", "gray | adaptive_threshold", "page"),
    ("alpha=true", "gaussian_blur(sigma=12)", "badge"),
    ("alpha=false", "gaussian_blur(sigma=12, alpha=false)", "badge"),
    ("frame1.png", "", "frame1"),
    (
        "warp_affine",
        "warp_affine(matrix=[[0.87, 0.5, 0], [-0.5, 0.87, 150]], border=reflect)",
        "frame1",
    ),
    ("flow", "flow | flow_color", "frame1 frame2"),
    ("canny", "canny(low=40, high=100) | dilate", "shapes"),
    ("local_laplacian.syl", "local_laplacian.syl", "shapes"),
    ("iir_blur.syl", "iir_blur.syl", "shapes"),
    ("camera.syl", "camera.syl", "mosaic"),
    ("noisy.png", "", "noisy"),
    ("non_local_means.syl", "non_local_means.syl", "noisy"),
    ("bilateral_grid.syl", "bilateral_grid.syl", "noisy_grey"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("-o", "--output", type=Path, default=DOCS, help="the folder to write to")
    options = parser.parse_args()
    programs = options.build.resolve() / "bin"
    across, down = CELL[0] + 4, CELL[1] + CAPTION
    sheet = Image.new("RGB", (COLUMNS * across - 4, -(-len(ROWS) // COLUMNS) * down), "white")
    lines = [
        "# Gallery\n",
        "![The result of each command below](gallery.webp)\n",
        "`apps/demo/gallery.py` draws the inputs, runs these commands and writes this page.\n",
        "```sh",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, draw in PICTURES.items():
            draw().save(Path(folder, f"{name}.png"))
        for i, (caption, chain, pictures) in enumerate(ROWS):
            arguments = [*(f"{name}.png" for name in pictures.split()), "-o", "out.png"]
            if chain.endswith(".syl"):
                command = [programs / "sylvite-gen", "run", DOCS.parent / "apps/examples" / chain]
                shown = f"sylvite-gen run apps/examples/{chain}"
            else:
                command = [programs / "sylvite-filter", chain]
                shown = f"sylvite-filter '{chain}'"
            subprocess.run([*map(str, command), *arguments], cwd=folder, check=True)
            result = Image.open(Path(folder, "out.png")).convert("RGBA")
            result.thumbnail(CELL)
            left, top = i % COLUMNS * across, i // COLUMNS * down
            backdrop = Image.new("RGBA", result.size, "lightskyblue")
            sheet.paste(Image.alpha_composite(backdrop, result), (left, top))
            font = ImageFont.load_default(14)
            ImageDraw.Draw(sheet).text((left, top + CELL[1] + 1), caption, "black", font)
            if chain:
                lines.append(f"{shown} {' '.join(arguments)}")
    sheet.save(options.output / "gallery.webp", quality=80)
    (options.output / "gallery.md").write_text("\n".join([*lines, "```\n"]))


if __name__ == "__main__":
    main()
