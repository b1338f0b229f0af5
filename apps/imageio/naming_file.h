#pragma once

#include "apps/imageio/files.h"
#include "runtime/base/error.h"

namespace sylvite::io {

// Runs `action`, and puts "cannot VERB PATH" before any refusal. The verb is read or write.
template <typename Action>
auto naming_file(std::string_view verb, const std::filesystem::path &path, const Action &action) {
    try {
        return action();
    } catch (const Error &error) {
        const std::string pipe = verb == "read" ? "standard input" : "standard output";
        refuse("cannot {} {}: {}", verb, path == kPipe ? pipe : path.native(), error.what());
    }
}

} // namespace sylvite::io
