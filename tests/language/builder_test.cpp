// Graphs that are built with no text.
#include "generators/graph/builder.h"
#include "generators/graph/gradient.h"
#include "generators/graph/keys.h"
#include "generators/syntax/elaborate.h"
#include "tests/support/calls.h"

namespace sylvite::language {
namespace {

using test::refusal_of;
using testing::HasSubstr;
using enum ElementType;

NodeId image(Builder &builder, ElementType type) {
    return builder.input("image",
                         {type, 3, {builder.free_size("h", 0), builder.free_size("w", 1), 3}});
}

OperatorCall call_of(const Operator &op, std::string_view name, double number) {
    OperatorCall call{&op, Arguments(op.parameters)};
    const size_t index = call.arguments.index_of(name);
    call.arguments.set(index, op.parameters[index].filled_with(number));
    return call;
}

std::string digest_of(const std::string &text) {
    return graph_digest(elaborate({"p.syl", text}));
}

TEST(Builder, MakesTheGraphThatTheTextDoes) {
    Builder builder;
    const NodeId x = builder.converted(image(builder, u8), f32);
    const NodeId amount = builder.param("amount", f32, 1.5);
    const NodeId soft = builder.call(call_of(describe::box_blur(), "radius", 2), {x})[0];
    const NodeId detail = builder.apply(Function::subtract, {x, soft});
    const NodeId red =
        builder.indexed(builder.apply(Function::multiply, {amount, detail}),
                        {{IndexEntry::Kind::ellipsis}, {IndexEntry::Kind::position, 0}});
    builder.output("y", red);
    const Graph graph = std::move(builder).finish();
    EXPECT_EQ(to_text(graph[graph.ports.back().node].type), "f32[h, w]");
    EXPECT_EQ(graph_digest(graph),
              digest_of("input image: u8[h, w, 3]\nparam amount: f32 = 1.5\nx = f32(image)\n"
                        "output y = (amount * (x - box_blur(x, radius=2)))[..., 0]"));
}

TEST(Builder, DefersWhatItCannotCheckAndRefusesWhatIsWrong) {
    Builder builder;
    const NodeId x = image(builder, f32);
    builder.set_origin({"pooling"});
    builder.call(call_of(describe::max_pool(), "kernel", 5), {x});
    EXPECT_THAT(builder.graph().symbols->checks(),
                testing::Contains(testing::Field(
                    &DeferredCheck::message, testing::StartsWith("pooling: kernel is [5, 5]"))));
    EXPECT_THAT(refusal_of([&] { builder.call(call_of(describe::box_blur(), "radius", -1), {x}); }),
                HasSubstr("radius is"));
    EXPECT_THAT(
        refusal_of([&] { builder.apply(Function::add, {x, builder.constant({1, 2}, {2})}); }),
        HasSubstr("3 meets 2"));
    EXPECT_EQ(refusal_of([&] { builder.param("image", f32); }), "image is declared twice");
}

TEST(Gradient, OfAGradientIsRefusedRatherThanTakenForTheIdentity) {
    for (const std::string value : {"x * x", "x[1:]", "sobel(x)"}) {
        const Source source("p.syl", "input x: f32[h, w, 3]\noutput y = " + value);
        const Graph gradient = gradient_of(elaborate(source), source);
        EXPECT_THAT(refusal_of([&] { gradient_of(gradient, source); }),
                    HasSubstr("gradient has no gradient"));
    }
}

TEST(Keys, FollowStructureAndNotNames) {
    const std::string digest = digest_of("input a: f32[h, w]\ninput b: f32[h, w]\nparam k: f32\n"
                                         "p = sobel(a)\nq = b * k\noutput y = (p - q)[1:]");
    const auto edited = [](const std::string &last_lines) {
        return digest_of("# A comment.\ninput b: f32[w,h]\ninput c: f32[w,h]\nparam g: f32 = 2\n" +
                         last_lines);
    };
    EXPECT_EQ(edited("r = c * g\nunused = sqrt(r)\noutput z = (sobel(b) - r)[1:]"), digest);
    for (const std::string other :
         {"(sobel(c) - b * g)[1:]", "(c * g - sobel(b))[1:]", "(sobel(b) - c * 2)[1:]",
          "(sobel(b) - c * g)[2:]", "(sobel(b) - c * g)[1:-1]", "(sobel(b) - c * g)[:, 1:]",
          "(sobel(b, border=wrap) - c * g)[1:]", "f64(sobel(b) - c * g)[1:]"}) {
        EXPECT_NE(edited("output z = " + other), digest) << other;
    }
}

} // namespace
} // namespace sylvite::language
