"""`./dev generate` lists the operators that have been described."""

import shutil
from pathlib import Path

from programs import ROOT, run


def test_only_an_operator_that_is_not_listed_is_appended_and_only_once():
    shutil.copytree(ROOT / "runtime/catalogue", "catalogue")
    listed = Path("catalogue/operators.def")
    before = listed.read_text()
    # The names of listed operators end in this one.
    Path("catalogue/new.cpp").write_text("const Operator &describe::pool() {\n}\n")
    for _ in range(2):
        run(ROOT / "apps/describe/list_new_operators", "catalogue")
        assert listed.read_text() == before + "SYLVITE_OPERATOR(pool)\n"
