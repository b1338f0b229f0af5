// The prebuilt kernels of each operator, as plain data. The build writes these tables from the
// lists in generators/implementations.
#pragma once

#include "runtime/base/element_type.h"
#include "runtime/base/storage.h"
#include "runtime/base/target.h"

#include <span>

namespace sylvite {

struct Operator;

// Where a call holds one of its numbers. The name was looked up when the table was written.
struct Slot {
    enum class Source : uint8_t { derived, argument };

    Source source;
    uint8_t index; // Among the derived parameters of the call's Traits, or among its Arguments.
    std::string_view name;
};

struct RequiredValue {
    Slot slot;
    int value;
};

struct PassedScalar {
    enum class Kind : uint8_t {
        integer,
        real,
        sample, // It is passed as an element of the output.
        reals,  // They are passed as a buffer.
    };

    Slot slot;
    Kind kind;
};

// `arguments` holds the call, the inputs, the pixel size if the tensors are reshaped, the four
// extents of the output, the scalars, and the output.
using KernelFunction = int(void **arguments);

struct PrebuiltKernel {
    std::string_view name; // The operator, the implementation and the variant's number.
    int output;            // Which of the operator's results it writes.
    TensorNeeds needs;
    std::span<const TensorLayout> tensors;    // The inputs, and then the output.
    std::span<const RequiredValue> condition; // It takes a call only if all of these hold.
    std::span<const RequiredValue>
        packs_if; // It takes packed pixels as flat rows only if these do.
    std::span<const PassedScalar> scalars;
    ByTarget<KernelFunction *> functions; // Null where it was not built.
};

struct KernelTable {
    // An operator that the subgraph calls.
    struct Part {
        const Operator &(*describe)();
        const KernelTable *table;
    };

    std::span<const PrebuiltKernel> on_cpu, on_device; // Earlier ones are preferred.
    std::span<const Part> parts;
};

// Each is an object file of its own, so a static program holds only the kernels that it can reach.
namespace prebuilt {
#define SYLVITE_OPERATOR(name) extern const KernelTable name;
#define SYLVITE_INTERNAL_OPERATOR(name) SYLVITE_OPERATOR(name)
#include "runtime/catalogue/operators.def"
#undef SYLVITE_INTERNAL_OPERATOR
#undef SYLVITE_OPERATOR
} // namespace prebuilt

} // namespace sylvite
