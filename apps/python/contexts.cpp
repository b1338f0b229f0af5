#include "apps/python/contexts.h"

#include <optional>
#include <utility>

namespace sylvite::python {
namespace {

// An exception cannot pass through a kernel, so it waits here until the call has failed.
thread_local std::optional<nb::python_error> allocators_exception;

} // namespace

void PythonContext::allocate_with(nb::callable allocate, nb::callable deallocate,
                                  bool serves_captures) {
    allocate_ = std::move(allocate);
    deallocate_ = std::move(deallocate);
    const auto take = [](void *user, size_t bytes, DLDevice, void *) -> void * {
        const nb::gil_scoped_acquire locked;
        try {
            const nb::int_ address(static_cast<PythonContext *>(user)->allocate_(bytes));
            return PyLong_AsVoidPtr(address.ptr());
        } catch (nb::python_error &error) {
            allocators_exception.emplace(std::move(error));
            return nullptr;
        }
    };
    const auto give_back = [](void *user, void *memory, size_t, DLDevice, void *) {
        const nb::gil_scoped_acquire locked;
        try {
            static_cast<PythonContext *>(user)->deallocate_(reinterpret_cast<uintptr_t>(memory));
        } catch (nb::python_error &error) {
            error.discard_as_unraisable("a device allocator");
        }
    };
    set_device_allocator({take, give_back, this, serves_captures ? 1 : 0});
}

bool restore_allocators_exception() {
    if (!allocators_exception) {
        return false;
    }
    allocators_exception->restore();
    allocators_exception.reset();
    return true;
}

} // namespace sylvite::python
