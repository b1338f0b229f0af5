#include "generators/syntax/values.h"

namespace sylvite::language {
namespace {

constexpr double kLargestWhole = 0x1p53;

std::optional<std::vector<int64_t>> broadcast_shape(const std::vector<Constant> &operands) {
    std::vector<int64_t> shape;
    for (const Constant &operand : operands) {
        if (operand.shape.size() > shape.size()) {
            shape.insert(shape.begin(), operand.shape.size() - shape.size(), 1);
        }
        auto extent = shape.end() - std::ssize(operand.shape);
        for (const int64_t own : operand.shape) {
            if (own != 1 && *extent != 1 && own != *extent) {
                return std::nullopt;
            }
            *extent = std::max(*extent, own);
            ++extent;
        }
    }
    return shape;
}

double broadcast_entry(const Constant &operand, const std::vector<int64_t> &shape, int64_t index) {
    int64_t own = 0;
    int64_t stride = 1;
    for (size_t back = 1; back <= operand.shape.size(); ++back) {
        const int64_t extent = operand.shape[operand.shape.size() - back];
        own += index % extent * stride;
        stride *= extent;
        index /= shape[shape.size() - back];
    }
    return operand.values[own];
}

} // namespace

std::optional<Constant> apply_to_constants(Function function,
                                           const std::vector<Constant> &operands) {
    constexpr double kMostValues = 1 << 20;
    const std::optional<std::vector<int64_t>> shape = broadcast_shape(operands);
    double count = 1;
    for (const int64_t extent : shape.value_or(std::vector<int64_t>())) {
        count *= static_cast<double>(extent);
    }
    if (!shape || count > kMostValues) {
        return std::nullopt;
    }
    const FunctionTraits traits = traits_of(function);
    const bool are_whole = std::ranges::all_of(
        std::span(operands).subspan(function == Function::select ? 1 : 0), &Constant::is_whole);
    const bool divides = function == Function::floor_divide || function == Function::remainder;
    const bool rounds = !traits.has_slope && function != Function::detach;
    Constant result{
        .shape = *shape,
        .is_whole = rounds || (are_whole && (traits.keeps_integers || function == Function::pow))};
    std::vector<double> entries(operands.size());
    for (int64_t i = 0; i < static_cast<int64_t>(count); ++i) {
        std::ranges::transform(operands, entries.begin(), [&](const Constant &operand) {
            return broadcast_entry(operand, *shape, i);
        });
        const double value =
            divides && are_whole && entries.back() == 0 ? 0 : evaluate(function, entries);
        result.values.push_back(value);
        result.is_whole =
            result.is_whole && value == std::trunc(value) && std::abs(value) <= kLargestWhole;
    }
    return result;
}

Bound list_of_items(std::vector<Bound> items) {
    Constant array{.is_whole = true};
    for (const Bound &item : items) {
        const auto *part = std::get_if<Constant>(&item);
        if (part == nullptr || part->shape.size() == kMaxPipelineRank ||
            (&item != items.data() && part->shape != array.shape)) {
            int depth = 1;
            for (const Bound &each : items) {
                const auto *inner = std::get_if<List>(&each);
                depth = std::max(depth, inner != nullptr ? inner->depth + 1 : 1);
            }
            return List{.items = std::move(items), .depth = depth};
        }
        array.shape = part->shape;
        array.is_whole = array.is_whole && part->is_whole;
        array.values.insert(array.values.end(), part->values.begin(), part->values.end());
    }
    array.shape.insert(array.shape.begin(), std::ssize(items));
    return items.empty() ? Bound(List()) : Bound(std::move(array));
}

Constant item_of(const Constant &constant, int64_t position) {
    const int64_t count = std::ssize(constant.values) / constant.shape[0];
    const auto first = constant.values.begin() + position * count;
    return {{first, first + count},
            {constant.shape.begin() + 1, constant.shape.end()},
            constant.is_whole};
}

std::vector<Bound> items_of(const Constant &constant) {
    std::vector<Bound> items;
    for (int64_t i = 0; i < constant.shape[0]; ++i) {
        items.emplace_back(item_of(constant, i));
    }
    return items;
}

size_t weight_of(const Bound &value) {
    // A value of any other kind takes about as long to copy as this many numbers.
    constexpr size_t kOfValue = 32;
    size_t weight = kOfValue;
    if (const auto *constant = std::get_if<Constant>(&value)) {
        weight += constant->values.size();
    } else if (const auto *list = std::get_if<List>(&value)) {
        for (const Bound &item : list->items) {
            weight += weight_of(item);
        }
    }
    return weight;
}

} // namespace sylvite::language
