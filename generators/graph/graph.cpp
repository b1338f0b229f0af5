#include "generators/graph/graph.h"

namespace sylvite::language {

std::vector<bool> Graph::output_mask() const {
    std::vector<bool> mask(nodes.size());
    for (const Port &output : ports_of(PlanValue::Kind::output)) {
        mask[output.node] = true;
    }
    return mask;
}

} // namespace sylvite::language
