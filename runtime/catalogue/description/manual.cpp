#include "runtime/catalogue/description/manual.h"

#include <sstream>

namespace sylvite {
namespace {

constexpr size_t kTerminalWidth = 80;

std::string signature(const Operator &op) {
    std::vector<std::string> parts;
    for (const Input &input : op.inputs) {
        parts.push_back(message(input.optional ? "[{}]" : "{}", input.name));
    }
    for (const Parameter &parameter : op.parameters) {
        parts.push_back(
            parameter.fallback.form == Value::Form::unset
                ? message(parameter.required ? "{}" : "[{}]", parameter.name)
                : message("{}={}", parameter.name, parameter.spell(parameter.fallback)));
    }
    return message("{}({})", op.name, join(parts));
}

struct Row {
    std::string_view name;
    std::string takes;
    std::string doc;
};

std::vector<Row> rows(const Operator &op) {
    std::vector<Row> rows;
    for (const Input &input : op.inputs) {
        rows.push_back(
            {input.name,
             "a tensor of " + (input.types.empty() ? "any type" : join(input.types, " or ")),
             message("{}{}", input.doc, input.optional ? " Optional." : "")});
    }
    for (const Parameter &parameter : op.parameters) {
        rows.push_back({parameter.name, parameter.expectation(),
                        message("{} {}{}{}", parameter.doc, default_note(parameter),
                                parameter.may_be_run_time ? " A param may give it." : "",
                                parameter.is_size ? " Size arithmetic may give it." : "")});
    }
    for (const Output &output : op.outputs) {
        rows.push_back({output.name, "result", std::string(output.doc)});
    }
    return rows;
}

} // namespace

std::string default_note(const Parameter &parameter) {
    if (parameter.fallback.form == Value::Form::unset) {
        return parameter.required ? "Required." : "Optional.";
    }
    return message("Default: {}.", parameter.spell(parameter.fallback));
}

std::string wrap(const std::string &text, std::string_view prefix, size_t width) {
    std::istringstream words(text);
    std::string lines;
    std::string line;
    for (std::string word; words >> word;) {
        if (!line.empty() && prefix.size() + line.size() + word.size() >= width) {
            lines += message("{}{}\n", prefix, line);
            line.clear();
        }
        line += (line.empty() ? "" : " ") + word;
    }
    return lines + message("{}{}\n", prefix, line);
}

std::string operator_list() {
    std::string text;
    for (const Operator *op : catalogue()) {
        text += message("{:<24} {}\n", op->name, op->summary);
    }
    return text;
}

std::string operator_help(const Operator &op) {
    std::string text = wrap(signature(op), "", kTerminalWidth) + "\n" +
                       wrap(message("{} {}", op.summary, op.details), "", kTerminalWidth) + "\n";
    for (const Row &row : rows(op)) {
        text += wrap(message("{}: {}", row.name, row.takes), "  ", kTerminalWidth) +
                wrap(row.doc, "      ", kTerminalWidth);
    }
    return text;
}

std::string markdown_manual() {
    std::string text = "<!-- Written from the operators' descriptions by `./dev generate`. -->\n"
                       "# Operators\n\n"
                       "[Tensors and limits](embedding.md#tensors) holds what all of them share. "
                       "In a chain, one number stands for a list of equal entries: `kernel=3` is "
                       "`kernel=[3, 3]`.\n\n"
                       "| Operator | Result |\n|---|---|\n";
    for (const Operator *op : catalogue()) {
        text += message("| [{0}](#{0}) | {1} |\n", op->name, op->summary);
    }
    for (const Operator *op : catalogue()) {
        text +=
            message("\n## {}\n\n`{}`\n\n{}\n| Name | Kind | Meaning |\n|---|---|---|\n", op->name,
                    signature(*op), wrap(message("{} {}", op->summary, op->details), "", 100));
        for (const Row &row : rows(*op)) {
            text += message("| `{}` | {} | {} |\n", row.name, row.takes, row.doc);
        }
    }
    return text;
}

} // namespace sylvite
