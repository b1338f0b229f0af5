// A description promises pipelines a gradient exactly when they have a way to compute it.
#include "generators/implementations/implementation.h"
#include "tests/support/random_call.h"

namespace sylvite::test {
namespace {

// A pipeline calls such a rule's operator with the inputs in order and then dy, and with the same
// arguments.
bool has_plain_rule(const Operator &op) {
    std::vector<std::string_view> names;
    std::ranges::transform(op.inputs, std::back_inserter(names), &Input::name);
    const std::vector<GradientCall> &calls = op.gradient.calls;
    if (calls.size() != 1 || calls[0].operands.size() != names.size() + 1) {
        return false;
    }
    std::vector<std::string_view> differentiated = names;
    std::erase(differentiated, op.gradient.coordinates);
    EXPECT_EQ(calls[0].with_respect_to, differentiated);
    names.push_back(kUpstream);
    EXPECT_EQ(calls[0].operands, names);
    EXPECT_TRUE(calls[0].renamed.empty() && calls[0].words.empty());
    return true;
}

TEST(Adjoints, ExistForTheOperatorsWhoseTraitsHaveAGradient) {
    Random random(1);
    for (const Operator *op : catalogue()) {
        SCOPED_TRACE(op->name);
        const bool has_adjoint =
            std::ranges::any_of(aot::implementations_of(*op),
                                [](const auto &entry) { return entry.adjoint != nullptr; });
        bool needs_adjoint = false;
        for (int draw = 0; draw < 20; ++draw) {
            const RandomCall call = random_call(*op, random);
            const Gradient gradient = call.traits().gradient;
            // No rule's call gives the gradient for coordinates.
            const bool follows_rule = gradient == Gradient::general && has_plain_rule(*op) &&
                                      op->gradient.coordinates.empty();
            // Gradients are taken before subgraphs are expanded, so a composite call needs one too.
            needs_adjoint = needs_adjoint || (gradient != Gradient::none && !follows_rule);
        }
        EXPECT_EQ(has_adjoint, needs_adjoint);
    }
}

} // namespace
} // namespace sylvite::test
