// A kernel's arguments, in the order in which they are declared. The outputs come last.
#pragma once

#include "generators/algorithms/border.h"
#include "runtime/base/element_type.h"
#include "runtime/base/storage.h"
#include "schedules/knobs.h"
#include "schedules/lowering/streaming.h"

namespace sylvite::aot {

Halide::Type halide_type(ElementType type);

inline algorithm::Image image_of(const Halide::ImageParam &buffer, int channels) {
    return {buffer, buffer.dim(0).extent(), buffer.dim(1).extent(),
            channels > 0 ? channels : buffer.dim(2).extent(), buffer.dim(3).extent()};
}

class Signature {
public:
    // Every axis starts at 0, and has any stride that `storage` allows.
    // Packed storage needs the number of `channels`; otherwise 0 leaves it free. `lanes` is as
    // in a TensorLayout, and lets Halide prove that vectors are aligned.
    Halide::ImageParam buffer(const std::string &name, ElementType type, int rank, Storage storage,
                              int channels = 0, int lanes = 0);

    // Tells autoschedulers the extents of the buffer that was declared last.
    void estimate(const std::array<int64_t, 4> &extents);
    void autoschedule_with(const GroupKnobs &knobs) { autoscheduling_ = knobs; }

    Halide::Expr typed_scalar(const std::string &name, Halide::Type type);

    template <typename T = int32_t>
    Halide::Expr scalar(const std::string &name) {
        return typed_scalar(name, Halide::type_of<T>());
    }

    // A scalar that a special form of the kernel is still passed, but has folded in.
    Halide::Expr scalar(const std::string &name, std::optional<int> known) {
        const Halide::Expr given = scalar(name);
        return known ? Halide::Expr(*known) : given;
    }

    Halide::OutputImageParam output(const Halide::Func &result, Storage storage,
                                    const cpu::Streaming &streaming = {}, int channels = 0,
                                    int lanes = 0);

    // Compiles `statement`, which is lowered already, in place of the loops that Halide would
    // write. It computes `algorithm`, and the output's own definition then gives only its types.
    void set_statement(const ir::Stmt &statement, const Halide::Func &algorithm) {
        statement_ = statement;
        algorithm_ = algorithm;
    }

    // A device computes f64 with integers unless the kernel needs it, which by default is where one
    // of its tensors is f64. This overrides that for the tensors declared so far.
    void set_needs_f64(bool needs) { needs_f64_ = needs; }

    [[nodiscard]] const std::vector<Halide::Argument> &arguments() const { return arguments_; }

    // With `takes_array`, it also has NAME_argv, which takes its arguments as one array.
    [[nodiscard]] Halide::Module compile(const std::string &name, const Halide::Target &target,
                                         bool takes_array) const;

    [[nodiscard]] std::string loop_nest(const Halide::Target &target) const;

    // Differs between kernels that may compile differently.
    [[nodiscard]] std::string fingerprint() const;

private:
    void constrain(Halide::OutputImageParam &buffer, Storage storage, int channels, int lanes);

    [[nodiscard]] Halide::Pipeline scheduled(const Halide::Target &target) const;

    std::vector<Halide::Argument> arguments_;
    std::vector<Halide::Parameter> parameters_; // One for each argument.
    Halide::OutputImageParam latest_;
    std::optional<GroupKnobs> autoscheduling_;
    Halide::Func result_, algorithm_;
    ir::Stmt statement_;
    cpu::Streaming streaming_;
    bool needs_f64_ = false;
};

} // namespace sylvite::aot
