#include "runtime/drivers/cuda_ptx.h"

#include <gtest/gtest.h>

namespace sylvite::test {
namespace {

TEST(Ptx, AStoreThatIsNarrowerThanItsRegisterGetsATruncation) {
    EXPECT_EQ(with_explicit_truncations("\tst.global.b8 \t[%rd1], %rd7;\n"
                                        "\tst.shared.b16 \t[%rd1+2], %r3;\n"
                                        "\tst.global.b32 \t[%rd1], %rd7;\n}"),
              "\t{ .reg .b16 low; cvt.u16.u64 low, %rd7; st.global.b8 \t[%rd1], low; }\n"
              "\t{ .reg .b16 low; cvt.u16.u32 low, %r3; st.shared.b16 \t[%rd1+2], low; }\n"
              "\t{ .reg .b32 low; cvt.u32.u64 low, %rd7; st.global.b32 \t[%rd1], low; }\n}");
}

TEST(Ptx, OtherLinesStayAsTheyAre) {
    const std::string_view others = "\tst.global.b8 \t[%rd1], %rs2;\n"
                                    "\tst.global.b32 \t[%rd1], %r2;\n"
                                    "\tst.global.b64 \t[%rd1], %rd2;\n"
                                    "\tst.global.b16 \t[%rd1], 0;\n\n"
                                    "\tst.global.v2.b32 \t[%rd1], {%r1, %r2};\n"
                                    "\tatom.global.add.u64 \t%rd3, [%rd1], %rd2;\n";
    EXPECT_EQ(with_explicit_truncations(others), others);
}

} // namespace
} // namespace sylvite::test
