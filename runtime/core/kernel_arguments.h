// The arguments of a kernel that takes them as one array of addresses.
#pragma once

#include "runtime/core/call.h"

#include <cstring>
#include <vector>

namespace sylvite {

class KernelArguments {
public:
    // No more than `count` may be added.
    KernelArguments(Call &call, size_t count) {
        buffers_.reserve(count);
        scalars_.reserve(count + 1);
        addresses_.reserve(count + 1);
        add(static_cast<void *>(&call));
    }

    void add(const Buffer &buffer) { add_address(buffers_.emplace_back(buffer).raw()); }

    template <typename Scalar>
        requires std::is_scalar_v<Scalar>
    void add(Scalar value) {
        uint64_t &slot = scalars_.emplace_back();
        std::memcpy(&slot, static_cast<const void *>(&value), sizeof(Scalar));
        add_address(&slot);
    }

    void add_address(void *address) { addresses_.push_back(address); }

    [[nodiscard]] void **data() { return addresses_.data(); }

private:
    std::vector<Buffer> buffers_;
    std::vector<uint64_t> scalars_;
    std::vector<void *> addresses_;
};

} // namespace sylvite
