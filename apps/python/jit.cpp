// sylvite-jit compiles for the Python package, whose own process so never holds the compiler.
//
// It reads a schedule record of the given length, which may be 0, and then a pipeline's text. It
// prints a sylvite_status on one line, and then its answer or the cause of its failure. An exit
// status would be lost on a host that ignores SIGCHLD.
//
// Only `bundle` reads files. It answers with one text that holds the imports too, which it finds
// from the current folder.
#include "apps/pipelines/libraries.h"
#include "generators/emit/pipeline/migration.h"
#include "generators/fusion/chunks.h"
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

// A line with FORMULA:OVERLAP for each size that can be cut into chunks, and the library's path.
std::string compile(const language::Source &source, const std::string &record,
                    const std::filesystem::path &runtime, const std::string &target,
                    bool with_gradient) {
    const aot::Pipeline pipeline(source, with_gradient);
    aot::Compilation compilation{pipeline, "pipeline", aot::machines_for(target)};
    if (!record.empty()) {
        add_record(compilation, record);
    }
    const std::filesystem::path library = cached_library(compilation, runtime);
    std::string line;
    for (const auto &[formula, overlap] : fusion::chunk_overlaps(pipeline.built_forward)) {
        line += message("{}:{} ", formula, overlap);
    }
    return line + '\n' + library.native();
}

std::string answer(const std::vector<std::string> &words) {
    const bool rewrites =
        words.size() == 2 && (words[1] == "state-layouts" || words[1] == "bundle");
    require(rewrites || words.size() == 5, "usage: sylvite-jit {} <TEXT",
            "RUNTIME.so TARGET forward|grad RECORD_BYTES | state-layouts | bundle");
    const std::string given(std::istreambuf_iterator<char>(std::cin), {});
    const size_t record_bytes = rewrites ? 0 : std::stoul(words[4]);
    const language::Source source("<pipeline>", given.substr(record_bytes));
    if (rewrites) {
        return words[1] == "bundle" ? with_files(source, "").bundle() : with_stated_layouts(source);
    }
    return compile(source, given.substr(0, record_bytes), words[1], words[2], words[3] == "grad");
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
