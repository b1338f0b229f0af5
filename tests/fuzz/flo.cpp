#include "tests/fuzz/decoding.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return sylvite::test::decode(sylvite::io::flo_decoder, data, size);
}
