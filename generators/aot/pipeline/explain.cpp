#include "generators/aot/pipeline/explain.h"

#include "generators/aot/jobs.h"
#include "generators/aot/pipeline/group_kernel.h"
#include "schedules/fusion/record.h"
#include "schedules/stages/choices.h"

namespace sylvite::aot {
namespace {

using fusion::Placement;
using language::Graph;
using language::Node;

struct Scheduled {
    fusion::Fusion fusion;
    std::vector<GroupKernel> kernels;
};

Scheduled scheduled(const Graph &graph, fusion::GraphSchedule schedule, const Machine &machine,
                    const Shapes &shapes = {}) {
    Scheduled result{fusion::fuse(graph, schedule.stored)};
    const std::vector<int64_t> estimates = estimate_sizes(graph, shapes);
    without_halide_errors("the pipeline", [&] {
        for (const fusion::Group &group : result.fusion.groups) {
            result.kernels.push_back(define_group(graph, group, schedule.groups[group.root().node],
                                                  Halide::Target(machine.target), estimates));
        }
    });
    return result;
}

// Calls visit(title, graph, its part of `record`).
template <typename Visit>
void for_graphs(const Compilation &compilation, fusion::ScheduleRecord &record,
                const Visit &visit) {
    visit(compilation.name, compilation.pipeline.forward, record.forward);
    if (compilation.pipeline.gradient) {
        visit(compilation.name + "_grad", *compilation.pipeline.gradient, record.gradient);
    }
}

std::string title_of(const Node &node) {
    return node.name.empty()       ? node.label
           : node.operands.empty() ? node.name
                                   : message("{} = {}", node.name, node.label);
}

std::string bytes_text(double bytes) {
    return bytes < 1 << 20 ? message("{} KiB", std::ceil(bytes / 1024))
                           : message("{} MiB", std::ceil(bytes / 104857.6) / 10);
}

std::string stages_text(const GroupKernel &kernel, bool on_device) {
    stages::Extents origin{};
    stages::Extents tile{};
    for (int axis = 0; axis < 3; ++axis) {
        tile.at(axis) = std::clamp<int64_t>(kernel.size.at(axis), 1, kernel.tile.at(axis));
        origin.at(axis) = axis < 2 ? (kernel.size.at(axis) - tile.at(axis)) / 2 : 0;
    }
    const auto whole = stages::estimate_extents(kernel.stages, origin, tile);
    const auto row = stages::estimate_extents(kernel.stages, origin, {tile[0], 1, tile[2]});
    std::string text;
    std::string launched;
    double total = 0;
    for (size_t i = 0; i < kernel.stages.size(); ++i) {
        const stages::PlacedStage &stage = kernel.stages[i];
        if (stage.is_stored()) {
            const stages::Extents &extents = stage.placement == Placement::rows ? row[i] : whole[i];
            total += static_cast<double>(bytes_of(stage, extents));
            text += message("    {:<24} {:<5} {} x {} x {}\n", stage.key, name_of(stage.placement),
                            extents[0], extents[1], extents[2]);
        } else if (stage.placement == Placement::table && on_device) {
            launched += message("    {:<24} whole\n", stage.key);
        }
    }
    const char *holder = on_device ? "block" : "thread";
    return message("  {}: {}\n", on_device ? "shared memory" : "scratch",
                   text.empty() ? "none"
                                : message("about {} for each {}", bytes_text(total), holder)) +
           text + (launched.empty() ? "" : "  launched before it:\n" + launched);
}

std::string group_text(const Graph &graph, const fusion::Group &group, const GroupKernel &kernel,
                       const std::vector<int64_t> &estimates, bool on_device) {
    std::vector<std::string> read;
    std::vector<std::string> computed;
    for (const fusion::Member &member : group.members) {
        const Node &node = graph[member.node];
        const std::string title =
            member.is_loaded && !node.name.empty() ? node.name : title_of(node);
        if (member.is_loaded && std::ranges::count(read, title) == 0) {
            read.push_back(title);
        } else if (!member.is_loaded && !node.operands.empty()) {
            computed.push_back(title);
        }
    }
    const language::NodeId id = group.root().node;
    const TensorType &type = graph[id].type;
    std::string text = message("group {}: {}\n  reads: {}\n  fuses: {}\n", id, type,
                               read.empty() ? "nothing" : join(read), join(computed));
    if (kernel.has_own_schedule) {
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
                        kernel.knobs.tile_height, name_of(group.form)) +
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

Shapes shapes_at(const Graph &graph, const std::vector<int64_t> &estimates) {
    Shapes shapes;
    for (const language::Port &input : graph.ports_of(PlanValue::Kind::input)) {
        std::vector<int64_t> &shape = shapes.emplace_back();
        for (const Size &extent : graph[input.node].type.shape()) {
            shape.push_back(estimate_of(extent, estimates));
        }
    }
    return shapes;
}

} // namespace

Shapes complete_shapes(const Graph &graph, const fusion::NamedShapes &given) {
    const std::vector<language::Port> inputs = graph.ports_of(PlanValue::Kind::input);
    std::vector<std::string_view> names;
    std::ranges::transform(inputs, std::back_inserter(names), &language::Port::name);
    Shapes shapes(inputs.size());
    for (const auto &[name, shape] : given) {
        const auto index = std::ranges::find(names, name) - names.begin();
        require(index < std::ssize(names), "there is no input called {}{}", name,
                language::suggestion(name, names));
        const TensorType &type = graph[inputs[index].node].type;
        require(std::ssize(shape) == type.rank, "the shape of {} is {}, but must be {}", name,
                shape, type);
        shapes[index] = shape;
    }
    Shapes complete = shapes_at(graph, estimate_sizes(graph, shapes));
    for (size_t i = 0; i < inputs.size(); ++i) {
        require(shapes[i].empty() || shapes[i] == complete[i],
                "the shape of {} is {}, but must be {}, which is {}", names[i], shapes[i],
                graph[inputs[i].node].type, complete[i]);
    }
    return complete;
}

Shapes tuned_shapes(const Graph &graph, const fusion::ScheduleRecord &record) {
    return record.shapes.empty() ? Shapes() : complete_shapes(graph, record.shapes.front());
}

Shapes shapes_with(const Graph &graph, const std::function<int64_t(int)> &choose) {
    Shapes shapes = complete_shapes(graph, {});
    int number = 0;
    for (const Symbol &symbol : graph.symbols->all()) {
        if (symbol.formula.kind == Formula::Kind::extent) {
            shapes.at(symbol.formula.a).at(symbol.formula.b) = choose(number++);
        }
    }
    return shapes_at(graph, estimate_sizes(graph, shapes));
}

tuning::Space space_of(const Graph &graph, const fusion::GraphSchedule &schedule,
                       const Machine &machine, const Shapes &shapes) {
    const auto [fusion, kernels] = scheduled(graph, schedule, machine, shapes);
    tuning::Space space{.stored = fusion.stored, .is_on_device = is_device_level(machine.level)};
    for (size_t i = 0; i < kernels.size(); ++i) {
        const language::NodeId root = fusion.groups[i].root().node;
        tuning::GroupSpace &group = space.groups.emplace_back(stages::choices_in(
            kernels[i].knobs, kernels[i].stages, kernels[i].tile, space.is_on_device));
        group.root = root;
        group.title = title_of(graph[root]);
        for (const fusion::Member &member : fusion.groups[i].members) {
            if (fusion.fused.contains(member.node) || fusion.stored.contains(member.node)) {
                group.nodes[member.node] = {title_of(graph[member.node]),
                                            graph[member.node].call != nullptr};
            }
        }
    }
    return space;
}

std::string loop_nests(const Graph &graph, const fusion::GraphSchedule &schedule,
                       const Machine &machine, const Shapes &shapes) {
    const auto [fusion, kernels] = scheduled(graph, schedule, machine, shapes);
    const std::vector<int64_t> estimates = estimate_sizes(graph, shapes);
    std::string text;
    for (size_t i = 0; i < kernels.size(); ++i) {
        text += group_text(graph, fusion.groups[i], kernels[i], estimates,
                           is_device_level(machine.level)) +
                "\n" + kernels[i].signature.loop_nest(Halide::Target(machine.target)) + "\n";
    }
    return text;
}

std::string explain(const Compilation &compilation, const Shapes &shapes) {
    const Machine &machine = compilation.machines.back();
    fusion::ScheduleRecord record = compilation.record_for(machine);
    std::string text;
    for_graphs(
        compilation, record,
        [&](const std::string &name, const Graph &graph, const fusion::GraphSchedule &schedule) {
            const auto [fusion, kernels] = scheduled(graph, schedule, machine, shapes);
            const std::vector<int64_t> estimates = estimate_sizes(graph, shapes);
            std::vector<std::string> sizes;
            for (const Symbol &symbol : graph.symbols->all()) {
                if (symbol.formula.kind == Formula::Kind::extent) {
                    sizes.push_back(message("{} = {}", symbol.text, estimates[symbol.index]));
                }
            }
            text += message("{}{} on {}: {} kernel{}.{}\n", text.empty() ? "" : "\n", name,
                            machine.name, kernels.size(), kernels.size() == 1 ? "" : "s",
                            sizes.empty() ? "" : message(" Memory is for {}.", join(sizes)));
            for (size_t i = 0; i < kernels.size(); ++i) {
                text += "\n" + group_text(graph, fusion.groups[i], kernels[i], estimates,
                                          is_device_level(machine.level));
            }
        });
    return text;
}

// Labels hold only names, operators' symbols and types, none of which has a quote or a backslash.
std::string graphviz(const Compilation &compilation) {
    fusion::ScheduleRecord record = compilation.record_for(compilation.machines.back());
    std::string text = "digraph pipeline {\n  node [shape=box, fontname=\"sans-serif\"];\n";
    for_graphs(
        compilation, record,
        [&](const std::string &name, const Graph &graph, const fusion::GraphSchedule &schedule) {
            for (const fusion::Group &group : fusion::fuse(graph, schedule.stored).groups) {
                const language::NodeId root = group.root().node;
                const auto id_of = [&](const fusion::Member &member) {
                    return message("\"{} {} {}\"", name, member.is_loaded ? member.node : root,
                                   member.node);
                };
                std::string inside = message("  subgraph \"cluster {0} {1}\" {{\n    label=\"{0}, "
                                             "group {1}\"; style=rounded;\n",
                                             name, root);
                std::string edges;
                for (const fusion::Member &member : group.members) {
                    const Node &node = graph[member.node];
                    const std::string box =
                        message("{} [label=\"{}\\n{}\"];\n", id_of(member),
                                node.values.size() == 1 ? to_text(node.values[0]) : title_of(node),
                                node.type);
                    (member.is_loaded ? edges : inside) += "    " + box;
                    for (const int operand : member.operands) {
                        edges += message("    {} -> {};\n", id_of(group.members[operand]),
                                         id_of(member));
                    }
                }
                text.append(inside).append("  }\n").append(edges);
            }
        });
    return text + "}\n";
}

fusion::ScheduleRecord full_record(const Compilation &compilation) {
    const Machine &machine = compilation.machines.back();
    fusion::ScheduleRecord record = compilation.record_for(machine);
    for_graphs(compilation, record,
               [&](const std::string &, const Graph &graph, fusion::GraphSchedule &schedule) {
                   const auto [fusion, kernels] = scheduled(graph, schedule, machine);
                   schedule = {fusion.stored};
                   for (size_t i = 0; i < kernels.size(); ++i) {
                       fusion::GroupKnobs &knobs = schedule.groups[fusion.groups[i].root().node] =
                           kernels[i].knobs;
                       for (const stages::PlacedStage &stage : kernels[i].stages) {
                           if (stage.is_image() && stage.placement != Placement::inlined) {
                               knobs.stages[stage.key] = stage.placement;
                           }
                       }
                   }
               });
    return record;
}

} // namespace sylvite::aot
