// These tell what the processor and the operating system allow this process.
#pragma once

#include "sylvite/core.h"

#include <optional>
#include <string>

namespace sylvite {

// Says whether this CPU can run kernels of that instruction set.
bool has_simd(sylvite_simd level);
sylvite_simd best_simd();

// Returns the size of one core's data cache at level 1 or 2, held within the range that schedules
// are made for. A system that does not tell gets the low end.
int cache_bytes(int level);

// Returns the number of CPUs in CpuSet::of_process(), capped by the cgroup quota.
int available_cpus();

// Returns the tightest CPU quota on the process's cgroup and its ancestors, in CPUs rounded up.
// `root` stands for the root of the file system. Both cgroup versions are read.
std::optional<int> cgroup_cpu_quota(const std::string &root = "");

} // namespace sylvite
