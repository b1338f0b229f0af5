#include "generators/emit/signature.h"

#include "generators/emit/autoscheduler.h"
#include "runtime/base/text.h"
#include "schedules/lowering/checked_memory.h"
#include "schedules/lowering/gathers.h"
#include "schedules/lowering/gpu.h"
#include "schedules/lowering/late_slices.h"
#include "schedules/lowering/paired_squares.h"
#include "schedules/lowering/pixel_shuffles.h"
#include "schedules/lowering/word_shuffles.h"

#include <iostream>
#include <span>
#include <sstream>

namespace sylvite::aot {
namespace {

// A serialised pipeline has only the names and types of its parameters, though Halide compiles
// their constraints in.
std::string constraints_of(const Halide::Parameter &parameter) {
    std::ostringstream text;
    text << parameter.name() << ':';
    if (!parameter.is_buffer()) {
        text << parameter.min_value() << ',' << parameter.max_value() << ';';
        return text.str();
    }
    text << parameter.host_alignment() << ',' << parameter.memory_type() << ';';
    for (int axis = 0; axis < parameter.dimensions(); ++axis) {
        text << parameter.min_constraint(axis) << ',' << parameter.extent_constraint(axis) << ','
             << parameter.stride_constraint(axis) << ';';
    }
    return text.str();
}

void constrain_to_vectors(Halide::OutputImageParam &buffer, Storage storage, int lanes) {
    const int element = buffer.type().bytes();
    const int step = std::gcd(lanes, kWidestAccess / element);
    buffer.set_host_alignment(step * element);
    const int dense = storage == Storage::planar ? 0 : 2;
    for (int axis = 0; axis < buffer.dimensions(); ++axis) {
        if (axis != dense && (axis != 0 || storage != Storage::packed)) {
            buffer.dim(axis).set_stride(
                ir::Variable::make(Halide::Int(32), message("{}.stride.{}", buffer.name(), axis),
                                   buffer.parameter()) /
                step * step);
        }
    }
}

void constrain_strides(Halide::OutputImageParam &buffer, Storage storage, int channels, int lanes) {
    if (storage != Storage::planar) {
        buffer.dim(0).set_stride(Halide::Expr());
    }
    if (storage >= Storage::interleaved) {
        buffer.dim(2).set_stride(1);
    }
    if (storage == Storage::packed) {
        buffer.dim(0).set_stride(channels);
    }
    if (lanes > 0) {
        constrain_to_vectors(buffer, storage, lanes);
    }
}

class ReplaceStatement : public ir::IRMutator {
public:
    explicit ReplaceStatement(ir::Stmt statement) : statement_(std::move(statement)) {}

    using IRMutator::mutate;
    ir::Stmt mutate(const ir::Stmt & /*lowered*/) override { return statement_; }

private:
    ir::Stmt statement_;
};

} // namespace

Halide::Type halide_type(ElementType type) {
    // DLPack and Halide number signed, unsigned and float types alike.
    const DLDataType dtype = dtype_of(type);
    return {static_cast<halide_type_code_t>(dtype.code), dtype.bits, 1};
}

void Signature::constrain(Halide::OutputImageParam &buffer, Storage storage, int channels,
                          int lanes) {
    for (int axis = 0; axis < buffer.dimensions(); ++axis) {
        buffer.dim(axis).set_min(0);
    }
    constrain_strides(buffer, storage, channels, lanes);
    if (channels > 0) {
        buffer.dim(2).set_extent(channels);
    }
    latest_ = buffer;
    // A list of arguments has one axis.
    needs_f64_ = needs_f64_ || (buffer.dimensions() > 1 && buffer.type() == Halide::Float(64));
}

void Signature::estimate(const std::array<int64_t, 4> &extents) {
    for (int axis = 0; axis < latest_.dimensions(); ++axis) {
        latest_.dim(axis).set_estimate(0, static_cast<int>(std::max<int64_t>(extents.at(axis), 1)));
    }
}

Halide::ImageParam Signature::buffer(const std::string &name, ElementType type, int rank,
                                     Storage storage, int channels, int lanes) {
    Halide::ImageParam input(halide_type(type), rank, name);
    constrain(input, storage, channels, lanes);
    arguments_.push_back(input);
    parameters_.push_back(input.parameter());
    return input;
}

Halide::Expr Signature::typed_scalar(const std::string &name, Halide::Type type) {
    const Halide::Param<> parameter(type, name);
    arguments_.push_back(parameter);
    parameters_.push_back(parameter.parameter());
    return parameter;
}

Halide::OutputImageParam Signature::output(const Halide::Func &result, Storage storage,
                                           const cpu::Streaming &streaming, int channels,
                                           int lanes) {
    result_ = result;
    streaming_ = streaming;
    std::vector<Halide::OutputImageParam> buffers = result.output_buffers();
    // Halide gives the others the first one's bounds.
    for (Halide::OutputImageParam &buffer : std::span(buffers).subspan(1)) {
        constrain_strides(buffer, storage, channels, lanes);
    }
    constrain(buffers[0], storage, channels, lanes);
    return buffers[0];
}

Halide::Pipeline Signature::scheduled(const Halide::Target &target) const {
    Halide::Pipeline made(result_);
    if (autoscheduling_) {
        autoschedule(made, *autoscheduling_, target);
    }
    if (statement_.defined()) {
        made.add_custom_lowering_pass(new ReplaceStatement(statement_));
    }
    if (!target.has_gpu_feature()) {
        made.add_custom_lowering_pass(new cpu::Gathers);
        const bool has_blocks = target.has_feature(Halide::Target::AVX2);
        const bool has_two_blocks = has_blocks && target.natural_vector_size<float>() == 8;
        made.add_custom_lowering_pass(new cpu::LateSlices(has_two_blocks));
        if (has_blocks) {
            made.add_custom_lowering_pass(new cpu::PairedSquares);
            cpu::shuffle_within_blocks(made);
        }
        if (has_two_blocks) {
            made.add_custom_lowering_pass(new cpu::WordShuffles);
        }
    }
    cpu::stream_ahead(made, streaming_);
    if (target.has_gpu_feature()) {
        gpu::add_lowering_passes(made, target, needs_f64_);
    } else {
        made.add_custom_lowering_pass(new cpu::CheckedMemory);
    }
    return made;
}

std::string Signature::loop_nest(const Halide::Target &target) const {
    std::ostringstream text;
    if (statement_.defined()) {
        text << statement_;
        return text.str();
    }
    Halide::Pipeline made = scheduled(target);
    std::streambuf *usual = std::cerr.rdbuf(text.rdbuf());
    made.print_loop_nest();
    std::cerr.rdbuf(usual);
    return text.str();
}

Halide::Module Signature::compile(const std::string &name, const Halide::Target &target,
                                  bool takes_array) const {
    using Halide::LinkageType;
    const Halide::Module module = scheduled(target).compile_to_module(
        arguments_, name, target,
        takes_array ? LinkageType::ExternalPlusArgv : LinkageType::External);
    if (target.has_feature(Halide::Target::OpenCL)) {
        gpu::drop_unused_extensions(module);
    }
    return module;
}

std::string Signature::fingerprint() const {
    std::vector<uint8_t> serialised;
    Halide::serialize_pipeline(result_, serialised);
    std::string text(serialised.begin(), serialised.end());
    if (statement_.defined()) {
        // A printed statement rounds its constants, which the algorithm has in full.
        Halide::serialize_pipeline(algorithm_, serialised);
        text += std::string(serialised.begin(), serialised.end()) + loop_nest({});
    }
    for (const Halide::Parameter &parameter : parameters_) {
        text += Halide::type_to_c_type(parameter.type(), true) + constraints_of(parameter);
    }
    return text + constraints_of(result_.output_buffers()[0].parameter()) +
           message("{} {} {} {}", streaming_.reads, streaming_.writes, streaming_.rows,
                   streaming_.has_one_front);
}

} // namespace sylvite::aot
