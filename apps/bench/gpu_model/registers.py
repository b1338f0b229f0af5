"""The registers of many threads, and what each instruction that does not jump does to them."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from functools import reduce

import numpy as np

from gpu_model.arithmetic import DATA, MEANINGS, ONE, WORD, ZERO, Value, predicate_logic, uniform
from gpu_model.sass import Instruction

Reader = Callable[[], Value]
Effect = tuple[list[str], Callable[[], list[Value]]]  # Registers, and what to write to them.

_PREDICATE = re.compile(r"!?U?P[0-6T]")
_REGISTER = re.compile(r"U?[RP][0-9]+")
_CONSTANT = re.compile(r"c\[0x0\]\[(0x[0-9a-f]+)\]")
_FROM_MEMORY = re.compile(r"LD[GSL]?|ATOM[GS]?")
_OF_FLOATS = re.compile(r"F[A-KM-Z]\w*|[DH](ADD|MUL|FMA|SETP|SET|MNMX)2?|MUFU|I2FP?|F2\w+")
# These are truth tables, for a comparison and the predicate that it is combined with.
_COMBINATIONS = {"AND": 0xF0 & 0xCC, "OR": 0xF0 | 0xCC, "XOR": 0xF0 ^ 0xCC}


def _following(register: str, count: int) -> list[str]:
    if not (parts := re.fullmatch(r"(U?R)(\d+)", register)):
        return [register] * count
    return [f"{parts[1]}{int(parts[2]) + i}" for i in range(count)]


def _where_known(function: Callable[..., list[Value]], inputs: list[Value]) -> list[Value]:
    """An unknown input makes every result unknown. There are at most three."""
    if any(value is DATA for value in inputs):
        return [DATA] * 3
    least = reduce(np.minimum, inputs)
    if least.min() >= 0:
        return function(*inputs)
    if least.max() == DATA[0]:
        return [DATA] * 3
    results = function(*(np.maximum(value, 0) for value in inputs))
    return [np.where(least < 0, least, result) for result in results]


def choice(condition: Value, chosen: Value, other: Value) -> Value:
    if chosen is DATA and other is DATA:
        return DATA
    result = np.where(condition, chosen, other)
    if condition.min() >= 0:
        return result
    return np.where((condition < 0) & (chosen != other), condition, result)


class Registers:
    """`special` has the values of SR_TID.X and the like, and `constants` is constant bank 0."""

    def __init__(self, special: dict[str, Value], constants: bytes) -> None:
        self.values = dict(special)
        self._constants = constants

    def reader(self, operand: str, is_float: bool = False) -> Reader:
        """It raises LookupError for an operand of an unknown form."""
        sign, bare = (operand[0], operand[1:]) if operand[0] in "-~!|" else ("", operand)
        if re.fullmatch(r"[-+]?(0x[0-9a-f]+|[0-9][-+.e0-9]*|INF|QNAN)", operand):
            text = operand.replace("QNAN", "nan")
            bits = int(text, 16) if "0x" in text else int(np.float32(text).view(np.uint32))
            number = uniform(bits & WORD)
            return lambda: number
        if sign:
            inner = self.reader(bare.removesuffix("|") if sign == "|" else bare, is_float)
            change: Callable[[Value], Value] = {
                "!": lambda p: p ^ 1,
                "~": lambda word: word ^ WORD,
                "|": lambda word: word & WORD >> 1,
                # The negative of 0 is 2^32, so that subtracting it carries.
                "-": lambda word: word ^ 1 << 31 if is_float else WORD + 1 - word,
            }[sign]
            return lambda: _where_known(lambda value: [change(value)], [inner()])[0]
        if operand in ("RZ", "URZ", "SRZ", "PT", "UPT"):
            return lambda: ONE if operand.endswith("PT") else ZERO
        if _REGISTER.fullmatch(operand) or operand in self.values:
            return lambda: self.values.get(operand, ZERO)
        if operand.endswith(".SIGN"):
            word = self.reader(operand.removesuffix(".SIGN"))
            return lambda: _where_known(lambda value: [value >> 31], [word()])[0]
        words = self._constant(operand, "<I")
        return lambda: words[0]

    def _constant(self, operand: str, layout: str) -> list[Value]:
        if not (found := _CONSTANT.fullmatch(operand.replace("RZ", "0x0"))):
            raise LookupError(operand)
        numbers = struct.unpack_from(layout, self._constants, int(found[1], 16))
        return [uniform(number & WORD) for number in numbers]

    def _pair(self, operand: str) -> list[Reader]:
        """The low and high words of a 64-bit operand."""
        if not (found := re.fullmatch(r"([-~]?)(U?R(?:Z|\d+))", operand)):
            raise LookupError(operand)
        low, high = _following(found[2], 2)
        return [self.reader(found[1] + low), self.reader("~" * len(found[1]) + high)]

    def effect(self, instruction: Instruction, index: int) -> Effect:
        try:
            return self._modelled(instruction)
        except LookupError:
            return self._unmodelled(instruction, uniform(-1 - index))

    def _modelled(self, instruction: Instruction) -> Effect:
        name, modifiers = instruction.name.removeprefix("U"), instruction.modifiers
        operands = instruction.operands
        if name == "LDC":
            kind = {1: "B", 2: "H", 4: "I", 8: "II"}[instruction.width]
            is_signed = "S8" in modifiers or "S16" in modifiers
            words = self._constant(operands[1], "<" + (kind.lower() if is_signed else kind))
            return _following(operands[0], len(words)), lambda: words
        if name in ("S2R", "S2UR", "CS2R"):
            source, count = self.reader(operands[1]), 1 + (name == "CS2R" and not modifiers)
            return _following(operands[0], count), lambda: [source()] * count
        if name == "HFMA2" and operands[1:3] == ("-RZ", "RZ"):  # This loads a constant.
            halves = np.array([float(text) for text in operands[:2:-1]], np.float16)
            word = uniform(int(halves.view(np.uint32)[0]))
            return [operands[0]], lambda: [word]
        if name in ("SEL", "FSEL"):
            a, b, condition = (self.reader(text, name == "FSEL") for text in operands[1:])
            return [operands[0]], lambda: [choice(condition(), a(), b())]
        if name == "PLOP3":
            inputs = [self.reader(text) for text in operands[2:5]]
            tables = [int(text, 16) for text in operands[5:]][: 1 + ("T" not in operands[1])]
            return [*operands[:2]], lambda: [
                predicate_logic(table, [read() for read in inputs]) for table in tables
            ]
        if name in ("P2R", "R2P") and not modifiers:
            return self._packing(instruction)
        return self._arithmetic(name, modifiers, list(operands))

    def _packing(self, instruction: Instruction) -> Effect:
        """Predicates are moved into and out of the bits of a register."""
        operands, mask = instruction.operands, int(instruction.operands[-1], 16)
        bits = [bit for bit in range(7) if mask >> bit & 1]
        names = [f"{operands[instruction.name.endswith('R')][:-1]}{bit}" for bit in bits]
        word = self.reader(operands[-2])
        if instruction.name.endswith("P"):
            return names, lambda: [np.where(word() < 0, word(), word() >> bit & 1) for bit in bits]

        def pack(old: Value, *flags: Value) -> list[Value]:
            return [sum((flag << bit for flag, bit in zip(flags, bits, strict=True)), old & ~mask)]

        inputs = [word, *map(self.reader, names)]
        return [operands[0]], lambda: _where_known(pack, [read() for read in inputs])

    def _arithmetic(self, name: str, modifiers: tuple[str, ...], operands: list[str]) -> Effect:
        function, allowed = MEANINGS[name]
        if not set(modifiers) <= set(allowed.split()):
            raise LookupError(modifiers)
        count = 1
        while _PREDICATE.fullmatch(operands[count]) or (
            name == "LOP3" and "P" in operands[count - 1]
        ):
            count += 1
        results, sources = operands[:count], operands[count:]
        if name == "LOP3":
            results.reverse()
        if "WIDE" in modifiers or (name == "F2I" and "U64" in modifiers):
            results[:1] = _following(results[0], 2)
        if name == "LEA" and sources[0][0] in "-~":
            modifiers += (sources[0][0],)
            sources = [text if i == 1 else text.lstrip("-~") for i, text in enumerate(sources)]
        inputs = [self.reader(text, name[0] == "F" or name == "MUFU") for text in sources]
        if name == "IMAD" and {"WIDE", "HI"} & set(modifiers):
            inputs[2:3] = self._pair(sources[2])
        if name == "I2F" and {"U64", "S64"} & set(modifiers):
            inputs = self._pair(sources[0])

        def compute() -> list[Value]:
            return _where_known(lambda *x: function(modifiers, *x), [read() for read in inputs])

        if not name.endswith("SETP"):
            return results, compute
        other, way = inputs.pop(2), next(way for way in modifiers if way in _COMBINATIONS)
        if not results[1].endswith("PT"):
            raise LookupError(results[1])
        if way == "AND" and sources[2] in ("PT", "UPT"):
            return results[:1], compute
        return results[:1], lambda: [
            predicate_logic(_COMBINATIONS[way], [compute()[0], other(), ZERO])
        ]

    def _unmodelled(self, instruction: Instruction, unknown: Value) -> Effect:
        """Its results are the leading operands: predicates, a register, and more predicates."""
        name, modifiers = instruction.name, instruction.modifiers
        rest, results = list(instruction.operands), []
        if name in ("R2P", "UR2UP"):
            return [f"{rest[0][:-1]}{bit}" for bit in range(7)], lambda: [unknown] * 7
        while rest and _PREDICATE.fullmatch(rest[0]):
            results.append(rest.pop(0))
        only_tests = name.endswith("SETP") or name in ("FCHK", "WARPSYNC", "BAR", "BREAK")
        if rest and re.fullmatch(r"U?R\w+", rest[0]) and not only_tests:
            results += _following(rest.pop(0), _result_words(instruction))
            while len(rest) > 1 and _PREDICATE.fullmatch(rest[0]):
                results.append(rest.pop(0))
        if name == "BREAK":
            results = []
        if _FROM_MEMORY.fullmatch(name) or _OF_FLOATS.fullmatch(name) or "F64" in modifiers:
            return results, lambda: [DATA] * len(results)
        inputs = [self.reader(text) for text in _REGISTER.findall(" ".join(rest))]
        return (
            results,
            lambda: [reduce(np.minimum, (read() for read in inputs), unknown)] * len(results),
        )


def _result_words(instruction: Instruction) -> int:
    name, modifiers = instruction.name, instruction.modifiers
    if name in ("DADD", "DMUL", "DFMA") or "WIDE" in modifiers:
        return 2
    if name == "F2F":
        return 1 + (modifiers[0] == "F64")
    wide = {"I2F": {"F64"}, "FRND": {"F64"}, "F2I": {"S64", "U64"}}
    if name in wide:
        return 1 + bool(wide[name] & set(modifiers))
    return max(instruction.width // 4, 1) if name.startswith(("LD", "ULD", "ATOM")) else 1
