// Each operator has one list of implementations, which the prebuilt table, the pipeline compiler
// and the stress tests all read. This folder is the only one that sees both an algorithm and a
// schedule.
#pragma once

#include "generators/implementations/site.h"
#include "generators/implementations/variant.h"
#include "runtime/catalogue/description/operator.h"

namespace sylvite::aot {

// Where an implementation's loops come from.
enum class Loops : uint8_t {
    fused, // From the generic tiled schedule, in one kernel with its neighbours in a pipeline.
    tiled, // From that schedule too, but in a kernel to itself, as one of its variants has it.
    own,   // From its body, which schedules what it defines.
};

using Body = Func (*)(Site &);

// One call, at a pipeline's typical sizes. Times count cycles of arithmetic for each element of the
// result, as schedules/cpu/cost.h does.
struct CostedCall {
    TensorType input, result;
    const Arguments &arguments;
    double general; // This is the time of the operator's general implementation.
};
using Cost = double (*)(const CostedCall &);

struct Implementation {
    std::string_view name; // It is seen in `explain`, in symbols and in tests.
    Requirements condition{};
    Loops loops = Loops::fused;
    Body forward = nullptr;
    Body adjoint = nullptr;
    // It is for loops of its own. Left out, they take as long as the general implementation, and
    // are preferred where that would have a kernel to itself.
    Cost cost = nullptr;
    // Earlier variants are preferred. On a device, the last that suits a call must take any
    // strides.
    Variants on_cpu{}, on_device{};
    // These stand in for a forward body: the operators that the description's subgraph calls.
    std::vector<const Operator *> parts{};
};

// A prebuilt call takes the first variant, in the order of this list, that suits it. A pipeline
// weighs the same variants by cost against its general implementation, which is the first that
// fuses and whose condition holds, or else the last. That one must take any tensors, on any target.
using Implementations = std::vector<Implementation>;

namespace implement {
#define SYLVITE_OPERATOR(name) Implementations name();
#define SYLVITE_INTERNAL_OPERATOR(name) SYLVITE_OPERATOR(name)
#include "runtime/catalogue/operators.def"
#undef SYLVITE_INTERNAL_OPERATOR
#undef SYLVITE_OPERATOR
} // namespace implement

const Implementations &implementations_of(const Operator &op);

// This is the cost of an implementation that only suits a prebuilt kernel's run-time arguments.
inline double dearer_than_general(const CostedCall &call) {
    return 2 * call.general;
}

// The entry of an operator whose description has alpha_subgraph.
inline Implementation with_premultiplied_alpha() {
    return {.name = "premultiplied",
            .parts = {&describe::premultiply(), &describe::unpremultiply()}};
}

} // namespace sylvite::aot
