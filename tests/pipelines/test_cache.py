"""The cache of compiled pipelines, through damage, umasks and interruptions."""

import os
import re
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from programs import BUILD, DEVICE, piped, run

CACHE = Path("above/cache")
X = np.float32([1, 2])


@pytest.fixture(autouse=True)
def own_cache(in_empty_directory, monkeypatch):
    monkeypatch.setenv("SYLVITE_CACHE", str(CACHE))


def add(number=1):
    np.testing.assert_array_equal(piped(f"input x: f32[n]\noutput y = x + {number}", X), X + number)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]


DAMAGE = {
    "empty": lambda whole: b"",
    "truncated": lambda whole: whole[: len(whole) // 2],
    "one byte short": lambda whole: whole[:-1],
    "zeroed": lambda whole: whole[:4096].ljust(len(whole), b"\0"),
    "first bit": lambda whole: flipped(whole, 0),
    "middle bit": lambda whole: flipped(whole, len(whole) // 2),
    "last bit": lambda whole: flipped(whole, len(whole) - 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_rebuilt(damage):
    add()
    [entry] = CACHE.iterdir()
    damaged = DAMAGE[damage](entry.read_bytes())
    entry.write_bytes(damaged)
    add()
    assert entry.read_bytes() != damaged


def test_an_entry_belongs_to_one_build_of_the_compiler_whatever_its_date():
    add()
    Path("bin").mkdir()
    Path("lib").symlink_to(BUILD / "lib")
    copy = Path(shutil.copy(BUILD / "bin/sylvite-gen", "bin")).absolute()

    def entries_after_a_run():
        run(copy, "run", "given.syl", "in0.npy", "-o", "y.npy", "--device", DEVICE)
        return len(list(CACHE.iterdir()))

    assert entries_after_a_run() == 1
    notes = run(shutil.which("readelf"), "-n", copy).stdout
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    before = copy.stat()
    copy.write_bytes(copy.read_bytes().replace(build_id, flipped(build_id, 0)))
    os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert entries_after_a_run() == 2


def test_one_entry_does_not_pass_for_another():
    add(1)
    [first] = CACHE.iterdir()
    add(2)
    [second] = set(CACHE.iterdir()) - {first}
    second.write_bytes(first.read_bytes())
    add(2)


@pytest.mark.parametrize("umask", [0, 0o002, 0o022])
def test_it_is_private_and_results_are_not(umask):
    previous = os.umask(umask)
    try:
        add()
    finally:
        os.umask(previous)
    assert [mode(path) for path in (CACHE.parent, CACHE, *CACHE.iterdir())] == [0o700, 0o700, 0o600]
    assert mode(Path("out0.npy")) == 0o666 & ~umask


def test_what_others_could_write_is_closed_and_rebuilt():
    add()
    [entry] = CACHE.iterdir()
    CACHE.chmod(0o777)
    entry.chmod(0o666)
    exposed = entry.stat().st_ino
    add()
    assert (mode(CACHE), mode(entry)) == (0o700, 0o600)
    assert entry.stat().st_ino != exposed


def test_a_folder_with_other_uses_is_left_as_it_is():
    (CACHE / ".sylvite-settings").mkdir(parents=True)
    (CACHE / "notes.txt").touch()
    CACHE.chmod(0o755)
    add()
    assert mode(CACHE) == 0o755
    assert (CACHE / ".sylvite-settings").exists() and (CACHE / "notes.txt").exists()


@pytest.fixture
def paused_compile():
    """One that is stopped while it has drafts."""
    blurs = "x = gaussian_blur(x, sigma=1)\n" * 3
    Path("slow.syl").write_text(f"input x: f32[h, w]\n{blurs}output y = x")
    np.save("ones.npy", np.ones((4, 4), np.float32))
    child = subprocess.Popen(
        [BUILD / "bin/sylvite-gen", "run", "slow.syl", "ones.npy", "-o", "slow.npy"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not list(CACHE.glob(".sylvite-*/*.o*")):
        assert child.poll() is None
        time.sleep(0.001)
    os.killpg(child.pid, signal.SIGSTOP)
    yield child
    child.kill()
    child.wait()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_next_compile_removes_the_drafts_of_an_interrupted_one(paused_compile, ending):
    os.killpg(paused_compile.pid, ending)
    os.killpg(paused_compile.pid, signal.SIGCONT)
    assert paused_compile.wait() == -ending
    add()
    assert [path.suffix for path in CACHE.iterdir()] == [".so"]


def test_it_spares_those_of_a_live_one(paused_compile):
    add()
    os.killpg(paused_compile.pid, signal.SIGCONT)
    assert paused_compile.wait() == 0
    np.testing.assert_allclose(np.load("slow.npy"), 1, rtol=1e-6)
    assert [path.suffix for path in CACHE.iterdir()] == [".so", ".so"]


def test_drafts_with_no_lock_are_removed_only_when_they_are_old():
    new, old = CACHE / ".sylvite-recent", CACHE / ".sylvite-bygone"
    for folder in (new, old):
        folder.mkdir(parents=True)
        (folder / "kernel.o").touch()
    os.utime(old, (0, 0))
    add()
    assert new.exists() and not old.exists()


def test_a_host_may_ignore_sigchld():
    Path("p.syl").write_text("input x: f32[n]\noutput y = x + 1")
    np.save("x.npy", X)
    ignoring = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)}
    run("sylvite-gen", "run", "p.syl", "x.npy", "-o", "y.npy", **ignoring)
    np.testing.assert_array_equal(np.load("y.npy"), X + 1)
    run("sylvite-gen", "compile", "p.syl", "-o", "out", "--target", "host", **ignoring)
