#include "runtime/base/error.h"

#include <array>
#include <cstdio>
#include <new>

namespace sylvite {
namespace {

// The message has a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_error;

int record(sylvite_status status, std::string_view subject, const char *cause) {
    std::snprintf(last_error.data(), last_error.size(), "%.*s: %s",
                  static_cast<int>(subject.size()), subject.data(), cause);
    return status;
}

} // namespace

int record_current_exception(std::string_view subject) noexcept {
    try {
        throw;
    } catch (const Error &error) {
        return record(error.status(), subject, error.what());
    } catch (const std::bad_alloc &) {
        return record(SYLVITE_OUT_OF_MEMORY, subject, "out of memory");
    } catch (const std::exception &error) {
        return record(SYLVITE_INTERNAL_ERROR, subject, error.what());
    }
}

} // namespace sylvite

const char *sylvite_last_error() {
    return sylvite::last_error.data();
}
