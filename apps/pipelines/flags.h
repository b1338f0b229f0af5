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

// Adds those of `params` that are sizes to each call that does not name them itself.
inline std::vector<NamedShapes> with_sizes(std::vector<NamedShapes> calls,
                                           const LoadedPipeline::Params &params,
                                           const language::Graph &graph) {
    const std::vector<language::Port> ports = graph.ports_of(PlanValue::Kind::param);
    std::vector<std::string_view> names;
    std::ranges::transform(ports, std::back_inserter(names), &language::Port::name);
    for (const auto &[name, number] : params) {
        const auto port = std::ranges::find(ports, name, &language::Port::name);
        require(port != ports.end(), "there is no param called {}{}", name,
                language::suggestion(name, names));
        if (!port->is_size) {
            continue;
        }
        require(number >= port->minimum && number <= port->maximum && number == std::floor(number),
                "{} is {}, but must be a whole number from {} to {}", name, number, port->minimum,
                port->maximum);
        for (NamedShapes &call : calls) {
            call.emplace(name, std::vector{static_cast<int64_t>(number)});
        }
    }
    return calls;
}

} // namespace sylvite::cli
