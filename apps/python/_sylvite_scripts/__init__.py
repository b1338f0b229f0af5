"""The entry point of the package's scripts. It lies outside the package, because importing that and
NumPy takes as long as a small job of sylvite-filter."""

import os
from importlib import util


def main() -> None:
    """Runs sylvite._programs.main, without importing sylvite itself."""
    packages = os.path.dirname(os.path.dirname(__file__))
    spec = util.spec_from_file_location("_programs", f"{packages}/sylvite/_programs.py")
    assert spec and spec.loader
    programs = util.module_from_spec(spec)
    spec.loader.exec_module(programs)
    programs.main()
