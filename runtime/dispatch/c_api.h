// What the generated C entry points are made of.
#pragma once

#include "runtime/dispatch/invoke.h"
#include "sylvite/operators.h"

#include <cstddef>
#include <cstring>

namespace sylvite::c_api {

// The size of a struct of arguments whose last field ends at `end`.
constexpr size_t padded_size(size_t end) {
    return (end + alignof(size_t) - 1) / alignof(size_t) * alignof(size_t);
}

// How many bytes of a caller's struct hold its arguments. `ends` says where the fields of each
// revision end. A program that was built for an earlier revision has only padding after them, and
// one that was written for it, with an initialiser list, has only zeros.
size_t bytes_in_use(std::span<const std::byte> given, std::initializer_list<size_t> ends);

// The caller's fields over the defaults: a struct from an older header is shorter.
template <typename Args>
Args with_defaults(const Args *given, void (*init)(Args *),
                   std::initializer_list<size_t> ends = {}) {
    Args args;
    init(&args);
    if (given != nullptr) {
        require(given->struct_size >= sizeof(size_t) && given->struct_size <= sizeof(Args),
                "args has a struct_size of {} where this version's is {}: start from args_init",
                given->struct_size, sizeof(Args));
        const std::span bytes(reinterpret_cast<const std::byte *>(given), given->struct_size);
        std::memcpy(&args, given, ends.size() == 0 ? bytes.size() : bytes_in_use(bytes, ends));
    }
    return args;
}

// Initialises the struct of an earlier revision, whose fields end at `end`.
template <typename Args>
void init_earlier(Args *given, void (*init)(Args *), size_t end) {
    if (given != nullptr) {
        Args args;
        init(&args);
        args.struct_size = padded_size(end);
        std::memcpy(given, &args, end);
    }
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
