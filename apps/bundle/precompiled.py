"""Lets the Python package's tests run without the compiler, which is too large for the bundle.

As a program, it compiles each pipeline whose text is in the given test files, for the copy of the
package that lies beside it. As a plugin of pytest, it answers for the compiler with those.
"""

from __future__ import annotations

import ast
import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
LIBRARIES = HERE / "compiled"
# The package asks for the first of each pair. Any CPU can run what `cpu` gives.
TARGETS = {"host": "cpu", "cuda": "cuda"}
COMPILERS = ("sylvite.compile", "sylvite.torch.compile", "sylvite.jax.compile")


def library_of(text: str, target: str, part: str) -> Path:
    return LIBRARIES / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}-{target}-{part}.so"


def answer(text: str, *words: str, record: bytes = b"") -> bytes:
    """It takes the place of sylvite._jit.ask_compiler."""
    library = library_of(text, *words[1:3]) if len(words) == 4 and not record else None
    if library is None or not library.exists():
        pytest.skip("the bundle has no compiler, and this pipeline was not compiled for it")
    return library.with_suffix(".line").read_bytes() + b"\n" + bytes(library)


def pytest_configure() -> None:
    from sylvite import _jit

    _jit.ask_compiler = answer


def precompile(compiler: Path, text: str, parts: list[str]) -> None:
    # Under its bare name, a library finds the package's module on LD_LIBRARY_PATH.
    module = HERE / "sylvite/_native.abi3.so"
    for asked, target in TARGETS.items():
        for part in parts:
            done = subprocess.run(
                [compiler, module.name, target, part, "0"],
                input=text.encode(),
                cwd=module.parent,
                capture_output=True,
            )
            if done.returncode != 0:
                sys.exit(f"cannot compile {text!r}: {(done.stdout + done.stderr).decode()}")
            _, line, path = done.stdout.split(b"\n", 2)
            library = library_of(text, asked, part)
            library.write_bytes(Path(os.fsdecode(path)).read_bytes())
            library.with_suffix(".line").write_bytes(line)


def main() -> None:
    compiler, *tests = map(Path, sys.argv[1:])
    LIBRARIES.mkdir(exist_ok=True)
    for test in tests:
        for node in ast.walk(ast.parse(test.read_text())):
            if not isinstance(node, ast.Call) or not node.args:
                continue
            function, text = ast.unparse(node.func), getattr(node.args[0], "value", None)
            if function in COMPILERS and isinstance(text, str):
                has_gradient = function != "sylvite.compile"
                precompile(compiler.resolve(), text, ["forward"] + ["grad"] * has_gradient)


if __name__ == "__main__":
    main()
