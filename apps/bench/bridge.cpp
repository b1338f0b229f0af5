// What the benchmark calls through ctypes: an operator, written as in a chain, or a pipeline in a
// shared library.
#include "apps/pipelines/loaded_pipeline.h"
#include "generators/syntax/binding.h"
#include "runtime/dispatch/invoke.h"

#include <algorithm>

using namespace sylvite;

namespace {

// The function has the name that the tuner gives it, so that the tuner's libraries serve too.
const LoadedPipeline &pipeline_in(const char *path) {
    static std::map<std::string, LoadedPipeline> loaded;
    return loaded.try_emplace(path, path, "tuned").first->second;
}

} // namespace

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

// A pipeline finds the runtime here, so this library must have been loaded with RTLD_GLOBAL. Its
// params take their defaults. `shapes` has room for `room` outputs.
int bridge_pipeline_shapes(const char *path, const DLTensor *const *inputs, size_t count,
                           sylvite_shape *shapes, size_t room) {
    return guarded("the pipeline", [&] {
        const auto found = pipeline_in(path).output_shapes({inputs, count}, {});
        require(found.size() <= room, "it has more than {} outputs", room);
        std::ranges::copy(found, shapes);
    });
}

int bridge_pipeline_run(const char *path, const DLTensor *const *tensors, size_t inputs) {
    return guarded("the pipeline", [&] {
        const LoadedPipeline &pipeline = pipeline_in(path);
        pipeline.run_described(nullptr, {tensors, inputs}, {},
                               {tensors + inputs, pipeline.values(PlanValue::Kind::output).size()});
    });
}

} // extern "C"
