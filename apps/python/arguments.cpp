#include "apps/python/arguments.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cmath>

namespace sylvite::python {
namespace {

namespace nb = nanobind;

std::string shown(nb::handle given) {
    return std::string(nb::repr(given).c_str()).substr(0, 80);
}

std::optional<Value> list_value(const Parameter &parameter, const std::vector<double> &numbers) {
    if (parameter.kind >= Parameter::Kind::reals) {
        return Value::of_reals(numbers);
    }
    const auto is_whole = [](double number) {
        return number == std::trunc(number) && std::abs(number) <= 0x1p53;
    };
    if (numbers.size() > Value::kMaxLength || !std::ranges::all_of(numbers, is_whole)) {
        return std::nullopt;
    }
    return Value::of_list(std::vector<int64_t>(numbers.begin(), numbers.end()));
}

std::optional<Value> matrix_value(const std::vector<std::vector<double>> &rows) {
    std::vector<double> numbers;
    for (const std::vector<double> &row : rows) {
        if (row.size() != rows[0].size()) {
            return std::nullopt;
        }
        numbers.insert(numbers.end(), row.begin(), row.end());
    }
    return Value::of_reals(numbers, rows.size());
}

std::optional<Value> value_of(const Parameter &parameter, nb::handle given) {
    if (std::string_view word; nb::try_cast(given, word) && parameter.choices != nullptr) {
        const std::vector<std::string_view> &words = parameter.choices->words;
        const auto found = std::ranges::find(words, word);
        return found != words.end()
                   ? std::optional(Value::of_word(static_cast<int>(found - words.begin())))
                   : std::nullopt;
    }
    if (nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given)) {
        if (std::vector<std::vector<double>> rows; parameter.kind == Parameter::Kind::matrix &&
                                                   nb::try_cast(given, rows) && !rows.empty()) {
            return matrix_value(rows);
        }
        std::vector<double> numbers;
        return nb::try_cast(given, numbers) ? list_value(parameter, numbers) : std::nullopt;
    }
    if (!nb::isinstance<nb::int_>(given) && nb::hasattr(given, "tolist")) {
        return value_of(parameter, given.attr("tolist")());
    }
    double number = 0;
    return nb::try_cast(given, number) ? std::optional(parameter.filled_with(number))
                                       : std::nullopt;
}

} // namespace

Arguments arguments_of(const Operator &op, const nb::dict &given) {
    Arguments arguments(op.parameters);
    for (const auto &[name, written] : given) {
        if (!written.is_none()) {
            const size_t index = arguments.index_of(nb::cast<std::string_view>(name));
            const Parameter &parameter = op.parameters[index];
            std::optional<Value> value = value_of(parameter, written);
            if (!value) {
                refuse("{} is {}, but must be {}", parameter.name, shown(written),
                       parameter.expectation());
            }
            arguments.set(index, std::move(*value));
        }
    }
    return arguments;
}

LoadedPipeline::Params params_of(const nb::dict &given) {
    LoadedPipeline::Params params;
    for (const auto &[key, written] : given) {
        const std::string name(nb::cast<std::string_view>(key));
        if (!written.is_none() && !nb::try_cast(written, params[name])) {
            refuse("{} is {}, but must be a number", name, shown(written));
        }
    }
    return params;
}

} // namespace sylvite::python
