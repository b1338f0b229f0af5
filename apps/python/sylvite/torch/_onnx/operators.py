"""The table of the operators that have a translation, and what is done around each of them."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import sylvite
from sylvite._native import find_operator
from sylvite.torch._onnx import correlations, filters, geometry, pooling, tones
from sylvite.torch._onnx.images import Call, NotExpressible, Tensor, Translation
from sylvite.torch._onnx.types import HALVES, converted, held
from sylvite.torch._onnx.values import Size, Value, sizes_from

TRANSLATIONS: dict[str, Translation] = {
    "correlation": correlations.correlation,
    "spatial_correlation": correlations.spatial_correlation,
    "stereo_volume": correlations.stereo_volume,
    "correlation_lookup": correlations.correlation_lookup,
    "stereo_lookup": correlations.stereo_lookup,
    "batch_to_space": geometry.batch_to_space,
    "space_to_batch": geometry.space_to_batch,
    "pad": geometry.pad,
    "pad_same": geometry.pad_same,
    "pad_same_grad": geometry.pad_same_grad,
    "crop": geometry.crop,
    "flip": geometry.flip,
    "rotate": geometry.rotate,
    "resize": geometry.resize,
    "letterbox": geometry.letterbox,
    "warp": geometry.warp,
    "warp_affine": geometry.warp_by_matrix,
    "warp_perspective": geometry.warp_by_matrix,
    "max_pool": pooling.max_pool,
    "avg_pool": pooling.avg_pool,
    "integral_image": filters.integral_image,
    "erode": filters.erode,
    "dilate": filters.dilate,
    "open": filters.opening,
    "close": filters.closing,
    "convolve": filters.convolve,
    "gaussian_blur": filters.gaussian_blur,
    "unsharp": filters.unsharp,
    "box_blur": filters.box_blur,
    "sobel": filters.sobel,
    "laplacian": filters.laplacian,
    "harris": filters.harris,
    "adaptive_threshold": filters.adaptive_threshold,
    "guided_filter": filters.guided_filter,
    "median": filters.median,
    "bilateral": filters.bilateral,
    "convert": tones.convert,
    "normalize": tones.normalize,
    "gray": tones.gray,
    "invert": tones.invert,
    "gamma": tones.gamma,
    "levels": tones.levels,
    "srgb_to_linear": tones.srgb_to_linear,
    "linear_to_srgb": tones.linear_to_srgb,
    "threshold": tones.threshold,
    "equalize": tones.equalize,
    "scale_sub_region": tones.scale_sub_region,
    "nv12_to_rgb": tones.nv12_to_rgb,
    "i420_to_rgb": tones.i420_to_rgb,
}


def _axes(rank: int, arguments: dict[str, Any]) -> str:
    """The letters of a tensor's axes."""
    if rank == 4:
        return str(arguments.get("layout", "nchw"))
    return "nhc" if rank == 3 and len(arguments.get("block", ())) == 1 else "hwc"[:rank]


def _nchw_shape(shape: Sequence[Size], axes: str) -> list[Size]:
    return [shape[axes.index(letter)] if letter in axes else 1 for letter in "nchw"]


def _all_axes(axes: str) -> str:
    return axes + "".join(letter for letter in "nchw" if letter not in axes)


def _image(tensor: Tensor, axes: str) -> Tensor:
    value = tensor.value.unsqueeze(*range(len(axes), 4))
    order = map(_all_axes(axes).index, "nchw")
    return Tensor(value.transpose(*order), tensor.dtype, _nchw_shape(tensor.shape, axes))


def translated(
    name: str,
    tensors: list[Tensor],
    arguments: dict[str, Any],
    derived: dict[str, Size],
    dtype: str,
    shape: Sequence[Size],
) -> Value:
    """The result of a call, whose type and shape are known."""
    if name not in TRANSLATIONS:
        raise NotExpressible(f"{name} has no translation to standard operators")
    images = [_image(one, _axes(len(one.shape), arguments)) for one in tensors]
    axes = _axes(len(shape), arguments)
    call = Call(tensors, images, arguments, derived, dtype, _nchw_shape(shape, axes))
    result = TRANSLATIONS[name](call)
    if result.is_float:
        result = converted(result, dtype)
    return result.transpose(*map("nchw".index, _all_axes(axes))).squeeze(*range(len(axes), 4))


def called(name: str, tensors: list[Tensor], given: dict[str, Any]) -> Tensor:
    """The result of torch.ops.sylvite.NAME. An argument that is None has the operator's default."""
    values = {key.removesuffix("_list"): one for key, one in given.items() if one is not None}
    types = [
        (
            held(one.dtype) if one.dtype in HALVES else one.dtype,
            [size if isinstance(size, int) else None for size in one.shape],
        )
        for one in tensors
    ]
    operator = find_operator(name)
    formulas, [(_, dtype, extents)] = operator.shape_rule(types, values)
    sizes = sizes_from(formulas, [one.shape for one in tensors])
    shape = [sizes[extent] for extent in extents]
    declared = inspect.signature(getattr(sylvite, name)).parameters
    arguments = {key: values.get(key, declared[key].default) for key in operator.parameters}
    result = translated(name, tensors, arguments, {}, dtype, shape)
    is_narrowed = tensors[0].dtype in HALVES and name != "integral_image"
    return Tensor(result, tensors[0].dtype if is_narrowed else dtype, shape)
