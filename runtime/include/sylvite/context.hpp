// Errors and contexts in the C++ layer.
#pragma once

#include "sylvite/core.h"

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace sylvite {

class Error : public std::runtime_error {
public:
    Error(sylvite_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}

    [[nodiscard]] sylvite_status status() const { return status_; }

private:
    sylvite_status status_;
};

// Throws this thread's last error unless `status` is SYLVITE_OK.
inline void check(int status) {
    if (status != SYLVITE_OK) {
        throw Error(static_cast<sylvite_status>(status), sylvite_last_error());
    }
}

inline std::vector<sylvite_device_info> devices() {
    size_t count = 0;
    check(sylvite_list_devices(nullptr, 0, &count));
    std::vector<sylvite_device_info> found(count);
    check(sylvite_list_devices(found.data(), count, &count));
    return found;
}

// Owns a sylvite_context, and converts to one.
class Context {
public:
    Context() {
        sylvite_context *created = nullptr;
        check(sylvite_context_create(&created));
        context_.reset(created);
    }

    void set_threads(int threads) const { check(sylvite_context_set_threads(get(), threads)); }
    void set_simd(sylvite_simd level) const { check(sylvite_context_set_simd(get(), level)); }
    void set_allocator(const sylvite_allocator &allocator) const {
        check(sylvite_context_set_allocator(get(), &allocator));
    }
    void set_scratch_limit(size_t bytes) const {
        check(sylvite_context_set_scratch_limit(get(), bytes));
    }
    void set_device(DLDevice device, void *stream = nullptr) const {
        check(sylvite_context_set_device(get(), device, stream));
    }
    void set_device_allocator(const sylvite_device_allocator &allocator) const {
        check(sylvite_context_set_device_allocator(get(), &allocator));
    }
    void synchronize() const { check(sylvite_context_synchronize(get())); }
    void release_scratch() const { sylvite_context_release_scratch(get()); }

    [[nodiscard]] sylvite_context *get() const { return context_.get(); }
    operator sylvite_context *() const { return get(); }

private:
    std::unique_ptr<sylvite_context, void (*)(sylvite_context *)> context_{nullptr,
                                                                           sylvite_context_destroy};
};

} // namespace sylvite
