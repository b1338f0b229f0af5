// sylvite-jit compiles for the Python package, whose own process so never holds the compiler.
//
// It reads a schedule record of the given length, which may be 0, and then a pipeline's text. It
// prints a sylvite_status on one line, and then its answer or the cause of its failure. An exit
// status would be lost on a host that ignores SIGCHLD.
//
// Only `bundle` reads files. It answers with one text that holds the imports too, which it finds
// from the current folder. `graph` answers with the pipeline's graph as JSON.
#include "apps/pipelines/libraries.h"
#include "apps/python/graph_json.h"
#include "generators/emit/pipeline/migration.h"
#include "generators/fusion/chunks.h"
#include "generators/graph/passes/passes.h"
#include "generators/graph/tangent.h"
#include "generators/syntax/layouts.h"

#include <iostream>
#include <iterator>

namespace sylvite {
namespace {

// A pipeline runs wherever its arrays are, so a record for a GPU is left out on the CPU, and one
// for anything else on a GPU. What has no meaning any more is said on stderr.
void add_record(aot::Compilation &compilation, const std::string &text) try {
    const fusion::ScheduleRecord record = fusion::record_from_json(text);
    const aot::Machine &machine = compilation.machines.back();
    const aot::Machine meant = aot::machines_for(record.target).back();
    const bool is_left_out =
        meant.name != machine.name && (meant.hardware.is_device() || machine.hardware.is_device());
    fusion::Notes notes;
    const fusion::ScheduleRecord read =
        migrated(record, compilation.pipeline, {is_left_out ? meant : machine}, notes);
    if (!is_left_out) {
        compilation.records.push_back(read);
        std::cerr << join(notes, "\n");
    }
} catch (const Error &error) {
    refuse("cannot use the schedule: {}", error.what());
}

// After this, a part's name has a digit for each input, which is 1 if that has a tangent.
constexpr std::string_view kTangentPrefix = "tangent_";

void replace_by_tangent(aot::Pipeline &pipeline, std::string_view part) {
    std::vector<bool> has_tangent;
    for (const char digit : part.substr(kTangentPrefix.size())) {
        has_tangent.push_back(digit == '1');
    }
    pipeline.built_forward = tangent_of(pipeline.built_forward, pipeline.source, has_tangent);
    pipeline.source.blame({}, "the pipeline",
                          [&] { pipeline.forward = run_passes(pipeline.built_forward); });
}

// A line with FORMULA:OVERLAP for each size that can be cut into chunks, and the library's path.
std::string compile(const language::Source &source, const std::string &record,
                    const std::filesystem::path &runtime, const std::string &target,
                    const std::string &part) {
    aot::Pipeline pipeline(source, part == "grad");
    std::string line;
    for (const auto &[formula, overlap] : fusion::chunk_overlaps(pipeline.built_forward)) {
        line += message("{}:{} ", formula, overlap);
    }
    aot::Compilation compilation{pipeline, "pipeline", aot::machines_for(target)};
    if (part.starts_with(kTangentPrefix)) {
        replace_by_tangent(pipeline, part);
        compilation.name += "_" + part;
    }
    if (!record.empty()) {
        add_record(compilation, record);
    }
    return line + '\n' + cached_library(compilation, runtime).native();
}

std::string answer(const std::vector<std::string> &words) {
    const bool rewrites = words.size() == 2 && (words[1] == "state-layouts" ||
                                                words[1] == "bundle" || words[1] == "graph");
    require(rewrites || words.size() == 5, "usage: sylvite-jit {} <TEXT",
            "RUNTIME.so TARGET forward|grad|tangent_BITS RECORD_BYTES | state-layouts | bundle | "
            "graph");
    const std::string given(std::istreambuf_iterator<char>(std::cin), {});
    const size_t record_bytes = rewrites ? 0 : std::stoul(words[4]);
    const language::Source source("<pipeline>", given.substr(record_bytes));
    if (words[1] == "graph") {
        return graph_json(source);
    }
    if (rewrites) {
        return words[1] == "bundle" ? with_files(source, "").bundle() : with_stated_layouts(source);
    }
    return compile(source, given.substr(0, record_bytes), words[1], words[2], words[3]);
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
