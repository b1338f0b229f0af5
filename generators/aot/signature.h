// A kernel's arguments, in the order in which they are declared. The output comes last.
#pragma once

#include "generators/ops/border.h"
#include "runtime/core/element_type.h"
#include "runtime/ops/dispatch/storage.h"
#include "schedules/cpu/streaming.h"

namespace sylvite::aot {

Halide::Type halide_type(ElementType type);

inline algorithm::Dense dense_axis(Storage storage) {
    if (storage == Storage::any) {
        return algorithm::Dense::none;
    }
    return storage == Storage::planar ? algorithm::Dense::x : algorithm::Dense::c;
}

class Signature {
public:
    // Every axis starts at 0, and has any stride that `storage` allows.
    Halide::ImageParam buffer(const std::string &name, ElementType type, int rank, Storage storage);
    algorithm::Image image(const std::string &name, ElementType type, Storage storage);

    template <typename T = int32_t>
    Halide::Expr scalar(const std::string &name) {
        const Halide::Param<T> parameter(name);
        arguments_.push_back(parameter);
        return parameter;
    }

    // A scalar that a special form of the kernel is still passed, but has folded in.
    Halide::Expr scalar(const std::string &name, std::optional<int> known) {
        const Halide::Expr given = scalar(name);
        return known ? Halide::Expr(*known) : given;
    }

    Halide::OutputImageParam output(const Halide::Func &result, Storage storage,
                                    const cpu::Streaming &streaming = {});

    [[nodiscard]] const std::vector<Halide::Argument> &arguments() const { return arguments_; }
    [[nodiscard]] Halide::Pipeline pipeline() const;

    // As a C parameter list.
    [[nodiscard]] std::string declaration() const;
    // Differs between kernels that may compile differently.
    [[nodiscard]] std::string fingerprint() const;

private:
    void constrain(Halide::OutputImageParam &buffer, Storage storage);

    std::vector<Halide::Argument> arguments_;
    Halide::Func result_;
    std::string storages_;
    cpu::Streaming streaming_;
};

} // namespace sylvite::aot
