// This finds the CPUs that the process may run on, which can be more than the calling thread's own.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <array>

namespace sylvite {

class CpuSet {
public:
    // Joins the affinity masks of the calling thread and the main thread. If OpenMP has bound the
    // caller to one of its places, as OMP_PROC_BIND asks, all of those places count too: OpenMP
    // drew them from the mask that the process started with, which the system no longer knows.
    static CpuSet of_process() noexcept;
    // The set is empty if the system will not tell. An `id` of 0 stands for the calling thread.
    static CpuSet of_thread(pid_t id) noexcept;

    [[nodiscard]] int count() const;
    void add(int cpu);
    void add(const CpuSet &other);
    bool operator==(const CpuSet &other) const;

    // Makes this the thread's affinity mask. If the system refuses, the thread keeps its own.
    void confine(pthread_t thread) const;

private:
    // One cpu_set_t holds 1024 CPUs, and reading a mask fails on a machine that may have more.
    std::array<cpu_set_t, 8> mask_{};
};

} // namespace sylvite
