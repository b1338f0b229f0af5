#include "runtime/catalogue/description/operator.h"

#include <algorithm>

namespace sylvite {

OutputTypes Operator::infer(InputTypes types, const Arguments &arguments) const {
    arguments.check();
    require(types.size() >= required_inputs() && types.size() <= inputs.size(),
            "got {} tensors, but takes {}", types.size(), required_inputs());
    for (size_t i = 0; i < types.size(); ++i) {
        const std::vector<ElementType> &allowed = inputs[i].types;
        if (!allowed.empty() && std::ranges::find(allowed, types[i].type) == allowed.end()) {
            refuse("{} is {}, but its type must be {}", inputs[i].name, types[i],
                   join(allowed, " or "));
        }
    }
    return rule(types, arguments);
}

} // namespace sylvite
