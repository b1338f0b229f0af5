"""Runs many calls of the standard library as one pipeline, since compiling is what takes time."""

import numpy as np
import torch
from programs import piped

SIZES = [(1, 1), (2, 3), (37, 70), (64, 96)]


def planes(batch):
    """[n, h, w, c] as [n, c, h, w]."""
    return np.ascontiguousarray(np.moveaxis(batch, -1, 1))


def check(head, cases, *arrays):
    """`cases` maps expressions to what each must give, and how closely. Types must match too."""
    text = head + "".join(f"\noutput r{i} = {call}" for i, call in enumerate(cases))
    results = piped(text, *arrays, results=len(cases))
    for got, (call, (wanted, tolerance)) in zip(
        results if len(cases) > 1 else [results], cases.items(), strict=True
    ):
        wanted = np.asarray(wanted)
        note = f"{call} at {arrays[0].shape}"
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), note
        np.testing.assert_allclose(np.float64(got), wanted, rtol=0, atol=tolerance, err_msg=note)


def check_gradients(head, cases, *arrays, tolerance=1e-4):
    """`cases` maps expressions to functions of PyTorch's tensors, which run in f64."""
    text = head + "".join(f"\noutput r{i} = {call}" for i, call in enumerate(cases))
    tensors = [torch.tensor(a, dtype=torch.float64, requires_grad=True) for a in arrays]
    results = [function(*tensors) for function in cases.values()]
    random = np.random.default_rng(9)
    upstream = [np.float32(random.uniform(0.5, 1, result.shape)) for result in results]
    wanted = torch.autograd.grad(results, tensors, [torch.tensor(u).double() for u in upstream])
    got = piped(text, *arrays, *upstream, results=len(arrays), flags=["--grad"])
    for i, (own, other) in enumerate(zip(got if len(arrays) > 1 else [got], wanted, strict=True)):
        bound = tolerance * other.abs().max().item() + 1e-9
        note = f"input {i} at {arrays[0].shape}"
        np.testing.assert_allclose(own, other, rtol=0, atol=bound, err_msg=note, equal_nan=False)
