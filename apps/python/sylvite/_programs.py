"""The programs that come in the package. Its scripts load this module without the others."""

import os
import signal
import sys
from pathlib import Path

PROGRAMS = Path(__file__).parent / "bin"
_HALIDE_VERSION = "21.0.0"


def compiler_environment(subject: str) -> dict[str, str]:
    """The environment in which the compiler's programs load libHalide. If that is missing, the
    error says that `subject` needs it."""
    # A build folder has its own.
    if (PROGRAMS.resolve().parent / "lib/sylvite/libHalide.so").exists():
        return dict(os.environ)
    # It is slow to import, and the operators and sylvite-filter can do without.
    from importlib import metadata

    halide = next(iter(metadata.distributions(name="halide")), None)
    if halide is None or halide.version != _HALIDE_VERSION:
        state = "it is not installed" if halide is None else f"{halide.version} is installed"
        remedy = (
            f"Run `pip install halide=={_HALIDE_VERSION}`."
            if sys.version_info < (3, 14)
            else "That version has no wheel for this Python, so use Python 3.10 to 3.13."
        )
        raise RuntimeError(
            f"{subject} needs the package halide {_HALIDE_VERSION}, but {state}. {remedy} "
            "The prebuilt operators and sylvite-filter work without it."
        )
    # LD_PRELOAD cannot hold a path with a space, so it gets the name alone.
    folders = str(halide.locate_file("halide/lib64")), os.getenv("LD_LIBRARY_PATH")
    libraries = os.getenv("LD_PRELOAD"), "libHalide.so"
    return {
        **os.environ,
        "LD_LIBRARY_PATH": ":".join(filter(None, folders)),
        "LD_PRELOAD": ":".join(filter(None, libraries)),
    }


def main() -> None:
    """Becomes the program that this script is named after."""
    name = Path(sys.argv[0]).name
    try:
        environment = os.environ if name == "sylvite-filter" else compiler_environment(name)
    except RuntimeError as lack:
        sys.exit(str(lack))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited.
    os.execve(PROGRAMS / name, sys.argv, environment)
