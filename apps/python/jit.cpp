// sylvite-jit compiles for the Python package, whose own process so never holds the compiler.
//
// It reads a pipeline's text, and prints a line that has a letter (x, y, c or n) for each axis of
// each output, and then the path of the library. Its exit status is a sylvite_status.
#include "apps/pipelines/libraries.h"
#include "schedules/fusion/roles.h"

#include <iostream>
#include <iterator>

namespace sylvite {
namespace {

void compile(const std::filesystem::path &runtime, const std::string &target, bool with_gradient) {
    const std::string text(std::istreambuf_iterator<char>(std::cin), {});
    const aot::Pipeline pipeline({"<pipeline>", text}, with_gradient);
    const std::filesystem::path library =
        cached_library({pipeline, "pipeline", aot::machines_for(target)}, runtime);
    const language::Graph &graph = pipeline.forward;
    const std::vector<fusion::Roles> roles = fusion::preferred_roles(graph);
    for (const language::Port &output : graph.ports_of(PlanValue::Kind::output)) {
        for (int axis = 0; axis < graph[output.node].type.rank; ++axis) {
            std::cout << std::string_view("xycn").at(fusion::role_of(roles[output.node], axis));
        }
    }
    std::cout << '\n' << library.native();
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) try {
    const std::vector<std::string> words(argv, argv + argc);
    sylvite::require(argc == 4, "usage: sylvite-jit RUNTIME.so TARGET forward|grad <FILE.syl");
    sylvite::compile(words[1], words[2], words[3] == "grad");
    return SYLVITE_OK;
} catch (const sylvite::Error &error) {
    std::cerr << error.what();
    return error.status();
} catch (const std::exception &error) {
    std::cerr << error.what();
    return SYLVITE_INTERNAL_ERROR;
}
