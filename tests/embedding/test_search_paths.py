"""Where the built programs and libraries look for the libraries that they load."""

import re
import shutil
from pathlib import Path

from programs import BUILD, run


def is_elf(path):
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def test_no_search_path_depends_on_the_current_folder():
    entries = {}
    for folder in ("bin", "lib", "python"):
        for path in filter(is_elf, filter(Path.is_file, (BUILD / folder).rglob("*"))):
            dynamic = run(shutil.which("readelf"), "-d", path).stdout
            for listed in re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", dynamic):
                entries[path.name] = listed.split(":")
    assert "sylvite-gen" in entries
    for name, folders in entries.items():
        assert all(folder.startswith(("/", "$ORIGIN")) for folder in folders), (name, folders)


def test_libraries_in_the_current_folder_are_not_loaded():
    for name in ("libc.so.6", "libstdc++.so.6", "libHalide.so"):
        Path(name).write_text("This is no library.")
    for program in ("sylvite-filter", "sylvite-gen", "sylvite-tune"):
        assert program in run(program, "--version").stdout
