"""A slow compile says so on a terminal. These compiles are held up until the test lets them go."""

import contextlib
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from programs import BUILD, run

TEXT = "input x: f32[n]\noutput y = x + 1"
GEN = BUILD / "bin/sylvite-gen"
CLEARED = b"\r\x1b[K"


def rest_of(terminal):
    shown = b""
    with contextlib.suppress(OSError):  # It is how a terminal says that its last writer has gone.
        while block := os.read(terminal, 4096):
            shown += block
    return shown


# A compile into the cache starts by making a folder for its drafts.
WAITING_MKDTEMP = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
char *mkdtemp(char *name) {
    static FILE *gate;
    gate = gate ? gate : fopen("gate", "r");
    while (getc(gate) != EOF) {}
    return ((char *(*)(char *))dlsym(RTLD_NEXT, "mkdtemp"))(name);
}
"""


@contextlib.contextmanager
def held_at_a_gate(folder, command, stderr):
    """The pipe `gate` is the file that sylvite-gen compile reads. The others wait for it too."""
    folder = Path(folder).absolute()
    folder.mkdir()
    os.mkfifo(folder / "gate")
    (folder / "p.syl").write_text(TEXT)
    np.save(folder / "x.npy", np.float32([1]))
    variables = {"SYLVITE_CACHE": str(folder / "cache")}
    if "gate" not in command:
        variables["LD_PRELOAD"] = library = str(folder / "waiting.so")
        run(
            shutil.which("gcc"),
            "-shared",
            "-fPIC",
            "-xc",
            "-",
            "-o",
            library,
            input=WAITING_MKDTEMP,
        )
    with (
        subprocess.Popen(command, cwd=folder, env=os.environ | variables, stderr=stderr) as child,
        (folder / "gate").open("w") as gate,
    ):
        yield child, gate


@pytest.mark.parametrize(
    ("command", "text", "subject"),
    [
        ([GEN, "compile", "gate", "-o", ".", "--target", "host"], TEXT, "gate"),
        ([GEN, "compile", "gate", "-o", "."], "output y = (", "gate"),
        ([GEN, "run", "p.syl", "x.npy", "-o", "y.npy"], TEXT, "p.syl"),
        ([sys.executable, "-c", f"import sylvite; sylvite.compile({TEXT!r})"], TEXT, "a pipeline"),
    ],
    ids=["compile", "refusal", "run", "python"],
)
def test_only_a_terminal_is_told_and_its_line_is_cleared(command, text, subject):
    notice = f"\rcompiling {subject}...\x1b[K".encode()
    terminal, device = pty.openpty()
    # The one on a pipe starts first, so it is held for longer.
    with (
        held_at_a_gate("piped", command, subprocess.PIPE) as (piped, first_gate),
        held_at_a_gate("shown", command, device) as (on_terminal, second_gate),
    ):
        os.close(device)
        shown = b""
        while not shown.endswith(notice):
            shown += os.read(terminal, 4096)
        for gate in (first_gate, second_gate):
            gate.write(text)
            gate.close()
        shown += rest_of(terminal)
        printed = piped.stderr.read()
    os.close(terminal)
    assert piped.returncode == on_terminal.returncode == (0 if text == TEXT else 1)
    assert b"compiling" not in printed and bool(printed) == (text != TEXT)
    assert shown.replace(notice + CLEARED, b"") == printed.replace(b"\n", b"\r\n")
