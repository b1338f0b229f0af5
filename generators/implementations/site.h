// What the body of an implementation sees of a call. The same body serves a pipeline, where
// arguments are literals, and a prebuilt kernel, where they are passed at run time.
#pragma once

#include "generators/algorithms/float_pair.h"
#include "generators/algorithms/halves.h"
#include "generators/algorithms/stencil.h"
#include "runtime/base/storage.h"
#include "runtime/catalogue/description/traits.h"
#include "schedules/knobs.h"
#include "schedules/lowering/streaming.h"
#include "schedules/vector_axis.h"

#include <span>

namespace sylvite::aot {

using namespace algorithm; // NOLINT(google-build-using-namespace): bodies name its Vars.

class Site {
public:
    Site() = default;
    Site(const Site &) = delete;
    Site &operator=(const Site &) = delete;
    virtual ~Site() = default;

    // In flat rows, widths count elements. Inputs are safe to over-read, unless the body has loops
    // of its own.
    std::vector<Image> inputs;
    Image result; // Only its sizes are given.
    Type type;
    int port = 0;   // Which output is wanted; of an adjoint, for which input.
    Expr pixel = 1; // The distance between neighbours along a row.
    VectorAxis vector_axis = VectorAxis::planes;
    bool is_planar = true; // The result's rows are dense; on a device, they may well be.
    // Another operator or definition reads the first input too, and may share its bordered copy.
    bool shares_input = false;
    Halide::Target target;

    // These three are for a body with loops of its own.
    std::vector<Halide::ImageParam> buffers; // The inputs' memory, whose strides it may ask about.
    GroupKnobs knobs;                        // It fills in those that it uses.
    cpu::Streaming streaming;                // It says what to prefetch.

    // A derived parameter, or else an integer, flag or choice among the arguments.
    virtual Expr integer(std::string_view name) = 0;
    // The argument as an f64.
    virtual Expr real(std::string_view name) = 0;
    // The argument as an element of the result.
    virtual Expr sample(std::string_view name) = 0;
    // An entry of a list, as an f64. An index out of range is clamped.
    virtual Expr entry(std::string_view name, const Expr &index) = 0;

    // Runs `body`. `types` are those of the inputs and then of the result. Halves among them are
    // held as their bits, and share one format, but the body sees them as f32. `is_bf16` is
    // left undefined where there are none.
    Func compute(Func (*body)(Site &), std::span<const ElementType> types, const Expr &is_bf16);

    // LLVM takes it that what it converts from f16 is finite, so only its bits can tell otherwise.
    [[nodiscard]] bool may_convert_f16() const {
        return halves_.has_instructions && !ir::is_const_one(halves_.is_bf16);
    }
    // Such a result cannot hold partial sums.
    [[nodiscard]] bool gives_halves() const { return gives_halves_; }
    // The f32 that the bits of a half stand for.
    [[nodiscard]] Expr widened(const Expr &bits) const { return halves_.widened(bits); }
    // These two round to the result's type if that is a half. A body with loops of its own calls
    // one on its result, before it schedules that. Updates of such a Func must not read it.
    [[nodiscard]] Expr narrowed(const Expr &value) const;
    [[nodiscard]] Func narrowed(const Func &values) const;

    [[nodiscard]] bool is_on_device() const { return target.has_gpu_feature(); }
    [[nodiscard]] Precision precision() const {
        return is_on_device() && type != Halide::Float(64) ? Precision::pairs : Precision::f64;
    }

    // The next three are for a body with loops of its own. What it has scheduled already is left
    // alone.
    [[nodiscard]] Image overreadable_input(size_t index) const;
    // Computes `value` as the result, in plain tiles.
    [[nodiscard]] Func tiled(const Func &value) const;
    // Computes it likewise in scratch, as an image of this size that is safe to over-read.
    [[nodiscard]] Image stored(const Image &size, const Func &value) const;

    Expr flag(std::string_view name) { return integer(name) != 0; }
    // An argument that may be left out, which the derived parameter has_NAME tells.
    Expr real_or(std::string_view has_name, const Expr &fallback) {
        return select(flag(has_name), real(has_name.substr(4)), cast<double>(fallback));
    }
    Edges edges(const Expr &halo) { return {integer("border"), ir::simplify(halo), pixel}; }
    [[nodiscard]] const Image &upstream() const { return inputs.back(); }

    // `value` in the result's type.
    [[nodiscard]] Func finish(const Expr &value) const {
        return define("value", to_type(type, value));
    }
    [[nodiscard]] Func finish(const Func &values) const { return finish(values(x, y, c, n)); }

private:
    HalfFormat halves_;
    bool gives_halves_ = false;
};

// Says how a kernel with this vector axis can best read a tensor that is stored so.
Dense dense_load(VectorAxis axis, Access access, Storage storage, Type type,
                 const Halide::Target &target);

} // namespace sylvite::aot
