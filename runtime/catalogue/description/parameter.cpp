#include "runtime/catalogue/description/parameter.h"

#include "runtime/base/error.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace sylvite {
namespace {

using Form = Value::Form;
using Kind = Parameter::Kind;

bool is_unbounded(const Parameter &parameter) {
    return std::isinf(parameter.minimum) && std::isinf(parameter.maximum);
}

bool is_word(const Parameter &parameter, const Value &value) {
    return parameter.choices != nullptr && value.number >= 0 &&
           value.number < static_cast<double>(parameter.choices->words.size());
}

bool is_one_size(const Parameter &parameter) {
    return parameter.is_size && parameter.kind == Kind::integer;
}

bool takes_length(const Parameter &parameter, size_t length) {
    return is_one_size(parameter)
               ? length == 1
               : length > 0 && (length == parameter.length || length == parameter.shorter_length);
}

bool takes(const Parameter &parameter, const Value &value) {
    const auto in_range = [&](auto number) {
        return static_cast<double>(number) >= parameter.minimum &&
               static_cast<double>(number) <= parameter.maximum;
    };
    switch (value.form) {
    case Form::number:
        if (parameter.kind == Kind::real) {
            return is_unbounded(parameter) || in_range(value.number);
        }
        return (parameter.kind == Kind::integer || parameter.kind == Kind::flag) &&
               in_range(value.number) && value.number == std::trunc(value.number);
    case Form::word:
        return is_word(parameter, value);
    case Form::list:
        return takes_length(parameter, value.length) && !value.is_symbolic() &&
               std::ranges::all_of(value.list(), in_range);
    case Form::reals:
        return (parameter.kind == Kind::matrix ||
                (parameter.kind == Kind::reals && value.rows == 1)) &&
               !value.reals.empty() && value.rows <= parameter.length &&
               value.reals.size() <= value.rows * parameter.length &&
               std::ranges::all_of(value.reals, in_range);
    default:
        return !parameter.required;
    }
}

// A deferred message spells its sizes as marks, so this is made into text only within the message.
struct Spelt {
    const Parameter &parameter;
    const Value &value;

    friend std::string to_text(const Spelt &spelt) { return spelt.parameter.spell(spelt.value); }
};

void check_symbolic(const Parameter &parameter, const Value &value) {
    const Spelt spelt{parameter, value};
    require(parameter.is_size, "{} is {}, but must be known before the call", parameter.name,
            spelt);
    Condition fits{takes_length(parameter, value.length) ? 1 : 0};
    for (const Size &size : value.sizes()) {
        fits = fits && size >= static_cast<int64_t>(parameter.minimum) &&
               size <= static_cast<int64_t>(parameter.maximum);
    }
    require(fits, "{} is {}, but must be {}", parameter.name, spelt, parameter.expectation());
}

} // namespace

Value Value::of_list(std::span<const int64_t> entries) {
    require(entries.size() <= kMaxLength, "a list has {} entries, but the most is {}",
            entries.size(), kMaxLength);
    Value value{.form = Form::list, .length = static_cast<uint16_t>(entries.size())};
    std::ranges::copy(entries, value.entries.begin());
    return value;
}

Value Value::of_sizes(std::span<const Size> sizes) {
    std::vector<int64_t> offsets(sizes.size());
    std::ranges::transform(sizes, offsets.begin(), &Size::offset);
    Value value = of_list(offsets);
    std::ranges::transform(sizes, value.symbols.begin(), &Size::symbol);
    value.number = sizes.size() == 1 ? static_cast<double>(offsets[0]) : 0;
    return value;
}

std::vector<Size> Value::sizes() const {
    std::vector<Size> all(is_symbolic() ? length : 0);
    for (size_t i = 0; i < all.size(); ++i) {
        all[i] = size(i);
    }
    return all;
}

Parameter Parameter::integer(std::string_view name, double minimum, double maximum,
                             std::string_view doc) {
    return {
        .name = name, .kind = Kind::integer, .doc = doc, .minimum = minimum, .maximum = maximum};
}

Parameter Parameter::real(std::string_view name, double minimum, double maximum,
                          std::string_view doc) {
    return {.name = name, .kind = Kind::real, .doc = doc, .minimum = minimum, .maximum = maximum};
}

Parameter Parameter::flag(std::string_view name, bool fallback, std::string_view doc) {
    return Parameter{.name = name, .kind = Kind::flag, .doc = doc, .maximum = 1}.defaults_to(
        fallback ? 1 : 0);
}

Parameter Parameter::choice(std::string_view name, const Choices &choices, std::string_view doc) {
    return Parameter{.name = name, .kind = Kind::choice, .doc = doc, .choices = &choices}
        .defaults_to(choices.words.front());
}

Parameter Parameter::list(std::string_view name, size_t length, double minimum, double maximum,
                          std::string_view doc) {
    return {.name = name,
            .kind = Kind::list,
            .doc = doc,
            .minimum = minimum,
            .maximum = maximum,
            .length = length};
}

Parameter Parameter::reals(std::string_view name, size_t longest, double minimum, double maximum,
                           std::string_view doc) {
    Parameter result = list(name, longest, minimum, maximum, doc);
    result.kind = Kind::reals;
    return result;
}

Parameter Parameter::matrix(std::string_view name, size_t longest_side, double minimum,
                            double maximum, std::string_view doc) {
    Parameter result = list(name, longest_side, minimum, maximum, doc);
    result.kind = Kind::matrix;
    return result;
}

Parameter Parameter::run_time() const {
    Parameter result = *this;
    result.may_be_run_time = true;
    return result;
}

Parameter Parameter::symbolic() const {
    Parameter result = *this;
    result.is_size = true;
    return result;
}

Parameter Parameter::since_revision(int number) const {
    Parameter result = *this;
    result.revision = number;
    return result;
}

Parameter Parameter::defaults_to(double number) const {
    Parameter result = optional();
    result.fallback = filled_with(number);
    return result;
}

Parameter Parameter::defaults_to(std::string_view word) const {
    Parameter result = optional();
    result.fallback = Value::of_word(
        static_cast<int>(std::ranges::find(choices->words, word) - choices->words.begin()));
    return result;
}

Parameter Parameter::optional() const {
    Parameter result = *this;
    result.required = false;
    return result;
}

Parameter Parameter::without_default() const {
    Parameter result = *this;
    result.required = true;
    result.fallback = {};
    return result;
}

Parameter Parameter::or_length(size_t shorter) const {
    Parameter result = *this;
    result.shorter_length = shorter;
    return result;
}

Parameter Parameter::or_word(const Choices &words) const {
    Parameter result = *this;
    result.kind = Kind::choice_or_list;
    result.choices = &words;
    return result.defaults_to(words.words.front());
}

Value Parameter::filled_with(double number) const {
    if (kind == Kind::reals || kind == Kind::matrix) {
        return Value::of_reals({&number, 1});
    }
    if (length == 0 || number != std::trunc(number) || std::abs(number) > 0x1p53) {
        return Value::of_number(number);
    }
    Value value{.form = Form::list, .length = static_cast<uint16_t>(length)};
    value.entries.fill(static_cast<int64_t>(number));
    return value;
}

Value Parameter::filled_with(const Size &size) const {
    if (size.is_known()) {
        return filled_with(static_cast<double>(size.value()));
    }
    const bool is_list = kind == Kind::list || kind == Kind::choice_or_list;
    return Value::of_sizes(std::vector(is_list ? length : 1, size));
}

std::string Parameter::expectation() const {
    const std::string range =
        is_unbounded(*this) ? "" : message(" from {} to {}", minimum, maximum);
    const std::string lengths =
        shorter_length > 0 ? message("{} or {}", shorter_length, length) : to_text(length);
    const std::string list = message("a list of {} whole numbers{}", lengths, range);
    switch (kind) {
    case Kind::integer:
        return "a whole number" + range;
    case Kind::real:
        return "a number" + range;
    case Kind::flag:
        return "true or false";
    case Kind::choice:
        return join(choices->words, " or ");
    case Kind::list:
        return message("{}", list);
    case Kind::reals:
        return message("a list of up to {} numbers{}", length, range);
    case Kind::matrix:
        return message("up to {0} equal rows of up to {0} numbers{1}", length, range);
    default:
        return message("{}, or {}", join(choices->words), list);
    }
}

std::string Parameter::spell(const Value &value) const {
    if (value.form == Form::list) {
        const std::string entries = value.is_symbolic() ? join(value.sizes()) : join(value.list());
        return is_one_size(*this) && value.length == 1 ? entries : message("[{}]", entries);
    }
    if (value.form == Form::reals) {
        constexpr size_t kMostShown = 12;
        return value.reals.size() > kMostShown || value.rows > 1
                   ? message("{} x {} numbers", value.rows, value.reals.size() / value.rows)
                   : message("[{}]", join(value.reals));
    }
    if (value.form == Form::word && is_word(*this, value)) {
        return std::string(choices->words[static_cast<size_t>(value.number)]);
    }
    if (kind == Kind::flag && takes(*this, value)) {
        return value.number != 0 ? "true" : "false";
    }
    return to_text(value.number);
}

void Parameter::check(const Value &value) const {
    if (takes(*this, value)) {
        return;
    }
    if (!value.is_symbolic()) {
        refuse("{} is {}, but must be {}", name,
               value.form == Form::unset ? "not given" : spell(value), expectation());
    }
    check_symbolic(*this, value);
}

Arguments::Arguments(std::span<const Parameter> parameters) : parameters_(parameters) {
    for (size_t i = 0; i < parameters.size(); ++i) {
        values_.at(i) = parameters[i].fallback;
    }
}

void Arguments::check() const {
    for (size_t i = 0; i < parameters_.size(); ++i) {
        parameters_[i].check(values_[i]);
    }
}

Arguments Arguments::resolved(const std::function<int64_t(const Size &)> &value_of) const {
    Arguments known = *this;
    for (Value &value : known.values_) {
        if (std::vector<Size> sizes = value.sizes(); !sizes.empty()) {
            std::ranges::transform(sizes, sizes.begin(), value_of);
            value = Value::of_sizes(sizes);
        }
    }
    return known;
}

size_t Arguments::index_of(std::string_view name) const {
    // The linker merges equal literals, so their addresses nearly always settle it.
    for (size_t i = 0; i < parameters_.size(); ++i) {
        if (parameters_[i].name.data() == name.data() &&
            parameters_[i].name.size() == name.size()) {
            return i;
        }
    }
    const auto found = std::ranges::find(parameters_, name, &Parameter::name);
    if (found == parameters_.end()) {
        throw std::logic_error(message("no parameter is called {}", name));
    }
    return found - parameters_.begin();
}

const Value &Arguments::operator[](std::string_view name) const {
    return values_[index_of(name)];
}

std::string_view Arguments::word(std::string_view name) const {
    const size_t index = index_of(name);
    const Value &value = values_[index];
    return value.form == Form::word
               ? parameters_[index].choices->words[static_cast<size_t>(value.number)]
               : std::string_view();
}

} // namespace sylvite
