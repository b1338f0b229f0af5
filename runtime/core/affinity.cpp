#include "runtime/core/affinity.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace sylvite {
namespace {

// Asking LLVM's or Intel's OpenMP anything starts it up, so they are left alone unless one of these
// variables is set.
bool openmp_may_bind() {
    return std::ranges::any_of(
        std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
        [](const char *name) { return std::getenv(name) != nullptr; });
}

// This holds the paths of the loaded OpenMP runtimes, and then nulls. Python's wheels each bring
// their own, under names such as libgomp-a34b3233.so.1, and keep its symbols out of the global
// scope.
using RuntimePaths = std::array<const char *, 16>;

RuntimePaths openmp_runtimes() {
    RuntimePaths paths{};
    const auto note = [](dl_phdr_info *library, size_t /*size*/, void *found) {
        RuntimePaths &known = *static_cast<RuntimePaths *>(found);
        std::string_view name = library->dlpi_name;
        name.remove_prefix(name.rfind('/') + 1);
        auto *const vacant = std::ranges::find(known, nullptr);
        if (vacant != known.end() && (name.starts_with("libgomp") || name.starts_with("libomp") ||
                                      name.starts_with("libiomp"))) {
            *vacant = library->dlpi_name;
        }
        return 0;
    };
    dl_iterate_phdr(note, &paths);
    return paths;
}

// Returns the CPUs of all of a runtime's places, if `caller` is one of those places.
CpuSet places_around(const CpuSet &caller, void *runtime) {
    const auto place_count = reinterpret_cast<int (*)()>(dlsym(runtime, "omp_get_num_places"));
    const auto cpu_count =
        reinterpret_cast<int (*)(int)>(dlsym(runtime, "omp_get_place_num_procs"));
    const auto list_cpus =
        reinterpret_cast<void (*)(int, int *)>(dlsym(runtime, "omp_get_place_proc_ids"));
    if (place_count == nullptr || cpu_count == nullptr || list_cpus == nullptr) {
        return {};
    }
    CpuSet all;
    bool is_bound = false;
    std::array<int, CPU_SETSIZE> cpus{};
    for (int index = 0; index < place_count() && cpu_count(index) <= CPU_SETSIZE; ++index) {
        list_cpus(index, cpus.data());
        CpuSet place;
        std::for_each_n(cpus.begin(), cpu_count(index), [&](int cpu) { place.add(cpu); });
        is_bound = is_bound || place == caller;
        all.add(place);
    }
    return is_bound ? all : CpuSet();
}

} // namespace

CpuSet CpuSet::of_process() noexcept {
    const CpuSet caller = of_thread(0);
    CpuSet all = of_thread(getpid());
    all.add(caller);
    for (const char *path : openmp_may_bind() ? openmp_runtimes() : RuntimePaths{}) {
        if (void *runtime = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
            all.add(places_around(caller, runtime));
            dlclose(runtime);
        }
    }
    return all;
}

CpuSet CpuSet::of_thread(pid_t id) noexcept {
    CpuSet set;
    sched_getaffinity(id, sizeof set.mask_, set.mask_.data());
    return set;
}

int CpuSet::count() const {
    return CPU_COUNT_S(sizeof mask_, mask_.data());
}

void CpuSet::add(int cpu) {
    CPU_SET_S(cpu, sizeof mask_, mask_.data());
}

void CpuSet::add(const CpuSet &other) {
    CPU_OR_S(sizeof mask_, mask_.data(), mask_.data(), other.mask_.data());
}

bool CpuSet::operator==(const CpuSet &other) const {
    return CPU_EQUAL_S(sizeof mask_, mask_.data(), other.mask_.data());
}

void CpuSet::confine(pthread_t thread) const {
    pthread_setaffinity_np(thread, sizeof mask_, mask_.data());
}

} // namespace sylvite
