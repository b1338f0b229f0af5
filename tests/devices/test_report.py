"""The GPU report's model, on kernels whose counts are known, and the bounds that it holds."""

import struct
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from gpu_model import warps
from gpu_model.calls import Recorded
from gpu_model.launches import Launch
from gpu_model.sass import ModelError, assembled
from gpu_report import Result
from programs import BUILD, ROOT, run

REPORT = [sys.executable, ROOT / "apps/bench/gpu_report.py", "--build", BUILD]
BLOCKS, THREADS = 4, 64
# %i numbers the threads, and %at is an address that is 16 bytes on from the last thread's.
KERNEL = """
.version 7.0
.target sm_75
.address_size 64
.visible .entry k(.param .u32 count, .param .u64 data) {
    .reg .u32 %n, %i, %j, %t;
    .reg .u64 %at, %wide, %far;
    .reg .f32 %a, %b, %c, %d;
    .reg .pred %p;
    ld.param.u32 %n, [count];
    ld.param.u64 %at, [data];
    mov.u32 %i, %ctaid.x;
    mov.u32 %t, %tid.x;
    mad.lo.u32 %i, %i, 64, %t;
    mad.wide.u32 %at, %i, 16, %at;
    ld.global.v4.f32 {%a, %b, %c, %d}, [%at];
    BODY
    st.global.v2.f32 [%at], {%a, %b};
    ret;
}
"""
# It goes round %j times, with two multiply-adds each time.
LOOP = """
again:
    .pragma "nounroll";
    fma.rn.f32 %a, %a, %c, %d;
    fma.rn.f32 %b, %b, %c, %d;
    sub.u32 %j, %j, 1;
    setp.ne.u32 %p, %j, 0;
    @%p bra again;
done:
"""


def modelled(body, count=10):
    ptx = KERNEL.replace("BODY", body)
    launch = Launch(ptx, "k", (BLOCKS, 1, 1), (THREADS, 1, 1), struct.pack("IQ", count, 1 << 40))
    kernel = assembled(ptx, "k", Path("listings"))
    return kernel, warps.counts_of(kernel.code, launch)


def test_straight_code_is_counted_once_for_each_thread():
    kernel, counts = modelled("add.f32 %a, %c, %d;")
    length = 1 + [each.name for each in kernel.code].index("EXIT")
    assert counts.issued == counts.executed == length * BLOCKS * THREADS
    assert counts.accessed == {("load", 16): 16 * 256, ("store", 8): 8 * 256}
    assert kernel.spilled_bytes == counts.guesses == 0 and kernel.registers >= 4


@pytest.mark.parametrize("count", [10, 100 * warps.MOST_STEPS + 7])
def test_a_loop_goes_round_as_often_as_its_argument_says(count):
    _, counts = modelled("mov.u32 %j, %n;" + LOOP, count)
    assert counts.loop_multiply_adds == 2 * count * BLOCKS * THREADS
    assert counts.loop_multiply_adds / counts.loop_issued == pytest.approx(0.4, abs=0.07)


@pytest.mark.parametrize(
    "division",
    [
        "add.u32 %j, %i, 1000; div.u32 %j, %j, %n;",
        "neg.s32 %j, %i; sub.s32 %j, %j, 1000; div.s32 %j, %j, %n; neg.s32 %j, %j;",
        """add.u32 %j, %i, 1000; cvt.u64.u32 %wide, %j; shl.b64 %wide, %wide, 33;
           cvt.u64.u32 %far, %n; shl.b64 %far, %far, 33; div.u64 %wide, %wide, %far;
           cvt.u32.u64 %j, %wide;""",
    ],
    ids=["unsigned", "signed", "wide"],
)
def test_a_warp_goes_round_as_often_as_its_slowest_thread(division):
    _, counts = modelled(division + LOOP, 7)
    rounds = [(i + 1000) // 7 for i in range(BLOCKS * THREADS)]
    assert counts.loop_multiply_adds == 2 * 32 * sum(rounds[31::32])
    idle = 32 * sum(rounds[31::32]) - sum(rounds)
    length = 2 * counts.loop_issued / counts.loop_multiply_adds
    assert counts.issued - counts.executed == idle * length


def test_a_loop_whose_length_is_loaded_runs_once_and_is_marked():
    _, counts = modelled("mov.b32 %j, %d;" + LOOP)
    assert counts.loop_multiply_adds == 2 * BLOCKS * THREADS and counts.guesses == 1


def test_a_branch_on_an_unknown_instruction_is_an_error():
    with pytest.raises(ModelError, match=r"depends on `.*BREV"):
        modelled("brev.b32 %j, %i;" + LOOP)


def test_narrow_accesses_and_spills_miss_the_bounds():
    kernel, counts = modelled(
        "ld.global.u8 %j, [%at + 4096]; mov.b32 %d, %j; fma.rn.f32 %b, %b, %c, %d;"
    )
    assert counts.accessed["load", 1] == BLOCKS * THREADS

    def misses(kind, moved, **changes):
        call = Recorded([], moved // 2, moved // 2)
        return " ".join(Result(call, [(replace(kernel, **changes), counts)]).misses(kind))

    assert misses("pointwise", 1 << 20) == "" == misses("stencil", 2)
    assert "for each byte moved" in misses("pointwise", 512)
    assert "for each byte of output" in misses("unsharp", 64)
    assert "of an inner loop" in misses("correlation", 1 << 20)
    assert "spills 8 bytes" in misses("stencil", 1 << 20, spilled_bytes=8)
    counts.accessed["store", 4] = counts.accessed["store", 8]
    assert "50% of what it stores" in misses("copying", 1 << 20)


def test_a_file_and_an_operator_are_modelled_at_the_given_shapes():
    Path("own.syl").write_text("input x: f32[h, w, 3]\nparam k: f32 = 2\noutput y = k * x")
    lines = run(*REPORT, "own.syl", "invert()", "--input", "f32:64x64x3").stdout.splitlines()
    assert lines[2].startswith("| own.syl | 1 |") and lines[3].startswith("| invert() | 1 |")
    refused = run(*REPORT, "own.syl", "--input", "f32:64x64x2", status=1)
    assert "own.syl could not be modelled" in refused.stderr


def test_the_benchmarks_meet_their_bounds():
    run(*REPORT, "--check", "bounded")
