// The file formats, between bytes and tensors. Encoders take tensors in C order.
#pragma once

#include "runtime/ops/description/tensor_type.h"
#include "sylvite/tensor.hpp"

namespace sylvite::io {

// A header that claims more is refused before anything is allocated.
constexpr int64_t kMaxPixels = int64_t{1} << 30;

// A Fortran-order file gives a tensor with strides.
Tensor decode_npy(std::string_view bytes);
std::string encode_npy(const Tensor &tensor);

// u8 or u16 [h, w, c], with samples as stored. A palette becomes RGB, and transparency alpha.
Tensor decode_png(std::string_view bytes);
std::string encode_png(const Tensor &picture);

// Middlebury's flow format: f32 [h, w, 2].
Tensor decode_flo(std::string_view bytes);
std::string encode_flo(const Tensor &field);

} // namespace sylvite::io
