"""Differentiable operators, pipelines and correlation layers for PyTorch, NCHW by default."""

from sylvite.torch._drop_ins import (
    CorrBlock,
    Correlation,
    GroupwiseCorrelation,
    MMCVCorrelation,
    SpatialCorrelationSampler,
    build_gwc_volume,
    spatial_correlation_sample,
)
from sylvite.torch._flownet2 import ChannelNorm, Resample2d
from sylvite.torch._functions import (
    avg_pool,
    batch_to_space,
    correlation,
    correlation_lookup,
    integral_image,
    max_pool,
    pad_same,
    scale_sub_region,
    space_to_batch,
    spatial_correlation,
    stereo_lookup,
    stereo_volume,
    warp,
)
from sylvite.torch._lookup_blocks import CorrBlock1D, SeaRaftCorrBlock, TorchvisionCorrBlock
from sylvite.torch._onnx import onnx_options
from sylvite.torch._pipeline import Pipeline, compile

__all__ = [
    "ChannelNorm",
    "CorrBlock",
    "CorrBlock1D",
    "Correlation",
    "GroupwiseCorrelation",
    "MMCVCorrelation",
    "Pipeline",
    "Resample2d",
    "SeaRaftCorrBlock",
    "SpatialCorrelationSampler",
    "TorchvisionCorrBlock",
    "avg_pool",
    "batch_to_space",
    "build_gwc_volume",
    "compile",
    "correlation",
    "correlation_lookup",
    "integral_image",
    "max_pool",
    "onnx_options",
    "pad_same",
    "scale_sub_region",
    "space_to_batch",
    "spatial_correlation",
    "spatial_correlation_sample",
    "stereo_lookup",
    "stereo_volume",
    "warp",
]
