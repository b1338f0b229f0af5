// A stand-in for CUDA's driver that runs no kernel, and records how it is called.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace sylvite::test {

struct FakeContext {
    int device;
};

struct FakeStream {
    FakeContext *context;
    bool is_capturing = false;
};

struct FakeDriver {
    struct Launch {
        FakeContext *context;
        void *stream;
    };

    std::vector<FakeContext *> stack; // Of current contexts, which here all threads share.
    std::vector<Launch> launches;
    std::set<std::string> modules;
    std::map<void *, size_t> allocations;
    size_t capacity = size_t{1} << 30;
    int allocations_made = 0, waits = 0, uploads = 0, downloads = 0;
    int launch_result = 0;
};

FakeDriver &fake_driver();
FakeContext *fake_primary_context(int device);

} // namespace sylvite::test
