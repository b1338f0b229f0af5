#include "runtime/dispatch/c_api.h"

#include <cmath>

namespace sylvite::c_api {

size_t bytes_in_use(std::span<const std::byte> given, std::initializer_list<size_t> ends) {
    const auto is_zero = [](std::byte byte) { return byte == std::byte{0}; };
    const auto fields = given.first(std::min(given.size(), std::max(ends)));
    for (const size_t end : ends) {
        if (given.size() <= padded_size(end) || std::ranges::all_of(fields.subspan(end), is_zero)) {
            return std::min(fields.size(), end);
        }
    }
    return fields.size();
}

Value integer(int32_t field) {
    return field == SYLVITE_UNSET ? Value{} : Value::of_number(field);
}

Value real(double field) {
    return Value::of_number(field);
}

Value required_real(double field) {
    return std::isnan(field) ? Value{} : Value::of_number(field);
}

Value flag(int32_t field) {
    return Value::of_number(field != 0 ? 1 : 0);
}

Value choice(int32_t field) {
    return field == SYLVITE_UNSET ? Value{} : Value::of_word(field);
}

Value list(std::string_view name, std::span<const int32_t> field) {
    Value value;
    for (size_t i = 0; i < field.size(); ++i) {
        if (field[i] != SYLVITE_UNSET) {
            require(value.length == i, "{}[{}] is {}, but an entry before it is not set", name, i,
                    field[i]);
            value.form = Value::Form::list;
            value.entries[value.length++] = field[i];
        }
    }
    return value;
}

Value choice_or_list(std::string_view name, int32_t word, std::span<const int32_t> entries) {
    Value value = list(name, entries);
    if (value.form == Value::Form::unset) {
        return choice(word);
    }
    require(word == 0, "{} is {} and {}_list is {}, but only one may be set", name, word, name,
            value.list());
    return value;
}

Value reals(std::string_view name, const double *field, int32_t rows, int32_t columns) {
    if (field == nullptr) {
        return {};
    }
    // Past any parameter's own limit, and small enough to copy.
    constexpr int64_t kMostReals = 1 << 20;
    const int64_t count = int64_t{rows} * columns;
    require(rows > 0 && columns > 0 && count <= kMostReals,
            "{} has {} x {} numbers, but must have from 1 to {}", name, rows, columns, kMostReals);
    return Value::of_reals({field, static_cast<size_t>(count)}, rows);
}

Arguments arguments_of(const Operator &op, std::initializer_list<Value> values) {
    Arguments arguments(op.parameters);
    size_t index = 0;
    for (const Value &value : values) {
        // An unset field takes its default, if it has one.
        if (value.form != Value::Form::unset) {
            arguments.set(index, value);
        }
        ++index;
    }
    return arguments;
}

void query_shapes(const Operator &op, Tensors inputs, const Arguments &arguments,
                  std::span<sylvite_shape *const> shapes) {
    const OutputTypes types = infer_outputs(op, inputs, arguments);
    for (size_t i = 0; i < shapes.size(); ++i) {
        require(shapes[i] != nullptr, "{} is null", op.outputs[i].name);
    }
    for (size_t i = 0; i < shapes.size(); ++i) {
        *shapes[i] = shape_of(types[i]);
    }
}

} // namespace sylvite::c_api
