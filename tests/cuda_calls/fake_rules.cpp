#include "tests/cuda_calls/fake_rules.h"

#include <algorithm>
#include <utility>

namespace sylvite::test {
namespace {

// It is never destroyed, since static streams may outlive it.
std::set<FakeStream *> &all_streams() {
    static auto *const streams = new std::set<FakeStream *>;
    return *streams;
}

bool share_memory(const FakeWork &a, const FakeWork &b) {
    return std::ranges::any_of(a.uses, [&](const auto &use) {
        return std::ranges::count(b.uses, use.second, &decltype(b.uses)::value_type::second) > 0;
    });
}

// A kernel's reads cannot be told from its writes here, so no memory may be shared at all.
void queue(FakeStream &stream, FakeWork work) {
    for (const FakeStream *other : all_streams()) {
        if (other != &stream && std::ranges::any_of(other->pending, [&](const FakeWork &pending) {
                return share_memory(pending, work);
            })) {
            rules::fault("memory is used in two streams with no order between them");
        }
    }
    stream.pending.push_back(std::move(work));
}

int invalidate(FakeStream &stream, const std::string &call, int result) {
    rules::fault(call + " invalidated a capture");
    stream.capture->is_invalidated = true;
    return result;
}

bool holds_up_legacy_stream(const FakeStream *stream) {
    return stream->is_blocking && stream->capture != nullptr &&
           stream->context == rules::current_context();
}

} // namespace

FakeStream::FakeStream(FakeContext *owner) : context(owner), id(next_fake_id()) {
    all_streams().insert(this);
}

FakeStream::~FakeStream() {
    rules::finish(*this);
    all_streams().erase(this);
}

namespace rules {

Observer *observer = [](const char *, const FakeStream *) {};

void fault(const std::string &text) {
    fake_driver().faults.push_back(text);
    observer(("fault: " + text).c_str(), nullptr);
}

FakeContext *current_context() {
    return fake_context_stack().empty() ? nullptr : fake_context_stack().back();
}

FakeStream &named(FakeStream *stream) {
    return stream != nullptr ? *stream : current_context()->legacy_stream;
}

int &capture_mode_of_thread() {
    thread_local int mode = kGlobalMode;
    return mode;
}

FakeAllocation *holder_of(std::map<const void *, FakeAllocation> &allocations,
                          const void *address) {
    const auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) {
        return nullptr;
    }
    auto &[start, allocation] = *std::prev(after);
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start);
    return offset < allocation.bytes ? &allocation : nullptr;
}

int check_unsafe(const char *call) {
    const int mode = capture_mode_of_thread();
    int result = 0;
    for (FakeStream *stream : all_streams()) {
        const FakeGraph *capture = stream->capture;
        if (capture != nullptr && (capture->capturer == std::this_thread::get_id()
                                       ? mode != kRelaxedMode && capture->mode != kRelaxedMode
                                       : mode == kGlobalMode && capture->mode == kGlobalMode)) {
            result = invalidate(*stream, call, kRefusedInCapture);
        }
    }
    return result;
}

bool would_join_capture(FakeStream *stream) {
    return stream == nullptr && std::ranges::any_of(all_streams(), holds_up_legacy_stream);
}

int check_not_capturing(const char *call, FakeStream *stream) {
    if (would_join_capture(stream)) {
        return invalidate(**std::ranges::find_if(all_streams(), holds_up_legacy_stream),
                          "use of the legacy stream", kWouldJoinCapture);
    }
    return named(stream).capture != nullptr ? invalidate(*stream, call, kRefusedInCapture) : 0;
}

int submit(FakeStream *stream, const std::vector<const void *> &addresses,
           std::function<void()> run) {
    if (current_context() == nullptr || named(stream).context != current_context()) {
        return kBadHandle;
    }
    if (stream == nullptr && check_not_capturing("work", stream) != 0) {
        return kWouldJoinCapture;
    }
    FakeGraph *capture = named(stream).capture;
    if (capture != nullptr && capture->is_invalidated) {
        return kInvalidated;
    }
    FakeWork work{{}, std::move(run)};
    for (const void *address : addresses) {
        const FakeAllocation *allocation = holder_of(fake_driver().allocations, address);
        if (allocation == nullptr || allocation->is_freed_by_graph ||
            (allocation->graph != nullptr && allocation->graph != capture)) {
            fault("work uses memory that is not allocated");
            return kInvalidValue;
        }
        work.uses.emplace_back(address, allocation->serial);
    }
    if (capture != nullptr) {
        capture->nodes.push_back(std::move(work));
    } else {
        queue(named(stream), std::move(work));
    }
    return 0;
}

void replay(const FakeGraph &graph, FakeStream &stream) {
    for (const FakeWork &node : graph.nodes) {
        queue(stream, node);
    }
}

void finish(FakeStream &stream) {
    for (const FakeWork &work : std::exchange(stream.pending, {})) {
        if (std::ranges::all_of(work.uses, [](const auto &use) {
                const FakeAllocation *allocation = holder_of(fake_driver().allocations, use.first);
                return allocation != nullptr && allocation->serial == use.second;
            })) {
            work.run();
        } else {
            fault("work ran on memory that has been freed");
        }
    }
}

void finish_all() {
    for (FakeStream *stream : all_streams()) {
        finish(*stream);
    }
}

} // namespace rules
} // namespace sylvite::test
