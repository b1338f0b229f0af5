#include "apps/filter/chain.h"

#include "runtime/ops/dispatch/by_name.h"

namespace sylvite {
namespace {

template <typename Port>
std::string names_of(const std::vector<Port> &ports) {
    std::vector<std::string_view> names;
    std::ranges::transform(ports, std::back_inserter(names), &Port::name);
    return join(names, " and ");
}

} // namespace

Chain::Chain(const std::string &text) : source_("chain", text), calls_(bind_chain(source_)) {
    require(!calls_.empty(), "the chain is empty: --list shows the operators");
}

void Chain::require_inputs(size_t count) const {
    const Operator &op = *calls_.front().op;
    require(count >= op.required_inputs() && count <= op.inputs.size(),
            "{} takes a file for {}, but got {}", op.name, names_of(op.inputs), count);
}

void Chain::require_outputs(size_t count) const {
    const Operator &op = *calls_.back().op;
    require(count == op.outputs.size(), "{} needs an output file for {}, but got {}", op.name,
            names_of(op.outputs), count);
}

std::vector<Tensor> Chain::run(sylvite_context *context, std::vector<Tensor> tensors) const {
    for (const language::BoundCall &call : calls_) {
        tensors = source_.blame(call.name.span, call.name.text, [&] {
            std::vector<Tensor> results = allocate_outputs(
                *call.op, tensors, call.arguments, &call == &calls_.back() ? nullptr : context);
            apply_into(*call.op, context, tensors, call.arguments, results);
            return results;
        });
    }
    return tensors;
}

} // namespace sylvite
