"""Times sylvite.jax.correlation beside the same sums in jax.numpy. Both are compiled by jit."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import sylvite.jax
from timing import medians

# These are PWC-Net's: the maps of two of its levels, and its max_displacement.
MAPS = [(1, 112, 256, 32), (4, 14, 32, 128)]
REACH = 4


def in_jax(a: jax.Array, b: jax.Array) -> jax.Array:
    _, height, width, _ = a.shape
    padded = jnp.pad(b, [(0, 0), (REACH, REACH), (REACH, REACH), (0, 0)])
    starts = range(2 * REACH + 1)
    moved = (padded[:, y : y + height, x : x + width] for y in starts for x in starts)
    return jnp.stack([(a * one).mean(-1) for one in moved], -1)


def both_passes(function: Callable[..., jax.Array], a: jax.Array, b: jax.Array) -> Any:
    return jax.grad(lambda a, b: (function(a, b) ** 2).sum(), (0, 1))(a, b)


def finished(function: Callable[..., Any], *inputs: jax.Array) -> Any:
    return jax.block_until_ready(function(*inputs))


def main() -> None:
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}.\n")
    print("| Maps | Passes | Sylvite, ms | jax.numpy, ms | Speed-up |")
    print("|---|---|--:|--:|--:|")
    for shape in MAPS:
        maps = jnp.asarray(np.random.default_rng(0).normal(size=(2, *shape)), jnp.float32)
        forward: dict[str, Callable[..., Any]] = {
            "ours": partial(sylvite.jax.correlation, max_displacement=REACH, pad=REACH),
            "peer": in_jax,
        }
        both = {key: partial(both_passes, function) for key, function in forward.items()}
        for passes, functions in (("forward", forward), ("both", both)):
            calls: dict[str, Callable[[], Any]] = {
                key: partial(finished, jax.jit(function), *maps)
                for key, function in functions.items()
            }
            np.testing.assert_allclose(calls["ours"](), calls["peer"](), atol=1e-4)
            ours, peer = (1e3 * seconds for seconds in medians(calls, 3).values())
            sizes = " x ".join(map(str, shape))
            print(f"| {sizes} | {passes} | {ours:.2f} | {peer:.2f} | {peer / ours:.1f}x |")


if __name__ == "__main__":
    main()
