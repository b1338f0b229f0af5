#include "generators/emit/machines.h"

#include "generators/algorithms/halide_internal.h"
#include "generators/emit/targets.h"
#include "runtime/base/error.h"
#include "runtime/core/cpu.h"

namespace sylvite::aot {
namespace {

using Halide::Target;

std::vector<Machine> cpus_of(Architecture architecture) {
    std::vector<Machine> machines;
    for (const KernelTarget &target : kKernelTargets) {
        if (!target.is_device() && (architecture == Architecture::x86_64 || !target.narrower())) {
            machines.push_back(machine_for({target.simd, GpuApi::none, architecture}));
        }
    }
    return machines;
}

Machine machine_of_halide(const std::string &text) {
    require(!text.empty() && Target::validate_target_string(text),
            "the target is {}, but must be cpu, host, x86-64, arm64, cuda, opencl or a Halide "
            "target such as x86-64-linux-avx2",
            text);
    const Target target(text);
    require_supported(
        target.os == Target::Linux && target.bits == 64 &&
            (target.arch == Target::X86 || target.arch == Target::ARM),
        "the target is {}, but Sylvite's runtime is for x86-64-linux and arm-64-linux", text);
    if (!target.has_gpu_feature()) {
        const KernelTarget hardware = kernel_target(target);
        return {std::string(name_of(hardware)), for_the_runtime(target).to_string(), hardware};
    }
    require_supported(target.has_feature(Target::CUDA) != target.has_feature(Target::OpenCL),
                      "the target is {}, but its one kind of GPU must be cuda or opencl", text);
    return machine_for(kernel_target(target));
}

// `architecture` is that of a device's host.
std::vector<Machine> machines_named(const std::string &text, Architecture architecture) {
    if (text == "cuda" || text == "opencl") {
        return {machine_for(
            KernelTarget::of(text == "cuda" ? GpuApi::cuda : GpuApi::opencl, architecture))};
    }
    if (text == "host") {
        return {machine_for({best_simd()})};
    }
    if (text == "cpu") {
        return cpus_of(kHostArchitecture);
    }
    for (const auto &[family, name] :
         {std::pair(Architecture::x86_64, "x86-64"), {Architecture::arm64, "arm64"}}) {
        std::vector<Machine> machines = cpus_of(family);
        std::erase_if(machines, [&text, all = text == name](const Machine &machine) {
            return !all && machine.name != text;
        });
        if (!machines.empty()) {
            return machines;
        }
    }
    return {machine_of_halide(text)};
}

} // namespace

Machine machine_for(const KernelTarget &target) {
    return {std::string(name_of(target)), halide_target(target).to_string(), target};
}

std::vector<Machine> machines_for(const std::string &text) {
    std::vector<Machine> machines;
    for (const std::string &name : ir::split_string(text, ",")) {
        const Architecture first =
            machines.empty() ? kHostArchitecture : machines[0].hardware.architecture;
        for (const Machine &machine : machines_named(name, first)) {
            require(std::ranges::count(machines, machine.hardware, &Machine::hardware) == 0,
                    "the target is {}, which has {} twice", text, machine.name);
            require(machines.empty() ||
                        machines[0].hardware.architecture == machine.hardware.architecture,
                    "the target is {}, but a library is for one architecture, named first", text);
            machines.push_back(machine);
        }
    }
    std::ranges::sort(machines, {},
                      [](const Machine &machine) { return machine.hardware.index(); });
    return machines;
}

std::string compiler_version() {
    return message("Sylvite {}, Halide {}.{}.{}", sylvite_version(), HALIDE_VERSION_MAJOR,
                   HALIDE_VERSION_MINOR, HALIDE_VERSION_PATCH);
}

} // namespace sylvite::aot
