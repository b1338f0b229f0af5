#include "apps/pipelines/libraries.h"

#include "apps/imageio/files.h"
#include "apps/pipelines/cache.h"
#include "apps/pipelines/linker/linker.h"
#include "generators/emit/digest.h"
#include "generators/emit/jobs.h"
#include "generators/emit/object_file.h"
#include "generators/emit/pipeline/c_header.h"
#include "generators/emit/pipeline/migration.h"
#include "generators/syntax/imports.h"

#include <iostream>

namespace sylvite {
namespace {

namespace fs = std::filesystem;

fs::path this_program() {
    return fs::read_symlink("/proc/self/exe");
}

// A rebuilt program may compile differently under the same version.
std::string cache_key(const aot::Compilation &compilation, const fs::path &runtime) {
    std::string key = message("{}\n{}\n{} {}\n", aot::program_identity(), aot::halide_identity(),
                              compilation.name, compilation.pipeline.gradient.has_value());
    key += runtime.native();
    for (const aot::Machine &machine : compilation.machines) {
        key += machine.target + fusion::to_json(compilation.record_for(machine));
    }
    return key + compilation.pipeline.source.text();
}

std::string escaped_for_make(const fs::path &path) {
    const std::string whole = fs::absolute(path);
    require(whole.find('\n') == std::string::npos,
            "a depfile cannot name {}, which has a line break", whole);
    std::string text;
    for (const char character : whole) {
        text += character == '$' ? "$" : character == ' ' || character == '#' ? "\\" : "";
        text += character;
    }
    return text;
}

std::string make_rule(const fs::path &target, const std::vector<fs::path> &sources) {
    std::string rule = escaped_for_make(target) + ":";
    for (const fs::path &source : sources) {
        rule += " " + escaped_for_make(source);
    }
    return rule + "\n";
}

} // namespace

void write_static_library(const aot::Compilation &compilation, const fs::path &directory,
                          const fs::path &depfile) {
    const fs::path prefix = this_program().parent_path().parent_path();
    const std::string architecture(name_of(compilation.machines.front().hardware.architecture));
    const fs::path core = prefix / "lib/sylvite" / architecture / "libsylvite_core.a";
    require_supported(
        fs::exists(core),
        "this build has no runtime for {}: it needs that architecture's g++ when it is configured",
        architecture);
    const TemporaryFolder drafts;
    const fs::path archive = drafts.path() / "library.a";
    const std::vector<std::string> objects = aot::compile_objects(compilation, drafts.path());
    aot::without_halide_errors("the library", [&] { aot::write_archive(objects, archive); });
    const std::vector<fs::path> sources = files_of(compilation.pipeline);
    std::vector<fs::path> written;
    io::FileBatch batch;
    const auto add = [&](const fs::path &name, const std::string &content) {
        written.push_back(directory / name);
        io::require_separate(written, sources);
        std::error_code error;
        fs::create_directories((directory / name).parent_path(), error);
        require(!error, "cannot write in {}: {}", directory.native(), error.message());
        batch.add(directory / name, content);
    };
    add(message("lib{}.a", compilation.name), io::read_file(archive));
    add(compilation.name + ".h", aot::c_header(compilation.pipeline, compilation.name));
    add(core.filename(), io::read_file(core));
    const fs::path headers = prefix / "lib/sylvite/include";
    for (const fs::directory_entry &header : fs::recursive_directory_iterator(headers)) {
        if (header.is_regular_file()) {
            add(header.path().lexically_relative(headers), io::read_file(header));
        }
    }
    if (!depfile.empty()) {
        written.push_back(depfile);
        io::require_separate(written, sources);
        batch.add(depfile, make_rule(written.front(), sources));
    }
    batch.commit();
}

void link_shared_library(std::vector<std::string> objects, const fs::path &path) {
    io::write_file(path, linker::shared_library(objects));
}

void write_shared_library(const aot::Compilation &compilation, const fs::path &path) {
    const TemporaryFolder drafts(fs::absolute(path).parent_path());
    link_shared_library(aot::compile_objects(compilation, drafts.path()), path);
}

fs::path cached_library(const aot::Compilation &compilation, const fs::path &runtime) {
    return cached_file(cache_key(compilation, runtime), [&](const fs::path &draft) {
        const std::vector<std::string> objects =
            aot::compile_objects(compilation, draft.parent_path());
        io::write_file(draft, linker::shared_library(objects, runtime));
    });
}

language::Source with_files(language::Source source, const fs::path &folder) {
    return with_imports(std::move(source), [&](const std::string &name) {
        return io::read_file(folder / name, language::kMaxSourceBytes + 1);
    });
}

aot::Pipeline read_pipeline(const fs::path &path, bool with_gradient) {
    return {
        with_files({path, io::read_file(path, language::kMaxSourceBytes + 1)}, path.parent_path()),
        with_gradient};
}

std::vector<fs::path> files_of(const aot::Pipeline &pipeline) {
    const fs::path own = pipeline.source.name();
    std::vector<fs::path> paths{own};
    for (const language::Source::File &file : std::span(pipeline.source.files()).subspan(1)) {
        if (!file.is_standard) {
            paths.push_back(own.parent_path() / file.name);
        }
    }
    return paths;
}

fusion::ScheduleRecord read_record(const fs::path &path, const aot::Compilation &compilation) {
    const std::string text = io::read_file(path, fusion::kMaxRecordBytes + 1);
    try {
        fusion::Notes notes;
        fusion::ScheduleRecord record = migrated(fusion::record_from_json(text),
                                                 compilation.pipeline, compilation.machines, notes);
        std::cerr << fusion::notes_text(path, notes);
        return record;
    } catch (const Error &error) {
        refuse("cannot use the schedule {}: {}", path.native(), error.what());
    }
}

} // namespace sylvite
