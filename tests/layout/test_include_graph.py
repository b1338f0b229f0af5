"""The folders are layers: each includes only itself and those before it in LAYERS."""

import re
from pathlib import Path

import pytest
from programs import ROOT

LAYERS = [
    "runtime/include",
    "runtime/base",
    "runtime/core",
    "runtime/drivers",
    "runtime/catalogue",
    "runtime/dispatch",
    "generators/algorithms",
    "schedules",
    "generators/graph",
    "generators/syntax",
    "generators/implementations",
    "generators/fusion",
    "generators/emit",
    "generators/tuning",
    "apps",
    "tests",
]
INTERNALS = Path("generators/algorithms/halide_internal.h")


def sources(root):
    for folder in sorted({Path(layer).parts[0] for layer in LAYERS}):
        for path in sorted((root / folder).rglob("*")):
            if path.suffix in (".c", ".cpp", ".def", ".h", ".hpp"):
                yield path.relative_to(root), path.read_text()


def rank(path):
    ranks = [i for i, layer in enumerate(LAYERS) if path.is_relative_to(layer)]
    assert ranks, f"{path} is in no layer"
    return ranks[0]


def upward_includes(root):
    root = root.resolve()
    found = []
    for path, text in sources(root):
        own = rank(path)
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.MULTILINE):
            for folder in (root / path.parent, root):
                included = (folder / name).resolve()
                if included.is_file() and rank(included.relative_to(root)) > own:
                    found.append(f"{path} includes {name}")
    return found


def users_of_internals(root):
    names_it = re.compile(r"\bHalide::Internal\b|\bInternal::|\bnamespace Internal\b")
    return [path for path, text in sources(root) if names_it.search(re.sub("//.*", "", text))]


def tree(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return Path()


def test_no_folder_includes_a_later_one():
    assert upward_includes(ROOT) == []


@pytest.mark.parametrize("name", ['"schedules/a.h"', "<schedules/a.h>", '"../../schedules/a.h"'])
def test_an_upward_include_is_found(name):
    root = tree(
        {
            "schedules/a.h": '#include "runtime/core/b.h"\n#include <vector>\n',
            "runtime/core/b.h": f"#include {name}\n",
        }
    )
    assert upward_includes(root) == [f"runtime/core/b.h includes {name[1:-1]}"]


def test_a_folder_that_is_no_layer_is_found():
    with pytest.raises(AssertionError, match="in no layer"):
        upward_includes(tree({"generators/other/a.h": ""}))


def test_one_header_names_halides_internals():
    assert users_of_internals(ROOT) == [INTERNALS]


@pytest.mark.parametrize("text", ["using namespace Halide::Internal;", "Internal::simplify(e);"])
def test_another_use_of_them_is_found(text):
    assert users_of_internals(tree({"schedules/a.cpp": text})) == [Path("schedules/a.cpp")]
