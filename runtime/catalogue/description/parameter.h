// An operator's named arguments: what each may be, and the values of one call.
#pragma once

#include "runtime/base/size.h"

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sylvite {

// A word's index is its value in the C enum sylvite_NAME, so words are only ever appended.
struct Choices {
    std::string_view name;
    std::vector<std::string_view> words;
};

struct Value {
    enum class Form : uint8_t { unset, number, word, list, reals };
    static constexpr size_t kMaxLength = 4;

    // Every prebuilt call fills an array of values, so the small fields share one word.
    Form form = Form::unset;
    bool is_run_time = false; // A pipeline's caller gives it, and `number` only stands in.
    uint16_t length = 0;
    uint32_t rows = 1;
    double number = 0; // Also a flag as 0 or 1, and a word as its index.
    std::array<int64_t, kMaxLength> entries{};
    // In a pipeline, an entry that is not known before the call is an offset from its symbol.
    std::array<const Symbol *, kMaxLength> symbols{};
    std::vector<double> reals{}; // Row by row.

    static Value of_number(double number) { return {.form = Form::number, .number = number}; }
    static Value of_word(int index) { return {.form = Form::word, .number = 1.0 * index}; }
    static Value of_reals(std::span<const double> reals, size_t rows = 1) {
        return {.form = Form::reals,
                .rows = static_cast<uint32_t>(rows),
                .reals = {reals.begin(), reals.end()}};
    }
    static Value of_list(std::span<const int64_t> entries);
    // This is a list too. A parameter that is a single size takes a list of one.
    static Value of_sizes(std::span<const Size> sizes);

    [[nodiscard]] std::span<const int64_t> list() const { return {entries.data(), length}; }
    // An entry of a list, or else the whole number.
    [[nodiscard]] Size size(size_t entry = 0) const {
        return form == Form::list ? Size(symbols.at(entry), entries.at(entry))
                                  : Size(static_cast<int64_t>(number));
    }
    [[nodiscard]] bool is_symbolic() const { return symbols != decltype(symbols){}; }
    // Every entry, if any is symbolic, and otherwise none.
    [[nodiscard]] std::vector<Size> sizes() const;
};

struct Parameter {
    enum class Kind : uint8_t { integer, real, flag, choice, list, choice_or_list, reals, matrix };

    std::string_view name;
    Kind kind;
    std::string_view doc;
    double minimum = 0; // The range of a number, or of each entry of a list.
    double maximum = 0;
    size_t length = 0;         // Of a list; the most reals; or the longest side of a matrix.
    size_t shorter_length = 0; // Another length that it may have.
    const Choices *choices = nullptr;
    Value fallback{};
    bool required = true;
    bool may_be_run_time = false;
    bool is_size = false; // Its entries may be symbolic, so it is read with Arguments::size.
    int revision = 1;     // Of the operator's C struct, when this field was appended to it.

    static Parameter integer(std::string_view name, double minimum, double maximum,
                             std::string_view doc);
    // With an infinite range it also takes NaN.
    static Parameter real(std::string_view name, double minimum, double maximum,
                          std::string_view doc);
    static Parameter flag(std::string_view name, bool fallback, std::string_view doc);
    // Defaults to the first word.
    static Parameter choice(std::string_view name, const Choices &choices, std::string_view doc);
    static Parameter list(std::string_view name, size_t length, double minimum, double maximum,
                          std::string_view doc);
    static Parameter reals(std::string_view name, size_t longest, double minimum, double maximum,
                           std::string_view doc);
    static Parameter matrix(std::string_view name, size_t longest_side, double minimum,
                            double maximum, std::string_view doc);

    // A list's default has `number` in every entry.
    [[nodiscard]] Parameter defaults_to(double number) const;
    [[nodiscard]] Parameter defaults_to(std::string_view word) const;
    [[nodiscard]] Parameter optional() const;
    // A pipeline's param may give it.
    [[nodiscard]] Parameter run_time() const;
    // A pipeline's free sizes may give it.
    [[nodiscard]] Parameter symbolic() const;
    // A parameter that is added to a released operator goes last, and takes the next revision.
    [[nodiscard]] Parameter since_revision(int number) const;
    [[nodiscard]] Parameter without_default() const;
    [[nodiscard]] Parameter or_length(size_t shorter) const;
    [[nodiscard]] Parameter or_word(const Choices &words) const;

    [[nodiscard]] Value filled_with(double number) const;
    [[nodiscard]] Value filled_with(const Size &size) const;

    // What it takes, as in "a list of 2 whole numbers from 1 to 1024".
    [[nodiscard]] std::string expectation() const;
    // `value` as it is written in a pipeline.
    [[nodiscard]] std::string spell(const Value &value) const;
    // Refuses a value that it does not take. The range of a symbolic entry is checked at the call.
    void check(const Value &value) const;
};

class Arguments {
public:
    // Starts from the defaults. `parameters` must outlive this.
    explicit Arguments(std::span<const Parameter> parameters);

    void set(size_t index, Value value) { values_.at(index) = std::move(value); }
    void check() const;
    // These arguments as they are in one call of a pipeline, whose sizes `value_of` gives.
    [[nodiscard]] Arguments resolved(const std::function<int64_t(const Size &)> &value_of) const;

    [[nodiscard]] const Value &at(size_t index) const { return values_[index]; }
    [[nodiscard]] const Value &operator[](std::string_view name) const;
    [[nodiscard]] double real(std::string_view name) const { return (*this)[name].number; }
    [[nodiscard]] int64_t integer(std::string_view name) const {
        return static_cast<int64_t>(real(name));
    }
    [[nodiscard]] Size size(std::string_view name, size_t entry = 0) const {
        return (*this)[name].size(entry);
    }
    [[nodiscard]] bool flag(std::string_view name) const { return real(name) != 0; }
    [[nodiscard]] std::span<const int64_t> list(std::string_view name) const {
        return (*this)[name].list();
    }
    [[nodiscard]] std::span<const double> reals(std::string_view name) const {
        return (*this)[name].reals;
    }
    [[nodiscard]] bool has(std::string_view name) const {
        return (*this)[name].form != Value::Form::unset;
    }
    // Empty when the value is no word.
    [[nodiscard]] std::string_view word(std::string_view name) const;

    [[nodiscard]] size_t index_of(std::string_view name) const;

private:
    std::span<const Parameter> parameters_;
    std::array<Value, 10> values_;
};

} // namespace sylvite
