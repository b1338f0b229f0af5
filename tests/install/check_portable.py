"""Run after check.py, on the dynamic loader's logs of it: the wheel took nothing from the system
but what every manylinux has."""

import re
import struct
import subprocess
import sys
from importlib import metadata
from pathlib import Path

OF_EVERY_SYSTEM = re.compile(r"ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)\.so.*")
CODECS = {"exif", "jpeg", "lcms2", "png16", "pugixml", "webp"}


def check_what_was_loaded(logs):
    own = set()
    for log in logs.iterdir():
        for program in re.findall(r"transferring control: (\S+)", log.read_text()):
            assert re.match("python|sylvite-", Path(program).name), f"{program} was started"
        for library in re.findall(r"calling init: (\S+)", log.read_text()):
            path = Path(library).resolve()
            name = re.split(r"[-.]", path.name.removeprefix("lib"))[0]
            if path.is_relative_to(sys.prefix):
                own.add(name)
            else:
                assert name not in CODECS | {"tiff", "Halide"}, f"{path} was loaded"
    assert own >= CODECS


def check_what_the_programs_need(package):
    for program in (package / "bin").iterdir():
        variables = {"LD_TRACE_LOADED_OBJECTS": "1"}
        listed = subprocess.run([program], env=variables, capture_output=True, text=True).stdout
        libraries = dict(re.findall(r"(\S+) => (\S+)", listed))
        assert "libc.so.6" in libraries
        for name, path in libraries.items():
            is_own = Path(path).resolve().is_relative_to(sys.prefix)
            assert is_own or OF_EVERY_SYSTEM.fullmatch(name), f"{program.name} needs {path}"


def check_the_files(files):
    libraries = [file for file in files if file.parts[0] == "sylvite.libs"]
    notices = " ".join(file.name for file in files if "third_party" in file.parts)
    for library in libraries:
        # Debian calls the package of libpng16.so.16 libpng16-16, and so on.
        assert library.name.split("-")[0].lower() in notices, f"{library} has no licence"
    assert libraries and not [file for file in libraries if "jbig" in file.name]
    largest, second = sorted(files, key=lambda file: file.size or 0, reverse=True)[:2]
    assert second.size < 20_000_000, f"{largest} and {second} both hold the kernels"


def check_that_jbig_is_refused():
    tags = {256: 8, 257: 1, 258: 1, 259: 34661, 262: 1, 273: 8, 278: 1, 279: 2}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    header = b"II*\0" + struct.pack("<IHH", 10, 0, len(tags))
    Path("jbig.tif").write_bytes(header + entries + bytes(4))
    command = [f"{sys.prefix}/bin/sylvite-filter", "gaussian_blur(sigma=1)", "jbig.tif"]
    done = subprocess.run([*command, "-o", "jbig.npy"], capture_output=True, text=True)
    assert done.returncode == 1 and "cannot read JBIG" in done.stderr, done.stderr


installed = metadata.distribution("sylvite")
check_what_was_loaded(Path(sys.argv[1]))
check_what_the_programs_need(Path(installed.locate_file("sylvite")))
check_the_files(installed.files)
check_that_jbig_is_refused()
