// A generated pipeline, as tables that the generator writes and the core reads in place: its
// tensors, the checks on them, and the kernels to run in turn.
#pragma once

#include "runtime/base/element_type.h"
#include "runtime/base/formula.h"
#include "runtime/base/storage.h"
#include "runtime/base/target.h"

#include <array>
#include <span>
#include <string_view>

namespace sylvite {

// Changes with any record below, or with what kernels expect of the core.
constexpr int32_t kPlanVersion = 5;
constexpr int kMaxPipelineRank = 4;

// Bytes from the start of the plan, and a count of records.
template <typename Record>
struct Table {
    int32_t offset = 0, count = 0;
};

// Inputs, params and outputs are the function's arguments, and come first, in its order.
struct PlanValue {
    enum class Kind : int32_t { input, param, output, scratch };

    Table<char> name;
    Kind kind;
    int32_t type;        // An ElementType.
    int32_t is_optional; // The caller may pass null.
    int32_t rank;
    std::array<int32_t, kMaxPipelineRank> extents; // Formulas.
    Table<char> declaration;                       // As in "u8[h, w, 3]".
    double fallback;                               // A param's default, or NaN.
    double minimum, maximum;                       // A param's range.
    int32_t is_size;     // Shapes may depend on this param, which is an i64.
    Table<char> refusal; // If there is any, it says why this output must be null.

    [[nodiscard]] ElementType element() const { return static_cast<ElementType>(type); }
};

struct PlanCheck {
    int32_t formula; // Must not be 0.
    int32_t status;
    Table<char> message;
};

struct PlanArgument {
    // `rows` is the height of the images that the kernel is given, which may be a band of them.
    enum class Kind : int32_t { tensor, param, size, rows };

    Kind kind;
    int32_t index;               // Of a value, or for a size of a formula.
    int32_t storage;             // The Storage that the kernel needs.
    std::array<int32_t, 4> axes; // The tensor's axes that are x, y, c and n, or -1.
    int32_t reshape;             // The Reshape by which the kernel is shown the tensor.
    int32_t lanes;               // This is as in a TensorLayout.

    [[nodiscard]] bool is_tensor() const { return kind == Kind::tensor; }
};

struct PlanStep {
    Table<PlanArgument> arguments;
    int32_t kernel;
    int32_t cost; // For each element written, in units of a copy.
    // Where an operator's implementation depends on the sizes, or on whether tensors hold aligned
    // vectors, it has a step for each. The first runs for which this formula is not 0, and whose
    // tensors hold the vectors that it wants.
    int32_t condition;
    int32_t results; // It writes this many tensors, which are its last arguments.
    // A band of rows depends on this many more on either side. It is -1 if the kernel must be given
    // whole images.
    int32_t halo;
};

struct Plan {
    int32_t version;
    int32_t halo; // How far a result depends on its neighbours, or -1 if it is not local.
    Table<char> name;
    Table<PlanValue> values;
    Table<Formula> formulas;
    Table<PlanCheck> checks;
    ByTarget<Table<PlanStep>> steps; // There are none for a target that it was not built for.

    template <typename Record>
    std::span<const Record> operator[](Table<Record> table) const {
        return {
            reinterpret_cast<const Record *>(reinterpret_cast<const char *>(this) + table.offset),
            static_cast<size_t>(table.count)};
    }
    std::string_view operator[](Table<char> text) const {
        return {reinterpret_cast<const char *>(this) + text.offset,
                static_cast<size_t>(text.count)};
    }
};

// `arguments` holds a Halide kernel's: buffers as pointers, and scalars by their addresses.
using Launcher = int(int32_t kernel, void **arguments);

struct PipelineEntry {
    const Plan *plan;
    Launcher *launch;
};

// The generated function that fills in the PipelineEntry of the one called `name`.
inline std::string entry_symbol(const std::string &name) {
    return "sylvite_plan_of_" + name;
}

} // namespace sylvite

// What generated code calls. Tensors are passed as DLTensor pointers and params by their addresses.
extern "C" {
int sylvite_pipeline_run(const sylvite::Plan *plan, sylvite::Launcher *launch,
                         sylvite_context *context, void *const *arguments);
// Takes the inputs, the params that are sizes, and then a sylvite_shape for each output.
int sylvite_pipeline_shapes(const sylvite::Plan *plan, void *const *arguments);
int sylvite_pipeline_entry(const sylvite::Plan *plan, sylvite::Launcher *launch,
                           sylvite::PipelineEntry *entry);
}
