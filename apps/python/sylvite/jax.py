"""Differentiable operators and pipelines for JAX, under jit, grad and vmap. They take the plain
package's arguments, so the default layout is NHWC."""

from sylvite._jax.pipeline import Pipeline as Pipeline
from sylvite._jax.pipeline import compile as compile
from sylvite._jax_operators import *  # noqa: F403
