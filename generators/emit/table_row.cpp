#include "generators/emit/table_row.h"

namespace sylvite::aot {
namespace {

// Every call of an operator has the same derived parameters, so any call will show them. This one
// gives the simplest value to each argument that has no default.
DerivedParameters derived_parameters_of(const Operator &op) {
    Arguments arguments(op.parameters);
    for (size_t i = 0; i < op.parameters.size(); ++i) {
        const Parameter &parameter = op.parameters[i];
        if (arguments.at(i).form == Value::Form::unset) {
            arguments.set(i, parameter.filled_with(parameter.choices != nullptr
                                                       ? 0
                                                       : std::max(parameter.minimum, 1.0)));
        }
    }
    const std::vector<TensorType> inputs(op.inputs.size(), {ElementType::f32, 4, {4, 64, 64, 4}});
    return op.traits(inputs, arguments).derived;
}

} // namespace

TableRow::TableRow(const ListedVariant &listed, const std::vector<NamedScalar> &passed)
    : listed(listed), name(listed.name()) {
    const DerivedParameters derived = derived_parameters_of(*listed.op);
    const Arguments arguments(listed.op->parameters);
    const auto argument = [&](std::string_view wanted) {
        return Slot{Slot::Source::argument, static_cast<uint8_t>(arguments.index_of(wanted)),
                    wanted};
    };
    const auto integer = [&](std::string_view wanted) {
        const DerivedParameter *found = derived.find(wanted);
        return found == nullptr ? argument(wanted)
                                : Slot{Slot::Source::derived,
                                       static_cast<uint8_t>(found - derived.begin()), wanted};
    };
    for (const auto &[wanted, value] : listed.condition()) {
        condition.push_back({integer(wanted), value});
    }
    for (const auto &[wanted, value] : listed.variant->packs_if) {
        packs_if.push_back({integer(wanted), value});
    }
    for (const auto &[wanted, kind] : passed) {
        scalars.push_back(
            {kind == PassedScalar::Kind::integer ? integer(wanted) : argument(wanted), kind});
    }
}

PrebuiltKernel TableRow::kernel() const {
    const Variant &variant = *listed.variant;
    return {name,      variant.output, variant.needs(), variant.tensors,
            condition, packs_if,       scalars,         {}};
}

} // namespace sylvite::aot
