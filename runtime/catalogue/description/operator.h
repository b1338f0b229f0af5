// The one description of an operator. The C API, the language, help and docs are all read from it.
#pragma once

#include "runtime/catalogue/description/gradient_rule.h"
#include "runtime/catalogue/description/parameter.h"
#include "runtime/catalogue/description/picture_effect.h"
#include "runtime/catalogue/description/traits.h"
#include "runtime/core/view.h"

#include <algorithm>
#include <functional>

namespace sylvite {

constexpr size_t kMaxOutputs = 2;

struct Input {
    std::string_view name;
    std::string_view doc;
    std::vector<ElementType> types{}; // Empty for any.
    bool optional = false;            // Only the last ones may be.
    bool may_be_output = false;       // The first output may be this very tensor.
    bool is_side_input = false;       // It is no image, and small changes to it change nothing.
};

struct Output {
    std::string_view name;
    std::string_view doc;
};

using InputTypes = std::span<const TensorType>;
using OutputTypes = std::array<TensorType, kMaxOutputs>;

struct Operator;

// One call within a subgraph. Only the last may have several results.
struct SubgraphStep {
    const Operator *op;
    // The subgraph's inputs are numbered from 0, and the results of its steps follow on.
    std::vector<int> operands;
    // One that a pipeline gives at run time comes from the outer call's argument of the same name.
    Arguments arguments;
};

// Calls of other operators, in the order in which they run. The last gives the results.
using Subgraph = std::vector<SubgraphStep>;

struct Operator {
    std::string_view name;
    std::string_view summary;
    std::string_view details;
    std::vector<Input> inputs;
    std::vector<Output> outputs;
    std::vector<Parameter> parameters;
    GradientRule gradient{};
    // It is given checked arguments, which `rule` may yet refuse. Leaving it out does not compile.
    std::reference_wrapper<PictureRule> picture;
    // The shape rule and its refusals. It is given checked arguments and permitted element types.
    OutputTypes (*rule)(InputTypes inputs, const Arguments &arguments);
    // It is given inputs and arguments that `rule` has accepted.
    Traits (*traits)(InputTypes inputs, const Arguments &arguments);
    // Refuses bad entries in the tables among the inputs, if they are on the host.
    void (*check_side_inputs)(std::span<const View> inputs, const Arguments &arguments) = nullptr;
    // What a composite operator stands for. It is empty for a call that has kernels of its own.
    Subgraph (*subgraph)(InputTypes inputs, const Arguments &arguments) = nullptr;

    [[nodiscard]] size_t required_inputs() const {
        return std::ranges::count(inputs, false, &Input::optional);
    }

    // Makes every check that needs no tensor data.
    [[nodiscard]] OutputTypes infer(InputTypes types, const Arguments &arguments) const;
};

inline TensorType type_of(const View &view) {
    TensorType type{.type = view.type, .rank = view.rank};
    for (int i = 0; i < view.rank; ++i) {
        type.extents[i] = view.axes[i].extent;
    }
    return type;
}

namespace describe {
#define SYLVITE_OPERATOR(name) const Operator &name();
#define SYLVITE_INTERNAL_OPERATOR(name) SYLVITE_OPERATOR(name)
#include "runtime/catalogue/operators.def"
#undef SYLVITE_INTERNAL_OPERATOR
#undef SYLVITE_OPERATOR
} // namespace describe

// The operators that users can call.
std::span<const Operator *const> catalogue();
// Those, and then the internal ones, which only subgraphs and the runtime call.
std::span<const Operator *const> every_operator();
// Null when there is none of that name.
const Operator *find_operator(std::string_view name);

} // namespace sylvite
