#include "apps/filter/chain.h"

namespace sylvite {
namespace {

template <typename Port>
std::string names_of(const std::vector<Port> &ports) {
    std::vector<std::string_view> names;
    std::ranges::transform(ports, std::back_inserter(names), &Port::name);
    return join(names, " and ");
}

} // namespace

Chain::Chain(const std::string &text) : source_("chain", text) {
    const std::vector<language::BoundCall> bound = bind_chain(source_);
    for (const language::Expression &call : parse_chain(source_)) {
        calls_.push_back({bound.at(calls_.size()),
                          std::ranges::any_of(call.keywords, [](const language::Keyword &given) {
                              return given.name.text == "alpha";
                          })});
    }
}

void Chain::require_inputs(size_t count) const {
    if (calls_.empty()) {
        require(count == 1, "an empty chain converts one file, but got {}", count);
        return;
    }
    const Operator &op = *calls_.front().op;
    require(count >= op.required_inputs() && count <= op.inputs.size(),
            "{} takes a file for {}, but got {}", op.name, names_of(op.inputs), count);
}

void Chain::require_outputs(size_t count) const {
    if (calls_.empty()) {
        require(count == 1, "an empty chain writes one file, but got {}", count);
        return;
    }
    const Operator &op = *calls_.back().op;
    require(count == op.outputs.size(), "{} needs an output file for {}, but got {}", op.name,
            names_of(op.outputs), count);
}

FittedChain::FittedChain(const Chain &chain, std::span<const ChainCall> calls,
                         std::vector<TensorType> inputs, Meaning first)
    : chain(chain), types{inputs.at(0)}, meaning(std::move(first)) {
    for (const ChainCall &call : calls) {
        steps.push_back(
            chain.blame(call, [&] { return Step(call, call.chooses_alpha, inputs, meaning); }));
        inputs = steps.back().results;
        meaning = steps.back().meaning;
        types.push_back(inputs[0]);
    }
}

std::vector<Tensor> FittedChain::run(sylvite_context *context, std::vector<Tensor> tensors) const {
    if (steps.empty() && !tensors.at(0).strides().empty()) {
        return {tensors[0].to_host(context)};
    }
    for (const Step &step : steps) {
        tensors = chain.blame(step.call, [&] {
            return step.run(context, std::move(tensors), &step == &steps.back());
        });
    }
    return tensors;
}

} // namespace sylvite
