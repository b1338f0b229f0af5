"""Fused graphs give what their operators give one by one, and their definitions what NumPy gives.

SYLVITE_TEST_ROUNDS multiplies the seeds.
"""

import os

import numpy as np
import pytest
from pipelines.random_graph import RandomGraph
from programs import piped

ROUNDS = int(os.environ.get("SYLVITE_TEST_ROUNDS", "1"))


@pytest.mark.parametrize("by_index", [False, True])
@pytest.mark.parametrize("seed", range(24 * ROUNDS))
def test_fused_results_match_operator_by_operator(seed, by_index):
    graph = RandomGraph(seed, np.float32, steps=6, by_index=by_index)
    # On a device, a width of 32 takes the kernels whose threads own vectors.
    for size in [(1, 1, 1), (2, 2, 3), (1, 37, 21), (2, 13, 32), (1, 70, 1100 // graph.channels)]:
        inputs = graph.inputs(*size)
        for got, wanted in zip(
            piped(graph.text, *inputs, results=2), graph.step_by_step(*inputs), strict=True
        ):
            scale = max(1, np.abs(wanted).max())
            np.testing.assert_allclose(
                got, wanted, rtol=0, atol=2e-5 * scale, err_msg=f"{size}\n{graph.text}", strict=True
            )
