#include "generators/emit/api/signature.h"
#include "generators/emit/api/writers.h"
#include "runtime/catalogue/description/manual.h"

namespace sylvite {
namespace {

using Kind = Parameter::Kind;

std::string annotation(const Parameter &parameter) {
    std::vector<std::string> words;
    if (parameter.choices != nullptr) {
        for (const std::string_view word : parameter.choices->words) {
            words.push_back(message("\"{}\"", word));
        }
    }
    constexpr std::array<std::string_view, 8> kByKind{"int",
                                                      "float",
                                                      "bool",
                                                      "Literal[{}]",
                                                      "int | Sequence[int]",
                                                      "Literal[{}] | int | Sequence[int]",
                                                      "ArrayLike",
                                                      "ArrayLike"};
    return message(kByKind.at(static_cast<size_t>(parameter.kind)), join(words));
}

std::string keyword(const Parameter &parameter) {
    const std::string head = message("{}: {}", parameter.name, annotation(parameter));
    const Value &value = parameter.fallback;
    if (value.form == Value::Form::unset) {
        return parameter.required ? head : head + " | None = None";
    }
    if (parameter.kind == Kind::flag) {
        return head + (value.number != 0 ? " = True" : " = False");
    }
    return message(value.form == Value::Form::word ? "{} = \"{}\"" : "{} = {}", head,
                   parameter.spell(value));
}

std::string keywords(const Operator &op) {
    std::string lines = "    *,\n";
    for (const Parameter &parameter : op.parameters) {
        lines += message("    {},\n", keyword(parameter));
    }
    return lines;
}

std::string function(const Operator &op) {
    const std::string result =
        op.outputs.size() == 1 ? "Array" : message("tuple[{}]", each(op.outputs, "Array"));
    std::string parameters;
    for (const Input &input : op.inputs) {
        // The first gives the results their kind.
        parameters +=
            message("    {}: {}{},\n", input.name, parameters.empty() ? "Array" : "object",
                    input.optional ? " = None" : "");
    }
    parameters += keywords(op);
    return message(R"(

_{0} = _find("{0}")


def {0}(
{1}    out: {2} | None = None,
) -> {2}:
    r"""{3}"""
    _results: {2} = _call(_{0}, ({4},), {{{5}}}, out)
    return _results
)",
                   op.name, parameters, result, operator_help(op), each(op.inputs, "{}"),
                   each(op.parameters, "\"{0}\": {0}"));
}

// An operator with a gradient rule has one result, and no optional input.
std::string jax_function(const Operator &op) {
    std::string parameters;
    for (const Input &input : op.inputs) {
        parameters += message("    {}: jax.typing.ArrayLike,\n", input.name);
    }
    return message(R"(

def {0}(
{1}) -> jax.Array:
    r"""{2}"""
    return _call("{0}", ({3},), {{{4}}})
)",
                   op.name, parameters + keywords(op), operator_help(op), each(op.inputs, "{}"),
                   each(op.parameters, "\"{0}\": {0}"));
}

} // namespace

std::string jax_module() {
    std::vector<std::string> names;
    std::string body;
    for (const Operator *op : catalogue()) {
        if (!op->gradient.calls.empty()) {
            names.push_back(message("\"{}\"", op->name));
            body += jax_function(*op);
        }
    }
    return message(R"("""Written by the build, from the descriptions that have a gradient rule."""

from __future__ import annotations

from math import inf, nan
from typing import TYPE_CHECKING, Literal

import jax
from sylvite._jax.operators import call as _call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

__all__ = [{}]
{})",
                   join(names), body);
}

std::string python_module() {
    std::vector<std::string> names;
    std::string body;
    for (const Operator *op : catalogue()) {
        names.push_back(message("\"{}\"", op->name));
        body += function(*op);
    }
    return message(R"("""Written from the operators' descriptions by the build."""

from __future__ import annotations

from math import inf, nan
from typing import TYPE_CHECKING, Literal, TypeVar

from sylvite._arrays import call as _call
from sylvite._native import find_operator as _find

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

__all__ = [{}]

Array = TypeVar("Array")
{})",
                   join(names), body);
}

} // namespace sylvite
