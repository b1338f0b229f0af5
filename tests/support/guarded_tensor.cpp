#include "tests/support/guarded_tensor.h"

#include "runtime/dispatch/by_name.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <numeric>

namespace sylvite::test {
namespace {

constexpr std::byte kFiller{0xFF}; // As a float, NaN.

std::vector<std::byte *> addresses_of(const Tensor &tensor) {
    std::vector<std::byte *> addresses{tensor.data<std::byte>()};
    const int64_t size = tensor.dtype().bits / 8;
    int64_t packed = 1;
    for (size_t axis = tensor.shape().size(); axis-- > 0;) {
        const int64_t stride = tensor.strides().empty() ? packed : tensor.strides()[axis];
        const auto inner = static_cast<size_t>(packed);
        packed *= tensor.shape()[axis];
        addresses.resize(packed);
        for (size_t i = inner; i < addresses.size(); ++i) {
            addresses[i] = addresses[i - inner] + stride * size;
        }
    }
    return addresses;
}

} // namespace

GuardedTensor::GuardedTensor(ElementType type, const std::vector<int64_t> &shape, Random &random,
                             bool strided) {
    std::vector<size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    const auto any_axis = [&] { return random.between(0, static_cast<int>(order.size()) - 1); };
    if (strided && random.one_in(3)) {
        const int first = any_axis();
        std::swap(order[first], order[any_axis()]);
    }
    std::vector<int64_t> strides(shape.size());
    int64_t span = 1;
    int64_t origin = 0;
    for (const size_t axis : order) {
        const int64_t step = span + (strided && random.one_in(3) ? random.between(1, 3) : 0);
        const int64_t reach = step * std::max<int64_t>(shape[axis] - 1, 0);
        const bool reversed = strided && random.one_in(6);
        strides[axis] = reversed ? -step : step;
        origin += reversed ? reach : 0;
        span += reach;
    }
    const size_t skew = strided && random.one_in(8) ? 1 : 0;
    const size_t bytes = span * size_of(type) + skew;
    const auto page = static_cast<size_t>(getpagesize());
    const size_t usable = (bytes + page - 1) / page * page;
    mapping_.reset(static_cast<std::byte *>(mmap(nullptr, usable + 2 * page, PROT_NONE,
                                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
                   [=](std::byte *start) { munmap(start, usable + 2 * page); });
    usable_ = {mapping_.get() + page, usable};
    mprotect(usable_.data(), usable, PROT_READ | PROT_WRITE);
    std::ranges::fill(usable_, kFiller);
    std::byte *first =
        usable_.data() + (random.one_in(3) ? skew : usable - bytes) + origin * size_of(type);
    tensor_ = Tensor::view(dtype_of(type), first, shape, strides);
}

bool GuardedTensor::gaps_are_untouched() const {
    std::vector<std::byte> copy(usable_.begin(), usable_.end());
    for (const std::byte *address : addresses_of(tensor_)) {
        std::fill_n(&copy[address - usable_.data()], tensor_.dtype().bits / 8, kFiller);
    }
    return std::ranges::count(copy, kFiller) == std::ssize(copy);
}

void assign(const Tensor &tensor, const std::vector<double> &values) {
    if (const ElementType type = type_of(tensor).type; is_half(type)) {
        size_t index = 0;
        for (std::byte *address : addresses_of(tensor)) {
            const auto bits = static_cast<uint16_t>(encode(values.at(index++), type).value_or(0));
            std::memcpy(address, &bits, sizeof bits);
        }
        return;
    }
    with_type(type_of(tensor).type, [&]<typename T>(T value) {
        size_t index = 0;
        for (std::byte *address : addresses_of(tensor)) {
            value = static_cast<T>(values.at(index++));
            std::memcpy(address, &value, sizeof value);
        }
    });
}

std::vector<double> values_of(const Tensor &tensor) {
    std::vector<double> values;
    if (const ElementType type = type_of(tensor).type; is_half(type)) {
        std::ranges::transform(addresses_of(tensor), std::back_inserter(values),
                               [&](const std::byte *address) { return decode(address, type); });
        return values;
    }
    with_type(type_of(tensor).type, [&](auto value) {
        for (const std::byte *address : addresses_of(tensor)) {
            std::memcpy(&value, address, sizeof value);
            values.push_back(static_cast<double>(value));
        }
    });
    return values;
}

Tensor zeros(ElementType type, const std::vector<int64_t> &shape) {
    Tensor tensor(dtype_of(type), shape);
    std::fill_n(tensor.data<char>(), tensor.bytes(), 0);
    return tensor;
}

Tensor tensor_of(ElementType type, const std::vector<int64_t> &shape,
                 const std::vector<double> &values) {
    Tensor tensor(dtype_of(type), shape);
    assign(tensor, values);
    return tensor;
}

} // namespace sylvite::test
