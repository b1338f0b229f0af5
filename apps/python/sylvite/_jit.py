"""Compiles pipelines in a child process, and keeps their libraries loaded in this one."""

from __future__ import annotations

import contextlib
import functools
import re
import subprocess
import sys
import threading
import warnings
import weakref
from collections.abc import Iterator

from sylvite import _native
from sylvite._programs import PROGRAMS, compiler_environment

_OK, _INVALID_ARGUMENT, _UNSUPPORTED = b"0", b"1", b"2"
_FILE_IMPORT = re.compile(r"""import\W*["']""")


@contextlib.contextmanager
def _notice_of_compiling() -> Iterator[None]:
    """On a terminal, it explains a wait of more than a second, and clears its line afterwards."""
    terminal = sys.stderr
    try:
        is_terminal = terminal.isatty()
    except (AttributeError, ValueError):  # A host may close the stream, or set it to anything.
        is_terminal = False
    if not is_terminal:
        yield
        return
    done = threading.Event()

    def show() -> None:
        if not done.wait(1):
            print("\rcompiling a pipeline...\x1b[K", end="", file=terminal, flush=True)
            done.wait()
            print("\r\x1b[K", end="", file=terminal, flush=True)

    waiter = threading.Thread(target=show, daemon=True)
    waiter.start()
    try:
        yield
    finally:
        done.set()
        waiter.join()


def ask_compiler(text: str, *words: str, record: bytes = b"") -> bytes:
    """The answer of sylvite-jit, whose source describes what it takes and prints."""
    command = [str(PROGRAMS / "sylvite-jit"), *words]
    environment = compiler_environment("compiling a pipeline")
    with _notice_of_compiling():
        given = record + text.encode()
        done = subprocess.run(command, input=given, capture_output=True, env=environment)
    status, _, answer = done.stdout.partition(b"\n")
    if status != _OK:
        cause = (answer + done.stderr).decode(errors="replace")
        kind = ValueError if status in (_INVALID_ARGUMENT, _UNSUPPORTED) else RuntimeError
        raise kind(cause or f"the compiler ended with {done.returncode}")
    for note in done.stderr.decode(errors="replace").splitlines() if record else ():
        warnings.warn(f"in the schedule, {note}", stacklevel=5)
    return answer


def bundle_of(text: str) -> str:
    """A text that also holds the files that `text` imports, as they now are in the current folder.
    It means the same at any later time and place."""
    if not _FILE_IMPORT.search(text):
        return text
    # A file's comments need not be UTF-8.
    return ask_compiler(text, "bundle").decode(errors="replace")


class Libraries:
    """Those of one bundle and schedule record. `overlaps` maps the formula of each size that can be
    cut into chunks to how far the chunks must overlap."""

    def __init__(self, text: str, record: bytes) -> None:
        self._text = text
        self._record = record
        self._loaded: dict[tuple[str, str], _native.Library] = {}
        self.overlaps: dict[int, int] = {}

    def load(self, target: str = "host", part: str = "forward") -> _native.Library:
        """`part` is forward, grad, or tangent_ and then a 1 or a 0 for each input."""
        if (target, part) not in self._loaded:
            words = _native.__file__, target, part, str(len(self._record))
            answer = ask_compiler(self._text, *words, record=self._record)
            line, _, path = answer.partition(b"\n")
            pairs = (word.split(b":") for word in line.split())
            self.overlaps = {int(formula): int(overlap) for formula, overlap in pairs}
            function = "pipeline" if part == "forward" else f"pipeline_{part}"
            self._loaded[target, part] = _native.Library(path, function)
        return self._loaded[target, part]


_in_use: weakref.WeakValueDictionary[tuple[str, bytes], Libraries] = weakref.WeakValueDictionary()


@functools.lru_cache(maxsize=256)
def libraries_of(text: str, record: bytes = b"") -> Libraries:
    """They stay loaded while anything holds them. The most recent also stay for a Dask worker,
    which unpickles a pipeline for each task, and for PyTorch's graphs, which hold only the text."""
    return _in_use.setdefault((text, record), Libraries(text, record))
