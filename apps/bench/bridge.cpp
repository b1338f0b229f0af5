// What the benchmark calls through ctypes: an operator, written as in a chain.
#include "generators/syntax/binding.h"
#include "runtime/dispatch/invoke.h"

#include <algorithm>

using namespace sylvite;

extern "C" {

int bridge_shapes(const char *text, const DLTensor *const *inputs, size_t count,
                  sylvite_shape *shapes) {
    return guarded(text, [&] {
        const language::BoundCall call = language::bind_chain({"call", text}).at(0);
        const OutputTypes types = infer_outputs(*call.op, {inputs, count}, call.arguments);
        std::transform(types.begin(), types.begin() + call.op->outputs.size(), shapes, shape_of);
    });
}

// The outputs follow the inputs. Parsing the text counts towards Sylvite's time.
int bridge_run(const char *text, const DLTensor *const *tensors, size_t inputs) {
    return guarded(text, [&] {
        const language::BoundCall call = language::bind_chain({"call", text}).at(0);
        invoke(*call.op, kernels_of(*call.op), nullptr, {tensors, inputs}, call.arguments,
               {tensors + inputs, call.op->outputs.size()});
    });
}

} // extern "C"
