#include "generators/emit/autoscheduler.h"

#include <dlfcn.h>

#include <filesystem>

namespace sylvite::aot {

void autoschedule(Halide::Pipeline &pipeline, const GroupKnobs &knobs,
                  const Halide::Target &target) {
    Dl_info halide{};
    dladdr(reinterpret_cast<void *>(&Halide::load_plugin), &halide);
    std::string file = "libautoschedule_" + knobs.scheduler + ".so";
    std::ranges::transform(file, file.begin(), ::tolower);
    Halide::load_plugin(std::filesystem::path(halide.dli_fname).replace_filename(file));
    Halide::AutoschedulerParams parameters(
        knobs.scheduler, {{"parallelism", std::to_string(std::max(knobs.parallelism, 1))}});
    if (knobs.scheduler == "Mullapudi2016" && target.has_gpu_feature()) {
        parameters.extra["experimental_gpu_schedule"] = "1";
    }
    if (knobs.beam_size > 0) {
        parameters.extra["beam_size"] = std::to_string(knobs.beam_size);
    }
    pipeline.apply_autoscheduler(target, parameters);
}

} // namespace sylvite::aot
