#include "runtime/core/overlap.h"

#include "runtime/base/error.h"

#include <algorithm>
#include <cstdint>

namespace sylvite {
namespace {

// This is the set of byte offsets sum(step * i), with each i running from 0 to its term's count.
class Offsets {
public:
    void add(int64_t step, int64_t count) {
        if (step == 0 || count == 0) {
            return;
        }
        span_ += step * count;
        size_t at = 0;
        while (at < size_ && terms_[at].step > step) {
            ++at;
        }
        if (at < size_ && terms_[at].step == step) {
            terms_[at].count += count;
            return;
        }
        std::move_backward(terms_.begin() + at, terms_.begin() + size_, terms_.begin() + size_ + 1);
        terms_[at] = {step, count};
        ++size_;
    }

    // Adds the bytes of `view`, counted from the lowest of them.
    void add(const View &view) {
        const int64_t size = size_of(view.type);
        add(1, size - 1);
        for (const Axis &axis : view.used_axes()) {
            add(std::abs(axis.stride) * size, axis.extent - 1);
        }
    }

    // `offset` must lie between 0 and the largest in the set.
    [[nodiscard]] bool may_contain(int64_t offset) const {
        int budget = 4096;
        return search(0, offset, span_, budget);
    }

private:
    // `offset` lies within `span`, the largest sum of the terms from `first` on.
    bool search(size_t first, int64_t offset, int64_t span, int &budget) const {
        if (first == size_) {
            return true;
        }
        const auto [step, count] = terms_[first];
        const int64_t rest = span - step * count;
        for (int64_t i = std::min(count, offset / step); i >= 0 && offset - i * step <= rest; --i) {
            --budget;
            if (budget < 0 || search(first + 1, offset - i * step, rest, budget)) {
                return true;
            }
        }
        return false;
    }

    struct Term {
        int64_t step, count;
    };
    std::array<Term, 2 * SYLVITE_MAX_RANK + 1> terms_{}; // The largest step comes first.
    size_t size_ = 0;
    int64_t span_ = 0;
};

// The addresses of the lowest and the highest byte of a view that is not empty.
struct AddressRange {
    int64_t lowest, highest;
};

AddressRange addresses_of(const View &view) {
    const int64_t size = size_of(view.type);
    const auto first = static_cast<int64_t>(reinterpret_cast<intptr_t>(view.data));
    AddressRange range{first, first + size - 1};
    for (const Axis &axis : view.used_axes()) {
        const int64_t travel = axis.stride * size * (axis.extent - 1);
        range.lowest += std::min<int64_t>(travel, 0);
        range.highest += std::max<int64_t>(travel, 0);
    }
    return range;
}

// Each device has addresses of its own, and so has each OpenCL buffer.
bool share_addresses(const View &a, const View &b) {
    return same_device(a.device, b.device) &&
           (a.device.device_type != kDLOpenCL || a.allocation == b.allocation);
}

} // namespace

bool overlap(const View &a, const View &b) {
    if (a.elements() == 0 || b.elements() == 0 || !share_addresses(a, b)) {
        return false;
    }
    const AddressRange of_a = addresses_of(a);
    const AddressRange of_b = addresses_of(b);
    if (of_a.highest < of_b.lowest || of_b.highest < of_a.lowest) {
        return false;
    }
    // A shared byte is so far above a's lowest and so far below b's highest, and the two distances
    // add up to the gap between those ends.
    Offsets offsets;
    offsets.add(a);
    offsets.add(b);
    return offsets.may_contain(of_b.highest - of_a.lowest);
}

bool overlaps_itself(const View &view) {
    if (view.elements() == 0) {
        return false;
    }
    for (const Axis &axis : view.used_axes()) {
        int64_t inner_span = 0;
        for (const Axis &other : view.used_axes()) {
            if (&other != &axis && std::abs(other.stride) <= std::abs(axis.stride)) {
                inner_span += std::abs(other.stride) * (other.extent - 1);
            }
        }
        if (axis.extent > 1 && std::abs(axis.stride) <= inner_span) {
            return true;
        }
    }
    return false;
}

bool same_elements(const View &a, const View &b) {
    return a.data == b.data && a.type == b.type && share_addresses(a, b) &&
           std::ranges::equal(a.used_axes(), b.used_axes(), [](const Axis &p, const Axis &q) {
               return p.extent == q.extent && p.stride == q.stride;
           });
}

void require_distinct_elements(const View &output, std::string_view name) {
    require(!overlaps_itself(output),
            "the output {} has strides that may give two elements one address", name);
}

void require_apart(const View &output, std::string_view name, const View &other,
                   std::string_view other_name) {
    require(!overlap(output, other), "the output {} overlaps {}, but must have its own memory",
            name, other_name);
}

} // namespace sylvite
