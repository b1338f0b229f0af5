// Text goes as far as it does before Halide sees it, both as a chain and as a pipeline.
#include "generators/fusion/groups.h"
#include "generators/graph/gradient.h"
#include "generators/graph/passes/passes.h"
#include "generators/syntax/binding.h"
#include "generators/syntax/elaborate.h"
#include "tests/fuzz/outcome.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    using namespace sylvite;
    const std::string_view text(reinterpret_cast<const char *>(data), size);
    test::accept_or_refuse([&] { language::bind_chain({"chain", text}); });
    return test::accept_or_refuse([&] {
        const language::Source source("fuzzed.syl", text);
        const language::Graph graph = elaborate(source);
        fusion::halo_of(graph);
        fusion::fuse(run_passes(graph));
        fusion::fuse(run_passes(gradient_of(graph, source)));
    });
}
