"""A call of each differentiable operator, for the tests of JAX on each device."""

import numpy as np

# Each has the channels of its inputs, and its arguments.
CALLS = {
    "correlation": ((3, 3), {"kernel_size": 3, "max_displacement": 2, "stride_1": 2, "pad": 3}),
    "spatial_correlation": ((3, 3), {"patch_size": (3, 5), "dilation_patch": 2}),
    "stereo_volume": ((4, 4), {"disparities": 3, "groups": 2}),
    "correlation_lookup": ((3, 3, 2), {"radius": 1, "levels": 2}),
    "stereo_lookup": ((9, 1), {"radius": 1, "levels": 2}),
    "integral_image": ((3,), {}),
    "scale_sub_region": ((3,), {"value": 2.5}),
    "batch_to_space": ((3,), {"block": [2, 1], "crops": [1, 0, 0, 2]}),
    "space_to_batch": ((3,), {"block": 2, "pads": [1, 1, 0, 2]}),
    "pad_same": ((3,), {"kernel": [2, 3], "value": 1.5}),
    "max_pool": ((3,), {"kernel": 3, "stride": 2, "padding": "same"}),
    "avg_pool": ((3,), {"kernel": 2, "padding": [1, 0, 1, 0], "count_include_pad": True}),
    "warp": ((3, 2), {"border": "replicate"}),
}


def call_of(name, layout="nhwc", dtype="float32", seed=0):
    """Gives the inputs, of two images, and the arguments."""
    channels, arguments = CALLS[name]
    random = np.random.default_rng(seed)
    inputs = [random.normal(size=(2, 6, 8, count)).astype(dtype) for count in channels]
    if name.endswith("lookup"):
        inputs[-1] = 3 + 2 * inputs[-1]
    if layout == "nchw":
        inputs = [array.transpose(0, 3, 1, 2) for array in inputs]
    if name == "scale_sub_region":
        inputs.append(np.int32([[1, 2, 2, 5, 1 + seed % 3, 4], [2, 3, 1, 6, 3, 8]]))
    return inputs, arguments | {"layout": layout}
