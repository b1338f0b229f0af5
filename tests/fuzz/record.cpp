// A record that is accepted must come back the same from its own JSON.
#include "generators/fusion/record.h"
#include "tests/fuzz/outcome.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    using namespace sylvite;
    std::string written;
    test::accept_or_refuse([&] {
        written =
            fusion::to_json(fusion::record_from_json({reinterpret_cast<const char *>(data), size}));
    });
    if (!written.empty() && fusion::to_json(fusion::record_from_json(written)) != written) {
        std::abort();
    }
    return 0;
}
