"""Run by the interpreter of an environment in which Sylvite has just been installed."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import sylvite

assert Path(sylvite.__file__).is_relative_to(sys.prefix)
text = Path(__file__).with_name("doubled.syl")
a = np.float32([[[3, 4]]])
assert sylvite.correlation(a, sylvite.compile(text.read_text())(a), max_displacement=0) == 25

np.save("a.npy", a)
for program, *arguments in (
    ["gen", "run", text, "a.npy", "-o", "b.npy"],
    ["gen", "compile", text, "-o", "from_python", "--target", "host"],
    ["filter", "correlation(max_displacement=0)", "a.npy", "b.npy", "-o", "y.npy"],
    ["tune", "--version"],
):
    subprocess.run([f"{sys.prefix}/bin/sylvite-{program}", *arguments], check=True)
assert np.load("y.npy") == 25
