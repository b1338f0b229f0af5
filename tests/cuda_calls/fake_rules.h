// These are the rules of stream order and of graph capture that NVIDIA documents. A real driver
// enforces some, and gives wrong results for the others. Here a breach of any is recorded as a
// fault. Where the documents leave a doubt, the rule is the stricter one.
#pragma once

#include "tests/cuda_calls/fake_driver.h"

namespace sylvite::test::rules {

constexpr int kInvalidValue = 1, kOutOfMemory = 2, kNoContext = 201, kBadHandle = 400;
constexpr int kNotFound = 500, kNotReady = 600, kOutOfResources = 701, kContextDestroyed = 709;
constexpr int kNotSupported = 801;
constexpr int kRefusedInCapture = 900, kInvalidated = 901, kWouldJoinCapture = 906;

// Python's tests cannot read FakeDriver, so they are told of each launch, wait and fault.
using Observer = void(const char *event, const FakeStream *stream);
extern Observer *observer;

void fault(const std::string &text);

FakeContext *current_context();
// A null stream stands for the current context's legacy stream.
FakeStream &named(FakeStream *stream);
int &capture_mode_of_thread();

// Returns the allocation that holds `address`, or null.
FakeAllocation *holder_of(std::map<const void *, FakeAllocation> &allocations, const void *address);

// Each of these returns 0 if `call` is allowed. Otherwise it invalidates the captures that forbid
// it. A "potentially unsafe" call is forbidden by the modes of the thread and of any capture.
int check_unsafe(const char *call);
int check_not_capturing(const char *call, FakeStream *stream);

// Tells whether this is the legacy stream, and a stream that it would wait for is capturing.
bool would_join_capture(FakeStream *stream);

// Queues or captures work that uses device memory at `addresses`.
int submit(FakeStream *stream, const std::vector<const void *> &addresses,
           std::function<void()> run);
void replay(const FakeGraph &graph, FakeStream &stream);

void finish(FakeStream &stream);
void finish_all();

} // namespace sylvite::test::rules
