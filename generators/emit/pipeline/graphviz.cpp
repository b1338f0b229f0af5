#include "generators/emit/pipeline/graphviz.h"

#include "generators/emit/pipeline/scheduled.h"

namespace sylvite::aot {

using language::Graph;
using language::Node;

// Labels hold only names, operators' symbols and types, none of which has a quote or a backslash.
std::string graphviz(const Compilation &compilation) {
    fusion::ScheduleRecord record = compilation.record_for(compilation.machines.back());
    std::string text = "digraph pipeline {\n  node [shape=box, fontname=\"sans-serif\"];\n";
    for_graphs(compilation, record,
               [&](const std::string &name, const Graph &graph, const GraphSchedule &schedule) {
                   for (const fusion::Group &group :
                        Scheduler(graph, compilation.machines.back(), tuned_shapes(graph, record))
                            .chosen(schedule)
                            .fusion.groups) {
                       const language::NodeId root = group.root().node;
                       const auto id_of = [&](const fusion::Member &member) {
                           return message("\"{} {} {}\"", name,
                                          member.is_loaded ? member.node : root, member.node);
                       };
                       std::string inside =
                           message("  subgraph \"cluster {0} {1}\" {{\n    label=\"{0}, "
                                   "group {1}\"; style=rounded;\n",
                                   name, root);
                       std::string edges;
                       for (const fusion::Member &member : group.members) {
                           const Node &node = graph[member.node];
                           const std::string box = message(
                               "{} [label=\"{}\\n{}\"];\n", id_of(member),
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

} // namespace sylvite::aot
