// A fuzzer's input may be accepted or refused. Anything else is a finding.
#pragma once

#include "runtime/base/error.h"

namespace sylvite::test {

template <typename Action>
int accept_or_refuse(const Action &action) {
    try {
        action();
    } catch (const Error &error) {
        if (error.status() == SYLVITE_INTERNAL_ERROR) {
            throw;
        }
    }
    return 0;
}

} // namespace sylvite::test
