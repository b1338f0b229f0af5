"""Skips the middle of a long loop, by extending what two equal runs of its iterations did."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gpu_model.arithmetic import WORD, ZERO, Value

Mask = NDArray[np.bool_]

_RUN_STEPS = 500  # A run is as many iterations as first take this many instructions.


@dataclass
class State:
    values: dict[str, Value]  # Of the registers.
    # For each comparison of integers, the difference between its operands when it last ran.
    gaps: dict[int, Value] = field(default_factory=dict)
    visits: dict[int, Value] = field(default_factory=dict)  # By each thread, to each basic block.
    accessed: Counter[tuple[str, int]] = field(default_factory=Counter)
    steps: int = 0

    def copy(self) -> State:
        parts = ("values", "gaps", "visits", "accessed")
        return replace(self, **{part: getattr(self, part).copy() for part in parts})


def _steady_change(first: Value, second: Value, third: Value, threads: Mask) -> Value:
    """It is 0 where a value is unknown, or has not changed by the same amount twice."""
    change = (third - second).astype(np.int32)
    is_known = np.minimum(np.minimum(first, second), third) >= 0
    is_steady = threads & is_known & (change == (second - first).astype(np.int32))
    return np.where(is_steady, change, ZERO)


class Loop:
    """It watches one stay in a loop, for as long as the same threads go round."""

    def __init__(self, state: State, threads: Mask) -> None:
        self.threads = threads
        self._marks = [state.copy()]
        self._iterations = 0
        self._run = 0

    def went_round(self, state: State) -> None:
        self._iterations += 1
        if not self._run and state.steps - self._marks[0].steps >= _RUN_STEPS:
            self._run = self._iterations
        if self._run and self._iterations % self._run == 0:
            if len(self._marks) == 2 and self._skip(self._marks[0], self._marks[1], state):
                self._marks = []
            self._marks = [*self._marks[-1:], state.copy()]

    def _skip(self, first: State, second: State, state: State) -> bool:
        """It stops a run short of where any comparison would change its result."""
        limits = []
        for at, gap in first.gaps.items():
            change = _steady_change(gap, second.gaps[at], state.gaps[at], self.threads)
            left = state.gaps[at].astype(np.int32) * np.sign(-change)
            if (is_closing := (change != 0) & (left >= 0)).any():
                limits.append(int((left[is_closing] // np.abs(change[is_closing])).min()) - 1)
        runs = min(limits, default=0)
        if runs < 1:
            return False
        for name, value in first.values.items():
            now = state.values[name]
            change = _steady_change(value, second.values[name], now, self.threads)
            if change.any():
                state.values[name] = np.where(now < 0, now, now + runs * change & WORD)
        for start, visits in state.visits.items():
            state.visits[start] = visits + runs * (visits - second.visits.get(start, ZERO))
        for key, count in (state.accessed - second.accessed).items():
            state.accessed[key] += runs * count
        return True
