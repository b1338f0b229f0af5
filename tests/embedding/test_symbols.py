"""What the shared library exports."""

import re
import shutil

from programs import BUILD, ROOT, run


def exported():
    library = BUILD / "lib/libsylvite.so"
    return set(run(shutil.which("nm"), "-D", "--defined-only", "-j", library).stdout.split())


def test_no_listed_symbol_has_gone():
    listed = set((ROOT / "runtime/symbols.txt").read_text().split())
    assert "sylvite_correlation" in listed
    assert listed - exported() == set()


def test_the_headers_functions_are_exported_and_listed():
    headers = "".join(path.read_text() for path in ROOT.glob("runtime/include/sylvite/*.h"))
    declared = set(re.findall(r"^\w.*\b(sylvite_\w+)\(", headers, re.MULTILINE))
    assert "sylvite_last_error" in declared
    assert declared - exported() == set()
    assert declared - set((ROOT / "runtime/symbols.txt").read_text().split()) == set()


def test_nothing_else_is_exported():
    assert {name for name in exported() if not name.startswith("sylvite_")} == set()
