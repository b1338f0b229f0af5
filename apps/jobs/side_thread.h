// A thread for work that lasts only milliseconds, and is of use only if it runs beside its
// parent's.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <future>
#include <thread>
#include <utility>

namespace sylvite {

// The scheduler may leave a new thread on its parent's CPU for longer than such work lasts. So this
// one is confined to the parent's other CPUs. If the system refuses, it runs where it can.
template <typename Work>
std::jthread start_on_another_cpu(Work work) {
    // A thread that has ended cannot be confined, so it waits for that.
    std::promise<void> placed;
    std::jthread thread([work = std::move(work), is_placed = placed.get_future()]() mutable {
        is_placed.wait();
        work();
    });
    cpu_set_t allowed{};
    if (const int own = sched_getcpu();
        own >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        CPU_CLR(own, &allowed);
        pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
    }
    placed.set_value();
    return thread;
}

} // namespace sylvite
