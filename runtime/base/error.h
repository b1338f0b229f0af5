// Inside the runtime a failure is a sylvite::Error. `guarded` turns it into a status at the C API.
#pragma once

#include "runtime/base/text.h"
#include "sylvite/context.hpp"

namespace sylvite {

template <typename... Values>
[[noreturn]] void refuse(std::string_view pattern, const Values &...values) {
    throw Error(SYLVITE_INVALID_ARGUMENT, message(pattern, values...));
}

template <typename... Values>
void require(bool holds, std::string_view pattern, const Values &...values) {
    if (!holds) [[unlikely]] {
        refuse(pattern, values...);
    }
}

// This refuses input that makes sense but lies past what Sylvite offers.
template <typename... Values>
void require_supported(bool holds, std::string_view pattern, const Values &...values) {
    if (!holds) [[unlikely]] {
        throw Error(SYLVITE_UNSUPPORTED, message(pattern, values...));
    }
}

// Makes the exception being handled this thread's last error, as "subject: cause".
int record_current_exception(std::string_view subject) noexcept;

template <typename Action>
int guarded(std::string_view subject, const Action &action) {
    try {
        action();
        return SYLVITE_OK;
    } catch (const std::exception &) {
        return record_current_exception(subject);
    }
}

} // namespace sylvite
