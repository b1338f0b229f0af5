"""Follows a sample of a launch's warps through its machine code, and counts what they execute.

Integers, predicates and branches are interpreted, and so are simple floats that come from the
arguments. What is loaded from memory is unknown, and so are all other floats. At a branch on an
unknown value a thread goes straight on, so that guarded code is counted and a loop runs once. There
are two exceptions: it jumps over a call, which is the rare path of a division or a root, and on
every second visit it leaves a loop that has no test at its end. A branch that depends on any other
instruction that has no meaning here is an error.

A warp is taken to issue each instruction as often as the thread of it that executes it most.
"""

from __future__ import annotations

import math
import struct
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gpu_model.arithmetic import DATA, ONE, WORD, ZERO, Value, predicate_logic
from gpu_model.launches import Launch
from gpu_model.long_loops import Loop, Mask, State
from gpu_model.registers import Reader, Registers, choice
from gpu_model.sass import INSTRUCTION_BYTES, Instruction, ModelError, loops_of

WARP = 32
SAMPLED_WARPS = 128
EXACT_STEPS = 50_000  # After this many instructions, long loops are cut short.
MOST_STEPS = 1_000_000
_ARGUMENTS_AT = 0x210  # In constant bank 0, which starts with the shapes of the block and the grid.
_GLOBAL = {"LDG": "load", "LD": "load", "STG": "store", "ST": "store"}
_GLOBAL |= dict.fromkeys(["ATOMG", "ATOM", "REDG", "RED"], "atomic")


@dataclass
class Counts:
    """They are scaled from the sample to the whole launch."""

    issued: float  # Instructions, with 32 for each that a warp issues.
    executed: float  # Those of them whose threads were not idle.
    # The bytes of global memory, by the kind of access and its width. A load is a gather, and a
    # store a scatter, when its address comes from data.
    accessed: Counter[tuple[str, int]]
    # These are of the loop that issues the most, or of the whole kernel if it enters no loop.
    loop_issued: float
    loop_multiply_adds: float
    guesses: int  # The number of branches that depended on data.


def _sample(launch: Launch) -> tuple[dict[str, Value], Mask, float]:
    """The threads' special registers, which of them exist, and how many warps each stands for."""
    threads = math.prod(launch.block)
    in_block = -(-threads // WARP)
    total = in_block * math.prod(launch.grid)
    count = min(total, SAMPLED_WARPS)
    # One is drawn from each equal part of the grid. A fixed step could keep in time with the rows.
    bounds = np.arange(count + 1) * total // count
    warps = np.repeat(np.random.default_rng(0).integers(bounds[:-1], bounds[1:]), WARP)
    lane = np.arange(count * WARP) % WARP
    thread = warps % in_block * WARP + lane
    special = {"SR_LANEID": lane, "SR_CgaCtaId": ZERO}
    for name, index, shape in (
        ("TID", thread % threads, launch.block),
        ("CTAID", warps // in_block, launch.grid),
    ):
        for axis, values in zip("XYZ", np.unravel_index(index, shape, order="F"), strict=True):
            special[f"SR_{name}.{axis}"] = values.astype(np.int64)
    return special, thread < threads, total / count


class _Run:
    def __init__(self, code: list[Instruction], launch: Launch) -> None:
        special, exists, self.scale = _sample(launch)
        bank = struct.pack("<6I", *launch.block, *launch.grid).ljust(_ARGUMENTS_AT, b"\0")
        self.code = code
        self.registers = Registers(special, bank + launch.arguments + bytes(16))
        self.effects = [
            None if instruction.jumps else self.registers.effect(instruction, index)
            for index, instruction in enumerate(code)
        ]
        self.guards: list[Reader] = [self.registers.reader(each.guard) for each in code]
        starts = {0, len(code), *(each.target or 0 for each in code if each.jumps)}
        starts |= {at + 1 for at, each in enumerate(code) if each.jumps}
        self.block_end = dict(pairwise(sorted(starts)))
        self.next = np.where(exists, 0, len(code))  # A thread past the last instruction has ended.
        self.state = State(self.registers.values)
        self.loops: dict[int, Loop] = {}  # By the branches that close them.
        self.guessed: set[int] = set()

    def finish(self) -> None:
        """The threads that are furthest behind go first, so that those that part meet again."""
        state = self.state
        while (start := int(self.next.min())) < len(self.code):
            active = self.next == start
            state.visits[start] = state.visits.get(start, ZERO) + active
            everyone = bool((active | (self.next == len(self.code))).all())
            end = self.block_end[start]
            self.next[active] = end
            for at in range(start, end):
                if self.code[at].jumps:
                    self._jump(at, active, state.visits[start])
                else:
                    self._step(at, active, everyone)
            state.steps += end - start
            if state.steps > MOST_STEPS:
                raise ModelError("its loops are too long to follow, and too irregular to skip")

    def _step(self, at: int, active: Mask, everyone: bool) -> None:
        instruction, guard, effect = self.code[at], self.guards[at](), self.effects[at]
        if instruction.name in _GLOBAL:
            self._count_access(instruction, active & (guard != 0))
        if effect is None or not effect[0]:
            return
        values = self.registers.values
        if self.state.steps > EXACT_STEPS and instruction.name.endswith("ISETP"):
            a, b = (self.registers.reader(text)() for text in instruction.operands[2:4])
            self.state.gaps[at] = np.where(np.minimum(a, b) < 0, DATA, a - b & WORD)
        is_for_all = everyone and guard is ONE
        condition = guard if everyone else guard * active
        for register, value in zip(effect[0], effect[1](), strict=False):
            old = values.get(register, ZERO)
            values[register] = value if is_for_all else choice(condition, value, old)

    def _count_access(self, instruction: Instruction, threads: Mask) -> None:
        kind = _GLOBAL[instruction.name]
        address = next(text for text in instruction.operands if "[" in text).rpartition("[")[2]
        base = self.registers.values.get(address.partition(".")[0], ZERO)
        by_data = np.count_nonzero(threads & (base == DATA))
        irregular = {"load": "gather", "store": "scatter"}.get(kind, kind)
        for name, count in ((irregular, by_data), (kind, np.count_nonzero(threads) - by_data)):
            if count:
                self.state.accessed[name, instruction.width] += int(count) * instruction.width

    def _jump(self, at: int, active: Mask, visits: Value) -> None:
        instruction, condition = self.code[at], self.guards[at]()
        if instruction.name == "BRA" and "DIV" in instruction.modifiers:
            return  # The threads of a warp are together wherever the code asks them to be.
        if instruction.name == "BRA" and instruction.operands:
            second = self.registers.reader(instruction.operands[0])()
            condition = predicate_logic(0xF0 & 0xCC, [condition, second, ZERO])
        if (unknown := active & (condition < 0)).any():
            if (cause := int((condition * unknown)[unknown].max())) != DATA[0]:
                raise ModelError(
                    f"the branch `{instruction.text}` depends on `{self.code[-1 - cause].text}`, "
                    "which the model does not know"
                )
            condition = np.where(unknown, self._guess(at, visits), condition)
        taken = active & (condition > 0)
        if taken.any():
            self.next = np.where(taken, self._destination(instruction, taken), self.next)
        is_loop = instruction.name == "BRA" and (instruction.target or at) < at
        if is_loop and self.state.steps > EXACT_STEPS:
            if not taken.any():
                self.loops.pop(at, None)
            elif at in self.loops and np.array_equal(self.loops[at].threads, taken):
                self.loops[at].went_round(self.state)
            else:
                self.loops[at] = Loop(self.state, taken)

    def _guess(self, at: int, visits: Value) -> Value:
        target = len(self.code) if self.code[at].target is None else self.code[at].target
        assert target is not None
        following = next((each for each in self.code[at + 1 :] if each.jumps), self.code[at])
        if target > at and following.name == "CALL" and following.always_jumps:
            return ONE
        self.guessed.add(at)
        leaves_loop = any(
            each.name == "BRA" and each.always_jumps and (each.target or 0) <= at
            for each in self.code[at + 1 : target]
        )
        return 1 - visits % 2 if leaves_loop else ZERO

    def _destination(self, instruction: Instruction, taken: Mask) -> Value | int:
        if instruction.name == "EXIT":
            return len(self.code)
        if instruction.name in ("BRA", "CALL") and instruction.target is not None:
            return instruction.target
        if instruction.name == "RET":
            address = self.registers.reader(instruction.operands[0])()
            if (address * taken).min() >= 0:
                return address // INSTRUCTION_BYTES
        raise ModelError(f"the model does not know where `{instruction.text}` goes")


def _is_multiply_add(instruction: Instruction) -> bool:
    return instruction.name in ("FFMA", "DFMA", "HFMA2") and "-RZ" not in instruction.operands


def counts_of(code: list[Instruction], launch: Launch) -> Counts:
    run = _Run(code, launch)
    with np.errstate(all="ignore"):
        run.finish()
    issued, executed = np.zeros((2, len(code)))
    for start, visits in run.state.visits.items():
        block = slice(start, run.block_end[start])
        issued[block] = run.scale * WARP * visits.reshape(-1, WARP).max(axis=1).sum()
        executed[block] = run.scale * visits.sum()
    loops = [sorted(loop) for loop in loops_of(code) if issued[min(loop)] > 0]
    hottest = max(loops, key=lambda loop: issued[loop].sum(), default=list(range(len(code))))
    return Counts(
        issued.sum(),
        executed.sum(),
        Counter({key: round(run.scale * count) for key, count in run.state.accessed.items()}),
        issued[hottest].sum(),
        sum(issued[at] for at in hottest if _is_multiply_add(code[at])),
        len(run.guessed),
    )
