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

// 0 where the result measures its inputs, as a flow field does, or is no one image.
int64_t channels_of(const Operator &op, const TensorType &input, const TensorType &result) {
    const bool measures = op.inputs.size() > 1 && result.type != input.type;
    return measures || result.rank < 3 ? 0 : result.shape().back().value();
}

} // namespace

Chain::Chain(const std::string &text) : source_("chain", text), calls_(bind_chain(source_)) {}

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

std::vector<TensorType> Chain::types(std::vector<TensorType> inputs) const {
    std::vector<TensorType> all{inputs.at(0)};
    for (const language::BoundCall &call : calls_) {
        const OutputTypes results =
            blame(call, [&] { return call.op->infer(inputs, call.arguments); });
        inputs.assign(results.begin(), results.begin() + std::ssize(call.op->outputs));
        all.push_back(results[0]);
    }
    return all;
}

Chain Chain::weighing_by_alpha(std::span<const TensorType> types) const {
    Chain weighing = *this;
    const std::vector<language::Expression> written = parse_chain(source_);
    for (size_t i = 0; i < calls_.size(); ++i) {
        const Operator &op = *calls_[i].op;
        if (channels_of(op, types[i], types[i + 1]) != types[0].shape().back().value()) {
            break;
        }
        const auto alpha = std::ranges::find(op.parameters, "alpha", &Parameter::name);
        if (alpha != op.parameters.end() && alpha->kind == Parameter::Kind::flag &&
            std::ranges::none_of(written[i].keywords, [](const language::Keyword &given) {
                return given.name.text == "alpha";
            })) {
            weighing.calls_[i].arguments.set(alpha - op.parameters.begin(), Value::of_number(1));
        }
    }
    return weighing;
}

bool Chain::keeps_colour_space(std::span<const TensorType> types) const {
    int linearised = 0;
    for (size_t i = 0; i < calls_.size(); ++i) {
        const Operator &op = *calls_[i].op;
        const int64_t channels = channels_of(op, types[i], types[i + 1]);
        if (channels == 0 || (channels < 3) != (types[0].shape().back().value() < 3)) {
            return false;
        }
        linearised += op.name == "srgb_to_linear" ? 1 : op.name == "linear_to_srgb" ? -1 : 0;
    }
    return linearised == 0;
}

std::vector<Tensor> Chain::run(sylvite_context *context, std::vector<Tensor> tensors) const {
    if (calls_.empty() && !tensors.at(0).strides().empty()) {
        return {tensors[0].to_host(context)};
    }
    for (const language::BoundCall &call : calls_) {
        tensors = blame(call, [&] {
            std::vector<Tensor> results = allocate_outputs(
                *call.op, tensors, call.arguments, &call == &calls_.back() ? nullptr : context);
            apply_into(*call.op, context, tensors, call.arguments, results);
            return results;
        });
    }
    return tensors;
}

} // namespace sylvite
