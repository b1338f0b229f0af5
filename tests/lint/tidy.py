"""Runs clang-tidy on what a build compiles. The argument is the build's folder.

A unity source is checked whole, so the files in it share one reading of Halide.h.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = [ROOT / name for name in ("apps", "generators", "runtime", "schedules", "tests")]
# clang-tidy knows neither GCC's precompiled headers nor its tuning.
GCC_ONLY = re.compile(
    r"--param=\S+|-mstringop-strategy=\S+|-Winvalid-pch|-include \S*cmake_pch.hxx"
)
# nanobind defines this as a package's name, which clang-tidy takes for a subtraction.
PACKAGE_NAME = re.compile(r"-DNB_BACKEND_PYPI=\S+")


def own_sources(path: Path) -> list[Path]:
    """The project's files that compiling `path` compiles."""
    paths = [path]
    if path.parent.name == "Unity":
        paths = [Path(name) for name in re.findall(r'#include "(.*)"', path.read_text())]
    return [
        source
        for source in paths
        if source.suffix == ".cpp" and any(map(source.resolve().is_relative_to, FOLDERS))
    ]


def main() -> None:
    build = Path(sys.argv[1])
    database = (build / "compile_commands.json").read_text()
    folder = build / "lint"
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(PACKAGE_NAME.sub("", GCC_ONLY.sub("", database)))
    sizes = {
        entry["file"]: sum(source.stat().st_size for source in own_sources(Path(entry["file"])))
        for entry in json.loads(database)
    }

    def passes(unit: str) -> bool:
        command = ["clang-tidy", "-p", str(folder), "--quiet", unit]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout + done.stderr, flush=True)
        return done.returncode == 0

    longest_first = sorted(filter(sizes.get, sizes), key=lambda unit: -sizes[unit])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, longest_first))
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
