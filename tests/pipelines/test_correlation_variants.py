"""The variants of correlation in pipelines: as their prebuilt kernels, and with true gradients."""

import numpy as np
import pytest
from pipelines.test_gradients import check_gradient
from programs import filtered, noise, piped

CALLS = [
    "spatial_correlation(a, b, kernel_size=[1, 2], patch_size=[4, 3], stride=[2, 1], padding=1)",
    "stereo_volume(a, b, disparities=5, groups=2, layout=nchw)",
    "correlation_lookup(a, b, coords, radius=2, levels=3)",
    "correlation(a, b, kernel_size=3, max_displacement=1, pad=2, compat=flownet2)",
    "stereo_lookup(a, coords, radius=1, levels=3)",
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.partition("(")[0])
def test_values_and_gradients(call):
    nchw = "nchw" in call
    channels = {"a": 6, "b": 6, **({"coords": 2} if "coords" in call else {})}
    if call.startswith("stereo_lookup"):
        channels = {"a": 11, "coords": 1}
    shape = "1, {}, h, w" if nchw else "1, h, w, {}"
    text = "".join(f"input {name}: f64[{shape.format(c)}]\n" for name, c in channels.items())
    text += f"output y = {call}"
    for h, w in [(1, 1), (9, 37)]:
        inputs = [
            noise(*((1, c, h, w) if nchw else (1, h, w, c)), dtype=np.float64, seed=seed)
            * (h if c <= 2 else 1)
            for seed, c in enumerate(channels.values())
        ]
        chain = call.replace(", ".join(channels) + ", ", "")
        np.testing.assert_allclose(
            piped(text, *inputs), filtered(chain, *inputs, device="cpu"), atol=1e-13
        )
        check_gradient(text, inputs)
