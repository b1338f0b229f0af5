/* Written from the operators' descriptions by `./dev generate`. Do not edit. */
/* clang-format off */
#ifndef SYLVITE_OPERATORS_H
#define SYLVITE_OPERATORS_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An integer argument that is not given, or the end of a list that is shorter than its array.
 * A double that is not given is NaN, and an array of them null. */
#define SYLVITE_UNSET INT32_MIN

typedef enum sylvite_correlation_compat {
    SYLVITE_CORRELATION_COMPAT_NONE = 0,
    SYLVITE_CORRELATION_COMPAT_TFA_CPU = 1,
    SYLVITE_CORRELATION_COMPAT_FLOWNET2 = 2
} sylvite_correlation_compat;

typedef enum sylvite_layout {
    SYLVITE_LAYOUT_NHWC = 0,
    SYLVITE_LAYOUT_NCHW = 1
} sylvite_layout;

/* FlowNet's cost volume: how well each patch of a matches displaced patches of b. With k =
 * kernel_size, d = max_displacement, r = floor(d / stride_2) and D = 2r + 1, the result has D * D
 * channels and ceil((H + 2 pad - 2d - (k - 1)) / stride_1) rows; columns alike. Row h is centred on
 * h * stride_1 - pad + d + (k - 1) / 2. Channel (j + r) * D + (i + r) is the mean, over the patch
 * and all channels, of a times b moved j * stride_2 rows and i * stride_2 columns. Outside the
 * image both are zero, and non-finite input beside the border gives 0 or NaN there. */
typedef struct sylvite_correlation_args {
    size_t struct_size;
    /* The side of the patch, which must be odd. Default: 1. */
    int32_t kernel_size;
    /* How far the patch moves each way in b. Required. */
    int32_t max_displacement;
    /* The step between output pixels. Default: 1. */
    int32_t stride_1;
    /* The step between displacements. Default: 1. */
    int32_t stride_2;
    /* The zeros on each side of both images. Default: 0. */
    int32_t pad;
    /* tfa_cpu multiplies pad by stride_1 when it places a patch, as the CPU kernel of TensorFlow
     * Addons does. flownet2 moves every patch (kernel_size - 1) / 2 up and to the left, as
     * flownet2-pytorch's does. Default: none. A sylvite_correlation_compat. */
    int32_t compat;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_correlation_args;

void sylvite_correlation_args_init(sylvite_correlation_args *args);
int sylvite_correlation_shape(const DLTensor *a, const DLTensor *b, const sylvite_correlation_args *args, sylvite_shape *y);
int sylvite_correlation(sylvite_context *context, const DLTensor *a, const DLTensor *b, const sylvite_correlation_args *args, DLTensor *y);

/* The gradients of correlation for both feature maps. Takes the inputs and arguments of the forward
 * call. */
typedef struct sylvite_correlation_grad_args {
    size_t struct_size;
    /* The side of the patch, which must be odd. Default: 1. */
    int32_t kernel_size;
    /* How far the patch moves each way in b. Required. */
    int32_t max_displacement;
    /* The step between output pixels. Default: 1. */
    int32_t stride_1;
    /* The step between displacements. Default: 1. */
    int32_t stride_2;
    /* The zeros on each side of both images. Default: 0. */
    int32_t pad;
    /* tfa_cpu multiplies pad by stride_1 when it places a patch, as the CPU kernel of TensorFlow
     * Addons does. flownet2 moves every patch (kernel_size - 1) / 2 up and to the left, as
     * flownet2-pytorch's does. Default: none. A sylvite_correlation_compat. */
    int32_t compat;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_correlation_grad_args;

void sylvite_correlation_grad_args_init(sylvite_correlation_grad_args *args);
int sylvite_correlation_grad_shape(const DLTensor *a, const DLTensor *b, const DLTensor *dy, const sylvite_correlation_grad_args *args, sylvite_shape *da, sylvite_shape *db);
int sylvite_correlation_grad(sylvite_context *context, const DLTensor *a, const DLTensor *b, const DLTensor *dy, const sylvite_correlation_grad_args *args, DLTensor *da, DLTensor *db);

/* The cost volume of spatial-correlation-sampler and mmcv: sums, not means. Windows lie as a
 * convolution's do, and give the result its height and width. With patch_size = [Ph, Pw], channel j
 * * Pw + i is the sum, over the window and all channels, of a times b moved j - floor((Ph - 1) / 2)
 * steps of dilation_patch down, and by i across alike. Outside the image both are zero. */
typedef struct sylvite_spatial_correlation_args {
    size_t struct_size;
    /* The [height, width] of the window that is summed. Default: [1, 1]. */
    int32_t kernel_size[2];
    /* How many displacements there are, down and across. Default: [1, 1]. */
    int32_t patch_size[2];
    /* The step between output pixels. Default: [1, 1]. */
    int32_t stride[2];
    /* The zeros on each side of both images. Default: [0, 0]. */
    int32_t padding[2];
    /* The step between a window's taps. Default: [1, 1]. */
    int32_t dilation[2];
    /* The step between displacements. Default: [1, 1]. */
    int32_t dilation_patch[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_spatial_correlation_args;

void sylvite_spatial_correlation_args_init(sylvite_spatial_correlation_args *args);
int sylvite_spatial_correlation_shape(const DLTensor *a, const DLTensor *b, const sylvite_spatial_correlation_args *args, sylvite_shape *y);
int sylvite_spatial_correlation(sylvite_context *context, const DLTensor *a, const DLTensor *b, const sylvite_spatial_correlation_args *args, DLTensor *y);

/* The gradients of spatial_correlation for both feature maps. Takes the inputs and arguments of the
 * forward call. */
typedef struct sylvite_spatial_correlation_grad_args {
    size_t struct_size;
    /* The [height, width] of the window that is summed. Default: [1, 1]. */
    int32_t kernel_size[2];
    /* How many displacements there are, down and across. Default: [1, 1]. */
    int32_t patch_size[2];
    /* The step between output pixels. Default: [1, 1]. */
    int32_t stride[2];
    /* The zeros on each side of both images. Default: [0, 0]. */
    int32_t padding[2];
    /* The step between a window's taps. Default: [1, 1]. */
    int32_t dilation[2];
    /* The step between displacements. Default: [1, 1]. */
    int32_t dilation_patch[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_spatial_correlation_grad_args;

void sylvite_spatial_correlation_grad_args_init(sylvite_spatial_correlation_grad_args *args);
int sylvite_spatial_correlation_grad_shape(const DLTensor *a, const DLTensor *b, const DLTensor *dy, const sylvite_spatial_correlation_grad_args *args, sylvite_shape *da, sylvite_shape *db);
int sylvite_spatial_correlation_grad(sylvite_context *context, const DLTensor *a, const DLTensor *b, const DLTensor *dy, const sylvite_spatial_correlation_grad_args *args, DLTensor *da, DLTensor *db);

/* The group-wise cost volume of a rectified stereo pair. Channel g * disparities + d is the mean,
 * over the channels of group g, of a times the pixel of b that is d columns to the left. Outside
 * the image b is zero. */
typedef struct sylvite_stereo_volume_args {
    size_t struct_size;
    /* How many there are, from 0 on. Required. */
    int32_t disparities;
    /* Of consecutive channels. It must divide their number. Default: 1. */
    int32_t groups;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_stereo_volume_args;

void sylvite_stereo_volume_args_init(sylvite_stereo_volume_args *args);
int sylvite_stereo_volume_shape(const DLTensor *a, const DLTensor *b, const sylvite_stereo_volume_args *args, sylvite_shape *y);
int sylvite_stereo_volume(sylvite_context *context, const DLTensor *a, const DLTensor *b, const sylvite_stereo_volume_args *args, DLTensor *y);

/* The gradients of stereo_volume for both feature maps. Takes the inputs and arguments of the
 * forward call. */
typedef struct sylvite_stereo_volume_grad_args {
    size_t struct_size;
    /* How many there are, from 0 on. Required. */
    int32_t disparities;
    /* Of consecutive channels. It must divide their number. Default: 1. */
    int32_t groups;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_stereo_volume_grad_args;

void sylvite_stereo_volume_grad_args_init(sylvite_stereo_volume_grad_args *args);
int sylvite_stereo_volume_grad_shape(const DLTensor *a, const DLTensor *b, const DLTensor *dy, const sylvite_stereo_volume_grad_args *args, sylvite_shape *da, sylvite_shape *db);
int sylvite_stereo_volume_grad(sylvite_context *context, const DLTensor *a, const DLTensor *b, const DLTensor *dy, const sylvite_stereo_volume_grad_args *args, DLTensor *da, DLTensor *db);

/* RAFT's samples of the all-pairs cost volume, which is never built. Level l of the pyramid has the
 * means of b's whole blocks of 2^l x 2^l pixels, and zeros outside. With r = radius and D = 2r + 1,
 * channel (l * D + i + r) * D + j + r is the dot product of a's pixel with a bilinear sample of
 * level l at column x / 2^l + i and row y / 2^l + j, divided by the square root of the number of
 * channels. So the column offset is the outer one. A coordinate that is not finite is outside. */
typedef struct sylvite_correlation_lookup_args {
    size_t struct_size;
    /* How far samples reach each way, at every level. Default: 4. */
    int32_t radius;
    /* Of the pyramid, b itself included. Default: 4. */
    int32_t levels;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_correlation_lookup_args;

void sylvite_correlation_lookup_args_init(sylvite_correlation_lookup_args *args);
int sylvite_correlation_lookup_shape(const DLTensor *a, const DLTensor *b, const DLTensor *coords, const sylvite_correlation_lookup_args *args, sylvite_shape *y);
int sylvite_correlation_lookup(sylvite_context *context, const DLTensor *a, const DLTensor *b, const DLTensor *coords, const sylvite_correlation_lookup_args *args, DLTensor *y);

typedef enum sylvite_feature_map {
    SYLVITE_FEATURE_MAP_A = 0,
    SYLVITE_FEATURE_MAP_B = 1
} sylvite_feature_map;

/* The gradient of correlation_lookup for one of its feature maps. Takes the coords and arguments of
 * the forward call. */
typedef struct sylvite_correlation_lookup_grad_args {
    size_t struct_size;
    /* Which feature map it is for. Required. A sylvite_feature_map. */
    int32_t wrt;
    /* How far samples reach each way, at every level. Default: 4. */
    int32_t radius;
    /* Of the pyramid, b itself included. Default: 4. */
    int32_t levels;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_correlation_lookup_grad_args;

void sylvite_correlation_lookup_grad_args_init(sylvite_correlation_lookup_grad_args *args);
int sylvite_correlation_lookup_grad_shape(const DLTensor *other, const DLTensor *coords, const DLTensor *dy, const sylvite_correlation_lookup_grad_args *args, sylvite_shape *dx);
int sylvite_correlation_lookup_grad(sylvite_context *context, const DLTensor *other, const DLTensor *coords, const DLTensor *dy, const sylvite_correlation_lookup_grad_args *args, DLTensor *dx);

/* RAFT-Stereo's samples of a cost volume, at every level of its pyramid. A pixel's channels are its
 * costs for each column of the other image. Level l has the means of their whole runs of 2^l, and
 * zeros outside. It is never stored. With r = radius, channel l * (2r + 1) + i + r is a linear
 * sample of level l at x / 2^l + i. A coordinate that is not finite gives NaN, and adds nothing to
 * the volume's gradient. It is fastest where the volume's channels are adjacent in memory, as a
 * matrix product of two rows leaves them. */
typedef struct sylvite_stereo_lookup_args {
    size_t struct_size;
    /* How far samples reach each way, at every level. Default: 4. */
    int32_t radius;
    /* Of the pyramid, the volume itself included. Default: 4. */
    int32_t levels;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_stereo_lookup_args;

void sylvite_stereo_lookup_args_init(sylvite_stereo_lookup_args *args);
int sylvite_stereo_lookup_shape(const DLTensor *volume, const DLTensor *coords, const sylvite_stereo_lookup_args *args, sylvite_shape *y);
int sylvite_stereo_lookup(sylvite_context *context, const DLTensor *volume, const DLTensor *coords, const sylvite_stereo_lookup_args *args, DLTensor *y);

/* The gradient of stereo_lookup for its volume. Takes the inputs and arguments of the forward call.
 * */
typedef struct sylvite_stereo_lookup_grad_args {
    size_t struct_size;
    /* How far samples reach each way, at every level. Default: 4. */
    int32_t radius;
    /* Of the pyramid, the volume itself included. Default: 4. */
    int32_t levels;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_stereo_lookup_grad_args;

void sylvite_stereo_lookup_grad_args_init(sylvite_stereo_lookup_grad_args *args);
int sylvite_stereo_lookup_grad_shape(const DLTensor *volume, const DLTensor *coords, const DLTensor *dy, const sylvite_stereo_lookup_grad_args *args, sylvite_shape *dx);
int sylvite_stereo_lookup_grad(sylvite_context *context, const DLTensor *volume, const DLTensor *coords, const DLTensor *dy, const sylvite_stereo_lookup_grad_args *args, DLTensor *dx);

typedef enum sylvite_integral_type {
    SYLVITE_INTEGRAL_TYPE_AUTO = 0,
    SYLVITE_INTEGRAL_TYPE_I32 = 1,
    SYLVITE_INTEGRAL_TYPE_I64 = 2,
    SYLVITE_INTEGRAL_TYPE_F32 = 3,
    SYLVITE_INTEGRAL_TYPE_F64 = 4
} sylvite_integral_type;

/* The sum of everything above and to the left of each point. y[i, j] is the sum of x[:i, :j] in
 * each channel, so the result has one more row and column, and the first of each is zero. A size at
 * which an integer sum could overflow is refused. Differences of f32 totals are inexact on large
 * images: take box sums from an integer or f64 result. */
typedef struct sylvite_integral_image_args {
    size_t struct_size;
    /* The type of the sums. auto gives i32 for u8, i64 for u16, and keeps a float's; a wider one
     * may be asked for. Default: auto. A sylvite_integral_type. */
    int32_t type;
    /* Sums the squares: in i64 for integers, f64 for floats. Default: false. */
    int32_t squared;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_integral_image_args;

void sylvite_integral_image_args_init(sylvite_integral_image_args *args);
int sylvite_integral_image_shape(const DLTensor *x, const sylvite_integral_image_args *args, sylvite_shape *y);
int sylvite_integral_image(sylvite_context *context, const DLTensor *x, const sylvite_integral_image_args *args, DLTensor *y);

typedef enum sylvite_integral_compat {
    SYLVITE_INTEGRAL_COMPAT_NONE = 0,
    SYLVITE_INTEGRAL_COMPAT_CAFFE2 = 1
} sylvite_integral_compat;

/* The gradient of integral_image. dx[i, j] is the sum of dy[i+1:, j+1:]. */
typedef struct sylvite_integral_image_grad_args {
    size_t struct_size;
    /* caffe2 gives the sum of dy[:i+1, :j+1], which is what Caffe2 computes and is not the
     * gradient. Default: none. A sylvite_integral_compat. */
    int32_t compat;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_integral_image_grad_args;

void sylvite_integral_image_grad_args_init(sylvite_integral_image_grad_args *args);
int sylvite_integral_image_grad_shape(const DLTensor *dy, const sylvite_integral_image_grad_args *args, sylvite_shape *dx);
int sylvite_integral_image_grad(sylvite_context *context, const DLTensor *dy, const sylvite_integral_image_grad_args *args, DLTensor *dx);

/* Multiplies one box in each image by a value. A region counts from 1, includes both ends, and
 * lists channels, rows and columns in that order for both layouts. A start past its end on any axis
 * makes the box empty, and then its range is not checked. Other entries out of range, and
 * fractions, are refused; in a pipeline, or in a table on a device, they are clamped instead.
 * Integer results round and saturate. */
typedef struct sylvite_scale_sub_region_args {
    size_t struct_size;
    /* The factor. Required. */
    double value;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_scale_sub_region_args;

void sylvite_scale_sub_region_args_init(sylvite_scale_sub_region_args *args);
int sylvite_scale_sub_region_shape(const DLTensor *x, const DLTensor *regions, const sylvite_scale_sub_region_args *args, sylvite_shape *y);
int sylvite_scale_sub_region(sylvite_context *context, const DLTensor *x, const DLTensor *regions, const sylvite_scale_sub_region_args *args, DLTensor *y);

/* The gradient of scale_sub_region. Scales dy as the forward call scales x, and adds into when it
 * is given. `into` may be null. */
typedef struct sylvite_scale_sub_region_grad_args {
    size_t struct_size;
    /* The factor. Required. */
    double value;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_scale_sub_region_grad_args;

void sylvite_scale_sub_region_grad_args_init(sylvite_scale_sub_region_grad_args *args);
int sylvite_scale_sub_region_grad_shape(const DLTensor *dy, const DLTensor *regions, const DLTensor *into, const sylvite_scale_sub_region_grad_args *args, sylvite_shape *dx);
int sylvite_scale_sub_region_grad(sylvite_context *context, const DLTensor *dy, const DLTensor *regions, const DLTensor *into, const sylvite_scale_sub_region_grad_args *args, DLTensor *dx);

/* Interleaves groups of images into larger ones, and crops them. With block=[bh, bw] and N output
 * images, input image (i * bw + j) * N + n supplies pixels [i::bh, j::bw] of output image n. Crops
 * may leave nothing. Its gradient is space_to_batch, with the crops as pads. */
typedef struct sylvite_batch_to_space_args {
    size_t struct_size;
    /* [height, width]. With one entry it has a width of 1, and rank 3 is read as [n, h, c].
     * Required. */
    int32_t block[2];
    /* [top, bottom, left, right], or [top, bottom] for a block of one entry. Default: [0, 0, 0, 0].
     * */
    int32_t crops[4];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_batch_to_space_args;

void sylvite_batch_to_space_args_init(sylvite_batch_to_space_args *args);
int sylvite_batch_to_space_shape(const DLTensor *x, const sylvite_batch_to_space_args *args, sylvite_shape *y);
int sylvite_batch_to_space(sylvite_context *context, const DLTensor *x, const sylvite_batch_to_space_args *args, DLTensor *y);

/* Pads images with zeros and deals their pixels out into smaller ones. It undoes batch_to_space,
 * which is its gradient. The block must divide the padded size. */
typedef struct sylvite_space_to_batch_args {
    size_t struct_size;
    /* [height, width]. With one entry it has a width of 1, and rank 3 is read as [n, h, c].
     * Required. */
    int32_t block[2];
    /* [top, bottom, left, right], or [top, bottom] for a block of one entry. Default: [0, 0, 0, 0].
     * */
    int32_t pads[4];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_space_to_batch_args;

void sylvite_space_to_batch_args_init(sylvite_space_to_batch_args *args);
int sylvite_space_to_batch_shape(const DLTensor *x, const sylvite_space_to_batch_args *args, sylvite_shape *y);
int sylvite_space_to_batch(sylvite_context *context, const DLTensor *x, const sylvite_space_to_batch_args *args, DLTensor *y);

/* Pads so that a window of the given size keeps the image's size. Adds floor((k - 1) / 2) before
 * and floor(k / 2) after on each axis. */
typedef struct sylvite_pad_same_args {
    size_t struct_size;
    /* The window's [height, width]. Required. */
    int32_t kernel[2];
    /* The padding. An integer type refuses a literal that it cannot hold. Default: 0. */
    double value;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_pad_same_args;

void sylvite_pad_same_args_init(sylvite_pad_same_args *args);
int sylvite_pad_same_shape(const DLTensor *x, const sylvite_pad_same_args *args, sylvite_shape *y);
int sylvite_pad_same(sylvite_context *context, const DLTensor *x, const sylvite_pad_same_args *args, DLTensor *y);

/* The gradient of pad_same. Crops away what pad_same adds. */
typedef struct sylvite_pad_same_grad_args {
    size_t struct_size;
    /* The window's [height, width]. Required. */
    int32_t kernel[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_pad_same_grad_args;

void sylvite_pad_same_grad_args_init(sylvite_pad_same_grad_args *args);
int sylvite_pad_same_grad_shape(const DLTensor *dy, const sylvite_pad_same_grad_args *args, sylvite_shape *dx);
int sylvite_pad_same_grad(sylvite_context *context, const DLTensor *dy, const sylvite_pad_same_grad_args *args, DLTensor *dx);

typedef enum sylvite_padding {
    SYLVITE_PADDING_VALID = 0,
    SYLVITE_PADDING_SAME = 1,
    SYLVITE_PADDING_SAME_LOWER = 2,
    SYLVITE_PADDING_CENTERED = 3
} sylvite_padding;

/* The maximum of each window. Padding never wins and NaN always does. With span = (kernel - 1) *
 * dilation + 1, an axis has floor((size + before + after - span) / stride) + 1 windows. valid does
 * not pad. same pads just enough for ceil(size / stride) windows, with the odd pixel after
 * (TensorFlow, ONNX SAME_UPPER); same_lower puts it before. centered pads by span - 1 whatever the
 * stride, with the odd pixel after (AWS Neuron). A window that covers only padding is refused. */
typedef struct sylvite_max_pool_args {
    size_t struct_size;
    /* The window's [height, width]. Required. */
    int32_t kernel[2];
    /* The step between windows; kernel if left out. Optional. */
    int32_t stride[2];
    /* A rule, or [top, bottom, left, right] with each less than the span. Default: valid. A
     * sylvite_padding. */
    int32_t padding;
    int32_t padding_list[4];
    /* Rounds the size up, but drops a last window that starts in the padding. Default: false. */
    int32_t ceil_mode;
    /* The step between a window's taps. Default: [1, 1]. */
    int32_t dilation[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_max_pool_args;

void sylvite_max_pool_args_init(sylvite_max_pool_args *args);
int sylvite_max_pool_shape(const DLTensor *x, const sylvite_max_pool_args *args, sylvite_shape *y);
int sylvite_max_pool(sylvite_context *context, const DLTensor *x, const sylvite_max_pool_args *args, DLTensor *y);

/* The gradient of max_pool. Each window's gradient goes to its first maximum in row-major order, or
 * to its last NaN. */
typedef struct sylvite_max_pool_grad_args {
    size_t struct_size;
    /* The window's [height, width]. Required. */
    int32_t kernel[2];
    /* The step between windows; kernel if left out. Optional. */
    int32_t stride[2];
    /* A rule, or [top, bottom, left, right] with each less than the span. Default: valid. A
     * sylvite_padding. */
    int32_t padding;
    int32_t padding_list[4];
    /* Rounds the size up, but drops a last window that starts in the padding. Default: false. */
    int32_t ceil_mode;
    /* The step between a window's taps. Default: [1, 1]. */
    int32_t dilation[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_max_pool_grad_args;

void sylvite_max_pool_grad_args_init(sylvite_max_pool_grad_args *args);
int sylvite_max_pool_grad_shape(const DLTensor *x, const DLTensor *dy, const sylvite_max_pool_grad_args *args, sylvite_shape *dx);
int sylvite_max_pool_grad(sylvite_context *context, const DLTensor *x, const DLTensor *dy, const sylvite_max_pool_grad_args *args, DLTensor *dx);

/* The mean of each window. Sizes and padding rules are those of max_pool. An infinity in x is data,
 * and is counted. */
typedef struct sylvite_avg_pool_args {
    size_t struct_size;
    /* The window's [height, width]. Required. */
    int32_t kernel[2];
    /* The step between windows; kernel if left out. Optional. */
    int32_t stride[2];
    /* A rule, or [top, bottom, left, right] with each less than the span. Default: valid. A
     * sylvite_padding. */
    int32_t padding;
    int32_t padding_list[4];
    /* Rounds the size up, but drops a last window that starts in the padding. Default: false. */
    int32_t ceil_mode;
    /* Divides by the padding too, but not by ceil_mode's overhang. Default: false. */
    int32_t count_include_pad;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_avg_pool_args;

void sylvite_avg_pool_args_init(sylvite_avg_pool_args *args);
int sylvite_avg_pool_shape(const DLTensor *x, const sylvite_avg_pool_args *args, sylvite_shape *y);
int sylvite_avg_pool(sylvite_context *context, const DLTensor *x, const sylvite_avg_pool_args *args, DLTensor *y);

/* The gradient of avg_pool. Reads only the shape of x. */
typedef struct sylvite_avg_pool_grad_args {
    size_t struct_size;
    /* The window's [height, width]. Required. */
    int32_t kernel[2];
    /* The step between windows; kernel if left out. Optional. */
    int32_t stride[2];
    /* A rule, or [top, bottom, left, right] with each less than the span. Default: valid. A
     * sylvite_padding. */
    int32_t padding;
    int32_t padding_list[4];
    /* Rounds the size up, but drops a last window that starts in the padding. Default: false. */
    int32_t ceil_mode;
    /* Divides by the padding too, but not by ceil_mode's overhang. Default: false. */
    int32_t count_include_pad;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_avg_pool_grad_args;

void sylvite_avg_pool_grad_args_init(sylvite_avg_pool_grad_args *args);
int sylvite_avg_pool_grad_shape(const DLTensor *x, const DLTensor *dy, const sylvite_avg_pool_grad_args *args, sylvite_shape *dx);
int sylvite_avg_pool_grad(sylvite_context *context, const DLTensor *x, const DLTensor *dy, const sylvite_avg_pool_grad_args *args, DLTensor *dx);

typedef enum sylvite_convert_type {
    SYLVITE_CONVERT_TYPE_U8 = 0,
    SYLVITE_CONVERT_TYPE_U16 = 1,
    SYLVITE_CONVERT_TYPE_I32 = 2,
    SYLVITE_CONVERT_TYPE_F32 = 3,
    SYLVITE_CONVERT_TYPE_F64 = 4
} sylvite_convert_type;

/* Changes the type of the elements. Integer results round to nearest with ties to even, saturate,
 * and take NaN to 0. In a chain u8, u16, i32, f32 and f64 are short for this with rescale=false. */
typedef struct sylvite_convert_args {
    size_t struct_size;
    /* The new type. Required. A sylvite_convert_type. */
    int32_t type;
    /* Takes white to white: 1 in a float, and the largest value of an integer type. With false,
     * values are kept. Default: true. */
    int32_t rescale;
} sylvite_convert_args;

void sylvite_convert_args_init(sylvite_convert_args *args);
int sylvite_convert_shape(const DLTensor *x, const sylvite_convert_args *args, sylvite_shape *y);
int sylvite_convert(sylvite_context *context, const DLTensor *x, const sylvite_convert_args *args, DLTensor *y);

/* Subtracts a mean from each channel, and divides by a standard deviation. With its default, this
 * is torchvision's ToTensor scaling followed by Normalize. */
typedef struct sylvite_normalize_args {
    size_t struct_size;
    /* One number, or one for each channel. Default: [0]. */
    const double *mean;
    int32_t mean_count;
    /* Likewise. Default: [1]. */
    const double *std;
    int32_t std_count;
    /* First divides integers by white, so that they run from 0 to 1. Default: true. */
    int32_t rescale;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_normalize_args;

void sylvite_normalize_args_init(sylvite_normalize_args *args);
int sylvite_normalize_shape(const DLTensor *x, const sylvite_normalize_args *args, sylvite_shape *y);
int sylvite_normalize(sylvite_context *context, const DLTensor *x, const sylvite_normalize_args *args, DLTensor *y);

/* The brightness of each pixel, as one channel. 0.299 R + 0.587 G + 0.114 B (BT.601). Grey passes
 * through, and alpha is dropped. */
typedef struct sylvite_gray_args {
    size_t struct_size;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_gray_args;

void sylvite_gray_args_init(sylvite_gray_args *args);
int sylvite_gray_shape(const DLTensor *x, const sylvite_gray_args *args, sylvite_shape *y);
int sylvite_gray(sylvite_context *context, const DLTensor *x, const sylvite_gray_args *args, DLTensor *y);

/* The negative: white less each sample. White is an integer type's largest value, and 1 for floats.
 * */
typedef struct sylvite_invert_args {
    size_t struct_size;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_invert_args;

void sylvite_invert_args_init(sylvite_invert_args *args);
int sylvite_invert_shape(const DLTensor *x, const sylvite_invert_args *args, sylvite_shape *y);
int sylvite_invert(sylvite_context *context, const DLTensor *x, const sylvite_invert_args *args, DLTensor *y);

/* Brightens or darkens the middle tones. white * (x / white) ^ (1 / gamma), mirrored for negative
 * values. For a gamma above 1, the slope at 0 is infinite. */
typedef struct sylvite_gamma_args {
    size_t struct_size;
    /* Above 1 brightens the middle tones. Required. */
    double gamma;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_gamma_args;

void sylvite_gamma_args_init(sylvite_gamma_args *args);
int sylvite_gamma_shape(const DLTensor *x, const sylvite_gamma_args *args, sylvite_shape *y);
int sylvite_gamma(sylvite_context *context, const DLTensor *x, const sylvite_gamma_args *args, DLTensor *y);

/* Stretches a range of samples over the whole range. Samples are clipped to the range from black to
 * white, which becomes 0 to 1. That is raised to 1 / gamma, and spread from output_black to
 * output_white. All four are in the image's own units: up to 255 for u8. In a pipeline, a sample
 * that is clipped has no slope, but one that equals black or white has. */
typedef struct sylvite_levels_args {
    size_t struct_size;
    /* The sample that becomes black. Default: 0. */
    double black;
    /* The one that becomes white; the type's if left out. Optional. */
    double white;
    /* Above 1 brightens the middle tones. Default: 1. */
    double gamma;
    /* The darkest result. Default: 0. */
    double output_black;
    /* The brightest; the type's white if left out. Optional. */
    double output_white;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_levels_args;

void sylvite_levels_args_init(sylvite_levels_args *args);
int sylvite_levels_shape(const DLTensor *x, const sylvite_levels_args *args, sylvite_shape *y);
int sylvite_levels(sylvite_context *context, const DLTensor *x, const sylvite_levels_args *args, DLTensor *y);

/* Decodes sRGB samples to amounts of light. The curve is that of IEC 61966-2-1, mirrored for
 * negative values. Integers count as fractions of white, and the result runs from 0 to 1. */
typedef struct sylvite_srgb_to_linear_args {
    size_t struct_size;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_srgb_to_linear_args;

void sylvite_srgb_to_linear_args_init(sylvite_srgb_to_linear_args *args);
int sylvite_srgb_to_linear_shape(const DLTensor *x, const sylvite_srgb_to_linear_args *args, sylvite_shape *y);
int sylvite_srgb_to_linear(sylvite_context *context, const DLTensor *x, const sylvite_srgb_to_linear_args *args, DLTensor *y);

/* Encodes amounts of light as sRGB samples. The curve is that of IEC 61966-2-1, mirrored for
 * negative values. Integers count as fractions of white, and the result runs from 0 to 1. */
typedef struct sylvite_linear_to_srgb_args {
    size_t struct_size;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_linear_to_srgb_args;

void sylvite_linear_to_srgb_args_init(sylvite_linear_to_srgb_args *args);
int sylvite_linear_to_srgb_shape(const DLTensor *x, const sylvite_linear_to_srgb_args *args, sylvite_shape *y);
int sylvite_linear_to_srgb(sylvite_context *context, const DLTensor *x, const sylvite_linear_to_srgb_args *args, DLTensor *y);

/* Histogram equalisation. Each channel of each image is treated alone, as OpenCV's equalizeHist
 * treats one: its darkest sample becomes 0, and a uniform channel is unchanged. Floats may have any
 * range, and come out from 0 to 1. They are ranked in steps of at most 1/32767 of the range of the
 * channel's finite samples. Others are not counted: +infinity becomes 1, and NaN and -infinity 0.
 * */
typedef struct sylvite_equalize_args {
    size_t struct_size;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_equalize_args;

void sylvite_equalize_args_init(sylvite_equalize_args *args);
int sylvite_equalize_shape(const DLTensor *x, const sylvite_equalize_args *args, sylvite_shape *y);
int sylvite_equalize(sylvite_context *context, const DLTensor *x, const sylvite_equalize_args *args, DLTensor *y);

typedef enum sylvite_threshold_method {
    SYLVITE_THRESHOLD_METHOD_FIXED = 0,
    SYLVITE_THRESHOLD_METHOD_OTSU = 1
} sylvite_threshold_method;

/* White where a sample exceeds a value, and 0 elsewhere. Otsu's method finds the value for each
 * channel of each image, and takes 0 for a uniform one. Floats may have any range: the finite ones
 * are counted in 65536 equal bins that span them. Put gray first for a colour scan. */
typedef struct sylvite_threshold_args {
    size_t struct_size;
    /* In the image's own units; half of white if left out. Optional. */
    double value;
    /* Where the value comes from. Default: fixed. A sylvite_threshold_method. */
    int32_t method;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_threshold_args;

void sylvite_threshold_args_init(sylvite_threshold_args *args);
int sylvite_threshold_shape(const DLTensor *x, const sylvite_threshold_args *args, sylvite_shape *y);
int sylvite_threshold(sylvite_context *context, const DLTensor *x, const sylvite_threshold_args *args, DLTensor *y);

typedef enum sylvite_yuv_matrix {
    SYLVITE_YUV_MATRIX_BT601 = 0,
    SYLVITE_YUV_MATRIX_BT709 = 1
} sylvite_yuv_matrix;

typedef enum sylvite_yuv_range {
    SYLVITE_YUV_RANGE_LIMITED = 0,
    SYLVITE_YUV_RANGE_FULL = 1
} sylvite_yuv_range;

/* Converts a video frame with interleaved half-size chroma to RGB. Each chroma sample serves its 2
 * x 2 pixels, and limited luma below 16 counts as 16, as in OpenCV. `uv` may be null. */
typedef struct sylvite_nv12_to_rgb_args {
    size_t struct_size;
    /* bt601 for SD video and JPEG, and bt709 for HD. Default: bt601. A sylvite_yuv_matrix. */
    int32_t matrix;
    /* Luma from 16 to 235, or from 0 to 255. Default: limited. A sylvite_yuv_range. */
    int32_t range;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_nv12_to_rgb_args;

void sylvite_nv12_to_rgb_args_init(sylvite_nv12_to_rgb_args *args);
int sylvite_nv12_to_rgb_shape(const DLTensor *y, const DLTensor *uv, const sylvite_nv12_to_rgb_args *args, sylvite_shape *rgb);
int sylvite_nv12_to_rgb(sylvite_context *context, const DLTensor *y, const DLTensor *uv, const sylvite_nv12_to_rgb_args *args, DLTensor *rgb);

/* Converts a video frame with two half-size chroma planes to RGB. The arithmetic is that of
 * nv12_to_rgb. `u` may be null. `v` may be null. */
typedef struct sylvite_i420_to_rgb_args {
    size_t struct_size;
    /* bt601 for SD video and JPEG, and bt709 for HD. Default: bt601. A sylvite_yuv_matrix. */
    int32_t matrix;
    /* Luma from 16 to 235, or from 0 to 255. Default: limited. A sylvite_yuv_range. */
    int32_t range;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_i420_to_rgb_args;

void sylvite_i420_to_rgb_args_init(sylvite_i420_to_rgb_args *args);
int sylvite_i420_to_rgb_shape(const DLTensor *y, const DLTensor *u, const DLTensor *v, const sylvite_i420_to_rgb_args *args, sylvite_shape *rgb);
int sylvite_i420_to_rgb(sylvite_context *context, const DLTensor *y, const DLTensor *u, const DLTensor *v, const sylvite_i420_to_rgb_args *args, DLTensor *rgb);

typedef enum sylvite_anchor {
    SYLVITE_ANCHOR_TOP_LEFT = 0,
    SYLVITE_ANCHOR_CENTER = 1
} sylvite_anchor;

/* A rectangle of each image. Give its size, or what to remove from the far sides. A rectangle that
 * is empty or leaves the image is refused. */
typedef struct sylvite_crop_args {
    size_t struct_size;
    /* The first row kept, from 0. Default: 0. */
    int32_t top;
    /* The first column kept, from 0. Default: 0. */
    int32_t left;
    /* How many rows are kept. Optional. */
    int32_t height;
    /* How many columns are kept. Optional. */
    int32_t width;
    /* Rows removed at the bottom, when height is left out. Default: 0. */
    int32_t bottom;
    /* Columns removed at the right, when width is left out. Default: 0. */
    int32_t right;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
    /* In place of height and width: [height, width]. Optional. */
    int32_t size[2];
    /* With center, top and left are half of what is removed, with ties to even, as in torchvision's
     * center_crop. Default: top_left. A sylvite_anchor. */
    int32_t at;
} sylvite_crop_args;

void sylvite_crop_args_init(sylvite_crop_args *args);
void sylvite_crop_args_init_2(sylvite_crop_args *args);
/* The earlier names serve programs that were built with a shorter struct. */
#define sylvite_crop_args_init sylvite_crop_args_init_2
int sylvite_crop_shape(const DLTensor *x, const sylvite_crop_args *args, sylvite_shape *y);
int sylvite_crop(sylvite_context *context, const DLTensor *x, const sylvite_crop_args *args, DLTensor *y);

typedef enum sylvite_border {
    SYLVITE_BORDER_CONSTANT = 0,
    SYLVITE_BORDER_REPLICATE = 1,
    SYLVITE_BORDER_REFLECT = 2,
    SYLVITE_BORDER_WRAP = 3
} sylvite_border;

/* Adds rows and columns around an image. The borders are NumPy's constant, edge, reflect and wrap.
 * Padding may be wider than the image. */
typedef struct sylvite_pad_args {
    size_t struct_size;
    /* [top, bottom, left, right]. Required. */
    int32_t pads[4];
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: constant. A sylvite_border. */
    int32_t border;
    /* The padding. An integer type refuses a literal that it cannot hold. Default: 0. */
    double value;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_pad_args;

void sylvite_pad_args_init(sylvite_pad_args *args);
int sylvite_pad_shape(const DLTensor *x, const sylvite_pad_args *args, sylvite_shape *y);
int sylvite_pad(sylvite_context *context, const DLTensor *x, const sylvite_pad_args *args, DLTensor *y);

typedef enum sylvite_resize_method {
    SYLVITE_RESIZE_METHOD_BILINEAR = 0,
    SYLVITE_RESIZE_METHOD_NEAREST = 1,
    SYLVITE_RESIZE_METHOD_BICUBIC = 2,
    SYLVITE_RESIZE_METHOD_LANCZOS = 3,
    SYLVITE_RESIZE_METHOD_AREA = 4,
    SYLVITE_RESIZE_METHOD_NEAREST_FLOOR = 5
} sylvite_resize_method;

/* Resamples to another size. Pixel centres are at halves, and the two images' edges coincide. With
 * antialias, the filter is cut off at the edge and renormalised, bicubic has a = -0.5 and Lanczos 3
 * lobes: this is Pillow, and PyTorch with antialias=True. Without it, the edge is replicated, a =
 * -0.75 and Lanczos has 4 lobes: this is OpenCV, and PyTorch's default. nearest is PyTorch's
 * nearest-exact. nearest_floor is OpenCV's INTER_NEAREST, which aligns corners and not centres:
 * pixel i copies pixel floor(i * (1 / s)) in f64, where s is scale if that is given and changes the
 * size, and otherwise the ratio of the sizes. area weighs pixels by overlap, as OpenCV's INTER_AREA
 * does. Integer results are rounded once, at the end. A sample of zero weight is left out, even if
 * it is NaN. */
typedef struct sylvite_resize_args {
    size_t struct_size;
    /* The result's [height, width]. Optional. */
    int32_t size[2];
    /* In place of size: one factor, or [height, width]. Sizes round to nearest, with ties to even,
     * and to at least 1. Optional. */
    const double *scale;
    int32_t scale_count;
    /* The filter. Default: bilinear. A sylvite_resize_method. */
    int32_t method;
    /* Widens the filter when shrinking. Default: true. */
    int32_t antialias;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
    /* The last of 2 or 4 channels is alpha, and weights the colour, so that what is transparent
     * does not tint its neighbours. Colour is not premultiplied, before or after. It has no
     * gradient. Default: false. */
    int32_t alpha;
    /* In place of size: the result's shorter side. The longer keeps the proportions and rounds
     * down, as in torchvision. Optional. */
    int32_t shorter;
    /* In place of size: a box, [height, width]. The result is the largest within it that keeps the
     * proportions, rounded as for scale. Optional. */
    int32_t fit[2];
    /* If false, an image that shorter or fit would enlarge keeps its size. Default: true. */
    int32_t enlarge;
} sylvite_resize_args;

void sylvite_resize_args_init(sylvite_resize_args *args);
void sylvite_resize_args_init_2(sylvite_resize_args *args);
/* The earlier names serve programs that were built with a shorter struct. */
#define sylvite_resize_args_init sylvite_resize_args_init_2
int sylvite_resize_shape(const DLTensor *x, const sylvite_resize_args *args, sylvite_shape *y);
int sylvite_resize(sylvite_context *context, const DLTensor *x, const sylvite_resize_args *args, DLTensor *y);

/* Resizes to fit a size without distortion, and pads the rest. The picture is centred, with an odd
 * row or column of padding after it. Its shorter side rounds to nearest, with ties to even. The
 * filters are resize's. */
typedef struct sylvite_letterbox_args {
    size_t struct_size;
    /* The result's [height, width]. Required. */
    int32_t size[2];
    /* The padding. An integer type refuses a literal that it cannot hold. Default: 0. */
    double value;
    /* The filter. Default: bilinear. A sylvite_resize_method. */
    int32_t method;
    /* Widens the filter when shrinking. Default: true. */
    int32_t antialias;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
    /* The last of 2 or 4 channels is alpha, and weights the colour, so that what is transparent
     * does not tint its neighbours. Colour is not premultiplied, before or after. It has no
     * gradient. Default: false. */
    int32_t alpha;
} sylvite_letterbox_args;

void sylvite_letterbox_args_init(sylvite_letterbox_args *args);
int sylvite_letterbox_shape(const DLTensor *x, const sylvite_letterbox_args *args, sylvite_shape *y);
int sylvite_letterbox(sylvite_context *context, const DLTensor *x, const sylvite_letterbox_args *args, DLTensor *y);

typedef enum sylvite_flip_axis {
    SYLVITE_FLIP_AXIS_HORIZONTAL = 0,
    SYLVITE_FLIP_AXIS_VERTICAL = 1,
    SYLVITE_FLIP_AXIS_BOTH = 2
} sylvite_flip_axis;

/* The mirror image. A horizontal flip swaps left and right. */
typedef struct sylvite_flip_args {
    size_t struct_size;
    /* The direction that is reversed. Default: horizontal. A sylvite_flip_axis. */
    int32_t axis;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_flip_args;

void sylvite_flip_args_init(sylvite_flip_args *args);
int sylvite_flip_shape(const DLTensor *x, const sylvite_flip_args *args, sylvite_shape *y);
int sylvite_flip(sylvite_context *context, const DLTensor *x, const sylvite_flip_args *args, DLTensor *y);

/* Rotates by quarter turns. Positive turns are anticlockwise, as in NumPy's rot90. For other
 * angles, see warp_affine. */
typedef struct sylvite_rotate_args {
    size_t struct_size;
    /* Of 90 degrees each. Default: 1. */
    int32_t turns;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_rotate_args;

void sylvite_rotate_args_init(sylvite_rotate_args *args);
int sylvite_rotate_shape(const DLTensor *x, const sylvite_rotate_args *args, sylvite_shape *y);
int sylvite_rotate(sylvite_context *context, const DLTensor *x, const sylvite_rotate_args *args, DLTensor *y);

typedef enum sylvite_warp_method {
    SYLVITE_WARP_METHOD_BILINEAR = 0,
    SYLVITE_WARP_METHOD_NEAREST = 1
} sylvite_warp_method;

/* Rotates, scales, shears and shifts. Pixel centres are at whole coordinates, as in OpenCV. There
 * is no antialiasing, so resize first to shrink by much. In a pipeline, the gradient for x is
 * summed as warp_grad sums it. */
typedef struct sylvite_warp_affine_args {
    size_t struct_size;
    /* [[a, b, c], [d, e, f]] takes column u and row v of x to (a u + b v + c, d u + e v + f).
     * Required. */
    const double *matrix;
    int32_t matrix_rows, matrix_columns;
    /* The result's [height, width]; x's if left out. Optional. */
    int32_t size[2];
    /* The matrix goes from the result to x. Default: false. */
    int32_t inverse;
    /* How a position between pixels is read. Default: bilinear. A sylvite_warp_method. */
    int32_t method;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: constant. A sylvite_border. */
    int32_t border;
    /* The padding. An integer type refuses a literal that it cannot hold. Default: 0. */
    double value;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_warp_affine_args;

void sylvite_warp_affine_args_init(sylvite_warp_affine_args *args);
int sylvite_warp_affine_shape(const DLTensor *x, const sylvite_warp_affine_args *args, sylvite_shape *y);
int sylvite_warp_affine(sylvite_context *context, const DLTensor *x, const sylvite_warp_affine_args *args, DLTensor *y);

/* Changes the point of view on a plane. Pixel centres are at whole coordinates, as in OpenCV. There
 * is no antialiasing, so resize first to shrink by much. In a pipeline, the gradient for x is
 * summed as warp_grad sums it. */
typedef struct sylvite_warp_perspective_args {
    size_t struct_size;
    /* The 3 x 3 homography that takes (column, row, 1) of x to the result. Required. */
    const double *matrix;
    int32_t matrix_rows, matrix_columns;
    /* The result's [height, width]; x's if left out. Optional. */
    int32_t size[2];
    /* The matrix goes from the result to x. Default: false. */
    int32_t inverse;
    /* How a position between pixels is read. Default: bilinear. A sylvite_warp_method. */
    int32_t method;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: constant. A sylvite_border. */
    int32_t border;
    /* The padding. An integer type refuses a literal that it cannot hold. Default: 0. */
    double value;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_warp_perspective_args;

void sylvite_warp_perspective_args_init(sylvite_warp_perspective_args *args);
int sylvite_warp_perspective_shape(const DLTensor *x, const sylvite_warp_perspective_args *args, sylvite_shape *y);
int sylvite_warp_perspective(sylvite_context *context, const DLTensor *x, const sylvite_warp_perspective_args *args, DLTensor *y);

/* Reads each pixel from where a flow field points. The result at p is x at p + flow(p), read
 * bilinearly, so warp(b, flow(a, b)) looks like a. Motion that is NaN points far outside the image.
 * */
typedef struct sylvite_warp_args {
    size_t struct_size;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: constant. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_warp_args;

void sylvite_warp_args_init(sylvite_warp_args *args);
int sylvite_warp_shape(const DLTensor *x, const DLTensor *flow, const sylvite_warp_args *args, sylvite_shape *y);
int sylvite_warp(sylvite_context *context, const DLTensor *x, const DLTensor *flow, const sylvite_warp_args *args, DLTensor *y);

/* The gradients of warp. dx is summed in a fixed order on a CPU. On a GPU it is summed in fixed
 * point, which gives the same bits in any order. */
typedef struct sylvite_warp_grad_args {
    size_t struct_size;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: constant. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_warp_grad_args;

void sylvite_warp_grad_args_init(sylvite_warp_grad_args *args);
int sylvite_warp_grad_shape(const DLTensor *x, const DLTensor *flow, const DLTensor *dy, const sylvite_warp_grad_args *args, sylvite_shape *dx, sylvite_shape *dflow);
int sylvite_warp_grad(sylvite_context *context, const DLTensor *x, const DLTensor *flow, const DLTensor *dy, const sylvite_warp_grad_args *args, DLTensor *dx, DLTensor *dflow);

/* The mean of the square around each pixel. Each channel is filtered alone. Integer results are
 * exact, rounded to nearest. */
typedef struct sylvite_box_blur_args {
    size_t struct_size;
    /* The window's side is 2 * radius + 1. Required. */
    int32_t radius;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: reflect. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
    /* The last of 2 or 4 channels is alpha, and weights the colour, so that what is transparent
     * does not tint its neighbours. Colour is not premultiplied, before or after. It has no
     * gradient. Default: false. */
    int32_t alpha;
} sylvite_box_blur_args;

void sylvite_box_blur_args_init(sylvite_box_blur_args *args);
int sylvite_box_blur_shape(const DLTensor *x, const sylvite_box_blur_args *args, sylvite_shape *y);
int sylvite_box_blur(sylvite_context *context, const DLTensor *x, const sylvite_box_blur_args *args, DLTensor *y);

/* Blurs with a Gaussian. The weights are sampled over a window of 2 * radius + 1 and sum to 1, as
 * in OpenCV and SciPy. Integer results are rounded once, at the end. */
typedef struct sylvite_gaussian_blur_args {
    size_t struct_size;
    /* The standard deviation, in pixels. Required. */
    double sigma;
    /* ceil(3 * sigma) if left out. Optional. */
    int32_t radius;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: reflect. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
    /* The last of 2 or 4 channels is alpha, and weights the colour, so that what is transparent
     * does not tint its neighbours. Colour is not premultiplied, before or after. It has no
     * gradient. Default: false. */
    int32_t alpha;
} sylvite_gaussian_blur_args;

void sylvite_gaussian_blur_args_init(sylvite_gaussian_blur_args *args);
int sylvite_gaussian_blur_shape(const DLTensor *x, const sylvite_gaussian_blur_args *args, sylvite_shape *y);
int sylvite_gaussian_blur(sylvite_context *context, const DLTensor *x, const sylvite_gaussian_blur_args *args, DLTensor *y);

/* Sharpens, by adding back what a blur takes away. x + amount * (x - gaussian_blur(x)). Integer
 * results are rounded once, at the end. */
typedef struct sylvite_unsharp_args {
    size_t struct_size;
    /* The standard deviation, in pixels. Default: 1. */
    double sigma;
    /* The strength. Default: 1. */
    double amount;
    /* ceil(3 * sigma) if left out. Optional. */
    int32_t radius;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: reflect. A sylvite_border. */
    int32_t border;
    /* The last channel is alpha, and is left as it is. Default: false. */
    int32_t alpha;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_unsharp_args;

void sylvite_unsharp_args_init(sylvite_unsharp_args *args);
int sylvite_unsharp_shape(const DLTensor *x, const sylvite_unsharp_args *args, sylvite_shape *y);
int sylvite_unsharp(sylvite_context *context, const DLTensor *x, const sylvite_unsharp_args *args, DLTensor *y);

/* Filters each channel with the given weights. Give a 2-D kernel, or the row and column of a
 * separable one. The centre of k weights is entry floor(k / 2), from 0. Integer results round and
 * saturate, so cast to f32 first to keep negative values. A sample of zero weight is left out, even
 * if it is NaN. */
typedef struct sylvite_convolve_args {
    size_t struct_size;
    /* The weights, as in [[0, 1, 0], [1, -4, 1], [0, 1, 0]]. Optional. */
    const double *kernel;
    int32_t kernel_rows, kernel_columns;
    /* The weights along each row. Optional. */
    const double *row;
    int32_t row_count;
    /* The weights down each column. Optional. */
    const double *column;
    int32_t column_count;
    /* True convolution, as in SciPy. With false it correlates, as OpenCV's filter2D and PyTorch's
     * conv2d do. Default: true. */
    int32_t flip;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: reflect. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_convolve_args;

void sylvite_convolve_args_init(sylvite_convolve_args *args);
int sylvite_convolve_shape(const DLTensor *x, const sylvite_convolve_args *args, sylvite_shape *y);
int sylvite_convolve(sylvite_context *context, const DLTensor *x, const sylvite_convolve_args *args, DLTensor *y);

/* The median of the square around each pixel. Each channel is filtered alone, and NaN counts as the
 * greatest value. On a CPU, the time for bytes hardly grows past a radius of 5, and that for other
 * types grows with the radius. On a GPU it grows with the window's area. */
typedef struct sylvite_median_args {
    size_t struct_size;
    /* The window's side is 2 * radius + 1. Default: 1. */
    int32_t radius;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: replicate. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_median_args;

void sylvite_median_args_init(sylvite_median_args *args);
int sylvite_median_shape(const DLTensor *x, const sylvite_median_args *args, sylvite_shape *y);
int sylvite_median(sylvite_context *context, const DLTensor *x, const sylvite_median_args *args, DLTensor *y);

/* Smooths without crossing edges. A mean over a disc, weighted by Gaussians of distance and of
 * difference in colour. The difference is summed over the channels, as in OpenCV's bilateralFilter.
 * */
typedef struct sylvite_bilateral_args {
    size_t struct_size;
    /* In pixels. Default: 3. */
    double sigma_space;
    /* In the image's own units; a tenth of white if left out. Optional. */
    double sigma_color;
    /* Of the disc; 1.5 * sigma_space, rounded, if left out. Optional. */
    int32_t radius;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: reflect. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_bilateral_args;

void sylvite_bilateral_args_init(sylvite_bilateral_args *args);
int sylvite_bilateral_shape(const DLTensor *x, const sylvite_bilateral_args *args, sylvite_shape *y);
int sylvite_bilateral(sylvite_context *context, const DLTensor *x, const sylvite_bilateral_args *args, DLTensor *y);

/* Smooths, and keeps the edges that a guide has. The filter of He, Sun and Tang: in each window x
 * is fitted as a * guide + b, and a and b are averaged. Each channel has its own fit, and the
 * border is reflected. In a pipeline, both x and the guide have gradients. `guide` may be null. */
typedef struct sylvite_guided_filter_args {
    size_t struct_size;
    /* The window's side is 2 * radius + 1. Default: 4. */
    int32_t radius;
    /* Variance below this is smoothed away. White counts as 1. Default: 0.01. */
    double epsilon;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_guided_filter_args;

void sylvite_guided_filter_args_init(sylvite_guided_filter_args *args);
int sylvite_guided_filter_shape(const DLTensor *x, const DLTensor *guide, const sylvite_guided_filter_args *args, sylvite_shape *y);
int sylvite_guided_filter(sylvite_context *context, const DLTensor *x, const DLTensor *guide, const sylvite_guided_filter_args *args, DLTensor *y);

/* The least sample in the rectangle around each pixel. What lies outside the image is ignored, and
 * NaN spreads. In a pipeline, each window's gradient goes to its first extreme in row-major order,
 * or to its last NaN. */
typedef struct sylvite_erode_args {
    size_t struct_size;
    /* The rectangle's side is 2 * radius + 1: one number, or [down, across]. Default: [1, 1]. */
    int32_t radius[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_erode_args;

void sylvite_erode_args_init(sylvite_erode_args *args);
int sylvite_erode_shape(const DLTensor *x, const sylvite_erode_args *args, sylvite_shape *y);
int sylvite_erode(sylvite_context *context, const DLTensor *x, const sylvite_erode_args *args, DLTensor *y);

/* The greatest sample in the rectangle around each pixel. What lies outside the image is ignored,
 * and NaN spreads. In a pipeline, each window's gradient goes to its first extreme in row-major
 * order, or to its last NaN. */
typedef struct sylvite_dilate_args {
    size_t struct_size;
    /* The rectangle's side is 2 * radius + 1: one number, or [down, across]. Default: [1, 1]. */
    int32_t radius[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_dilate_args;

void sylvite_dilate_args_init(sylvite_dilate_args *args);
int sylvite_dilate_shape(const DLTensor *x, const sylvite_dilate_args *args, sylvite_shape *y);
int sylvite_dilate(sylvite_context *context, const DLTensor *x, const sylvite_dilate_args *args, DLTensor *y);

/* Removes bright specks: erode, and then dilate. What lies outside the image is ignored, and NaN
 * spreads. In a pipeline, each window's gradient goes to its first extreme in row-major order, or
 * to its last NaN. */
typedef struct sylvite_open_args {
    size_t struct_size;
    /* The rectangle's side is 2 * radius + 1: one number, or [down, across]. Default: [1, 1]. */
    int32_t radius[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_open_args;

void sylvite_open_args_init(sylvite_open_args *args);
int sylvite_open_shape(const DLTensor *x, const sylvite_open_args *args, sylvite_shape *y);
int sylvite_open(sylvite_context *context, const DLTensor *x, const sylvite_open_args *args, DLTensor *y);

/* Fills dark gaps: dilate, and then erode. What lies outside the image is ignored, and NaN spreads.
 * In a pipeline, each window's gradient goes to its first extreme in row-major order, or to its
 * last NaN. */
typedef struct sylvite_close_args {
    size_t struct_size;
    /* The rectangle's side is 2 * radius + 1: one number, or [down, across]. Default: [1, 1]. */
    int32_t radius[2];
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_close_args;

void sylvite_close_args_init(sylvite_close_args *args);
int sylvite_close_shape(const DLTensor *x, const sylvite_close_args *args, sylvite_shape *y);
int sylvite_close(sylvite_context *context, const DLTensor *x, const sylvite_close_args *args, DLTensor *y);

typedef enum sylvite_sobel_output {
    SYLVITE_SOBEL_OUTPUT_MAGNITUDE = 0,
    SYLVITE_SOBEL_OUTPUT_DX = 1,
    SYLVITE_SOBEL_OUTPUT_DY = 2
} sylvite_sobel_output;

/* The strength of edges, or a derivative, from the 3 x 3 Sobel filter. It is not scaled: a ramp of
 * 1 a pixel gives 8. */
typedef struct sylvite_sobel_args {
    size_t struct_size;
    /* The gradient's length, or its part to the right or downwards. Default: magnitude. A
     * sylvite_sobel_output. */
    int32_t output;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: reflect. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_sobel_args;

void sylvite_sobel_args_init(sylvite_sobel_args *args);
int sylvite_sobel_shape(const DLTensor *x, const sylvite_sobel_args *args, sylvite_shape *y);
int sylvite_sobel(sylvite_context *context, const DLTensor *x, const sylvite_sobel_args *args, DLTensor *y);

/* The sum of the second differences across and down. The four neighbours less four times the pixel,
 * as OpenCV's Laplacian with a ksize of 1. */
typedef struct sylvite_laplacian_args {
    size_t struct_size;
    /* Outside the image: a constant (zero for a filter), the edge pixel, a mirror that does not
     * repeat the edge pixel, or the far side. Default: reflect. A sylvite_border. */
    int32_t border;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_laplacian_args;

void sylvite_laplacian_args_init(sylvite_laplacian_args *args);
int sylvite_laplacian_shape(const DLTensor *x, const sylvite_laplacian_args *args, sylvite_shape *y);
int sylvite_laplacian(sylvite_context *context, const DLTensor *x, const sylvite_laplacian_args *args, DLTensor *y);

/* Harris's corner response. det(M) - k * trace(M)^2, where M sums products of Sobel derivatives
 * over a window. Scaling and border are those of OpenCV's cornerHarris with an aperture of 3:
 * integers count as fractions of white. Each channel is treated alone. */
typedef struct sylvite_harris_args {
    size_t struct_size;
    /* The window's side. Default: 3. */
    int32_t window;
    /* Higher values reject more edges. Default: 0.04. */
    double k;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_harris_args;

void sylvite_harris_args_init(sylvite_harris_args *args);
int sylvite_harris_shape(const DLTensor *x, const sylvite_harris_args *args, sylvite_shape *y);
int sylvite_harris(sylvite_context *context, const DLTensor *x, const sylvite_harris_args *args, DLTensor *y);

/* Canny's edges: thin lines where the gradient peaks. A pixel whose Sobel gradient peaks across the
 * edge and exceeds low is kept if a chain of such pixels, of any length, joins it to one that
 * exceeds high. The thresholds may come in either order. Each pixel takes the gradient of its
 * steepest channel. The result equals that of OpenCV's Canny, which does not blur either: put
 * gaussian_blur first for a noisy image. */
typedef struct sylvite_canny_args {
    size_t struct_size;
    /* The gradient that an edge must exceed to go on. Required. */
    double low;
    /* The gradient that an edge must exceed to start. Required. */
    double high;
    /* The side of Sobel's window: 3, 5 or 7. Default: 3. */
    int32_t aperture;
    /* The gradient's size is sqrt(dx^2 + dy^2), in place of |dx| + |dy|. Default: false. */
    int32_t l2_gradient;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_canny_args;

void sylvite_canny_args_init(sylvite_canny_args *args);
int sylvite_canny_shape(const DLTensor *x, const sylvite_canny_args *args, sylvite_shape *y);
int sylvite_canny(sylvite_context *context, const DLTensor *x, const sylvite_canny_args *args, DLTensor *y);

/* Sauvola's threshold: black text on white, however uneven the light. A sample becomes 255 where it
 * exceeds m * (1 + k * (s / R - 1)), and 0 elsewhere. m and s are the mean and standard deviation
 * of its window, reflected at the border, and R is half of white (floats run from 0 to 1). Each
 * channel is thresholded alone, so put gray first for a colour scan. */
typedef struct sylvite_adaptive_threshold_args {
    size_t struct_size;
    /* The window's side is 2 * radius + 1. Default: 12. */
    int32_t radius;
    /* Higher values give less black. Default: 0.2. */
    double k;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_adaptive_threshold_args;

void sylvite_adaptive_threshold_args_init(sylvite_adaptive_threshold_args *args);
int sylvite_adaptive_threshold_shape(const DLTensor *x, const sylvite_adaptive_threshold_args *args, sylvite_shape *y);
int sylvite_adaptive_threshold(sylvite_context *context, const DLTensor *x, const sylvite_adaptive_threshold_args *args, DLTensor *y);

/* How well a template matches at each place, by normalised correlation. Scores run from -1 to 1,
 * over all channels, and stand at the template's top left corner. Where the window or the template
 * is uniform the score is 0. A window with a sample that is not finite scores NaN. A CPU matches
 * large templates by Fourier transforms in f64, whose time hardly grows with the template, except
 * for windows a billion times fainter than a sample near them. For those, and on a GPU, the time
 * grows with the template's area. */
typedef struct sylvite_match_template_args {
    size_t struct_size;
    /* Subtracts each channel's mean first, as OpenCV's TM_CCOEFF_NORMED does. With false it is
     * TM_CCORR_NORMED. Default: true. */
    int32_t centered;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_match_template_args;

void sylvite_match_template_args_init(sylvite_match_template_args *args);
int sylvite_match_template_shape(const DLTensor *x, const DLTensor *pattern, const sylvite_match_template_args *args, sylvite_shape *y);
int sylvite_match_template(sylvite_context *context, const DLTensor *x, const DLTensor *pattern, const sylvite_match_template_args *args, DLTensor *y);

/* How far left each pixel of a stereo pair's left view lies in its right view. The views must be
 * rectified. Blocks of 9 x 9 are matched by their census codes, from each view to the other. Where
 * the two disagree, as behind an edge, the farther of the nearest sound matches in the row is
 * taken. */
typedef struct sylvite_disparity_args {
    size_t struct_size;
    /* The longest shift sought. Default: 64. */
    int32_t max_disparity;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_disparity_args;

void sylvite_disparity_args_init(sylvite_disparity_args *args);
int sylvite_disparity_shape(const DLTensor *left, const DLTensor *right, const sylvite_disparity_args *args, sylvite_shape *y);
int sylvite_disparity(sylvite_context *context, const DLTensor *left, const DLTensor *right, const sylvite_disparity_args *args, DLTensor *y);

/* The motion of each pixel from a to b, by block matching. Blocks are matched at half size, by the
 * correlation of 3 x 3 patterns of brightness at unit length. The match is then refined to a
 * fraction of a pixel, at half and at full size, by least squares on local contrast. Where nothing
 * tells displacements apart, the shortest wins. Floats run from 0 to 1. */
typedef struct sylvite_flow_args {
    size_t struct_size;
    /* The longest motion sought along each axis. Default: 8. */
    int32_t max_displacement;
    /* A block's side is 2 * radius + 1, at half size. Default: 5. */
    int32_t radius;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_flow_args;

void sylvite_flow_args_init(sylvite_flow_args *args);
int sylvite_flow_shape(const DLTensor *a, const DLTensor *b, const sylvite_flow_args *args, sylvite_shape *y);
int sylvite_flow(sylvite_context *context, const DLTensor *a, const DLTensor *b, const sylvite_flow_args *args, DLTensor *y);

/* A picture of a flow field, on a colour wheel. Hue gives the direction: red is right, yellow-green
 * down, cyan left and violet up. White is still, and the colour deepens with speed. Unknown motion
 * (NaN, or above 1e9) is black. */
typedef struct sylvite_flow_color_args {
    size_t struct_size;
    /* The speed that gets full colour; 0 for each image's highest. Default: 0. */
    double max_motion;
    /* The order of the axes. Default: nhwc. A sylvite_layout. */
    int32_t layout;
} sylvite_flow_color_args;

void sylvite_flow_color_args_init(sylvite_flow_color_args *args);
int sylvite_flow_color_shape(const DLTensor *x, const sylvite_flow_color_args *args, sylvite_shape *y);
int sylvite_flow_color(sylvite_context *context, const DLTensor *x, const sylvite_flow_color_args *args, DLTensor *y);

#ifdef __cplusplus
}
#endif

#endif
