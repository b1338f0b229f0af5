#include "runtime/base/text.h"

#include <fmt/args.h>
#include <fmt/format.h>

namespace sylvite {

std::string to_text(double number) {
    return fmt::format("{}", number);
}

std::string substitute(std::string_view pattern, std::initializer_list<std::string> values) {
    fmt::dynamic_format_arg_store<fmt::format_context> store;
    for (const std::string &value : values) {
        store.push_back(std::cref(value));
    }
    return fmt::vformat(pattern, store);
}

} // namespace sylvite
