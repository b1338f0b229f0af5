// This collects the arguments of a kernel that takes them as one array of addresses.
#pragma once

#include "runtime/core/call.h"

#include <cstring>
#include <memory_resource>

namespace sylvite {

class KernelArguments {
public:
    // No more than `count` may be added.
    KernelArguments(Call &call, size_t count)
        : addresses_(allocate<void *>(count + 1)), scalars_(allocate<uint64_t>(count + 1)) {
        add(static_cast<void *>(&call));
    }

    void add(const Buffer &buffer) {
        add_address(std::construct_at(allocate<Buffer>(1), buffer)->raw());
    }

    template <typename Scalar>
        requires std::is_scalar_v<Scalar>
    void add(Scalar value) {
        std::memcpy(&scalars_[count_], static_cast<const void *>(&value), sizeof(Scalar));
        add_address(&scalars_[count_]);
    }

    void add_address(void *address) { addresses_[count_++] = address; }

    [[nodiscard]] void **data() { return addresses_; }

private:
    template <typename Element>
    Element *allocate(size_t count) {
        return std::pmr::polymorphic_allocator<Element>(&arena_).allocate(count);
    }

    // A prebuilt kernel's arguments fit here, so its call takes nothing from the heap.
    alignas(std::max_align_t) std::array<std::byte, 2048> room_;
    std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size(),
                                               std::pmr::new_delete_resource()};
    void **addresses_;
    uint64_t *scalars_;
    size_t count_ = 0;
};

} // namespace sylvite
