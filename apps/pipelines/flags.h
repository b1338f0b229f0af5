// The NAME=VALUE flags of the programs that take pipelines.
#pragma once

#include "apps/pipelines/loaded_pipeline.h"
#include "generators/emit/pipeline/shapes.h"

#include <CLI/CLI.hpp>

namespace sylvite::cli {

// Each is like amount=2.
inline LoadedPipeline::Params params_from(const std::vector<std::string> &flags) {
    LoadedPipeline::Params params;
    for (const std::string &flag : flags) {
        const size_t equals = flag.find('=');
        double number = 0;
        if (equals == std::string::npos || equals + 1 == flag.size() ||
            !CLI::detail::lexical_cast(flag.substr(equals + 1), number)) {
            throw CLI::ValidationError("--param", message("{} must be written NAME=NUMBER", flag));
        }
        params[flag.substr(0, equals)] = number;
    }
    return params;
}

// Each is like image=2160x3840x3. A name that comes again starts the shapes of another call.
inline std::vector<NamedShapes> shapes_from(const std::vector<std::string> &flags) {
    std::vector<NamedShapes> calls(1);
    for (const std::string &flag : flags) {
        const size_t equals = flag.find('=');
        const std::string name = flag.substr(0, equals);
        std::vector<int64_t> &shape =
            (calls.back().contains(name) ? calls.emplace_back() : calls.back())[name];
        for (const std::string &extent : CLI::detail::split(flag.substr(equals + 1), 'x')) {
            if (equals == std::string::npos ||
                !CLI::detail::lexical_cast(extent, shape.emplace_back()) || shape.back() < 1 ||
                shape.back() > kMaxExtent) {
                throw CLI::ValidationError(
                    "--shape", message("{} must be written like image=2160x3840x3", flag));
            }
        }
    }
    return calls;
}

} // namespace sylvite::cli
