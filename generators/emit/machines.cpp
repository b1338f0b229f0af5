#include "generators/emit/machines.h"

#include "generators/algorithms/halide_internal.h"
#include "generators/emit/targets.h"
#include "runtime/base/error.h"
#include "runtime/core/cpu.h"

namespace sylvite::aot {
namespace {

using Halide::Target;

Machine machine_of(const Target &target) {
    const std::string architecture = target.arch == Target::X86 ? "x86-64" : "arm-64";
    const int level = level_of(target);
    constexpr std::array kLevels{"", "baseline", "avx2", "avx512", "cuda", "opencl"};
    return {is_device_level(level) ? kLevels.at(level)
                                   : message("{}-{}", architecture, kLevels.at(level)),
            kernel_target(target).to_string(), level, architecture};
}

std::vector<Machine> cpus_of(Target::Arch arch) {
    std::vector<Machine> machines;
    for (int level = SYLVITE_SIMD_BASELINE;
         level <= (arch == Target::X86 ? SYLVITE_SIMD_AVX512 : SYLVITE_SIMD_BASELINE); ++level) {
        machines.push_back(machine_of(kernel_target(level, arch)));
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
        return machine_of(target);
    }
    require_supported(target.has_feature(Target::CUDA) != target.has_feature(Target::OpenCL),
                      "the target is {}, but its one kind of GPU must be cuda or opencl", text);
    return machine_of(kernel_target(level_of(target), target.arch));
}

// `arch` is that of a device's host.
std::vector<Machine> machines_named(const std::string &text, Target::Arch arch) {
    if (text == "cuda" || text == "opencl") {
        return {machine_of(kernel_target(text == "cuda" ? kCudaLevel : kOpenClLevel, arch))};
    }
    if (text == "host") {
        return {machine_at(best_simd())};
    }
    if (text == "cpu") {
        return cpus_of(Halide::get_host_target().arch);
    }
    for (const auto &[family, name] : {std::pair(Target::X86, "x86-64"), {Target::ARM, "arm64"}}) {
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

Machine machine_at(int level) {
    return machine_of(kernel_target(level));
}

std::vector<Machine> machines_for(const std::string &text) {
    std::vector<Machine> machines;
    for (const std::string &name : ir::split_string(text, ",")) {
        const Target::Arch arch =
            machines.empty() ? Halide::get_host_target().arch : Target(machines[0].target).arch;
        for (const Machine &machine : machines_named(name, arch)) {
            require(std::ranges::count(machines, machine.level, &Machine::level) == 0,
                    "the target is {}, which has {} twice", text, machine.name);
            require(machines.empty() || machines[0].architecture == machine.architecture,
                    "the target is {}, but a library is for one architecture, named first", text);
            machines.push_back(machine);
        }
    }
    std::ranges::sort(machines, {}, &Machine::level);
    return machines;
}

std::string compiler_version() {
    return message("Sylvite {}, Halide {}.{}.{}", sylvite_version(), HALIDE_VERSION_MAJOR,
                   HALIDE_VERSION_MINOR, HALIDE_VERSION_PATCH);
}

} // namespace sylvite::aot
