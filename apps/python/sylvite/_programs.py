"""The programs that come in the package."""

import os
import signal
import sys
from pathlib import Path

PROGRAMS = Path(__file__).parent / "bin"


def main() -> None:
    """Becomes the program that this script is named after."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited.
    os.execv(PROGRAMS / Path(sys.argv[0]).name, sys.argv)
