// What the generated C entry points are made of.
#pragma once

#include "runtime/dispatch/invoke.h"
#include "sylvite/operators.h"

#include <cstring>

namespace sylvite::c_api {

// The caller's fields over the defaults: a struct from an older header is shorter.
template <typename Args>
Args with_defaults(const Args *given, void (*init)(Args *)) {
    Args args;
    init(&args);
    if (given != nullptr) {
        require(given->struct_size >= sizeof(size_t) && given->struct_size <= sizeof(Args),
                "args has a struct_size of {} where this version's is {}: start from args_init",
                given->struct_size, sizeof(Args));
        std::memcpy(&args, given, given->struct_size);
    }
    return args;
}

Value integer(int32_t field);
Value real(double field);
Value required_real(double field);
Value flag(int32_t field);
Value choice(int32_t field);
Value list(std::string_view name, std::span<const int32_t> field);
Value choice_or_list(std::string_view name, int32_t word, std::span<const int32_t> entries);
Value reals(std::string_view name, const double *field, int32_t rows, int32_t columns);

Arguments arguments_of(const Operator &op, std::initializer_list<Value> values);

void query_shapes(const Operator &op, Tensors inputs, const Arguments &arguments,
                  std::span<sylvite_shape *const> shapes);

} // namespace sylvite::c_api
