// Kernels call these hooks of the Halide runtime, and so may the core. `call` is a Call.
#pragma once

#include <HalideRuntime.h>

extern "C" {
// Within a parallel loop, memory comes from what the thread holds for itself.
void *sylvite_halide_malloc(void *call, size_t bytes);
void sylvite_halide_free(void *call, void *memory);
// A kernel that a task runs has only the task's share of the threads. It stops at the first result
// that is not 0, and returns that.
int sylvite_halide_do_par_for(void *call, halide_task_t task, int first, int count,
                              uint8_t *closure);
}

namespace sylvite {

// Runs task(i) for each i below `count`, in that way. A task can only throw for lack of memory.
template <typename Task>
int run_tasks(void *call, int count, Task task) {
    const halide_task_t run = [](void * /*call*/, int i, uint8_t *closure) noexcept -> int {
        try {
            return (*reinterpret_cast<Task *>(closure))(i);
        } catch (...) {
            return halide_error_code_out_of_memory;
        }
    };
    return sylvite_halide_do_par_for(call, run, 0, count, reinterpret_cast<uint8_t *>(&task));
}

} // namespace sylvite
