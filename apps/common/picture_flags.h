// The flags of the programs that read and write image files.
#pragma once

#include "apps/imageio/conversion.h"

#include <CLI/CLI.hpp>

namespace sylvite::cli {

inline void add_picture_flags(CLI::App &app, io::Reading &reading, io::Encoding &encoding) {
    app.add_option("--page", reading.page, "Read only this page, frame or view, counted from 0")
        ->check(CLI::Range(int64_t{0}, int64_t{1} << 50).description(""));
    app.add_option_function<std::string>(
           "--metadata",
           [&encoding](const std::string &word) {
               encoding.metadata =
                   word == "all" ? io::MetadataChoice::all : io::MetadataChoice::none;
           },
           "all also keeps location and XMP; none keeps only the colour space")
        ->check(CLI::IsMember({"all", "none"}));
}

} // namespace sylvite::cli
