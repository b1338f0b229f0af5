#include "generators/emit/api/signature.h"
#include "generators/emit/api/writers.h"

#include <cctype>

namespace sylvite {
namespace {

std::string camel_case(std::string_view snake) {
    std::string camel;
    char previous = '_';
    for (const char letter : snake) {
        if (letter != '_') {
            camel += previous == '_' ? static_cast<char>(std::toupper(letter)) : letter;
        }
        previous = letter;
    }
    return camel;
}

// The three functions for the first `count` inputs; any input after those is passed as null.
std::string functions(const Operator &op, size_t count) {
    std::vector<Input> inputs = op.inputs;
    inputs.resize(count);
    std::string left_out;
    for (size_t i = count; i < op.inputs.size(); ++i) {
        left_out += ", nullptr";
    }
    const std::string results =
        op.outputs.size() == 1 ? "Tensor" : message("std::array<Tensor, {}>", op.outputs.size());
    const bool is_single = op.outputs.size() == 1;
    const std::string shape_query = message(
        R"(
inline {1} {0}_shape({2}, const {3}Args &args = {{}}) {{
    sylvite_shape {4};
    check(sylvite_{0}_shape({5}, &args, {6}));
    return {7};
}}
)",
        op.name,
        is_single ? "sylvite_shape" : message("std::array<sylvite_shape, {}>", op.outputs.size()),
        each(inputs, "const DLTensor &{}"), camel_case(op.name), each(op.outputs, "{}"),
        each(inputs, "&{}") + left_out, each(op.outputs, "&{}"),
        message(is_single ? "{}" : "{{{}}}", each(op.outputs, "{}")));
    return message(R"(
inline void {0}_into({2}, const {1}Args &args, {3}, sylvite_context *context = nullptr) {{
    check(sylvite_{0}(context, {4}, &args, {5}));
}}
{12}
inline {6} {0}({2}, const {1}Args &args = {{}}, sylvite_context *context = nullptr) {{
    sylvite_shape {7};
    check(sylvite_{0}_shape({4}, &args, {8}));
    Tensor {9};
    {0}_into({10}, args, {11}, context);
    return {{{11}}};
}}
)",
                   op.name, camel_case(op.name), each(inputs, "const DLTensor &{}"),
                   each(op.outputs, "DLTensor {}"), each(inputs, "&{}") + left_out,
                   each(op.outputs, "&{}"), results, each(op.outputs, "{}_shape"),
                   each(op.outputs, "&{}_shape"), each(op.outputs, "{0}({0}_shape)"),
                   each(inputs, "{}"), each(op.outputs, "{}"), shape_query);
}

} // namespace

std::string cpp_header() {
    std::string body;
    for (const Operator *op : catalogue()) {
        body += message(R"(
// {2}
struct {1}Args : sylvite_{0}_args {{
    {1}Args() {{ sylvite_{0}_args_init(this); }}
}};
)",
                        op->name, camel_case(op->name), op->summary);
        body += functions(*op, op->required_inputs());
        if (op->required_inputs() < op->inputs.size()) {
            body += functions(*op, op->inputs.size());
        }
    }
    return message(R"(// {}
// clang-format off
#pragma once

#include "sylvite/operators.h"
#include "sylvite/tensor.hpp"

#include <array>

namespace sylvite {{
{}
}} // namespace sylvite
)",
                   kGeneratedNotice, body);
}

} // namespace sylvite
