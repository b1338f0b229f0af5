#include "generators/emit/pipeline/explain.h"

#include "generators/emit/pipeline/scheduled.h"
#include "generators/graph/passes/passes.h"
#include "generators/graph/spelling.h"

namespace sylvite::aot {
namespace {

using language::Graph;
using language::Node;

std::string bytes_text(double bytes) {
    return bytes < 1 << 20 ? message("{} KiB", std::ceil(bytes / 1024))
                           : message("{} MiB", std::ceil(bytes / 104857.6) / 10);
}

std::string name_of_type(const Halide::Type &type) {
    return message("{}{}", type.is_float() ? "f" : type.is_int() ? "i" : "u", type.bits());
}

std::string stages_text(const GroupKernel &kernel, bool on_device) {
    stages::Extents origin{};
    stages::Extents tile{};
    for (int axis = 0; axis < 3; ++axis) {
        tile.at(axis) = std::clamp<int64_t>(kernel.size.at(axis), 1, kernel.tile.at(axis));
        origin.at(axis) = axis < 2 ? (kernel.size.at(axis) - tile.at(axis)) / 2 : 0;
    }
    const auto whole = stages::estimate_extents(kernel.scheduled, origin, tile);
    const auto row = stages::estimate_extents(kernel.scheduled, origin, {tile[0], 1, tile[2]});
    std::string text;
    std::string launched;
    double total = 0;
    for (size_t i = 0; i < kernel.scheduled.size(); ++i) {
        const stages::PlacedStage &stage = kernel.scheduled[i];
        if (stage.is_stored()) {
            const stages::Extents &extents = stage.placement == Placement::rows ? row[i] : whole[i];
            total += static_cast<double>(bytes_of(stage, extents));
            text += message("    {:<24} {:<5} {} x {} x {} of {}\n", stage.key,
                            fusion::name_of(stage.placement), extents[0], extents[1], extents[2],
                            name_of_type(stage.func.types()[0]));
        } else if (stage.placement == Placement::table && on_device) {
            launched += message("    {:<24} whole\n", stage.key);
        }
    }
    const auto tables = std::ranges::count(kernel.scheduled, stages::kCurve, &stages::Stage::name);
    const char *holder = on_device ? "block" : "thread";
    return message("  {}: {}\n", on_device ? "shared memory" : "scratch",
                   text.empty() ? "none"
                                : message("about {} for each {}", bytes_text(total), holder)) +
           text + (launched.empty() ? "" : "  launched before it:\n" + launched) +
           (tables == 0 ? "" : message("  lookup tables: {}\n", tables));
}

// It names the implementation of a call at the root, where the operator has more than one.
std::string implementations_text(const Node &root, const std::vector<fusion::Choice> &choices) {
    if (root.call == nullptr || implementations_of(*root.call->op).size() == 1) {
        return "";
    }
    std::vector<std::string_view> names;
    for (const fusion::Choice &choice : choices) {
        names.push_back(choice.implementation != nullptr
                            ? choice.implementation->name
                            : fusion::general_implementation(root).name);
    }
    return message("  implementation: {}{}\n", join(names, " or "),
                   names.size() > 1 ? ", by the sizes of the call" : "");
}

std::string cycles_text(double cycles) {
    return message("{}", std::round(cycles / 1e4) / 100);
}

std::string group_text(const Graph &graph, const Scheduled &all, size_t index,
                       const std::vector<int64_t> &estimates, const Machine &machine) {
    const bool on_device = machine.hardware.is_device();
    const fusion::Group &group = all.fusion.groups[index];
    const GroupKernel &kernel = all.kernels[index];
    std::vector<std::string> also_written;
    std::vector<std::string> read;
    std::vector<std::string> computed;
    for (const fusion::Member &member : group.members) {
        const Node &node = graph[member.node];
        const std::string title =
            member.is_loaded && !node.name.empty() ? node.name : title_of(node);
        if (member.is_loaded && std::ranges::count(read, title) == 0) {
            read.push_back(title);
        } else if (!member.is_loaded && !node.is_leaf()) {
            computed.push_back(title);
        }
        if (member.is_result && &member != &group.root()) {
            also_written.push_back(node.name);
        }
    }
    const language::NodeId id = group.root().node;
    const TensorType &type = graph[id].type;
    std::string text =
        message("group {}: {}\n  key: {}\n  reads: {}\n  fuses: {}\n", id, type,
                graph[id].keys.at(0), read.empty() ? "nothing" : join(read), join(computed));
    text += also_written.empty() ? "" : message("  also writes: {}\n", join(also_written));
    text += implementations_text(graph[id], all.choices[index]);
    if (!on_device) {
        const fusion::Estimate &estimate = all.estimates[index];
        text +=
            message("  estimate: {} million cycles, from arithmetic {}, margins {} and memory {}\n",
                    cycles_text(estimate.total()), cycles_text(estimate.arithmetic),
                    cycles_text(estimate.margins), cycles_text(estimate.memory));
    }
    for (const GroupKernel &aligned : define_aligned(graph, group, all.schedule.groups.at(id),
                                                     Halide::Target(machine.target), estimates)) {
        text += message("  for aligned tensors: {}\n", aligned.summary);
    }
    if (kernel.has_own_schedule || !all.choices[index].back().takes_knobs) {
        text += "  loops: the operator's own schedule\n";
    } else if (!kernel.knobs.scheduler.empty()) {
        text += message("  loops: scheduled by {}\n", kernel.knobs.scheduler);
    } else if (on_device) {
        text +=
            message(
                "  loops: a block for each tile of {} x {} x {}, with {} rows for each thread\n",
                kernel.tile[0], kernel.tile[1], kernel.tile[2], kernel.knobs.thread_rows) +
            stages_text(kernel, true);
    } else {
        text += message("  loops: tiles of {} x {} in parallel, over {}\n", kernel.knobs.tile_width,
                        kernel.knobs.tile_height, name_of(group.vector_axis)) +
                stages_text(kernel, false);
    }
    if (std::ranges::count(graph.ports, id, &language::Port::node) == 0) {
        double bytes = size_of(type.type);
        for (const Size &extent : type.shape()) {
            bytes *= static_cast<double>(estimate_of(extent, estimates));
        }
        text += message("  result: kept in {} of scratch\n", bytes_text(bytes));
    }
    return text;
}

} // namespace

std::string loop_nests(const Graph &graph, const GraphSchedule &schedule, const Machine &machine,
                       const Shapes &shapes) {
    const Scheduled all = Scheduler(graph, machine, shapes).scheduled(schedule);
    const std::vector<GroupKernel> &kernels = all.kernels;
    const std::vector<int64_t> estimates = estimate_sizes(graph, shapes);
    std::string text;
    for (size_t i = 0; i < kernels.size(); ++i) {
        text += group_text(graph, all, i, estimates, machine) + "\n" +
                kernels[i].signature.loop_nest(Halide::Target(machine.target)) + "\n";
    }
    return text;
}

std::string explain_passes(const Compilation &compilation) {
    std::string text;
    const auto add = [&](const std::string &name, const Graph &built) {
        text += message("{} as built:\n{}\n", name, listing_of(built));
        run_passes(built, [&](const language::Pass &pass, const Graph &graph) {
            text += message("{} after {}:\n{}\n", name, pass.name, listing_of(graph));
        });
    };
    add(compilation.name, compilation.pipeline.built_forward);
    if (compilation.pipeline.built_gradient) {
        add(compilation.name + "_grad", *compilation.pipeline.built_gradient);
    }
    return text;
}

std::string explain(const Compilation &compilation, const NamedShapes &given) {
    const Machine &machine = compilation.machines.back();
    fusion::ScheduleRecord record = compilation.record_for(machine);
    std::string text;
    for_graphs(
        compilation, record,
        [&](const std::string &name, const Graph &graph, const GraphSchedule &schedule) {
            const Shapes shapes = complete_shapes(graph, given);
            // The choices are those of a compilation, which knows only its record's shapes.
            const Scheduled all =
                Scheduler(graph, machine, shapes)
                    .scheduled(
                        schedule,
                        Scheduler(graph, machine, tuned_shapes(graph, record)).chosen(schedule));
            const std::vector<GroupKernel> &kernels = all.kernels;
            const std::vector<int64_t> estimates = estimate_sizes(graph, shapes);
            std::vector<std::string> sizes;
            for (const Symbol &symbol : graph.symbols->all()) {
                if (symbol.formula.is_free()) {
                    sizes.push_back(message("{} = {}", symbol.text, estimates[symbol.index]));
                }
            }
            text += message("{}{} on {}: {} kernel{}.{}\n", text.empty() ? "" : "\n", name,
                            machine.name, kernels.size(), kernels.size() == 1 ? "" : "s",
                            sizes.empty() ? "" : message(" Memory is for {}.", join(sizes)));
            for (size_t i = 0; i < kernels.size(); ++i) {
                text += "\n" + group_text(graph, all, i, estimates, machine);
            }
        });
    return text;
}

} // namespace sylvite::aot
