// How a framework gets an operator's gradient by calling prebuilt operators.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace sylvite {

// Among a gradient's operands, this names the gradient for the forward call's result.
constexpr std::string_view kUpstream = "dy";

// One call in a backward pass. Operators are named, so that a program that makes only the forward
// call does not link them.
struct GradientCall {
    using NamePairs = std::vector<std::pair<std::string_view, std::string_view>>;

    std::string_view op;
    // Each is kUpstream or an input of the forward call, which must then be saved.
    std::vector<std::string_view> operands;
    // For each result, the forward call's input whose gradient it is.
    std::vector<std::string_view> with_respect_to;
    // A parameter takes the forward call's argument of the same name, if there is one. These pair a
    // parameter with a forward argument of another name, and with a fixed word.
    NamePairs renamed{}, words{};
};

// It has no calls for an operator that has a gradient only within a pipeline, or none at all.
struct GradientRule {
    std::vector<GradientCall> calls{};
    // A flag under which the operator first squares its one input, x. The gradient that the calls
    // give must then be multiplied by 2 x.
    std::string_view squaring_flag{};
    // An input whose channels are coordinates, in each of which the result is linear between whole
    // numbers. Its slope is the difference between forward calls at the two nearest of those.
    std::string_view coordinates{};
};

} // namespace sylvite
