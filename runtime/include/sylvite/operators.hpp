// Written from the operators' descriptions by `./dev generate`. Do not edit.
// clang-format off
#pragma once

#include "sylvite/operators.h"
#include "sylvite/tensor.hpp"

#include <array>

namespace sylvite {

// FlowNet's cost volume: how well each patch of a matches displaced patches of b.
struct CorrelationArgs : sylvite_correlation_args {
    CorrelationArgs() { sylvite_correlation_args_init(this); }
};

inline void correlation_into(const DLTensor &a, const DLTensor &b, const CorrelationArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_correlation(context, &a, &b, &args, &y));
}

inline sylvite_shape correlation_shape(const DLTensor &a, const DLTensor &b, const CorrelationArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_correlation_shape(&a, &b, &args, &y));
    return y;
}

inline Tensor correlation(const DLTensor &a, const DLTensor &b, const CorrelationArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_correlation_shape(&a, &b, &args, &y_shape));
    Tensor y(y_shape);
    correlation_into(a, b, args, y, context);
    return {y};
}

// The gradients of correlation for both feature maps.
struct CorrelationGradArgs : sylvite_correlation_grad_args {
    CorrelationGradArgs() { sylvite_correlation_grad_args_init(this); }
};

inline void correlation_grad_into(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const CorrelationGradArgs &args, DLTensor da, DLTensor db, sylvite_context *context = nullptr) {
    check(sylvite_correlation_grad(context, &a, &b, &dy, &args, &da, &db));
}

inline std::array<sylvite_shape, 2> correlation_grad_shape(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const CorrelationGradArgs &args = {}) {
    sylvite_shape da, db;
    check(sylvite_correlation_grad_shape(&a, &b, &dy, &args, &da, &db));
    return {da, db};
}

inline std::array<Tensor, 2> correlation_grad(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const CorrelationGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape da_shape, db_shape;
    check(sylvite_correlation_grad_shape(&a, &b, &dy, &args, &da_shape, &db_shape));
    Tensor da(da_shape), db(db_shape);
    correlation_grad_into(a, b, dy, args, da, db, context);
    return {da, db};
}

// The cost volume of spatial-correlation-sampler and mmcv: sums, not means.
struct SpatialCorrelationArgs : sylvite_spatial_correlation_args {
    SpatialCorrelationArgs() { sylvite_spatial_correlation_args_init(this); }
};

inline void spatial_correlation_into(const DLTensor &a, const DLTensor &b, const SpatialCorrelationArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_spatial_correlation(context, &a, &b, &args, &y));
}

inline sylvite_shape spatial_correlation_shape(const DLTensor &a, const DLTensor &b, const SpatialCorrelationArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_spatial_correlation_shape(&a, &b, &args, &y));
    return y;
}

inline Tensor spatial_correlation(const DLTensor &a, const DLTensor &b, const SpatialCorrelationArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_spatial_correlation_shape(&a, &b, &args, &y_shape));
    Tensor y(y_shape);
    spatial_correlation_into(a, b, args, y, context);
    return {y};
}

// The gradients of spatial_correlation for both feature maps.
struct SpatialCorrelationGradArgs : sylvite_spatial_correlation_grad_args {
    SpatialCorrelationGradArgs() { sylvite_spatial_correlation_grad_args_init(this); }
};

inline void spatial_correlation_grad_into(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const SpatialCorrelationGradArgs &args, DLTensor da, DLTensor db, sylvite_context *context = nullptr) {
    check(sylvite_spatial_correlation_grad(context, &a, &b, &dy, &args, &da, &db));
}

inline std::array<sylvite_shape, 2> spatial_correlation_grad_shape(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const SpatialCorrelationGradArgs &args = {}) {
    sylvite_shape da, db;
    check(sylvite_spatial_correlation_grad_shape(&a, &b, &dy, &args, &da, &db));
    return {da, db};
}

inline std::array<Tensor, 2> spatial_correlation_grad(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const SpatialCorrelationGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape da_shape, db_shape;
    check(sylvite_spatial_correlation_grad_shape(&a, &b, &dy, &args, &da_shape, &db_shape));
    Tensor da(da_shape), db(db_shape);
    spatial_correlation_grad_into(a, b, dy, args, da, db, context);
    return {da, db};
}

// The group-wise cost volume of a rectified stereo pair.
struct StereoVolumeArgs : sylvite_stereo_volume_args {
    StereoVolumeArgs() { sylvite_stereo_volume_args_init(this); }
};

inline void stereo_volume_into(const DLTensor &a, const DLTensor &b, const StereoVolumeArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_stereo_volume(context, &a, &b, &args, &y));
}

inline sylvite_shape stereo_volume_shape(const DLTensor &a, const DLTensor &b, const StereoVolumeArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_stereo_volume_shape(&a, &b, &args, &y));
    return y;
}

inline Tensor stereo_volume(const DLTensor &a, const DLTensor &b, const StereoVolumeArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_stereo_volume_shape(&a, &b, &args, &y_shape));
    Tensor y(y_shape);
    stereo_volume_into(a, b, args, y, context);
    return {y};
}

// The gradients of stereo_volume for both feature maps.
struct StereoVolumeGradArgs : sylvite_stereo_volume_grad_args {
    StereoVolumeGradArgs() { sylvite_stereo_volume_grad_args_init(this); }
};

inline void stereo_volume_grad_into(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const StereoVolumeGradArgs &args, DLTensor da, DLTensor db, sylvite_context *context = nullptr) {
    check(sylvite_stereo_volume_grad(context, &a, &b, &dy, &args, &da, &db));
}

inline std::array<sylvite_shape, 2> stereo_volume_grad_shape(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const StereoVolumeGradArgs &args = {}) {
    sylvite_shape da, db;
    check(sylvite_stereo_volume_grad_shape(&a, &b, &dy, &args, &da, &db));
    return {da, db};
}

inline std::array<Tensor, 2> stereo_volume_grad(const DLTensor &a, const DLTensor &b, const DLTensor &dy, const StereoVolumeGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape da_shape, db_shape;
    check(sylvite_stereo_volume_grad_shape(&a, &b, &dy, &args, &da_shape, &db_shape));
    Tensor da(da_shape), db(db_shape);
    stereo_volume_grad_into(a, b, dy, args, da, db, context);
    return {da, db};
}

// RAFT's samples of the all-pairs cost volume, which is never built.
struct CorrelationLookupArgs : sylvite_correlation_lookup_args {
    CorrelationLookupArgs() { sylvite_correlation_lookup_args_init(this); }
};

inline void correlation_lookup_into(const DLTensor &a, const DLTensor &b, const DLTensor &coords, const CorrelationLookupArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_correlation_lookup(context, &a, &b, &coords, &args, &y));
}

inline sylvite_shape correlation_lookup_shape(const DLTensor &a, const DLTensor &b, const DLTensor &coords, const CorrelationLookupArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_correlation_lookup_shape(&a, &b, &coords, &args, &y));
    return y;
}

inline Tensor correlation_lookup(const DLTensor &a, const DLTensor &b, const DLTensor &coords, const CorrelationLookupArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_correlation_lookup_shape(&a, &b, &coords, &args, &y_shape));
    Tensor y(y_shape);
    correlation_lookup_into(a, b, coords, args, y, context);
    return {y};
}

// The gradient of correlation_lookup for one of its feature maps.
struct CorrelationLookupGradArgs : sylvite_correlation_lookup_grad_args {
    CorrelationLookupGradArgs() { sylvite_correlation_lookup_grad_args_init(this); }
};

inline void correlation_lookup_grad_into(const DLTensor &other, const DLTensor &coords, const DLTensor &dy, const CorrelationLookupGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_correlation_lookup_grad(context, &other, &coords, &dy, &args, &dx));
}

inline sylvite_shape correlation_lookup_grad_shape(const DLTensor &other, const DLTensor &coords, const DLTensor &dy, const CorrelationLookupGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_correlation_lookup_grad_shape(&other, &coords, &dy, &args, &dx));
    return dx;
}

inline Tensor correlation_lookup_grad(const DLTensor &other, const DLTensor &coords, const DLTensor &dy, const CorrelationLookupGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_correlation_lookup_grad_shape(&other, &coords, &dy, &args, &dx_shape));
    Tensor dx(dx_shape);
    correlation_lookup_grad_into(other, coords, dy, args, dx, context);
    return {dx};
}

// RAFT-Stereo's samples of a cost volume, at every level of its pyramid.
struct StereoLookupArgs : sylvite_stereo_lookup_args {
    StereoLookupArgs() { sylvite_stereo_lookup_args_init(this); }
};

inline void stereo_lookup_into(const DLTensor &volume, const DLTensor &coords, const StereoLookupArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_stereo_lookup(context, &volume, &coords, &args, &y));
}

inline sylvite_shape stereo_lookup_shape(const DLTensor &volume, const DLTensor &coords, const StereoLookupArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_stereo_lookup_shape(&volume, &coords, &args, &y));
    return y;
}

inline Tensor stereo_lookup(const DLTensor &volume, const DLTensor &coords, const StereoLookupArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_stereo_lookup_shape(&volume, &coords, &args, &y_shape));
    Tensor y(y_shape);
    stereo_lookup_into(volume, coords, args, y, context);
    return {y};
}

// The gradient of stereo_lookup for its volume.
struct StereoLookupGradArgs : sylvite_stereo_lookup_grad_args {
    StereoLookupGradArgs() { sylvite_stereo_lookup_grad_args_init(this); }
};

inline void stereo_lookup_grad_into(const DLTensor &volume, const DLTensor &coords, const DLTensor &dy, const StereoLookupGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_stereo_lookup_grad(context, &volume, &coords, &dy, &args, &dx));
}

inline sylvite_shape stereo_lookup_grad_shape(const DLTensor &volume, const DLTensor &coords, const DLTensor &dy, const StereoLookupGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_stereo_lookup_grad_shape(&volume, &coords, &dy, &args, &dx));
    return dx;
}

inline Tensor stereo_lookup_grad(const DLTensor &volume, const DLTensor &coords, const DLTensor &dy, const StereoLookupGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_stereo_lookup_grad_shape(&volume, &coords, &dy, &args, &dx_shape));
    Tensor dx(dx_shape);
    stereo_lookup_grad_into(volume, coords, dy, args, dx, context);
    return {dx};
}

// The sum of everything above and to the left of each point.
struct IntegralImageArgs : sylvite_integral_image_args {
    IntegralImageArgs() { sylvite_integral_image_args_init(this); }
};

inline void integral_image_into(const DLTensor &x, const IntegralImageArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_integral_image(context, &x, &args, &y));
}

inline sylvite_shape integral_image_shape(const DLTensor &x, const IntegralImageArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_integral_image_shape(&x, &args, &y));
    return y;
}

inline Tensor integral_image(const DLTensor &x, const IntegralImageArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_integral_image_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    integral_image_into(x, args, y, context);
    return {y};
}

// The gradient of integral_image.
struct IntegralImageGradArgs : sylvite_integral_image_grad_args {
    IntegralImageGradArgs() { sylvite_integral_image_grad_args_init(this); }
};

inline void integral_image_grad_into(const DLTensor &dy, const IntegralImageGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_integral_image_grad(context, &dy, &args, &dx));
}

inline sylvite_shape integral_image_grad_shape(const DLTensor &dy, const IntegralImageGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_integral_image_grad_shape(&dy, &args, &dx));
    return dx;
}

inline Tensor integral_image_grad(const DLTensor &dy, const IntegralImageGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_integral_image_grad_shape(&dy, &args, &dx_shape));
    Tensor dx(dx_shape);
    integral_image_grad_into(dy, args, dx, context);
    return {dx};
}

// Multiplies one box in each image by a value.
struct ScaleSubRegionArgs : sylvite_scale_sub_region_args {
    ScaleSubRegionArgs() { sylvite_scale_sub_region_args_init(this); }
};

inline void scale_sub_region_into(const DLTensor &x, const DLTensor &regions, const ScaleSubRegionArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_scale_sub_region(context, &x, &regions, &args, &y));
}

inline sylvite_shape scale_sub_region_shape(const DLTensor &x, const DLTensor &regions, const ScaleSubRegionArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_scale_sub_region_shape(&x, &regions, &args, &y));
    return y;
}

inline Tensor scale_sub_region(const DLTensor &x, const DLTensor &regions, const ScaleSubRegionArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_scale_sub_region_shape(&x, &regions, &args, &y_shape));
    Tensor y(y_shape);
    scale_sub_region_into(x, regions, args, y, context);
    return {y};
}

// The gradient of scale_sub_region.
struct ScaleSubRegionGradArgs : sylvite_scale_sub_region_grad_args {
    ScaleSubRegionGradArgs() { sylvite_scale_sub_region_grad_args_init(this); }
};

inline void scale_sub_region_grad_into(const DLTensor &dy, const DLTensor &regions, const ScaleSubRegionGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_scale_sub_region_grad(context, &dy, &regions, nullptr, &args, &dx));
}

inline sylvite_shape scale_sub_region_grad_shape(const DLTensor &dy, const DLTensor &regions, const ScaleSubRegionGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_scale_sub_region_grad_shape(&dy, &regions, nullptr, &args, &dx));
    return dx;
}

inline Tensor scale_sub_region_grad(const DLTensor &dy, const DLTensor &regions, const ScaleSubRegionGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_scale_sub_region_grad_shape(&dy, &regions, nullptr, &args, &dx_shape));
    Tensor dx(dx_shape);
    scale_sub_region_grad_into(dy, regions, args, dx, context);
    return {dx};
}

inline void scale_sub_region_grad_into(const DLTensor &dy, const DLTensor &regions, const DLTensor &into, const ScaleSubRegionGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_scale_sub_region_grad(context, &dy, &regions, &into, &args, &dx));
}

inline sylvite_shape scale_sub_region_grad_shape(const DLTensor &dy, const DLTensor &regions, const DLTensor &into, const ScaleSubRegionGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_scale_sub_region_grad_shape(&dy, &regions, &into, &args, &dx));
    return dx;
}

inline Tensor scale_sub_region_grad(const DLTensor &dy, const DLTensor &regions, const DLTensor &into, const ScaleSubRegionGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_scale_sub_region_grad_shape(&dy, &regions, &into, &args, &dx_shape));
    Tensor dx(dx_shape);
    scale_sub_region_grad_into(dy, regions, into, args, dx, context);
    return {dx};
}

// Interleaves groups of images into larger ones, and crops them.
struct BatchToSpaceArgs : sylvite_batch_to_space_args {
    BatchToSpaceArgs() { sylvite_batch_to_space_args_init(this); }
};

inline void batch_to_space_into(const DLTensor &x, const BatchToSpaceArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_batch_to_space(context, &x, &args, &y));
}

inline sylvite_shape batch_to_space_shape(const DLTensor &x, const BatchToSpaceArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_batch_to_space_shape(&x, &args, &y));
    return y;
}

inline Tensor batch_to_space(const DLTensor &x, const BatchToSpaceArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_batch_to_space_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    batch_to_space_into(x, args, y, context);
    return {y};
}

// Pads images with zeros and deals their pixels out into smaller ones.
struct SpaceToBatchArgs : sylvite_space_to_batch_args {
    SpaceToBatchArgs() { sylvite_space_to_batch_args_init(this); }
};

inline void space_to_batch_into(const DLTensor &x, const SpaceToBatchArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_space_to_batch(context, &x, &args, &y));
}

inline sylvite_shape space_to_batch_shape(const DLTensor &x, const SpaceToBatchArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_space_to_batch_shape(&x, &args, &y));
    return y;
}

inline Tensor space_to_batch(const DLTensor &x, const SpaceToBatchArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_space_to_batch_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    space_to_batch_into(x, args, y, context);
    return {y};
}

// Pads so that a window of the given size keeps the image's size.
struct PadSameArgs : sylvite_pad_same_args {
    PadSameArgs() { sylvite_pad_same_args_init(this); }
};

inline void pad_same_into(const DLTensor &x, const PadSameArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_pad_same(context, &x, &args, &y));
}

inline sylvite_shape pad_same_shape(const DLTensor &x, const PadSameArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_pad_same_shape(&x, &args, &y));
    return y;
}

inline Tensor pad_same(const DLTensor &x, const PadSameArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_pad_same_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    pad_same_into(x, args, y, context);
    return {y};
}

// The gradient of pad_same.
struct PadSameGradArgs : sylvite_pad_same_grad_args {
    PadSameGradArgs() { sylvite_pad_same_grad_args_init(this); }
};

inline void pad_same_grad_into(const DLTensor &dy, const PadSameGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_pad_same_grad(context, &dy, &args, &dx));
}

inline sylvite_shape pad_same_grad_shape(const DLTensor &dy, const PadSameGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_pad_same_grad_shape(&dy, &args, &dx));
    return dx;
}

inline Tensor pad_same_grad(const DLTensor &dy, const PadSameGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_pad_same_grad_shape(&dy, &args, &dx_shape));
    Tensor dx(dx_shape);
    pad_same_grad_into(dy, args, dx, context);
    return {dx};
}

// The maximum of each window.
struct MaxPoolArgs : sylvite_max_pool_args {
    MaxPoolArgs() { sylvite_max_pool_args_init(this); }
};

inline void max_pool_into(const DLTensor &x, const MaxPoolArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_max_pool(context, &x, &args, &y));
}

inline sylvite_shape max_pool_shape(const DLTensor &x, const MaxPoolArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_max_pool_shape(&x, &args, &y));
    return y;
}

inline Tensor max_pool(const DLTensor &x, const MaxPoolArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_max_pool_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    max_pool_into(x, args, y, context);
    return {y};
}

// The gradient of max_pool.
struct MaxPoolGradArgs : sylvite_max_pool_grad_args {
    MaxPoolGradArgs() { sylvite_max_pool_grad_args_init(this); }
};

inline void max_pool_grad_into(const DLTensor &x, const DLTensor &dy, const MaxPoolGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_max_pool_grad(context, &x, &dy, &args, &dx));
}

inline sylvite_shape max_pool_grad_shape(const DLTensor &x, const DLTensor &dy, const MaxPoolGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_max_pool_grad_shape(&x, &dy, &args, &dx));
    return dx;
}

inline Tensor max_pool_grad(const DLTensor &x, const DLTensor &dy, const MaxPoolGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_max_pool_grad_shape(&x, &dy, &args, &dx_shape));
    Tensor dx(dx_shape);
    max_pool_grad_into(x, dy, args, dx, context);
    return {dx};
}

// The mean of each window.
struct AvgPoolArgs : sylvite_avg_pool_args {
    AvgPoolArgs() { sylvite_avg_pool_args_init(this); }
};

inline void avg_pool_into(const DLTensor &x, const AvgPoolArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_avg_pool(context, &x, &args, &y));
}

inline sylvite_shape avg_pool_shape(const DLTensor &x, const AvgPoolArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_avg_pool_shape(&x, &args, &y));
    return y;
}

inline Tensor avg_pool(const DLTensor &x, const AvgPoolArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_avg_pool_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    avg_pool_into(x, args, y, context);
    return {y};
}

// The gradient of avg_pool.
struct AvgPoolGradArgs : sylvite_avg_pool_grad_args {
    AvgPoolGradArgs() { sylvite_avg_pool_grad_args_init(this); }
};

inline void avg_pool_grad_into(const DLTensor &x, const DLTensor &dy, const AvgPoolGradArgs &args, DLTensor dx, sylvite_context *context = nullptr) {
    check(sylvite_avg_pool_grad(context, &x, &dy, &args, &dx));
}

inline sylvite_shape avg_pool_grad_shape(const DLTensor &x, const DLTensor &dy, const AvgPoolGradArgs &args = {}) {
    sylvite_shape dx;
    check(sylvite_avg_pool_grad_shape(&x, &dy, &args, &dx));
    return dx;
}

inline Tensor avg_pool_grad(const DLTensor &x, const DLTensor &dy, const AvgPoolGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape;
    check(sylvite_avg_pool_grad_shape(&x, &dy, &args, &dx_shape));
    Tensor dx(dx_shape);
    avg_pool_grad_into(x, dy, args, dx, context);
    return {dx};
}

// Changes the type of the elements.
struct ConvertArgs : sylvite_convert_args {
    ConvertArgs() { sylvite_convert_args_init(this); }
};

inline void convert_into(const DLTensor &x, const ConvertArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_convert(context, &x, &args, &y));
}

inline sylvite_shape convert_shape(const DLTensor &x, const ConvertArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_convert_shape(&x, &args, &y));
    return y;
}

inline Tensor convert(const DLTensor &x, const ConvertArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_convert_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    convert_into(x, args, y, context);
    return {y};
}

// Subtracts a mean from each channel, and divides by a standard deviation.
struct NormalizeArgs : sylvite_normalize_args {
    NormalizeArgs() { sylvite_normalize_args_init(this); }
};

inline void normalize_into(const DLTensor &x, const NormalizeArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_normalize(context, &x, &args, &y));
}

inline sylvite_shape normalize_shape(const DLTensor &x, const NormalizeArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_normalize_shape(&x, &args, &y));
    return y;
}

inline Tensor normalize(const DLTensor &x, const NormalizeArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_normalize_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    normalize_into(x, args, y, context);
    return {y};
}

// The brightness of each pixel, as one channel.
struct GrayArgs : sylvite_gray_args {
    GrayArgs() { sylvite_gray_args_init(this); }
};

inline void gray_into(const DLTensor &x, const GrayArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_gray(context, &x, &args, &y));
}

inline sylvite_shape gray_shape(const DLTensor &x, const GrayArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_gray_shape(&x, &args, &y));
    return y;
}

inline Tensor gray(const DLTensor &x, const GrayArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_gray_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    gray_into(x, args, y, context);
    return {y};
}

// The negative: white less each sample.
struct InvertArgs : sylvite_invert_args {
    InvertArgs() { sylvite_invert_args_init(this); }
};

inline void invert_into(const DLTensor &x, const InvertArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_invert(context, &x, &args, &y));
}

inline sylvite_shape invert_shape(const DLTensor &x, const InvertArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_invert_shape(&x, &args, &y));
    return y;
}

inline Tensor invert(const DLTensor &x, const InvertArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_invert_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    invert_into(x, args, y, context);
    return {y};
}

// Brightens or darkens the middle tones.
struct GammaArgs : sylvite_gamma_args {
    GammaArgs() { sylvite_gamma_args_init(this); }
};

inline void gamma_into(const DLTensor &x, const GammaArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_gamma(context, &x, &args, &y));
}

inline sylvite_shape gamma_shape(const DLTensor &x, const GammaArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_gamma_shape(&x, &args, &y));
    return y;
}

inline Tensor gamma(const DLTensor &x, const GammaArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_gamma_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    gamma_into(x, args, y, context);
    return {y};
}

// Stretches a range of samples over the whole range.
struct LevelsArgs : sylvite_levels_args {
    LevelsArgs() { sylvite_levels_args_init(this); }
};

inline void levels_into(const DLTensor &x, const LevelsArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_levels(context, &x, &args, &y));
}

inline sylvite_shape levels_shape(const DLTensor &x, const LevelsArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_levels_shape(&x, &args, &y));
    return y;
}

inline Tensor levels(const DLTensor &x, const LevelsArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_levels_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    levels_into(x, args, y, context);
    return {y};
}

// Decodes sRGB samples to amounts of light.
struct SrgbToLinearArgs : sylvite_srgb_to_linear_args {
    SrgbToLinearArgs() { sylvite_srgb_to_linear_args_init(this); }
};

inline void srgb_to_linear_into(const DLTensor &x, const SrgbToLinearArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_srgb_to_linear(context, &x, &args, &y));
}

inline sylvite_shape srgb_to_linear_shape(const DLTensor &x, const SrgbToLinearArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_srgb_to_linear_shape(&x, &args, &y));
    return y;
}

inline Tensor srgb_to_linear(const DLTensor &x, const SrgbToLinearArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_srgb_to_linear_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    srgb_to_linear_into(x, args, y, context);
    return {y};
}

// Encodes amounts of light as sRGB samples.
struct LinearToSrgbArgs : sylvite_linear_to_srgb_args {
    LinearToSrgbArgs() { sylvite_linear_to_srgb_args_init(this); }
};

inline void linear_to_srgb_into(const DLTensor &x, const LinearToSrgbArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_linear_to_srgb(context, &x, &args, &y));
}

inline sylvite_shape linear_to_srgb_shape(const DLTensor &x, const LinearToSrgbArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_linear_to_srgb_shape(&x, &args, &y));
    return y;
}

inline Tensor linear_to_srgb(const DLTensor &x, const LinearToSrgbArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_linear_to_srgb_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    linear_to_srgb_into(x, args, y, context);
    return {y};
}

// Histogram equalisation.
struct EqualizeArgs : sylvite_equalize_args {
    EqualizeArgs() { sylvite_equalize_args_init(this); }
};

inline void equalize_into(const DLTensor &x, const EqualizeArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_equalize(context, &x, &args, &y));
}

inline sylvite_shape equalize_shape(const DLTensor &x, const EqualizeArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_equalize_shape(&x, &args, &y));
    return y;
}

inline Tensor equalize(const DLTensor &x, const EqualizeArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_equalize_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    equalize_into(x, args, y, context);
    return {y};
}

// White where a sample exceeds a value, and 0 elsewhere.
struct ThresholdArgs : sylvite_threshold_args {
    ThresholdArgs() { sylvite_threshold_args_init(this); }
};

inline void threshold_into(const DLTensor &x, const ThresholdArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_threshold(context, &x, &args, &y));
}

inline sylvite_shape threshold_shape(const DLTensor &x, const ThresholdArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_threshold_shape(&x, &args, &y));
    return y;
}

inline Tensor threshold(const DLTensor &x, const ThresholdArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_threshold_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    threshold_into(x, args, y, context);
    return {y};
}

// Converts a video frame with interleaved half-size chroma to RGB.
struct Nv12ToRgbArgs : sylvite_nv12_to_rgb_args {
    Nv12ToRgbArgs() { sylvite_nv12_to_rgb_args_init(this); }
};

inline void nv12_to_rgb_into(const DLTensor &y, const Nv12ToRgbArgs &args, DLTensor rgb, sylvite_context *context = nullptr) {
    check(sylvite_nv12_to_rgb(context, &y, nullptr, &args, &rgb));
}

inline sylvite_shape nv12_to_rgb_shape(const DLTensor &y, const Nv12ToRgbArgs &args = {}) {
    sylvite_shape rgb;
    check(sylvite_nv12_to_rgb_shape(&y, nullptr, &args, &rgb));
    return rgb;
}

inline Tensor nv12_to_rgb(const DLTensor &y, const Nv12ToRgbArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape rgb_shape;
    check(sylvite_nv12_to_rgb_shape(&y, nullptr, &args, &rgb_shape));
    Tensor rgb(rgb_shape);
    nv12_to_rgb_into(y, args, rgb, context);
    return {rgb};
}

inline void nv12_to_rgb_into(const DLTensor &y, const DLTensor &uv, const Nv12ToRgbArgs &args, DLTensor rgb, sylvite_context *context = nullptr) {
    check(sylvite_nv12_to_rgb(context, &y, &uv, &args, &rgb));
}

inline sylvite_shape nv12_to_rgb_shape(const DLTensor &y, const DLTensor &uv, const Nv12ToRgbArgs &args = {}) {
    sylvite_shape rgb;
    check(sylvite_nv12_to_rgb_shape(&y, &uv, &args, &rgb));
    return rgb;
}

inline Tensor nv12_to_rgb(const DLTensor &y, const DLTensor &uv, const Nv12ToRgbArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape rgb_shape;
    check(sylvite_nv12_to_rgb_shape(&y, &uv, &args, &rgb_shape));
    Tensor rgb(rgb_shape);
    nv12_to_rgb_into(y, uv, args, rgb, context);
    return {rgb};
}

// Converts a video frame with two half-size chroma planes to RGB.
struct I420ToRgbArgs : sylvite_i420_to_rgb_args {
    I420ToRgbArgs() { sylvite_i420_to_rgb_args_init(this); }
};

inline void i420_to_rgb_into(const DLTensor &y, const I420ToRgbArgs &args, DLTensor rgb, sylvite_context *context = nullptr) {
    check(sylvite_i420_to_rgb(context, &y, nullptr, nullptr, &args, &rgb));
}

inline sylvite_shape i420_to_rgb_shape(const DLTensor &y, const I420ToRgbArgs &args = {}) {
    sylvite_shape rgb;
    check(sylvite_i420_to_rgb_shape(&y, nullptr, nullptr, &args, &rgb));
    return rgb;
}

inline Tensor i420_to_rgb(const DLTensor &y, const I420ToRgbArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape rgb_shape;
    check(sylvite_i420_to_rgb_shape(&y, nullptr, nullptr, &args, &rgb_shape));
    Tensor rgb(rgb_shape);
    i420_to_rgb_into(y, args, rgb, context);
    return {rgb};
}

inline void i420_to_rgb_into(const DLTensor &y, const DLTensor &u, const DLTensor &v, const I420ToRgbArgs &args, DLTensor rgb, sylvite_context *context = nullptr) {
    check(sylvite_i420_to_rgb(context, &y, &u, &v, &args, &rgb));
}

inline sylvite_shape i420_to_rgb_shape(const DLTensor &y, const DLTensor &u, const DLTensor &v, const I420ToRgbArgs &args = {}) {
    sylvite_shape rgb;
    check(sylvite_i420_to_rgb_shape(&y, &u, &v, &args, &rgb));
    return rgb;
}

inline Tensor i420_to_rgb(const DLTensor &y, const DLTensor &u, const DLTensor &v, const I420ToRgbArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape rgb_shape;
    check(sylvite_i420_to_rgb_shape(&y, &u, &v, &args, &rgb_shape));
    Tensor rgb(rgb_shape);
    i420_to_rgb_into(y, u, v, args, rgb, context);
    return {rgb};
}

// A rectangle of each image.
struct CropArgs : sylvite_crop_args {
    CropArgs() { sylvite_crop_args_init(this); }
};

inline void crop_into(const DLTensor &x, const CropArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_crop(context, &x, &args, &y));
}

inline sylvite_shape crop_shape(const DLTensor &x, const CropArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_crop_shape(&x, &args, &y));
    return y;
}

inline Tensor crop(const DLTensor &x, const CropArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_crop_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    crop_into(x, args, y, context);
    return {y};
}

// Adds rows and columns around an image.
struct PadArgs : sylvite_pad_args {
    PadArgs() { sylvite_pad_args_init(this); }
};

inline void pad_into(const DLTensor &x, const PadArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_pad(context, &x, &args, &y));
}

inline sylvite_shape pad_shape(const DLTensor &x, const PadArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_pad_shape(&x, &args, &y));
    return y;
}

inline Tensor pad(const DLTensor &x, const PadArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_pad_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    pad_into(x, args, y, context);
    return {y};
}

// Resamples to another size.
struct ResizeArgs : sylvite_resize_args {
    ResizeArgs() { sylvite_resize_args_init(this); }
};

inline void resize_into(const DLTensor &x, const ResizeArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_resize(context, &x, &args, &y));
}

inline sylvite_shape resize_shape(const DLTensor &x, const ResizeArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_resize_shape(&x, &args, &y));
    return y;
}

inline Tensor resize(const DLTensor &x, const ResizeArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_resize_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    resize_into(x, args, y, context);
    return {y};
}

// Resizes to fit a size without distortion, and pads the rest.
struct LetterboxArgs : sylvite_letterbox_args {
    LetterboxArgs() { sylvite_letterbox_args_init(this); }
};

inline void letterbox_into(const DLTensor &x, const LetterboxArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_letterbox(context, &x, &args, &y));
}

inline sylvite_shape letterbox_shape(const DLTensor &x, const LetterboxArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_letterbox_shape(&x, &args, &y));
    return y;
}

inline Tensor letterbox(const DLTensor &x, const LetterboxArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_letterbox_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    letterbox_into(x, args, y, context);
    return {y};
}

// The mirror image.
struct FlipArgs : sylvite_flip_args {
    FlipArgs() { sylvite_flip_args_init(this); }
};

inline void flip_into(const DLTensor &x, const FlipArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_flip(context, &x, &args, &y));
}

inline sylvite_shape flip_shape(const DLTensor &x, const FlipArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_flip_shape(&x, &args, &y));
    return y;
}

inline Tensor flip(const DLTensor &x, const FlipArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_flip_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    flip_into(x, args, y, context);
    return {y};
}

// Rotates by quarter turns.
struct RotateArgs : sylvite_rotate_args {
    RotateArgs() { sylvite_rotate_args_init(this); }
};

inline void rotate_into(const DLTensor &x, const RotateArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_rotate(context, &x, &args, &y));
}

inline sylvite_shape rotate_shape(const DLTensor &x, const RotateArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_rotate_shape(&x, &args, &y));
    return y;
}

inline Tensor rotate(const DLTensor &x, const RotateArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_rotate_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    rotate_into(x, args, y, context);
    return {y};
}

// Rotates, scales, shears and shifts.
struct WarpAffineArgs : sylvite_warp_affine_args {
    WarpAffineArgs() { sylvite_warp_affine_args_init(this); }
};

inline void warp_affine_into(const DLTensor &x, const WarpAffineArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_warp_affine(context, &x, &args, &y));
}

inline sylvite_shape warp_affine_shape(const DLTensor &x, const WarpAffineArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_warp_affine_shape(&x, &args, &y));
    return y;
}

inline Tensor warp_affine(const DLTensor &x, const WarpAffineArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_warp_affine_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    warp_affine_into(x, args, y, context);
    return {y};
}

// Changes the point of view on a plane.
struct WarpPerspectiveArgs : sylvite_warp_perspective_args {
    WarpPerspectiveArgs() { sylvite_warp_perspective_args_init(this); }
};

inline void warp_perspective_into(const DLTensor &x, const WarpPerspectiveArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_warp_perspective(context, &x, &args, &y));
}

inline sylvite_shape warp_perspective_shape(const DLTensor &x, const WarpPerspectiveArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_warp_perspective_shape(&x, &args, &y));
    return y;
}

inline Tensor warp_perspective(const DLTensor &x, const WarpPerspectiveArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_warp_perspective_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    warp_perspective_into(x, args, y, context);
    return {y};
}

// Reads each pixel from where a flow field points.
struct WarpArgs : sylvite_warp_args {
    WarpArgs() { sylvite_warp_args_init(this); }
};

inline void warp_into(const DLTensor &x, const DLTensor &flow, const WarpArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_warp(context, &x, &flow, &args, &y));
}

inline sylvite_shape warp_shape(const DLTensor &x, const DLTensor &flow, const WarpArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_warp_shape(&x, &flow, &args, &y));
    return y;
}

inline Tensor warp(const DLTensor &x, const DLTensor &flow, const WarpArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_warp_shape(&x, &flow, &args, &y_shape));
    Tensor y(y_shape);
    warp_into(x, flow, args, y, context);
    return {y};
}

// The gradients of warp.
struct WarpGradArgs : sylvite_warp_grad_args {
    WarpGradArgs() { sylvite_warp_grad_args_init(this); }
};

inline void warp_grad_into(const DLTensor &x, const DLTensor &flow, const DLTensor &dy, const WarpGradArgs &args, DLTensor dx, DLTensor dflow, sylvite_context *context = nullptr) {
    check(sylvite_warp_grad(context, &x, &flow, &dy, &args, &dx, &dflow));
}

inline std::array<sylvite_shape, 2> warp_grad_shape(const DLTensor &x, const DLTensor &flow, const DLTensor &dy, const WarpGradArgs &args = {}) {
    sylvite_shape dx, dflow;
    check(sylvite_warp_grad_shape(&x, &flow, &dy, &args, &dx, &dflow));
    return {dx, dflow};
}

inline std::array<Tensor, 2> warp_grad(const DLTensor &x, const DLTensor &flow, const DLTensor &dy, const WarpGradArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape dx_shape, dflow_shape;
    check(sylvite_warp_grad_shape(&x, &flow, &dy, &args, &dx_shape, &dflow_shape));
    Tensor dx(dx_shape), dflow(dflow_shape);
    warp_grad_into(x, flow, dy, args, dx, dflow, context);
    return {dx, dflow};
}

// The mean of the square around each pixel.
struct BoxBlurArgs : sylvite_box_blur_args {
    BoxBlurArgs() { sylvite_box_blur_args_init(this); }
};

inline void box_blur_into(const DLTensor &x, const BoxBlurArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_box_blur(context, &x, &args, &y));
}

inline sylvite_shape box_blur_shape(const DLTensor &x, const BoxBlurArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_box_blur_shape(&x, &args, &y));
    return y;
}

inline Tensor box_blur(const DLTensor &x, const BoxBlurArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_box_blur_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    box_blur_into(x, args, y, context);
    return {y};
}

// Blurs with a Gaussian.
struct GaussianBlurArgs : sylvite_gaussian_blur_args {
    GaussianBlurArgs() { sylvite_gaussian_blur_args_init(this); }
};

inline void gaussian_blur_into(const DLTensor &x, const GaussianBlurArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_gaussian_blur(context, &x, &args, &y));
}

inline sylvite_shape gaussian_blur_shape(const DLTensor &x, const GaussianBlurArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_gaussian_blur_shape(&x, &args, &y));
    return y;
}

inline Tensor gaussian_blur(const DLTensor &x, const GaussianBlurArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_gaussian_blur_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    gaussian_blur_into(x, args, y, context);
    return {y};
}

// Sharpens, by adding back what a blur takes away.
struct UnsharpArgs : sylvite_unsharp_args {
    UnsharpArgs() { sylvite_unsharp_args_init(this); }
};

inline void unsharp_into(const DLTensor &x, const UnsharpArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_unsharp(context, &x, &args, &y));
}

inline sylvite_shape unsharp_shape(const DLTensor &x, const UnsharpArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_unsharp_shape(&x, &args, &y));
    return y;
}

inline Tensor unsharp(const DLTensor &x, const UnsharpArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_unsharp_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    unsharp_into(x, args, y, context);
    return {y};
}

// Filters each channel with the given weights.
struct ConvolveArgs : sylvite_convolve_args {
    ConvolveArgs() { sylvite_convolve_args_init(this); }
};

inline void convolve_into(const DLTensor &x, const ConvolveArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_convolve(context, &x, &args, &y));
}

inline sylvite_shape convolve_shape(const DLTensor &x, const ConvolveArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_convolve_shape(&x, &args, &y));
    return y;
}

inline Tensor convolve(const DLTensor &x, const ConvolveArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_convolve_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    convolve_into(x, args, y, context);
    return {y};
}

// The median of the square around each pixel.
struct MedianArgs : sylvite_median_args {
    MedianArgs() { sylvite_median_args_init(this); }
};

inline void median_into(const DLTensor &x, const MedianArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_median(context, &x, &args, &y));
}

inline sylvite_shape median_shape(const DLTensor &x, const MedianArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_median_shape(&x, &args, &y));
    return y;
}

inline Tensor median(const DLTensor &x, const MedianArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_median_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    median_into(x, args, y, context);
    return {y};
}

// Smooths without crossing edges.
struct BilateralArgs : sylvite_bilateral_args {
    BilateralArgs() { sylvite_bilateral_args_init(this); }
};

inline void bilateral_into(const DLTensor &x, const BilateralArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_bilateral(context, &x, &args, &y));
}

inline sylvite_shape bilateral_shape(const DLTensor &x, const BilateralArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_bilateral_shape(&x, &args, &y));
    return y;
}

inline Tensor bilateral(const DLTensor &x, const BilateralArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_bilateral_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    bilateral_into(x, args, y, context);
    return {y};
}

// Smooths, and keeps the edges that a guide has.
struct GuidedFilterArgs : sylvite_guided_filter_args {
    GuidedFilterArgs() { sylvite_guided_filter_args_init(this); }
};

inline void guided_filter_into(const DLTensor &x, const GuidedFilterArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_guided_filter(context, &x, nullptr, &args, &y));
}

inline sylvite_shape guided_filter_shape(const DLTensor &x, const GuidedFilterArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_guided_filter_shape(&x, nullptr, &args, &y));
    return y;
}

inline Tensor guided_filter(const DLTensor &x, const GuidedFilterArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_guided_filter_shape(&x, nullptr, &args, &y_shape));
    Tensor y(y_shape);
    guided_filter_into(x, args, y, context);
    return {y};
}

inline void guided_filter_into(const DLTensor &x, const DLTensor &guide, const GuidedFilterArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_guided_filter(context, &x, &guide, &args, &y));
}

inline sylvite_shape guided_filter_shape(const DLTensor &x, const DLTensor &guide, const GuidedFilterArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_guided_filter_shape(&x, &guide, &args, &y));
    return y;
}

inline Tensor guided_filter(const DLTensor &x, const DLTensor &guide, const GuidedFilterArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_guided_filter_shape(&x, &guide, &args, &y_shape));
    Tensor y(y_shape);
    guided_filter_into(x, guide, args, y, context);
    return {y};
}

// The least sample in the rectangle around each pixel.
struct ErodeArgs : sylvite_erode_args {
    ErodeArgs() { sylvite_erode_args_init(this); }
};

inline void erode_into(const DLTensor &x, const ErodeArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_erode(context, &x, &args, &y));
}

inline sylvite_shape erode_shape(const DLTensor &x, const ErodeArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_erode_shape(&x, &args, &y));
    return y;
}

inline Tensor erode(const DLTensor &x, const ErodeArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_erode_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    erode_into(x, args, y, context);
    return {y};
}

// The greatest sample in the rectangle around each pixel.
struct DilateArgs : sylvite_dilate_args {
    DilateArgs() { sylvite_dilate_args_init(this); }
};

inline void dilate_into(const DLTensor &x, const DilateArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_dilate(context, &x, &args, &y));
}

inline sylvite_shape dilate_shape(const DLTensor &x, const DilateArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_dilate_shape(&x, &args, &y));
    return y;
}

inline Tensor dilate(const DLTensor &x, const DilateArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_dilate_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    dilate_into(x, args, y, context);
    return {y};
}

// Removes bright specks: erode, and then dilate.
struct OpenArgs : sylvite_open_args {
    OpenArgs() { sylvite_open_args_init(this); }
};

inline void open_into(const DLTensor &x, const OpenArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_open(context, &x, &args, &y));
}

inline sylvite_shape open_shape(const DLTensor &x, const OpenArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_open_shape(&x, &args, &y));
    return y;
}

inline Tensor open(const DLTensor &x, const OpenArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_open_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    open_into(x, args, y, context);
    return {y};
}

// Fills dark gaps: dilate, and then erode.
struct CloseArgs : sylvite_close_args {
    CloseArgs() { sylvite_close_args_init(this); }
};

inline void close_into(const DLTensor &x, const CloseArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_close(context, &x, &args, &y));
}

inline sylvite_shape close_shape(const DLTensor &x, const CloseArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_close_shape(&x, &args, &y));
    return y;
}

inline Tensor close(const DLTensor &x, const CloseArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_close_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    close_into(x, args, y, context);
    return {y};
}

// The strength of edges, or a derivative, from the 3 x 3 Sobel filter.
struct SobelArgs : sylvite_sobel_args {
    SobelArgs() { sylvite_sobel_args_init(this); }
};

inline void sobel_into(const DLTensor &x, const SobelArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_sobel(context, &x, &args, &y));
}

inline sylvite_shape sobel_shape(const DLTensor &x, const SobelArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_sobel_shape(&x, &args, &y));
    return y;
}

inline Tensor sobel(const DLTensor &x, const SobelArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_sobel_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    sobel_into(x, args, y, context);
    return {y};
}

// The sum of the second differences across and down.
struct LaplacianArgs : sylvite_laplacian_args {
    LaplacianArgs() { sylvite_laplacian_args_init(this); }
};

inline void laplacian_into(const DLTensor &x, const LaplacianArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_laplacian(context, &x, &args, &y));
}

inline sylvite_shape laplacian_shape(const DLTensor &x, const LaplacianArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_laplacian_shape(&x, &args, &y));
    return y;
}

inline Tensor laplacian(const DLTensor &x, const LaplacianArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_laplacian_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    laplacian_into(x, args, y, context);
    return {y};
}

// Harris's corner response.
struct HarrisArgs : sylvite_harris_args {
    HarrisArgs() { sylvite_harris_args_init(this); }
};

inline void harris_into(const DLTensor &x, const HarrisArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_harris(context, &x, &args, &y));
}

inline sylvite_shape harris_shape(const DLTensor &x, const HarrisArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_harris_shape(&x, &args, &y));
    return y;
}

inline Tensor harris(const DLTensor &x, const HarrisArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_harris_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    harris_into(x, args, y, context);
    return {y};
}

// Canny's edges: thin lines where the gradient peaks.
struct CannyArgs : sylvite_canny_args {
    CannyArgs() { sylvite_canny_args_init(this); }
};

inline void canny_into(const DLTensor &x, const CannyArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_canny(context, &x, &args, &y));
}

inline sylvite_shape canny_shape(const DLTensor &x, const CannyArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_canny_shape(&x, &args, &y));
    return y;
}

inline Tensor canny(const DLTensor &x, const CannyArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_canny_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    canny_into(x, args, y, context);
    return {y};
}

// Sauvola's threshold: black text on white, however uneven the light.
struct AdaptiveThresholdArgs : sylvite_adaptive_threshold_args {
    AdaptiveThresholdArgs() { sylvite_adaptive_threshold_args_init(this); }
};

inline void adaptive_threshold_into(const DLTensor &x, const AdaptiveThresholdArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_adaptive_threshold(context, &x, &args, &y));
}

inline sylvite_shape adaptive_threshold_shape(const DLTensor &x, const AdaptiveThresholdArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_adaptive_threshold_shape(&x, &args, &y));
    return y;
}

inline Tensor adaptive_threshold(const DLTensor &x, const AdaptiveThresholdArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_adaptive_threshold_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    adaptive_threshold_into(x, args, y, context);
    return {y};
}

// How well a template matches at each place, by normalised correlation.
struct MatchTemplateArgs : sylvite_match_template_args {
    MatchTemplateArgs() { sylvite_match_template_args_init(this); }
};

inline void match_template_into(const DLTensor &x, const DLTensor &pattern, const MatchTemplateArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_match_template(context, &x, &pattern, &args, &y));
}

inline sylvite_shape match_template_shape(const DLTensor &x, const DLTensor &pattern, const MatchTemplateArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_match_template_shape(&x, &pattern, &args, &y));
    return y;
}

inline Tensor match_template(const DLTensor &x, const DLTensor &pattern, const MatchTemplateArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_match_template_shape(&x, &pattern, &args, &y_shape));
    Tensor y(y_shape);
    match_template_into(x, pattern, args, y, context);
    return {y};
}

// How far left each pixel of a stereo pair's left view lies in its right view.
struct DisparityArgs : sylvite_disparity_args {
    DisparityArgs() { sylvite_disparity_args_init(this); }
};

inline void disparity_into(const DLTensor &left, const DLTensor &right, const DisparityArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_disparity(context, &left, &right, &args, &y));
}

inline sylvite_shape disparity_shape(const DLTensor &left, const DLTensor &right, const DisparityArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_disparity_shape(&left, &right, &args, &y));
    return y;
}

inline Tensor disparity(const DLTensor &left, const DLTensor &right, const DisparityArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_disparity_shape(&left, &right, &args, &y_shape));
    Tensor y(y_shape);
    disparity_into(left, right, args, y, context);
    return {y};
}

// The motion of each pixel from a to b, by block matching.
struct FlowArgs : sylvite_flow_args {
    FlowArgs() { sylvite_flow_args_init(this); }
};

inline void flow_into(const DLTensor &a, const DLTensor &b, const FlowArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_flow(context, &a, &b, &args, &y));
}

inline sylvite_shape flow_shape(const DLTensor &a, const DLTensor &b, const FlowArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_flow_shape(&a, &b, &args, &y));
    return y;
}

inline Tensor flow(const DLTensor &a, const DLTensor &b, const FlowArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_flow_shape(&a, &b, &args, &y_shape));
    Tensor y(y_shape);
    flow_into(a, b, args, y, context);
    return {y};
}

// A picture of a flow field, on a colour wheel.
struct FlowColorArgs : sylvite_flow_color_args {
    FlowColorArgs() { sylvite_flow_color_args_init(this); }
};

inline void flow_color_into(const DLTensor &x, const FlowColorArgs &args, DLTensor y, sylvite_context *context = nullptr) {
    check(sylvite_flow_color(context, &x, &args, &y));
}

inline sylvite_shape flow_color_shape(const DLTensor &x, const FlowColorArgs &args = {}) {
    sylvite_shape y;
    check(sylvite_flow_color_shape(&x, &args, &y));
    return y;
}

inline Tensor flow_color(const DLTensor &x, const FlowColorArgs &args = {}, sylvite_context *context = nullptr) {
    sylvite_shape y_shape;
    check(sylvite_flow_color_shape(&x, &args, &y_shape));
    Tensor y(y_shape);
    flow_color_into(x, args, y, context);
    return {y};
}

} // namespace sylvite
