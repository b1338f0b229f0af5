// Passes a cv::Mat to the C++ layer, the C API and generated pipelines. It is header-only C++17.
// No other header includes it, so only its users need OpenCV.
#pragma once

#include "sylvite/strided.hpp"

#include <opencv2/core.hpp>

#include <algorithm>
#include <climits>

namespace sylvite {
namespace opencv_detail {

struct Depth {
    int depth;
    DLDataType dtype;
};

inline constexpr Depth kDepths[] = {
    {CV_8U, {kDLUInt, 8, 1}},    {CV_8S, {kDLInt, 8, 1}},       {CV_16U, {kDLUInt, 16, 1}},
    {CV_16S, {kDLInt, 16, 1}},   {CV_32S, {kDLInt, 32, 1}},     {CV_16F, {kDLFloat, 16, 1}},
    {CV_32F, {kDLFloat, 32, 1}}, {CV_64F, {kDLFloat, 64, 1}},
#ifdef CV_16BF // OpenCV 5 adds these. DLPack's code for bool is 6.
    {CV_32U, {kDLUInt, 32, 1}},  {CV_64U, {kDLUInt, 64, 1}},    {CV_64S, {kDLInt, 64, 1}},
    {CV_Bool, {6, 8, 1}},        {CV_16BF, {kDLBfloat, 16, 1}},
#endif
};

inline DLDataType dtype_of(int depth) {
    for (const Depth &known : kDepths) {
        if (known.depth == depth) {
            return known.dtype;
        }
    }
    throw Error(SYLVITE_UNSUPPORTED, "no element type has OpenCV's depth " + std::to_string(depth));
}

inline int depth_of(DLDataType dtype) {
    for (const Depth &known : kDepths) {
        if (known.dtype.code == dtype.code && known.dtype.bits == dtype.bits) {
            return known.depth;
        }
    }
    throw Error(SYLVITE_UNSUPPORTED, "this OpenCV has no depth for " + std::to_string(dtype.bits) +
                                         "-bit elements of DLPack's code " +
                                         std::to_string(dtype.code));
}

} // namespace opencv_detail

// A view of a matrix or a region of one, for an input or an output: [rows, cols, channels]. A
// matrix with other than two dimensions, such as a network's blob, has an axis for its channels
// only if there are several. As in OpenCV, the pixels of a const cv::Mat can be written.
inline Strided view(const cv::Mat &mat) {
    if (mat.empty()) {
        throw Error(SYLVITE_INVALID_ARGUMENT,
                    "the cv::Mat is empty: an input has not been read, or an output not allocated");
    }
    std::vector<int64_t> shape;
    std::vector<int64_t> byte_strides;
    for (int axis = 0; axis < mat.dims; ++axis) {
        shape.push_back(mat.size[axis]);
        byte_strides.push_back(static_cast<int64_t>(mat.step[axis]));
    }
    if (mat.dims == 2 || mat.channels() > 1) {
        shape.push_back(mat.channels());
        byte_strides.push_back(static_cast<int64_t>(mat.elemSize1()));
    }
    return {opencv_detail::dtype_of(mat.depth()), mat.data, shape, byte_strides};
}

// An uninitialised matrix for what a shape query gives. [h, w] and [h, w, c] are images, and
// anything else has one channel.
inline cv::Mat make_mat(const sylvite_shape &shape) {
    std::vector<int> sizes;
    for (int axis = 0; axis < shape.ndim; ++axis) {
        if (shape.shape[axis] > INT_MAX) {
            throw Error(SYLVITE_UNSUPPORTED,
                        "a cv::Mat cannot have an extent of " + std::to_string(shape.shape[axis]));
        }
        sizes.push_back(static_cast<int>(shape.shape[axis]));
    }
    int channels = 1;
    if (sizes.size() == 3 && sizes[2] >= 1 && sizes[2] <= CV_CN_MAX) {
        channels = sizes[2];
        sizes.pop_back();
    }
    sizes.resize(std::max<size_t>(sizes.size(), 2), 1);
    return {static_cast<int>(sizes.size()), sizes.data(),
            CV_MAKETYPE(opencv_detail::depth_of(shape.dtype), channels)};
}

// A copy of a tensor, such as a result of the C++ layer, in a matrix shaped as by make_mat.
inline cv::Mat to_mat(const DLTensor &tensor, sylvite_context *context = nullptr) {
    if (tensor.ndim < 0 || tensor.ndim > SYLVITE_MAX_RANK) {
        throw Error(SYLVITE_UNSUPPORTED,
                    "a tensor cannot have rank " + std::to_string(tensor.ndim));
    }
    sylvite_shape shape{tensor.dtype, tensor.ndim, {}};
    std::copy_n(tensor.shape, tensor.ndim, shape.shape);
    cv::Mat mat = make_mat(shape);
    DLTensor copy{mat.data, {kDLCPU, 0}, shape.ndim, shape.dtype, shape.shape, nullptr, 0};
    check(sylvite_tensor_copy(context, &tensor, &copy));
    return mat;
}

} // namespace sylvite
