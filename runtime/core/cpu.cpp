#include "runtime/core/cpu.h"

#include "runtime/core/affinity.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>

namespace sylvite {
namespace {

std::optional<int> quota_in(const std::string &group, bool unified) {
    // No quota reads as "max" in version 2 and as -1 in version 1.
    int64_t quota = 0;
    int64_t period = 0;
    if (unified) {
        std::ifstream(group + "/cpu.max") >> quota >> period;
    } else {
        std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
        std::ifstream(group + "/cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) {
        return std::nullopt;
    }
    return static_cast<int>(std::min<int64_t>((quota - 1) / period + 1, SYLVITE_MAX_THREADS));
}

} // namespace

bool has_simd(sylvite_simd level) {
#ifdef __x86_64__
    // These also ask whether the operating system saves the wider registers.
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
    if (level == SYLVITE_SIMD_AVX2) {
        return avx2;
    }
    if (level == SYLVITE_SIMD_AVX512) {
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
    }
#endif
    return level == SYLVITE_SIMD_BASELINE;
}

sylvite_simd best_simd() {
    for (const sylvite_simd level : {SYLVITE_SIMD_AVX512, SYLVITE_SIMD_AVX2}) {
        if (has_simd(level)) {
            return level;
        }
    }
    return SYLVITE_SIMD_BASELINE;
}

int cache_bytes(int level) {
    // Asking takes many microseconds in a virtual machine.
    static const std::array sizes{
        std::clamp<int64_t>(sysconf(_SC_LEVEL1_DCACHE_SIZE), 32 << 10, 128 << 10),
        std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 << 10, 2 << 20)};
    return static_cast<int>(level == 1 ? sizes[0] : sizes[1]);
}

std::optional<int> cgroup_cpu_quota(const std::string &root) {
    std::optional<int> tightest;
    std::ifstream groups(root + "/proc/self/cgroup");
    std::string hierarchy;
    std::string controllers;
    std::string path;
    while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
           std::getline(groups, path)) {
        const bool unified = controllers.empty();
        if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
            continue;
        }
        // The walk ends at the mount point, which inside a container is the process's own group.
        const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
        for (size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
            path.resize(end);
            if (const auto quota = quota_in(mount + path, unified)) {
                tightest = std::min(*quota, tightest.value_or(*quota));
            }
        }
    }
    return tightest;
}

int available_cpus() {
    return std::clamp(CpuSet::of_process().count(), 1,
                      cgroup_cpu_quota().value_or(SYLVITE_MAX_THREADS));
}

} // namespace sylvite
