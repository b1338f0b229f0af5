// The form in which a prebuilt kernel's OpenCL source is compressed.
#include "runtime/base/relative_names.h"
#include "tests/support/random.h"

#include <gmock/gmock.h>

namespace sylvite::test {
namespace {

TEST(RelativeNames, MakeLinesThatDifferInTheirNamesAlike) {
    EXPECT_EQ(with_relative_names("_101 = _100;_102 = _101 + a_7;"),
              "\001101 = \001-1;\0011 = \001-1 + a_7;");
}

TEST(RelativeNames, GiveBackAnyTextAndAreNeverLonger) {
    Random random(1);
    for (int round = 0; round < 2000; ++round) {
        std::string source;
        for (int i = 0; i < 40; ++i) {
            source += random.pick<std::string>(
                {"_", " _", " _", "0", "1", "7", "93", "2147483647", "-", "a", ";"});
        }
        const std::string relative = with_relative_names(source);
        ASSERT_LE(relative.size(), source.size());
        ASSERT_EQ(with_absolute_names(relative), source);
    }
}

} // namespace
} // namespace sylvite::test
