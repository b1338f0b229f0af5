// The process has one pool of worker threads. They start on demand, serve any number of callers at
// once, and are started afresh in a forked child.
#pragma once

namespace sylvite {

// Returns available_cpus(), which is read at first use and again after a fork.
int default_thread_count();

// Runs work(argument) on the calling thread and on up to `helpers` workers, and returns when all
// have finished. A worker joins only while the caller is still working, so `work` must share out
// its own items and be able to finish them alone. Workers take on the caller's floating-point mode.
void run_with_helpers(int helpers, void (*work)(void *) noexcept, void *argument) noexcept;

} // namespace sylvite
