#include "runtime/core/thread_pool.h"

#include "runtime/core/affinity.h"
#include "runtime/core/cpu.h"

#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <new>
#include <thread>

namespace sylvite {
namespace {

// Waking a sleeping thread takes tens of microseconds, so a waiter first polls for about as long.
template <typename Condition>
bool poll(const Condition &holds) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::microseconds(200);
    while (!holds()) {
        if (Clock::now() > deadline) {
            return false;
        }
        std::this_thread::yield();
    }
    return true;
}

struct Job {
    void (*work)(void *) noexcept;
    void *argument;
    int vacancies;
    std::atomic<int> helping{0};
    std::fenv_t float_mode{};
    Job *next = nullptr;
};

class Pool {
public:
    void run(Job &job) {
        if (workers_ < job.vacancies) {
            grow_to(job.vacancies);
        }
        {
            const std::scoped_lock lock(mutex_);
            job.next = jobs_;
            jobs_ = &job;
            vacancies_ += job.vacancies;
        }
        job_posted_.notify_all();
        job.work(job.argument);
        withdraw(job);
        const auto finished = [&] { return job.helping == 0; };
        if (!poll(finished)) {
            std::unique_lock lock(mutex_);
            helper_left_.wait(lock, finished);
        }
    }

private:
    void grow_to(int workers) {
        // This may wait for the dynamic loader's lock, so it comes before the pool's.
        const CpuSet cpus = CpuSet::of_process();
        const std::scoped_lock lock(mutex_);
        while (workers_ < workers && start_worker(cpus)) {
            ++workers_;
        }
    }

    // Failing to start a thread only costs speed.
    bool start_worker(const CpuSet &cpus) {
        // Workers block every signal, so that the program's handlers run on its own threads.
        sigset_t all;
        sigset_t previous;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous);
        pthread_t thread{};
        const auto serve = [](void *pool) -> void * { static_cast<Pool *>(pool)->serve(); };
        const bool started = pthread_create(&thread, nullptr, serve, this) == 0;
        pthread_sigmask(SIG_SETMASK, &previous, nullptr);
        if (started) {
            // A new thread inherits its creator's mask, which may be a single core.
            cpus.confine(thread);
            pthread_setname_np(thread, "sylvite");
            pthread_detach(thread);
        }
        return started;
    }

    void withdraw(const Job &job) {
        const std::scoped_lock lock(mutex_);
        Job **link = &jobs_;
        while (*link != &job) {
            link = &(*link)->next;
        }
        *link = job.next;
        vacancies_ -= job.vacancies;
    }

    Job &await_job() {
        const auto wanted = [this] { return vacancies_ > 0; };
        poll(wanted);
        std::unique_lock lock(mutex_);
        job_posted_.wait(lock, wanted);
        Job *job = jobs_;
        while (job->vacancies == 0) {
            job = job->next;
        }
        --job->vacancies;
        --vacancies_;
        ++job->helping;
        return *job;
    }

    [[noreturn]] void serve() {
        for (;;) {
            Job &job = await_job();
            std::fesetenv(&job.float_mode);
            job.work(job.argument);
            {
                // The job lives on its caller's stack, and may be gone once this reaches zero.
                const std::scoped_lock lock(mutex_);
                --job.helping;
            }
            helper_left_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable job_posted_;
    std::condition_variable helper_left_;
    Job *jobs_ = nullptr;
    std::atomic<int> vacancies_{0};
    std::atomic<int> workers_{0};
};

// The pool is never destroyed: the workers outlive static destructors, and the exit of the process
// ends them.
std::atomic<Pool *> current_pool{nullptr};
std::atomic<int> known_cpus{0};

// A child has none of the workers, and their mutex may be held, so it abandons the pool.
[[gnu::constructor]] void forget_pool_after_fork() {
    pthread_atfork(nullptr, nullptr, [] {
        current_pool = nullptr;
        known_cpus = 0;
    });
}

Pool *pool() {
    Pool *existing = current_pool;
    if (existing != nullptr) {
        return existing;
    }
    auto *created = new (std::nothrow) Pool;
    if (current_pool.compare_exchange_strong(existing, created)) {
        return created;
    }
    delete created;
    return existing;
}

} // namespace

int default_thread_count() {
    if (known_cpus == 0) {
        known_cpus = available_cpus();
    }
    return known_cpus;
}

void run_with_helpers(int helpers, void (*work)(void *) noexcept, void *argument) noexcept {
    Pool *workers = helpers > 0 ? pool() : nullptr;
    if (workers == nullptr) {
        work(argument);
        return;
    }
    Job job{.work = work, .argument = argument, .vacancies = helpers};
    std::fegetenv(&job.float_mode);
    workers->run(job);
}

} // namespace sylvite
