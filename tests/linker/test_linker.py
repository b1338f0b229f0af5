"""Sylvite's own linker. Its libraries run on x86-64 and on AArch64, one of them under QEMU."""

import platform
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from programs import BUILD, EXAMPLES, noise, piped, run

HERE = Path(__file__).parent
LINK = BUILD / "tests/test_link"
READELF = shutil.which("readelf")


@pytest.fixture(scope="module", params=["x86_64", "aarch64"])
def machine(request, tmp_path_factory):
    name = request.param
    compiler, emulator = shutil.which(f"{name}-linux-gnu-gcc"), []
    if name != platform.machine():
        emulator = [shutil.which(f"qemu-{name}"), "-L", f"/usr/{name}-linux-gnu"]
    if not all([compiler, *emulator]):
        pytest.skip(f"it needs {name}-linux-gnu-gcc and qemu-{name}")
    host = tmp_path_factory.mktemp(name) / "host"
    run(compiler, "-rdynamic", HERE / "host.c", "-o", host)
    return SimpleNamespace(name=name, compiler=compiler, emulator=emulator, host=host)


def objects_of(machine, *texts, flags=("-fPIC",)):
    names = [f"{i}.o" for i in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        run(machine.compiler, "-O2", *flags, "-c", "-xc", "-", "-o", name, input=text)
    return names


def loaded(machine, *texts, needed="", status=0):
    run(LINK, "library.so", needed, *objects_of(machine, *texts))
    return run(*machine.emulator, machine.host, "./library.so", status=status)


def value_of(machine, *texts, needed=""):
    return int(loaded(machine, *texts, needed=needed).stdout.split()[0])


VALUE = "int value(void) { return %s; }"
SQUARED = "int squared(int x) { return x * x; }"
WEAK = "__attribute__((weak)) "
PROGRAMS = {
    "call_to_another_object": (50, "int squared(int);" + VALUE % "squared(7) + 1", SQUARED),
    "jump_backwards": (49, SQUARED, "int squared(int);" + VALUE % "squared(7)"),
    "calls_to_the_program": (
        -3,
        "int host_negated(int), atoi(const char *);" + VALUE % 'host_negated(atoi("3"))',
    ),
    "data_of_the_program": (300, "extern int host_numbers[];" + VALUE % "host_numbers[2]"),
    "data_of_another_object": (6, "extern int n[];" + VALUE % "++n[1]", "int n[] = {4, 5};"),
    "zeros": (9, "static volatile char z[70000];" + VALUE % "(z[69999] += 9) + z[0]"),
    "pointers_in_data": (
        200 + 5 + 9 - 3,
        """extern int host_numbers[]; static int own[] = {4, 5};
        int squared(int), host_negated(int);
        int *numbers[] = {&host_numbers[1], &own[1]};
        int (*const functions[])(int) = {squared, host_negated}; volatile int i;"""
        + VALUE % "*numbers[0] + *numbers[1] + functions[i](3) + functions[i + 1](3)",
        SQUARED,
    ),
    "strong_after_weak": (2, WEAK + VALUE % 1, VALUE % 2),
    "weak_after_strong": (2, VALUE % 2, WEAK + VALUE % 1),
    "first_of_two_weak": (1, WEAK + VALUE % 1, WEAK + VALUE % 2),
    "weak_and_absent": (8, WEAK + "int absent(void);" + VALUE % "absent ? absent() : 8"),
    "private_names_alike": (
        12,
        "static volatile int n = 1; int other(void);" + VALUE % "10 * n + other()",
        "static volatile int n = 2; int other(void) { return n; }",
    ),
    "alignment": (
        0,
        "char odd = 1;",
        "_Alignas(512) char wide = 1; char *volatile at = &wide;" + VALUE % "(long)at % 512",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_library_computes_what_its_source_says(machine, name):
    wanted, *texts = PROGRAMS[name]
    assert value_of(machine, *texts) == wanted


def test_aarch64_loads_of_every_width_reach_far_into_other_pages(machine):
    if machine.name != "aarch64":
        pytest.skip("x86-64 has one kind of relocation for all widths")
    # GCC would add the offset within the page first, but LLVM folds it into the load.
    loads = {1: "ldrb w2", 2: "ldrh w2", 4: "ldr w2", 8: "ldr x2", 16: "ldr q0"}
    lines = [".text", ".global value", "value: mov w0, 0"]
    for width, load in loads.items():
        lines += [f"adrp x1, n{width}", f"{load}, [x1, :lo12:n{width}]"]
        lines += ["fmov w2, s0"] * (width == 16) + ["add w0, w0, w2"]
    lines += ["ret", ".section .rodata"]
    for width in loads:
        lines += [".fill 7000, 1, 0xFF", f".balign {width}", f"n{width}: .octa {width}"]
    text = "".join(f'"{line}\\n"' for line in [*lines, ".text"])
    assert value_of(machine, f"__asm__({text});") == sum(loads)


def test_the_needed_library_supplies_what_the_program_lacks(machine):
    other = Path("other.so").absolute()
    run(machine.compiler, "-shared", *objects_of(machine, "int f(void) { return 4; }"), "-o", other)
    text = "int f(void);" + VALUE % "f()"
    assert value_of(machine, text, needed=other) == 4
    assert "undefined symbol: f" in loaded(machine, text, status=1).stderr


def test_a_hidden_symbol_is_not_exported(machine):
    text = '__attribute__((visibility("hidden")))' + VALUE % 1
    assert "undefined symbol: value" in loaded(machine, text, status=1).stderr


def test_only_code_is_executable_and_only_variables_are_writable(machine):
    text = "int n = 1;" + VALUE % "n"
    lines = [line.split() for line in loaded(machine, text).stdout.splitlines()[1:]]
    assert [line[1] for line in lines if line[-1] == "[stack]"] == ["rw-p"]
    permissions = [line[1] for line in lines if line[-1].endswith("library.so")]
    # QEMU maps foreign code without the right to execute it, so its list cannot show that.
    if not machine.emulator:
        assert [mode for mode in permissions if mode != "---p"] == ["r--p", "r-xp", "r--p", "rw-p"]
    assert permissions.count("rw-p") == 1


def test_binutils_find_no_fault_and_can_name_private_functions(machine):
    text = "__attribute__((noipa)) static int inner(void) { return 1; }" + VALUE % "inner()"
    assert value_of(machine, text + "int host_negated(int); void *p = host_negated;") == 1
    printed = run(READELF, "--all", "--wide", "library.so")
    assert printed.stderr == ""
    assert any("FUNC" in line and line.endswith(" inner") for line in printed.stdout.splitlines())


@pytest.mark.parametrize(
    ("texts", "flag", "cause"),
    [
        ([VALUE % 1, VALUE % 2], "-fPIC", "1.o: value is defined twice"),
        (["_Thread_local int n = 1;"], "-fPIC", ".tdata is neither code nor plain data"),
        (["void g(); __attribute__((constructor)) void f() { g(); }"], "-fPIC", ".init_array is"),
        (["int n;"], "-fcommon", "symbol n is neither code nor plain data"),
        (["int n; int *const p = &n;"], "-fno-pic", "not position-independent"),
        (["extern int n;" + VALUE % "n"], "-fno-pic", "n is not defined"),
        (["_Alignas(8192) char c = 1;"], "-fPIC", "8192 bytes is more than a page"),
        (['__asm__(".data; .2byte n - .");'], "-fPIC", "relocations of type"),
    ],
)
def test_what_it_cannot_link_is_refused(machine, texts, flag, cause):
    objects = objects_of(machine, *texts, flags=[flag])
    assert cause in run(LINK, "library.so", "", *objects, status=1).stderr
    assert not Path("library.so").exists()


def test_a_file_that_is_no_whole_object_of_this_machine_is_refused(machine):
    (sound,) = objects_of(machine, VALUE % 1)
    whole = Path(sound).read_bytes()
    foreign = {"x86_64": 183, "aarch64": 62}[machine.name].to_bytes(2, "little")
    for content, cause in [
        (b"", "it is cut short"),
        (whole[:-1], "it is cut short"),
        (machine.host.read_bytes(), "it is not a relocatable ELF object"),
        (whole[:18] + foreign + whole[20:], "it is for another architecture"),
    ]:
        Path("bad.o").write_bytes(content)
        assert f"bad.o: {cause}" in run(LINK, "library.so", "", sound, "bad.o", status=1).stderr


def test_a_pipeline_gives_the_same_as_when_the_system_links_it(machine):
    architecture = {"x86_64": "x86-64", "aarch64": "arm-64"}[machine.name]
    if not (BUILD / "lib/sylvite" / architecture).exists():
        pytest.skip(f"this build has no runtime for {architecture}")
    target = f"{architecture}-linux"
    run("sylvite-gen", "compile", EXAMPLES / "unsharp.syl", "-o", ".", "--target", target)
    run(shutil.which("ar"), "x", "libunsharp.a")
    run(LINK, "ours.so", "", *sorted(Path().glob("*.o")))
    picture = b"P6\n91 37\n255\n" + noise(37, 91, 3).tobytes()
    results = []
    for library in ("./ours.so", "libunsharp.a"):
        inputs = EXAMPLES / "sharpen_ppm.c", library, "libsylvite_core.a", "-lstdc++", "-lm"
        run(machine.compiler, "-I.", *inputs, "-o", "program")
        program = Path("program").absolute()
        results.append(run(*machine.emulator, program, input=picture, text=False).stdout)
    assert results[0] == results[1] != picture and len(results[0]) == len(picture)


def test_a_pipeline_compiles_with_no_program_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path("empty").absolute()))
    monkeypatch.setenv("SYLVITE_CACHE", "cache")
    x = noise(50, dtype=np.float64)
    np.testing.assert_allclose(piped("input x: f64[n]\noutput y = exp(x)", x), np.exp(x), 1e-14)
