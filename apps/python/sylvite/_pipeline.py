"""Opens the pickles of version 0.1.0, which name sylvite._pipeline.Pipeline."""

from __future__ import annotations

import warnings

from sylvite import _compiled
from sylvite._jit import ask_compiler


def Pipeline(text: str) -> _compiled.Pipeline:
    """Text that is now refused for leaving out `layout` gets the layout that it ran with."""
    try:
        return _compiled.Pipeline(text)
    except ValueError as refusal:
        pipeline = _compiled.Pipeline(ask_compiler(text, "state-layouts").decode())
        warnings.warn(f"a pickled pipeline was given layout=nhwc: {refusal}", stacklevel=2)
        return pipeline
