// sylvite-pack-sweep compiles a few shapes of block for each entry of a list, with their records,
// so that sylvite-sweep can choose among them on a machine that has no compiler.
#include "apps/bundle/entries.h"
#include "apps/common/command_line.h"
#include "apps/imageio/files.h"
#include "apps/pipelines/libraries.h"
#include "apps/tune/subjects.h"
#include "generators/syntax/binding.h"

namespace sylvite::sweep {
namespace {

namespace fs = std::filesystem;
using tuning::Subject;

// A 0 leaves the default. Where threads own vectors, only the number of them in a block counts.
struct BlockShape {
    int width, height, thread_rows;

    [[nodiscard]] std::string name() const {
        return width > 0 ? message("block_{}x{}", width, height) : message("rows_{}", thread_rows);
    }
};

constexpr std::array<BlockShape, 6> kBlockShapes{
    {{32, 2, 0}, {32, 4, 0}, {32, 8, 0}, {0, 0, 2}, {0, 0, 8}, {0, 0, 32}}};

// Every kernel that has such knobs takes the shape.
GraphSchedule schedule_with(const Space &space, const BlockShape &shape) {
    GraphSchedule schedule;
    for (const GroupSpace &group : space.groups) {
        if (group.knobs.block_width > 0) {
            schedule.groups[group.root] = {.block_width = shape.width,
                                           .block_height = shape.height,
                                           .thread_rows = shape.thread_rows};
        }
    }
    return schedule;
}

void write_candidates(const Subject &subject, const fs::path &folder) {
    fs::create_directories(folder);
    const TemporaryFolder drafts;
    const auto write = [&](const GraphSchedule &schedule, fs::path path) {
        const fs::path draft = drafts.path() / path.filename();
        subject.compile(schedule, draft);
        fs::copy_file(draft, path, fs::copy_options::overwrite_existing);
        fusion::ScheduleRecord record = subject.record;
        record.forward = subject.keyed(schedule);
        io::write_file(path.replace_extension(".json"), to_json(record));
    };
    write({}, folder / kDefault);
    const Space space = subject.space_at({});
    for (const BlockShape &shape : kBlockShapes) {
        try {
            if (const GraphSchedule schedule = schedule_with(space, shape);
                !schedule.groups.empty()) {
                write(schedule, folder / message("{}.so", shape.name()));
            }
        } catch (const Error &error) {
            // A block may pass the limit on threads or on shared memory.
            std::cerr << message("{} has no {}: {}\n", folder.native(), shape.name(), error.what());
        }
    }
}

tuning::Request request_for(const Entry &entry, const std::vector<std::string> &names,
                            const aot::Machine &machine) {
    NamedShapes shapes;
    for (size_t i = 0; i < entry.shapes.size(); ++i) {
        shapes[names.at(i)] = entry.shapes[i];
    }
    return {machine, {shapes}, {}};
}

// It is for the narrowest SIMD level, which any machine has.
void write_reference(const aot::Pipeline &pipeline, const fs::path &path) {
    const aot::Machine machine = aot::machines_for("cpu").front();
    const auto subject = tuning::pipeline_subject(pipeline, {machine, {{}}, {}});
    const Space space = subject->space_at({});
    GraphSchedule plain;
    for (const GroupSpace &group : space.groups) {
        plain.groups[group.root].scheduler = kUnscheduled;
    }
    fusion::ScheduleRecord record = subject->record;
    record.forward = subject->keyed(plain);
    write_shared_library({pipeline, kFunction, {machine}, {record}}, path);
}

void pack(const Entry &entry, const fs::path &apps, const std::string &targets,
          const fs::path &folder) {
    std::vector<std::string> names;
    std::optional<aot::Pipeline> pipeline;
    if (entry.is_pipeline()) {
        pipeline = read_pipeline(apps / entry.call, false);
        names = pipeline->default_record(aot::machines_for(targets).front()).inputs;
        fs::create_directories(folder);
        write_reference(*pipeline, folder / kReference);
    } else {
        for (const Input &input : language::bind_chain({"call", entry.call}).at(0).op->inputs) {
            names.emplace_back(input.name);
        }
    }
    for (const aot::Machine &machine : aot::machines_for(targets)) {
        const tuning::Request request = request_for(entry, names, machine);
        write_candidates(*(pipeline ? tuning::pipeline_subject(*pipeline, request)
                                    : tuning::operator_subject(entry.call, entry.types, request)),
                         folder / machine.name);
    }
}

int run_packer(CLI::App &app, int argc, char **argv) {
    fs::path list;
    fs::path output;
    std::string part;
    std::string targets = "cuda,opencl";
    app.add_option("LIST", list, "As apps/bundle/subjects.txt")->required();
    app.add_option("NAME", part, "Pack the entries whose names contain this");
    app.add_option("-o,--output", output, "The folder to write to")->required();
    app.add_option("--target", targets, "The devices")->capture_default_str();
    app.parse(argc, argv);
    for (const Entry &entry : read_entries(list, part)) {
        std::cerr << message("Compiling the candidates of {}\n", entry.name);
        pack(entry, fs::absolute(list).parent_path().parent_path(), targets, output / entry.name);
    }
    return 0;
}

} // namespace
} // namespace sylvite::sweep

int main(int argc, char **argv) {
    return sylvite::cli::run_program("sylvite-pack-sweep", [&](CLI::App &app) {
        return sylvite::sweep::run_packer(app, argc, argv);
    });
}
