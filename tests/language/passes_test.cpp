// What each pass does to a graph. tests/pipelines/passes_test.cpp checks the results.
#include "generators/graph/builder.h"
#include "generators/graph/keys.h"
#include "generators/graph/passes/passes.h"
#include "generators/graph/spelling.h"
#include "generators/syntax/elaborate.h"
#include "tests/support/calls.h"

namespace sylvite::language {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Graph built(const std::string &lines) {
    return elaborate({"p.syl", "input x: f32[h, w, 3]\n" + lines});
}

// Each output as one nested expression, with inputs and params by their names.
std::string outputs_of(const Graph &graph) {
    std::vector<std::string> texts;
    const Spelling spelling{[](const Size &size) { return to_text(size); },
                            [&](NodeId id) { return texts[id]; }};
    for (const Node &node : graph.nodes) {
        const bool is_argument = node.kind == Node::Kind::input || node.kind == Node::Kind::param;
        texts.push_back(is_argument ? node.name : spelling_of(node, spelling));
    }
    std::vector<std::string> outputs;
    for (const Port &port : graph.ports_of(PlanValue::Kind::output)) {
        outputs.push_back(texts[port.node]);
    }
    return join(outputs);
}

int64_t count_of(const Graph &graph, const std::string &operation) {
    return std::ranges::count(graph.nodes, operation, operation_of);
}

TEST(ExpandSubgraphs, LeavesTheStepsWithALabelAndTheCallsKey) {
    const Graph before = built("clean = open(x, radius=2)\noutput y = clean + 1");
    const Graph after = run_passes(before);
    EXPECT_EQ(outputs_of(expand_subgraphs(before)),
              "add(dilate(erode(x, radius=[2, 2]), radius=[2, 2]), constant(f32[], 1))");
    EXPECT_EQ(after[1].origin.label, "erode in open");
    EXPECT_EQ(after[2].origin.line, 2);
    EXPECT_EQ(after[2].name, "clean");
    EXPECT_THAT(after[1].keys, ElementsAre(node_keys(before)[1] + "/0"));
    EXPECT_THAT(after[2].keys, ElementsAre(node_keys(before)[1]));
}

// A graph that calls a variant of gamma, whose steps are given by `subgraph`.
Graph calling(Operator &composite, decltype(Operator::subgraph) subgraph) {
    composite.subgraph = subgraph;
    Builder builder;
    const NodeId x = builder.input("x", {ElementType::f32, 2, {8, 8}});
    builder.constant(7); // A dead node, whose removal renumbers the param.
    const NodeId power = builder.param("power", ElementType::f32);
    const Parameter &parameter = composite.parameters[0];
    OperatorCall call{.op = &composite,
                      .arguments = Arguments(composite.parameters),
                      .params = {{parameter.name, power}}};
    call.arguments.set(0, builder.run_time_argument(power, parameter));
    builder.set_origin({"outer"});
    builder.output("y", builder.call(call, {x})[0]);
    return std::move(builder).finish();
}

TEST(ExpandSubgraphs, RecursesAndHandsOnParams) {
    Operator composite = describe::gamma();
    const Graph graph = run_passes(calling(composite, [](InputTypes, const Arguments &arguments) {
        return Subgraph{{&describe::close(), {0}, Arguments(describe::close().parameters)},
                        {&describe::gamma(), {1}, arguments}};
    }));
    EXPECT_EQ(outputs_of(graph),
              message("gamma(erode(dilate(x)), {}=power)", composite.parameters[0].name));
    EXPECT_EQ(graph[2].origin.label, "dilate in close in outer");
}

TEST(ExpandSubgraphs, RefusesOneThatNeverEnds) {
    static Operator endless = describe::gamma();
    const Graph graph = calling(endless, [](InputTypes, const Arguments &arguments) {
        return Subgraph{{&endless, {0}, arguments}};
    });
    EXPECT_THAT(test::refusal_of([&] { run_passes(graph); }), HasSubstr("past the limit"));
}

std::string folded(const std::string &expression) {
    return outputs_of(fold_constants(built("output y = " + expression)));
}

TEST(FoldConstants, ComputesInTheNodesOwnType) {
    for (const auto &[expression, constant] : std::vector<std::pair<std::string, std::string>>{
             {"f32(16777216) + 1", "f32[], 16777216"},
             {"f64(16777216) + 1", "f64[], 16777217"},
             {"f32(0.1) == f64(0.1)", "u8[], 0"},
             {"-f32(0)", "f32[], -0"},
             {"f32(1) / 0", "f32[], inf"},
             {"u8(f32([-3, 2.5, 300, 0 / 0]))", "u8[4], 0, 2, 255, 0"},
             {"max([1, 5], 3)", "f32[2], 3, 5"}}) {
        EXPECT_EQ(folded(expression), message("cast(constant({}), {})", constant,
                                              constant.substr(0, constant.find('['))));
    }
}

TEST(FoldConstants, LeavesWhatAKernelMightComputeOtherwise) {
    for (const auto &[expression, kept] : std::vector<std::pair<std::string, std::string>>{
             {"exp(f32(1))", "exp("},
             {"f32(0) / 0", "divide("},
             {"f32(1e-30) * 1e-10", "multiply("},
             {"x ** (f32(1) + 1)", "add("},
             {"log(concat(x[0, 0], f32([1, 2]) + 1))", "add("},
             {"f32([[1], [2]]) * [3, 4]", "multiply("}}) {
        EXPECT_THAT(folded(expression), HasSubstr(kept));
    }
}

TEST(MergeCommonSubexpressions, MergesOnlyWhatIsTheSame) {
    const auto count = [](const std::string &operation, const std::string &a,
                          const std::string &b) {
        const std::string head = "input z: f32[h, w, 3]\nparam p: f32\nparam q: f32\n";
        return count_of(
            merge_common_subexpressions(built(message("{}output y = ({}) - ({})", head, a, b))),
            operation);
    };
    EXPECT_EQ(count("sobel", "sobel(x * p)", "sobel(x * p)"), 1);
    EXPECT_EQ(count("erode", "erode(x)", "erode(x, radius=1)"), 1);
    EXPECT_EQ(count("sobel", "sobel(x)", "sobel(z)"), 2);
    EXPECT_EQ(count("sobel", "sobel(x * p)", "sobel(x * q)"), 2);
    EXPECT_EQ(count("sobel", "sobel(x)", "sobel(x, border=wrap)"), 2);
    EXPECT_EQ(count("multiply", "x * 0", "x * -0.0"), 2);
    EXPECT_EQ(count("view", "x[1:]", "x[:-1]"), 2);
    EXPECT_EQ(
        count("convolve", "convolve(x, kernel=[[1, 2, 3]])", "convolve(x, kernel=[[1], [2], [3]])"),
        2);
}

TEST(MergeCommonSubexpressions, GivesEachOutputItsOwnNode) {
    const Graph graph = run_passes(built("output a = sobel(x)\noutput b = sobel(x)\noutput c = x\n"
                                         "output d = x"));
    EXPECT_EQ(outputs_of(graph), "sobel(x), cast(sobel(x), f32), cast(x, f32), cast(x, f32)");
    EXPECT_EQ(graph.nodes.size(), 5);
}

TEST(RemoveDeadNodes, KeepsTheArgumentsAndTheDeferredChecks) {
    const Graph before = built("param unread: f32\nunused = max_pool(x, kernel=5)\noutput y = -x");
    const size_t checks = before.symbols->checks().size();
    const Graph after = remove_dead_nodes(before);
    EXPECT_EQ(listing_of(after), "  %0: f32[h, w, 3] = input(f32[h, w, 3])  # line 1: x = input\n"
                                 "  %1: f32[] = weak param(f32[])  # line 2: unread = param\n"
                                 "  %2: f32[h, w, 3] = negate(%0)  # line 4: y = -\n"
                                 "  output y = %2\n");
    EXPECT_GT(checks, 0);
    EXPECT_EQ(after.symbols->checks().size(), checks);
}

TEST(Passes, TheLimitOnOperationsCountsThemAsWritten) {
    const auto repeated = [](const std::string &line, size_t count) {
        std::string lines;
        for (size_t i = 0; i < count; ++i) {
            lines += line;
        }
        return built(lines + "output x");
    };
    EXPECT_EQ(run_passes(repeated("x = open(x)\n", kMaxNodes - 1)).nodes.size(), 2 * kMaxNodes - 1);
    EXPECT_THAT(test::refusal_of([&] { repeated("unused = -x\n", kMaxNodes + 1); }),
                HasSubstr("limit of 4096 operations"));
}

} // namespace
} // namespace sylvite::language
