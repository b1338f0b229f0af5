"""Assembles PTX for an H100, and reads the machine code (SASS) that comes of it."""

from __future__ import annotations

import hashlib
import importlib.metadata
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ARCHITECTURE = "sm_90"
INSTRUCTION_BYTES = 16
_WHEELS = {"ptxas": "nvidia-cuda-nvcc", "nvdisasm": "nvidia-cuda-nvdisasm"}
_LINE = re.compile(r"\s*/\*[0-9a-f]+\*/\s*(?:@(\S+)\s+)?([\w.]+)\s*(.*?)\s*;")
_LABEL = re.compile(r"`\((.*)\)")


class ModelError(Exception):
    """The model cannot follow a kernel."""


@dataclass(frozen=True)
class Instruction:
    text: str
    guard: str  # The predicate that it runs under.
    name: str
    modifiers: tuple[str, ...]
    operands: tuple[str, ...]
    target: int | None  # The index of the instruction that its label names.

    @property
    def jumps(self) -> bool:
        return self.name in ("BRA", "BRX", "BRXU", "JMP", "JMX", "CALL", "RET", "EXIT")

    @property
    def always_jumps(self) -> bool:
        has_condition = self.guard != "PT" or (self.name == "BRA" and bool(self.operands))
        return self.jumps and not has_condition

    @property
    def width(self) -> int:
        """The bytes that a load or a store moves for each thread."""
        for modifier in self.modifiers:
            if bits := re.fullmatch(r"[USF]?(8|16|64|128)", modifier):
                return int(bits[1]) // 8
        return 4


@dataclass(frozen=True)
class Kernel:
    path: Path  # Of its listing.
    registers: int
    spilled_bytes: int
    code: list[Instruction]


@cache
def tool(name: str) -> Path:
    """It is the pinned one, since counts differ between versions of the assembler."""
    try:
        files = importlib.metadata.files(_WHEELS[name]) or []
    except importlib.metadata.PackageNotFoundError:
        raise ModelError(f"there is no {name}: install requirements/nvidia.txt") from None
    return next(Path(file.locate()) for file in files if file.name == name)


def _listing(ptx: str, entry: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.ptx").write_text(ptx)
        printed = ""
        for name, *arguments in (
            ["ptxas", "-v", f"-arch={ARCHITECTURE}", "-e", entry, "in.ptx", "-o", "out.cubin"],
            ["nvdisasm", "--print-code", "out.cubin"],
        ):
            done = subprocess.run(
                [tool(name), *arguments], cwd=folder, capture_output=True, text=True
            )
            if done.returncode != 0:
                raise ModelError(f"{name} failed: {done.stderr}")
            printed += done.stderr + done.stdout
        return printed


def _parsed(listing: str) -> list[Instruction]:
    labels: dict[str, int] = {}
    lines: list[re.Match[str]] = []
    for line in listing.splitlines():
        if found := _LINE.match(line):
            lines.append(found)
        elif line.endswith(":"):
            labels[line[:-1]] = len(lines)
    code = []
    for found in lines:
        guard, opcode, rest = found.groups()
        name, *modifiers = opcode.split(".")
        label = _LABEL.search(rest)
        operands = _LABEL.sub("", rest).replace(".reuse", "").split(",")
        code.append(
            Instruction(
                " ".join(found[0].split()[:-1]),
                guard or "PT",
                name,
                tuple(modifiers),
                tuple(filter(None, map(str.strip, operands))),
                labels.get(label[1]) if label else None,
            )
        )
    return code


def assembled(ptx: str, entry: str, listings: Path) -> Kernel:
    """The tools' output is kept in the folder `listings`, and is not made twice."""
    versions = [tool(name).stat().st_size for name in _WHEELS]
    digest = hashlib.sha256(f"{versions}{ARCHITECTURE}{entry}{ptx}".encode()).hexdigest()
    path = listings / f"{digest[:20]}.sass"
    if not path.exists():
        listings.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(_listing(ptx, entry))
        partial.replace(path)
    listing = path.read_text()
    return Kernel(
        path,
        int(re.findall(r"Used (\d+) registers", listing)[0]),
        sum(map(int, re.findall(r"(\d+) bytes spill stores", listing))),
        _parsed(listing),
    )


def loops_of(code: list[Instruction]) -> list[set[int]]:
    """The instructions of each natural loop, less those of the loops inside it."""
    before: list[list[int]] = [[] for _ in range(len(code) + 1)]
    for at, instruction in enumerate(code):
        if not instruction.always_jumps or instruction.name == "CALL":
            before[at + 1].append(at)
        if instruction.jumps and instruction.name != "RET" and instruction.target is not None:
            before[instruction.target].append(at)
    bodies: dict[int, set[int]] = {}
    for end, instruction in enumerate(code):
        head = instruction.target
        if instruction.name != "BRA" or head is None or head > end:
            continue
        body, waiting = {head}, [end]
        while waiting:
            if (at := waiting.pop()) not in body:
                body.add(at)
                waiting += before[at]
        # A jump back from code that lies out of line can be reached without passing its target.
        if head == 0 or 0 not in body:
            bodies.setdefault(head, set()).update(body)
    return [
        body.difference(*(inner for inner in bodies.values() if inner < body))
        for body in bodies.values()
    ]
