"""Runs keras_layer.py on each back end. Keras chooses one when it is imported, for its process."""

import importlib.util
import os
import subprocess
import sys

import pytest
from programs import ROOT


@pytest.mark.parametrize("backend", ["jax", "torch", "tensorflow"])
def test_the_layer(backend):
    if backend == "tensorflow" and not importlib.util.find_spec("tensorflow"):
        pytest.skip("TensorFlow is not installed: ./dev test-keras installs it")
    command = [sys.executable, "-m", "pytest", "-q", "-rsf", ROOT / "tests/python/keras_layer.py"]
    environment = os.environ | {"KERAS_BACKEND": backend}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stderr
