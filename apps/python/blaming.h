// Names the operator in the errors of a call, whichever framework makes it.
#pragma once

#include "runtime/base/error.h"
#include "runtime/catalogue/description/operator.h"

namespace sylvite {

template <typename Action>
auto blaming(const Operator &op, const Action &action) {
    try {
        return action();
    } catch (const Error &error) {
        throw Error(error.status(), message("{}: {}", op.name, error.what()));
    }
}

} // namespace sylvite
