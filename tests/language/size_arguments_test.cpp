// Operators whose size arguments follow from a pipeline's free sizes.
#include "apps/pipelines/libraries.h"
#include "apps/pipelines/loaded_pipeline.h"
#include "generators/graph/builder.h"
#include "generators/graph/gradient.h"
#include "generators/graph/passes/passes.h"
#include "tests/support/random_call.h"

#include <numeric>

namespace sylvite::test {
namespace {

using language::Builder;
using language::NodeId;
using testing::HasSubstr;
using Given = std::vector<std::pair<std::string_view, Value>>;

Value pair_of(const Size &first, const Size &second) {
    return Value::of_sizes(std::array{first, second});
}

Value just(const Size &size) {
    return Value::of_sizes({&size, 1});
}

// A graph of an image x, [h, w, 3], and a second input that only gives the sizes p and q.
struct Subject {
    Builder builder;
    Size h = builder.free_size("h", 0), w = builder.free_size("w", 1);
    NodeId x;
    Size p, q;

    explicit Subject(ElementType type = f32) : x(builder.input("x", {type, 3, {h, w, 3}})) {
        p = builder.free_size("p", 0);
        q = builder.free_size("q", 1);
        builder.input("like", {u8, 2, {p, q}});
    }

    NodeId call(const Operator &op, const Given &given) {
        Arguments arguments(op.parameters);
        for (const auto &[name, value] : given) {
            arguments.set(arguments.index_of(name), value);
        }
        return builder.call({&op, arguments}, {x})[0];
    }

    std::string type_of(const Operator &op, const Given &given) {
        return to_text(builder[call(op, given)].type);
    }
};

class Compiled {
public:
    Compiled(Subject subject, NodeId result, bool with_gradient) {
        subject.builder.output("y", result);
        aot::Pipeline pipeline({"test.syl", "input x: f32[h]\noutput y = x"}, with_gradient);
        pipeline.built_forward = std::move(subject.builder).finish();
        pipeline.forward = run_passes(pipeline.built_forward);
        if (with_gradient) {
            pipeline.built_gradient = gradient_of(pipeline.built_forward, pipeline.source);
            pipeline.gradient = run_passes(*pipeline.built_gradient);
        }
        write_shared_library({pipeline, "test", aot::machines_for("host")}, path());
    }

    [[nodiscard]] Tensor run(const std::string &function, const Tensors &inputs) const {
        const LoadedPipeline loaded(path(), function);
        const Tensors outputs = loaded.allocate_outputs(inputs);
        loaded.run(nullptr, inputs, {}, outputs);
        return outputs[0];
    }

private:
    [[nodiscard]] std::filesystem::path path() const { return folder_.path() / "test.so"; }

    TemporaryFolder folder_;
};

double dot(const Tensor &a, const Tensor &b) {
    const std::vector<double> left = values_of(a);
    const std::vector<double> right = values_of(b);
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

// `chain` is the same call with literals, for which {0} and {1} stand for p and q. Every operator
// here is linear, so its adjoint A' must give <A x, dy> = <x, A' dy>.
void expect_as_prebuilt(const Compiled &compiled, const std::string &chain, ElementType type,
                        bool has_gradient) {
    for_seeds(4, [&](Random &random) {
        const int p = random.between(1, 20);
        const int q = random.between(1, 20);
        const Tensor x = noise(random, type, {random.between(40, 60), random.between(40, 90), 3});
        const Tensor like = zeros(u8, {p, q});
        const Tensor y = compiled.run("test", {x, like});
        const Tensor wanted = run(message(chain, p, q), {x})[0];
        ASSERT_EQ(y.shape(), wanted.shape());
        EXPECT_TRUE(are_close(values_of(y), values_of(wanted),
                              type == u8 ? Tolerance{1} : rounding(type, 100)));
        if (has_gradient) {
            const Tensor dy = noise(random, type, y.shape());
            EXPECT_NEAR(dot(y, dy), dot(x, compiled.run("test_grad", {x, like, dy})), 1e-9);
        }
    });
}

TEST(SizeArguments, GiveSymbolicShapes) {
    Subject s;
    const Operator &resize = describe::resize();
    EXPECT_EQ(s.type_of(resize, {{"size", pair_of(s.p, s.p * 2)}}), "f32[p, p * 2, 3]");
    EXPECT_EQ(s.type_of(resize, {{"size", resize.parameters[0].filled_with(s.q - 1)}}),
              "f32[q - 1, q - 1, 3]");
    EXPECT_EQ(s.type_of(resize, {{"shorter", just(s.p)}}),
              "f32[h * p / min(h, w), w * p / min(h, w), 3]");
    EXPECT_EQ(s.type_of(resize, {{"scale", Value::of_reals(std::array{1.0, 3.0})}}),
              "f32[h, w * 3, 3]");
    EXPECT_EQ(s.type_of(describe::letterbox(), {{"size", pair_of(7, s.q)}}), "f32[7, q, 3]");
    EXPECT_EQ(s.type_of(describe::crop(), {{"top", just(s.p)}, {"width", just(s.w / 2)}}),
              "f32[h + p * -1, w / 2, 3]");
    const Value shift = Value::of_reals(std::array{1.0, 0.0, 2.0, 0.0, 1.0, 3.0}, 2);
    EXPECT_EQ(s.type_of(describe::warp_affine(), {{"matrix", shift}, {"size", pair_of(s.w, s.h)}}),
              "f32[w, h, 3]");
}

TEST(SizeArguments, ThatAreKnownAreSpeltAsLiterals) {
    const Subject s;
    const Parameter &top = describe::crop().parameters[0];
    EXPECT_EQ(top.spell(just(3)), "3");
    EXPECT_EQ(top.spell(just(s.p + 1)), "p + 1");
    EXPECT_THAT(pair_of(3, 4).sizes(), testing::IsEmpty());
    EXPECT_EQ(join(pair_of(3, s.p - 1).sizes()), "3, p - 1");
}

TEST(SizeArguments, AreRefusedAtOnceWhereTheyCanBe) {
    Subject s;
    const auto refusal = [&](const Operator &op, const Given &given) {
        return refusal_of([&] { s.call(op, given); });
    };
    EXPECT_THAT(refusal(describe::resize(), {{"size", pair_of(s.p, 0)}}),
                HasSubstr("size is [p, 0], but must be a list of 2"));
    EXPECT_THAT(refusal(describe::resize(), {{"shorter", pair_of(s.p, s.q)}}),
                HasSubstr("shorter is [p, q], but must be a whole number"));
    EXPECT_THAT(refusal(describe::max_pool(), {{"kernel", pair_of(s.p, s.p)}}),
                HasSubstr("kernel is [p, p], but must be known before the call"));
}

TEST(SizeArguments, AScaleGivesLiteralTapsAlongTheAxisThatItEnlarges) {
    Subject s;
    const NodeId y = s.call(describe::resize(), {{"scale", Value::of_reals(std::array{2.0, 0.5})}});
    EXPECT_TRUE(s.builder[y].call->integer("row_taps").is(2));
    EXPECT_FALSE(s.builder[y].call->integer("column_taps").is_known());
}

TEST(SizeArguments, ResizeAsPrebuiltCallsDo) {
    Subject s(f64);
    const NodeId y = s.call(describe::resize(), {{"size", pair_of(s.p, s.q)}});
    expect_as_prebuilt({std::move(s), y, true}, "resize(size=[{0}, {1}])", f64, true);
}

TEST(SizeArguments, FitBytesAsPrebuiltCallsDo) {
    Subject s(u8);
    const NodeId y = s.call(describe::resize(), {{"fit", pair_of(s.p, s.q)}});
    expect_as_prebuilt({std::move(s), y, false}, "resize(fit=[{0}, {1}])", u8, false);
}

TEST(SizeArguments, LetterboxAsPrebuiltCallsDo) {
    Subject s(f64);
    const NodeId y = s.call(describe::letterbox(), {{"size", pair_of(s.p, s.q)}});
    expect_as_prebuilt({std::move(s), y, true}, "letterbox(size=[{0}, {1}])", f64, true);
}

TEST(SizeArguments, CropAsPrebuiltCallsDoAndAreCheckedAtTheCall) {
    Subject s(f64);
    s.x = s.call(describe::crop(), {{"top", just(s.p)}, {"left", just(s.q)}});
    s.x = s.call(describe::crop(), {{"size", pair_of(s.q, s.p)}, {"at", Value::of_word(1)}});
    const NodeId y = s.call(describe::crop(), {{"height", just(min(s.q, 25 - s.p))}});
    const Compiled compiled(std::move(s), y, true);
    const Tensor x = zeros(f64, {50, 60, 3});
    const auto refusal = [&](int64_t p, int64_t q) {
        return refusal_of([&] { std::ignore = compiled.run("test", {x, zeros(u8, {p, q})}); });
    };
    EXPECT_THAT(refusal(50, 1), HasSubstr("top=50 and bottom=0 leave nothing of a height of 50"));
    EXPECT_THAT(refusal(20, 31), HasSubstr("a height of 31 cannot be cut from a height of 30"));
    EXPECT_THAT(refusal(27, 1), HasSubstr("height is -2, but must be a whole number from 1"));
    for_seeds(1, [&](Random &random) {
        const Tensor image = noise(random, f64, {50, 60, 3});
        const Tensor like = zeros(u8, {17, 10});
        const Tensor got = compiled.run("test", {image, like});
        const std::string chain =
            "crop(top=17, left=10) | crop(size=[10, 17], at=center) | crop(height=8)";
        EXPECT_EQ(values_of(got), values_of(run(chain, {image})[0]));
        const Tensor dy = noise(random, f64, got.shape());
        EXPECT_NEAR(dot(got, dy), dot(image, compiled.run("test_grad", {image, like, dy})), 1e-9);
    });
}

} // namespace
} // namespace sylvite::test
