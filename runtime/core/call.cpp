#include "runtime/core/call.h"

#include "runtime/base/error.h"
#include "runtime/core/device/memory.h"

#include <algorithm>

namespace sylvite {

void GiveBack::operator()(std::byte *memory) const noexcept {
    if (cache != nullptr) {
        cache->give_back(memory);
    } else {
        device_memory::give_back(memory);
    }
}

Call::Call(sylvite_context *context, double work, DLDevice device)
    : context_(context_or_default(context)), simd_(sylvite_context_simd(context)), device_(device),
      queue_(is_host(device) ? nullptr : open_queue(device, context_.stream)) {
    set_work(work);
}

void Call::set_work(double work) {
    // A core gets through about this many elements while another is being woken.
    constexpr double kWorkPerThread = 32768;
    const double useful = work / kWorkPerThread;
    threads_ = useful < 2
                   ? 1
                   : static_cast<int>(std::min<double>(useful, sylvite_context_threads(&context_)));
}

ScratchMemory Call::borrow(size_t bytes) const {
    return is_on_device() ? ScratchMemory(device_memory::take(context_, *queue_, bytes))
                          : borrow_on_host(bytes);
}

ScratchMemory Call::borrow_on_host(size_t bytes) const {
    ScratchMemory memory(static_cast<std::byte *>(cache().take(bytes)), {&cache()});
    if (memory == nullptr) {
        throw Error(SYLVITE_OUT_OF_MEMORY, message("no memory for {} bytes of scratch", bytes));
    }
    return memory;
}

std::byte *Call::scratch(size_t bytes) {
    return (scratch_.at(scratch_count_++) = borrow(bytes)).get();
}

} // namespace sylvite
