// The prebuilt kernels that are made from operators' recipes. The build writes a table of them.
#pragma once

#include "runtime/base/element_type.h"
#include "runtime/base/level.h"
#include "runtime/base/storage.h"

#include <array>
#include <span>

namespace sylvite {

class Invocation;

struct TensorLayout {
    ElementType type;
    Storage storage = Storage::any;
    int channels = 0; // 0 for any number.
};

// A measure or an argument, by name, as a kernel is passed it.
struct NamedScalar {
    enum class Kind : uint8_t {
        integer,
        real,
        sample, // As an element of the first input.
        reals,  // As a buffer.
    };

    std::string_view name;
    Kind kind;
};

struct FoldedValue {
    std::string_view name;
    int value;
};

// Its arguments are the inputs, then for flat rows the pixel size, the result's four extents, the
// scalars, and one output.
struct PrebuiltKernel {
    int output;
    bool is_flat;    // Then it takes planar or packed tensors, as planes of rows.
    bool moves_bits; // Then it takes any type of the same size.
    std::span<const TensorLayout> tensors;
    std::span<const FoldedValue> folded;
    std::span<const NamedScalar> scalars;
    std::array<int (*)(void **), kLevelCount> by_level; // Null where it was not built.
};

// For each output, runs the first kernel that can use the tensors as they lie, or else the last one
// that can use copies of them.
void run_prebuilt(Invocation &invocation, std::span<const PrebuiltKernel> kernels);

// The one that would be run for the first output, or null.
const PrebuiltKernel *choose_prebuilt(Invocation &invocation,
                                      std::span<const PrebuiltKernel> kernels);

} // namespace sylvite
