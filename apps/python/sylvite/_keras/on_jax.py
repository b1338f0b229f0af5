"""The correlation on Keras's JAX back end."""

from sylvite._keras.standard import is_keras_exporting
from sylvite.jax import correlation as correlation


def needs_standard_ops() -> bool:
    return is_keras_exporting()
