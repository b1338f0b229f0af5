// sylvite-jit compiles for the Python package, whose own process so never holds the compiler.
//
// It reads a pipeline's text. It prints a sylvite_status on one line, and then its answer or the
// cause of its failure. An exit status would be lost on a host that ignores SIGCHLD.
#include "apps/pipelines/libraries.h"
#include "generators/fusion/chunks.h"
#include "generators/syntax/layouts.h"

#include <iostream>
#include <iterator>

namespace sylvite {
namespace {

// A line with FORMULA:OVERLAP for each size that can be cut into chunks, and the library's path.
std::string compile(const language::Source &source, const std::filesystem::path &runtime,
                    const std::string &target, bool with_gradient) {
    const aot::Pipeline pipeline(source, with_gradient);
    const std::filesystem::path library =
        cached_library({pipeline, "pipeline", aot::machines_for(target)}, runtime);
    std::string line;
    for (const auto &[formula, overlap] : fusion::chunk_overlaps(pipeline.built_forward)) {
        line += message("{}:{} ", formula, overlap);
    }
    return line + '\n' + library.native();
}

std::string answer(const std::vector<std::string> &words) {
    const bool states_layouts = words.size() == 2 && words[1] == "state-layouts";
    require(states_layouts || words.size() == 4, "usage: sylvite-jit {} <FILE.syl",
            "RUNTIME.so TARGET forward|grad | state-layouts");
    const language::Source source("<pipeline>",
                                  std::string(std::istreambuf_iterator<char>(std::cin), {}));
    return states_layouts ? with_stated_layouts(source)
                          : compile(source, words[1], words[2], words[3] == "grad");
}

int report(int status, std::string_view text) {
    std::cout << status << '\n' << text;
    return status;
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) try {
    return sylvite::report(SYLVITE_OK, sylvite::answer({argv, argv + argc}));
} catch (const sylvite::Error &error) {
    return sylvite::report(error.status(), error.what());
} catch (const std::exception &error) {
    return sylvite::report(SYLVITE_INTERNAL_ERROR, error.what());
}
