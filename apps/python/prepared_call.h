// A call that is made again and again on tensors that differ only in where they lie.
#pragma once

#include <nanobind/nanobind.h>

namespace sylvite::python {

// Adds the class PreparedCall, which _native.pyi describes.
void bind_prepared_call(nanobind::module_ &module);

} // namespace sylvite::python
