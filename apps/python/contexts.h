// A context whose device memory may come from Python's functions.
#pragma once

#include "sylvite/context.hpp"

#include <nanobind/nanobind.h>

namespace sylvite::python {

namespace nb = nanobind;

class PythonContext : public Context {
public:
    PythonContext() = default;
    // The allocator holds its address.
    PythonContext(const PythonContext &) = delete;
    PythonContext &operator=(const PythonContext &) = delete;

    // allocate(bytes) gives an address or raises, and deallocate(address) takes it back.
    void allocate_with(nb::callable allocate, nb::callable deallocate, bool serves_captures);

private:
    nb::callable allocate_, deallocate_;
};

// If this thread's call failed because an allocator raised, this raises that exception again and
// returns true.
bool restore_allocators_exception();

} // namespace sylvite::python
