#include "generators/emit/pipeline/c_header.h"

#include <dlfcn.h>

#include <cctype>

namespace sylvite::aot {
namespace {

using Kind = PlanValue::Kind;
using language::Graph;
using language::Port;

// Keywords, and the names of libraries and headers that the output folder would hide.
constexpr std::string_view kTakenNames =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break c case catch char class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit "
    "continue ctype decltype default delete dl do double dynamic_cast else enum errno explicit "
    "export extern false features float for friend gcc goto if inline int limits linux long m main "
    "math mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "pthread public register reinterpret_cast requires restrict return short signed sizeof static "
    "static_assert static_cast std stdarg stdbool stddef stdint stdio stdlib string struct switch "
    "template this thread_local throw true try typedef typeid typename typeof union unistd unix "
    "unsigned using virtual void volatile while xor xor_eq ";

bool is_in_c_library(const std::string &name) {
    return dlsym(RTLD_DEFAULT, name.c_str()) != nullptr;
}

// Prefixes keep a user's names clear of keywords and macros.
std::string parameter_name(const Port &port) {
    if (port.is_optional) {
        return (port.kind == Kind::input ? "d_out_" : "d_in_") + port.name.substr(2);
    }
    return (port.kind == Kind::input   ? "in_"
            : port.kind == Kind::param ? "param_"
                                       : "out_") +
           port.name;
}

std::string c_type(ElementType type) {
    if (!is_integer(type)) {
        return type == ElementType::f32 ? "float" : "double";
    }
    return message("{}int{}_t", dtype_of(type).code == kDLUInt ? "u" : "", 8 * size_of(type));
}

std::string note_on(const Graph &graph, const Port &port) {
    const TensorType &type = graph[port.node].type;
    if (!port.refusal.empty()) {
        return message("{}; it has no gradient, so this must be null", type);
    }
    if (port.kind != Kind::param) {
        const std::string_view if_null =
            port.kind == Kind::input ? "; null stands for zeros" : "; null skips it";
        return message("{}{}", type, port.is_optional ? if_null : "");
    }
    return to_text(type.type) +
           (std::isnan(port.fallback) ? "" : message(", usually {}", port.fallback)) +
           (std::isinf(port.minimum) ? "" : message(", from {} to {}", port.minimum, port.maximum));
}

std::string declaration(const std::string &name, const std::vector<std::string> &parameters) {
    std::string text = message("int {}(", name);
    for (const std::string &parameter : parameters) {
        text += message("\n    {}{}", parameter, &parameter == &parameters.back() ? ");\n" : ",");
    }
    return text;
}

std::string function(const Graph &graph, const std::string &name, std::string_view purpose) {
    std::string text = message("/* {}\n *\n", purpose);
    std::vector<std::string> parameters{"sylvite_context *context"};
    for (const Port &port : graph.ports) {
        text += message(" *   {:<20} {}\n", parameter_name(port), note_on(graph, port));
        const std::string type = port.kind == Kind::param ? c_type(graph[port.node].type.type) + " "
                                 : port.kind == Kind::input ? "const DLTensor *"
                                                            : "DLTensor *";
        parameters.push_back(type + parameter_name(port));
    }
    return text + " */\n" + declaration(name, parameters);
}

std::string shape_query(const Graph &graph, const std::string &name) {
    std::vector<std::string> parameters;
    for (const Port &port : graph.ports) {
        if (port.is_size) {
            parameters.push_back("int64_t " + parameter_name(port));
        } else if (port.kind != Kind::param) {
            parameters.push_back(
                (port.kind == Kind::input ? "const DLTensor *" : "sylvite_shape *") +
                parameter_name(port));
        }
    }
    return "/* The type and shape of each output. Checks the inputs' shapes, and reads no data. "
           "*/\n" +
           declaration(name + "_shape", parameters);
}

} // namespace

std::string function_name(std::string wished) {
    std::ranges::replace_if(
        wished, [](unsigned char byte) { return byte > 127 || std::isalnum(byte) == 0; }, '_');
    constexpr std::string_view kAdvice = "rename the file, or give --name";
    require(!wished.empty() && wished.size() <= 100 && std::isalpha(wished[0]) != 0,
            "the function would be called '{}', but its name must start with a letter and have up "
            "to 100 characters: {}",
            wished, kAdvice);
    require(kTakenNames.find(" " + wished + " ") == std::string_view::npos &&
                !wished.ends_with("_t") && !wished.starts_with("sylvite") &&
                !wished.starts_with("halide_") && !is_in_c_library(wished),
            "the function would be called {}, which C, C++ or a library already uses: {}", wished,
            kAdvice);
    return wished;
}

std::string c_header(const Pipeline &pipeline, const std::string &name) {
    std::string body =
        function(pipeline.forward, name, "Runs the pipeline. Sizes with one name must match.") +
        "\n" + shape_query(pipeline.forward, name);
    if (pipeline.gradient) {
        body +=
            "\n" + function(*pipeline.gradient, name + "_grad",
                            "The gradient for each float input, from one for each float output.");
    }
    return message(R"(/* The pipeline {0}, written by sylvite-gen ({1}). Do not edit.
 *
 * Link with -l{0} -lsylvite_core -lstdc++ -lpthread -ldl -lm.
 *
 * Each function returns a sylvite_status, and sylvite_last_error() says why one failed. A null
 * context is the default one. The caller allocates the outputs, which may not overlap any other
 * tensor. Null strides mean C order; other strides work too, but may cost a copy. */
#ifndef SYLVITE_PIPELINE_{0}_H
#define SYLVITE_PIPELINE_{0}_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {{
#endif

{2}
#ifdef __cplusplus
}}
#endif

#endif
)",
                   name, compiler_version(), body);
}

} // namespace sylvite::aot
