// A thread for work that lasts only milliseconds, and is of use only if it runs beside its
// parent's.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <thread>
#include <utility>

namespace sylvite {

// The scheduler may leave a new thread on its parent's CPU for longer than such work lasts. So this
// moves it to another of the parent's CPUs, and then lets it run on any of them again. If the
// system refuses, the thread stays where it is.
template <typename Work>
std::jthread start_on_another_cpu(Work work) {
    std::jthread thread(std::move(work));
    cpu_set_t allowed{};
    if (const int own = sched_getcpu();
        own >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        cpu_set_t others = allowed;
        CPU_CLR(own, &others);
        pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
        pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
    }
    return thread;
}

} // namespace sylvite
