"""The correlation on Keras's PyTorch back end."""

import torch
from sylvite.torch import correlation as correlation


def needs_standard_ops() -> bool:
    return bool(torch.compiler.is_exporting() or torch.jit.is_tracing())
