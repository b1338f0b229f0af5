#include "generators/emit/api/signature.h"
#include "generators/emit/api/writers.h"
#include "runtime/catalogue/description/manual.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace sylvite {
namespace {

using Kind = Parameter::Kind;

std::string constant_name(const Choices &choices, std::string_view word) {
    std::string name = message("sylvite_{}_{}", choices.name, word);
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    return name;
}

std::string enumeration(const Choices &choices) {
    std::string text = message("typedef enum sylvite_{} {{\n", choices.name);
    for (size_t i = 0; i < choices.words.size(); ++i) {
        text += message("    {} = {}{}\n", constant_name(choices, choices.words[i]), i,
                        i + 1 < choices.words.size() ? "," : "");
    }
    return text + message("}} sylvite_{};\n\n", choices.name);
}

std::string comment(const std::string &text, std::string_view indent) {
    const std::string lines = wrap(text + " */", message("{} * ", indent), 100);
    return message("{}/*{}", indent, lines.substr(indent.size() + 2));
}

std::string field(const Parameter &parameter) {
    std::string doc = message("{} {}", parameter.doc, default_note(parameter));
    if (parameter.choices != nullptr) {
        doc += message(" A sylvite_{}.", parameter.choices->name);
    }
    const std::string head = comment(doc, "    ");
    switch (parameter.kind) {
    case Kind::real:
        return head + message("    double {};\n", parameter.name);
    case Kind::list:
        return head + message("    int32_t {}[{}];\n", parameter.name, parameter.length);
    case Kind::choice_or_list:
        return head + message("    int32_t {0};\n    int32_t {0}_list[{1}];\n", parameter.name,
                              parameter.length);
    case Kind::reals:
        return head + message("    const double *{0};\n    int32_t {0}_count;\n", parameter.name);
    case Kind::matrix:
        return head + message("    const double *{0};\n    int32_t {0}_rows, {0}_columns;\n",
                              parameter.name);
    default:
        return head + message("    int32_t {};\n", parameter.name);
    }
}

std::string initialiser(const Parameter &parameter) {
    if (parameter.kind == Kind::reals || parameter.kind == Kind::matrix) {
        return parameter.kind == Kind::reals ? "nullptr, 0" : "nullptr, 0, 0";
    }
    const Value &value = parameter.fallback;
    std::vector<std::string> entries(parameter.length, "SYLVITE_UNSET");
    std::ranges::transform(value.list(), entries.begin(), to_text<int64_t>);
    const std::string list = message("{{{}}}", join(entries));
    const std::string_view unset = parameter.kind == Kind::real ? "NAN" : "SYLVITE_UNSET";
    const std::string number =
        value.form == Value::Form::unset ? to_text(unset) : to_text(value.number);
    if (parameter.kind == Kind::choice_or_list) {
        return number + ", " + list;
    }
    return parameter.kind == Kind::list ? list : number;
}

std::string reader(const Parameter &parameter) {
    const std::array<std::string_view, 8> by_kind{
        "integer(args.{0})",
        parameter.fallback.form == Value::Form::unset ? "required_real(args.{0})"
                                                      : "real(args.{0})",
        "flag(args.{0})",
        "choice(args.{0})",
        "list(\"{0}\", args.{0})",
        "choice_or_list(\"{0}\", args.{0}, args.{0}_list)",
        "reals(\"{0}\", args.{0}, 1, args.{0}_count)",
        "reals(\"{0}\", args.{0}, args.{0}_rows, args.{0}_columns)"};
    return message(by_kind.at(static_cast<size_t>(parameter.kind)), parameter.name);
}

int revision_of(const Operator &op) {
    return op.parameters.empty() ? 1 : op.parameters.back().revision;
}

// Each revision of a struct has a function of its own to initialise it, since a program that was
// built for an earlier one has no room for the later fields.
std::string init_name(const Operator &op, int revision) {
    return message("sylvite_{}_args_init{}", op.name, revision > 1 ? message("_{}", revision) : "");
}

// An expression for the offset at which that revision's fields end.
std::string end_of_fields(const Operator &op, int revision) {
    const Parameter &last =
        *(std::ranges::upper_bound(op.parameters, revision, {}, &Parameter::revision) - 1);
    constexpr std::array<std::string_view, 8> kLastSuffix{"", "",      "",       "",
                                                          "", "_list", "_count", "_columns"};
    return message("offsetof(sylvite_{0}_args, {1}{2}) + sizeof(sylvite_{0}_args::{1}{2})", op.name,
                   last.name, kLastSuffix.at(static_cast<size_t>(last.kind)));
}

std::string init_declarations(const Operator &op) {
    std::string text;
    for (int revision = 1; revision <= revision_of(op); ++revision) {
        text += message("void {}(sylvite_{}_args *args);\n", init_name(op, revision), op.name);
    }
    if (revision_of(op) > 1) {
        text +=
            comment("The earlier names serve programs that were built with a shorter struct.", "") +
            message("#define {} {}\n", init_name(op, 1), init_name(op, revision_of(op)));
    }
    return text;
}

std::string earlier_inits(const Operator &op) {
    std::string text;
    for (int revision = 1; revision < revision_of(op); ++revision) {
        text += message(R"(
#pragma push_macro("{1}")
#undef {1}
void {1}(sylvite_{0}_args *args) {{
    static_assert(padded_size({3}) < sizeof *args, "struct_size must tell the revisions apart");
    init_earlier(args, {2}, {3});
}}
#pragma pop_macro("{1}")
)",
                        op.name, init_name(op, revision), init_name(op, revision_of(op)),
                        end_of_fields(op, revision));
    }
    return text;
}

std::string shape_signature(const Operator &op) {
    return message("int sylvite_{0}_shape({1}, const sylvite_{0}_args *args, {2})", op.name,
                   each(op.inputs, "const DLTensor *{}"), each(op.outputs, "sylvite_shape *{}"));
}

std::string call_signature(const Operator &op) {
    return message(
        "int sylvite_{0}(sylvite_context *context, {1}, const sylvite_{0}_args *args, {2})",
        op.name, each(op.inputs, "const DLTensor *{}"), each(op.outputs, "DLTensor *{}"));
}

std::string declarations(const Operator &op) {
    std::string doc = message("{} {}", op.summary, op.details);
    for (const Input &input : std::span(op.inputs).subspan(op.required_inputs())) {
        doc += message(" `{}` may be null.", input.name);
    }
    std::string text =
        comment(doc, "") +
        message("typedef struct sylvite_{}_args {{\n    size_t struct_size;\n", op.name);
    for (const Parameter &parameter : op.parameters) {
        text += field(parameter);
    }
    return text + message("}} sylvite_{}_args;\n\n{}{};\n{};\n\n", op.name, init_declarations(op),
                          shape_signature(op), call_signature(op));
}

std::string definitions(const Operator &op) {
    std::vector<std::string> initialisers;
    std::vector<std::string> readers;
    for (const Parameter &parameter : op.parameters) {
        initialisers.push_back(initialiser(parameter));
        readers.push_back(reader(parameter));
    }
    std::vector<std::string> ends;
    for (int revision = 1; revision_of(op) > 1 && revision <= revision_of(op); ++revision) {
        ends.push_back(end_of_fields(op, revision));
    }
    return message(R"(
void sylvite_{0}_args_init(sylvite_{0}_args *args) {{
    if (args != nullptr) {{
        *args = {{sizeof *args, {1}}};
    }}
}}

static Arguments read(const sylvite_{0}_args *given) {{
    const auto args = with_defaults(given, sylvite_{0}_args_init, {{{8}}});
    return arguments_of(describe::{0}(), {{{2}}});
}}

{3} {{
    return guarded("{0}", [&] {{
        query_shapes(describe::{0}(), std::array{{{5}}}, read(args), std::array{{{6}}});
    }});
}}

{4} {{
    return guarded("{0}", [&] {{
        invoke(describe::{0}(), prebuilt::{0}, context, std::array{{{5}}},
               read(args), std::array<const DLTensor *, {7}>{{{6}}});
    }});
}}
)",
                   op.name, join(initialisers), join(readers), shape_signature(op),
                   call_signature(op), each(op.inputs, "{}"), each(op.outputs, "{}"),
                   op.outputs.size(), join(ends));
}

} // namespace

std::string c_header() {
    std::string body;
    std::set<const Choices *> written;
    for (const Operator *op : catalogue()) {
        for (const Parameter &parameter : op->parameters) {
            if (parameter.choices != nullptr && written.insert(parameter.choices).second) {
                body += enumeration(*parameter.choices);
            }
        }
        body += declarations(*op);
    }
    return message(R"(/* {} */
/* clang-format off */
#ifndef SYLVITE_OPERATORS_H
#define SYLVITE_OPERATORS_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {{
#endif

/* An integer argument that is not given, or the end of a list that is shorter than its array.
 * A double that is not given is NaN, and an array of them null. */
#define SYLVITE_UNSET INT32_MIN

{}#ifdef __cplusplus
}}
#endif

#endif
)",
                   kGeneratedNotice, body);
}

std::string c_entry_points(const Operator &op) {
    return "#include \"runtime/dispatch/c_api.h\"\n\n#include <cmath>\n\n"
           "using namespace sylvite;\nusing namespace sylvite::c_api;\n" +
           definitions(op) + earlier_inits(op);
}

std::string exports() {
    // The last two are what a pipeline calls, so that it can share this library's core.
    std::string names = "sylvite_context_*; sylvite_device_*; sylvite_last_error; "
                        "sylvite_list_devices; sylvite_tensor_copy; sylvite_version; "
                        "sylvite_halide_*; sylvite_pipeline_*;\n";
    for (const Operator *op : catalogue()) {
        names += message("sylvite_{0}; sylvite_{0}_args_init*; sylvite_{0}_shape;\n", op->name);
    }
    return message("{{\nglobal:\n{}local: *;\n}};\n", names);
}

} // namespace sylvite
