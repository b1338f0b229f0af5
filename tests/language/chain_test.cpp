#include "generators/syntax/binding.h"
#include "tests/support/calls.h"

namespace sylvite::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string error_in(const std::string &text) {
    return refusal_of([&] { language::bind_chain({"chain", text}); });
}

TEST(Chain, ReadsEveryKindOfArgument) {
    const auto calls = language::bind_chain(
        {"chain", "\xEF\xBB\xBF pad_same(kernel=[1, 2,], value=-inf) # \xE8\xBE\xB9\r\n"
                  "\t| max_pool(kernel=3, padding=same, ceil_mode=true) | u8\r\n"});
    ASSERT_EQ(calls.size(), 3);
    EXPECT_THAT(calls[0].arguments.list("kernel"), ElementsAre(1, 2));
    EXPECT_EQ(calls[0].arguments.real("value"), -HUGE_VAL);
    EXPECT_THAT(calls[1].arguments.list("kernel"), ElementsAre(3, 3));
    EXPECT_EQ(calls[1].arguments.word("padding"), "same");
    EXPECT_TRUE(calls[1].arguments.flag("ceil_mode"));
    EXPECT_FALSE(calls[2].arguments.flag("rescale"));
}

TEST(Chain, PointsAtTheFault) {
    EXPECT_EQ(error_in("gray | box_blurr(radius=1)"),
              "chain:1:8: error: there is no operator called box_blurr; did you mean box_blur?\n"
              "  gray | box_blurr(radius=1)\n"
              "         ^~~~~~~~~");
}

TEST(Chain, NamesEachKindOfFault) {
    for (const auto &[text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"box_blur", "radius is not given"},
             {"box_blur(radus=1)", "did you mean radius?"},
             {"box_blur(radius=1.5)", "radius is 1.5"},
             {"box_blur(radius=1, radius=2)", "radius is given twice"},
             {"box_blur(radius=1, border=reflct)", "did you mean reflect?"},
             {"box_blur(radius=1, border='wrap')", "without quotes"},
             {"\x1B[32mgray", "control character 27"},
             {"box_blur(3)", "NAME=VALUE"},
             {"box_blur(radius=1", "never closed"},
             {"box_blur(radius=1e999)", "out of the range"},
             {"gray gray", "expected |"},
             {"gray |", "expected an operator"},
             {"gray | flow", "flow takes 2 tensors, but gray gives 1"},
             {"gray(layout=" + std::string(9999, '(') + std::string(10000, ')'), "nested deeper"},
             {std::string(2 << 20, ' '), "longer than the limit"}}) {
        EXPECT_THAT(error_in(text), HasSubstr(cause));
    }
}

} // namespace
} // namespace sylvite::test
