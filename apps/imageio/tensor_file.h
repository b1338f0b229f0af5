// Tensors in files. The content decides the format on reading, and the extension on writing.
#pragma once

#include "apps/imageio/files.h"
#include "sylvite/tensor.hpp"

namespace sylvite::io {

struct LoadedTensor {
    Tensor tensor;
    bool is_picture; // Then it is [h, w, c]; an array keeps whatever shape it was saved with.
};

LoadedTensor load(const std::filesystem::path &path);

// Refuses a name that says no format that can be written, and two names of one file.
void require_writable(std::span<const std::filesystem::path> paths);

// Writes every file or none. Tensors are in C order. [h, w], [h, w, c] and [1, h, w, c] can be
// pictures; floats are then saved as 8 bits, with 0 as black and 1 as white.
void save(std::span<const Tensor> tensors, std::span<const std::filesystem::path> paths);

} // namespace sylvite::io
