#include "runtime/dispatch/subgraph.h"

#include "runtime/core/transfer.h"
#include "runtime/dispatch/prebuilt.h"

namespace sylvite {
namespace {

const KernelTable *table_of_step(const SubgraphStep &step, const Operator &composite,
                                 const KernelTable &table) {
    for (const KernelTable::Part &part : table.parts) {
        if (&part.describe() == step.op) {
            return part.table;
        }
    }
    if (step.op != &composite) {
        throw std::logic_error(
            message("{} is not listed as a part of {}", step.op->name, composite.name));
    }
    return &table;
}

// A view in C order, with no data.
View result_of(const SubgraphStep &step, std::span<const View> operands) {
    std::vector<TensorType> types;
    for (const View &operand : operands) {
        types.push_back(type_of(operand));
    }
    return view_of_type(step.op->rule(types, step.arguments)[0]).in_c_order();
}

} // namespace

void run_subgraph(Invocation &invocation, const Subgraph &steps, const KernelTable &table) {
    Call &call = invocation.call;
    std::vector<View> values(invocation.inputs.begin(), invocation.inputs.end());
    std::vector<ScratchMemory> memory;
    for (const SubgraphStep &step : steps) {
        std::vector<View> operands;
        for (const int operand : step.operands) {
            operands.push_back(values.at(operand));
        }
        // In a strip, the step that calls the operator itself goes from the strip's rows of the
        // input to its rows of the result, and the others are pointwise.
        const bool is_strip = invocation.strip != nullptr && step.op == &invocation.op;
        std::span<const View> results = invocation.outputs;
        if (&step != &steps.back()) {
            View result = is_strip ? invocation.outputs[0].in_c_order() : result_of(step, operands);
            result.type = is_strip ? operands[0].type : result.type;
            memory.push_back(call.borrow(result.bytes()));
            results = {&values.emplace_back(placed_in(call, memory.back().get(), result)), 1};
        }
        Invocation part(*step.op, call, step.arguments, operands, results);
        StripPlace place{};
        if (is_strip) {
            place = *invocation.strip;
            place.whole_input.type = operands[0].type;
            part.strip = &place;
        }
        run_prebuilt(part, *table_of_step(step, invocation.op, table));
    }
}

} // namespace sylvite
