"""Sylvite's copy of dlpack.h and PyTorch's share an include guard, so a program sees only one."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

OURS, THEIRS = "sylvite/sylvite.hpp", "ATen/dlpack.h"


def compiled(step, *headers, text=""):
    torch = Path(find_spec("torch").origin).with_name("include")
    folders = [
        f"-I{path}" for path in (ROOT / "runtime/include", BUILD / "lib/sylvite/include", torch)
    ]
    source = "".join(f"#include <{header}>\n" for header in headers) + text
    return run(shutil.which("g++"), "-std=c++17", step, *folders, "-xc++", "-", input=source).stdout


def dlpack_names(*headers):
    return set(re.findall(r"\bk?DL\w+", compiled("-E", "stdint.h", *headers)))


@pytest.mark.parametrize("headers", [(OURS, THEIRS), (THEIRS, OURS)])
def test_a_program_includes_both_in_either_order(headers):
    assert dlpack_names(*headers) >= dlpack_names(THEIRS)
    text = """int query(DLManagedTensorVersioned *x, sylvite_max_pool_args *a, sylvite_shape *y) {
        return sylvite_max_pool_shape(&x->dl_tensor, a, y);
    }"""
    compiled("-fsyntax-only", *headers, text=text)
