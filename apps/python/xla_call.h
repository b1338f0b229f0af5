// Runs the operator or pipeline that one of XLA's custom calls describes.
//
// sylvite/_jax/ffi.py writes the call's attributes:
//
//   operator, or pipeline  An operator's name, or the key of a pipeline that was kept.
//   inputs, outputs        A 1 for each of the function's tensors that is passed, and else a 0.
//   rank                   That of the first result. Any further, leading axes are vmap's. Every
//                          operand has them too, with an extent of 1 where it is not mapped.
//   params                 The names, between spaces, of the params that follow the inputs.
//   value.NAME             Any other argument or param: a word, an f64, or an array of f64.
#pragma once

#include "apps/pipelines/loaded_pipeline.h"
#include "apps/python/xla_abi.h"

namespace sylvite::xla {

// An executable names a pipeline only by its key and may run at any later time, so the pipeline
// stays loaded until the process ends.
void keep_pipeline(const std::string &key, DLDeviceType device, const LoadedPipeline &pipeline);

// The buffers are on the context's device. It throws sylvite::Error.
void run_call(const Frame &frame, sylvite_context *context);

} // namespace sylvite::xla
