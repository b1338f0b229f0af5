"""Compiled pipelines, as functions of arrays."""

from __future__ import annotations

import functools
import math
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sylvite._arrays import call, target_of
from sylvite._jit import bundle_of, libraries_of


class Pipeline:
    """A fused function: inputs by position, params by name, and `out`. It pickles as its text,
    the files that it imports, and the `record` of its schedule if it has one.

    `inputs` and `outputs` are names, and `params` maps each name to its default or None. `halo` is
    how many pixels away an output pixel can depend on, or None if the pipeline is not local.
    """

    def __init__(self, text: str, record: bytes = b"", *, _bundle: str = "") -> None:
        if not isinstance(text, str):
            raise TypeError(f"text is a {type(text).__name__}, but must be a pipeline's source")
        self._bundle = _bundle or bundle_of(text)
        self._libraries = libraries_of(self._bundle, record)
        library = self._libraries.load()
        self.text = text
        self.record = record
        self.inputs = tuple(name for name, _, _ in library.inputs)
        self.outputs = tuple(name for name, _, _ in library.outputs)
        self.params = {k: None if math.isnan(v) else v for k, v in library.params.items()}
        self.params |= {k: int(v) for k in library.sizes if (v := self.params[k]) is not None}
        self.halo = library.halo if library.halo >= 0 else None

    def __call__(self, /, *inputs: Any, out: Any = None, **params: float) -> Any:
        return call(self._libraries.load(target_of(inputs)), inputs, params, out)

    def grad(
        self,
        /,
        *inputs: Any,
        wrt: str | Sequence[str] | None = None,
        out: Any = None,
        **params: Any,
    ) -> Any:
        """Takes the inputs and then a gradient for each float output. It gives one for each float
        input, or only for those that `wrt` names, in that order. It is compiled on first use."""
        library = self._libraries.load(target_of(inputs), "grad")
        if "wrt" in self.params and not isinstance(wrt, (str, Sequence)):
            params["wrt"], wrt = wrt, None  # It is the pipeline's own param of that name.
        if wrt is None:
            return call(library, inputs, params, out)
        floats = [name.removeprefix("d_") for name, _, _ in library.outputs]
        names = [wrt] if isinstance(wrt, str) else list(wrt)
        for name in names:
            if name not in floats:
                raise ValueError(f"wrt names {name}, but the float inputs are {', '.join(floats)}")
            if names.count(name) > 1:
                raise ValueError(f"wrt names {name} twice")
        chosen = [floats.index(name) for name in names]
        return call(functools.partial(library, chosen=chosen), inputs, params, out)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._bundle != self.text:
            return _scheduled, (self.text, self.record, self._bundle)
        return (_scheduled, (self.text, self.record)) if self.record else (Pipeline, (self.text,))

    def __repr__(self) -> str:
        arguments = ", ".join([*self.inputs, *(f"{k}={v}" for k, v in self.params.items())])
        return f"<sylvite.Pipeline ({arguments}) -> {', '.join(self.outputs)}>"


def _scheduled(text: str, record: bytes, bundle: str = "") -> Pipeline:
    """A pickle may be opened on another kind of CPU than its schedule is for."""
    try:
        return Pipeline(text, record, _bundle=bundle)
    except ValueError as refusal:
        pipeline = Pipeline(text, _bundle=bundle)
        warnings.warn(f"a pickled pipeline has the default schedule: {refusal}", stacklevel=2)
        return pipeline


def compile(text: str, schedule: str | os.PathLike[str] | None = None) -> Pipeline:
    """Compiles a pipeline for this CPU, or finds it in the cache. `schedule` is the path of a
    record, as sylvite-tune writes. Imported files are read now, from the current folder."""
    if schedule is None:
        return Pipeline(text)
    if not (record := Path(schedule).read_bytes()):
        raise ValueError(f"cannot use the schedule: {os.fspath(schedule)} is empty")
    return Pipeline(text, record)
