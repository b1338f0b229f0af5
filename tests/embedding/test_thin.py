"""A program holds only the prebuilt kernels that it can reach."""

import re
import shutil
from pathlib import Path

import pytest
from programs import BUILD, ROOT, run

LIBRARY = BUILD / "lib/libsylvite.a"


def symbols(path, *flags):
    return run(shutil.which("nm"), "--defined-only", "--demangle", "-j", *flags, path).stdout


def tables_in(path):
    """The operators whose kernels it holds."""
    return set(re.findall(r"^sylvite::prebuilt::(\w+)$", symbols(path), re.MULTILINE))


def test_a_static_program_pays_only_for_the_operator_that_it_calls():
    includes = [f"-I{ROOT}/runtime/include", f"-I{BUILD}/lib/sylvite/include"]
    libraries = [LIBRARY, "-lstdc++", "-lpthread", "-ldl", "-lm"]
    run(shutil.which("cc"), ROOT / "tests/install/max_pool.c", *includes, *libraries, "-o", "pool")
    program = Path("pool").absolute()
    assert tables_in(program) == {"max_pool", "copy"}
    assert "describe::max_pool" in symbols(program)
    assert "describe::resize" not in symbols(program)
    run(shutil.which("strip"), program)
    assert program.stat().st_size < 3_000_000
    run(program)


def test_every_operator_together_is_under_45_megabytes():
    program = BUILD / "bin/sylvite-filter"
    assert {"correlation", "flow_color"} < tables_in(program)
    assert program.stat().st_size < 45_000_000


def test_the_generator_has_only_the_kernels_that_turn_a_picture_upright():
    assert tables_in(BUILD / "bin/sylvite-gen") <= {"crop", "copy"}


@pytest.mark.parametrize("path", ["bin/sylvite-jit", "generators/generate_prebuilt"])
def test_the_compiler_has_no_kernel(path):
    if not (BUILD / path).exists():
        pytest.skip(f"this build has no {path}")
    held = symbols(BUILD / path)
    assert "sylvite::describe::max_pool" in held
    assert not re.search(r"^sylvite(_prebuilt_|::prebuilt::)", held, re.MULTILINE)


def test_the_librarys_zlib_cannot_clash_with_another():
    assert "inflate" in symbols(LIBRARY).split()
    exported = symbols(LIBRARY, "--extern-only").split()
    assert not {"inflate", "uncompress", "adler32", "crc32", "z_errmsg"} & set(exported)
