#include "schedules/cpu/flow.h"
#include "generators/aot/recipe.h"

namespace sylvite::aot {

Recipe recipe::flow() {
    return {[](Site &site) {
        const Flow s = algorithm::flow(site.inputs[0], site.inputs[1],
                                       site.integer("max_displacement"), site.integer("radius"));
        cpu::schedule_flow(s, site.target);
        return s.result;
    }};
}

Recipe recipe::flow_color() {
    return {[](Site &site) {
        const FlowColor s = algorithm::flow_color(site.inputs[0], site.real("max_motion"));
        cpu::schedule_flow_color(s, site.inputs[0], site.target);
        return s.result;
    }};
}

} // namespace sylvite::aot
