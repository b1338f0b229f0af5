#include "schedules/lowering/gpu.h"

#include "generators/algorithms/numbers.h"
#include "schedules/lowering/gpu_alignment.h"
#include "schedules/lowering/gpu_division.h"
#include "schedules/lowering/gpu_doubles.h"
#include "schedules/lowering/gpu_uniforms.h"

#include <bit>

namespace sylvite::gpu {
namespace {

using Halide::Expr;
using Halide::Int;

// A grid's second and third axes end at 65535, so all blocks go along the first. Schedules keep
// the axes apart until now, which lets Halide size shared memory without visiting every block.
class FlattenGrid : public ir::IRMutator {
    using IRMutator::visit;

    ir::Stmt visit(const ir::For *loop) override {
        if (loop->for_type != ir::ForType::GPUBlock) {
            return IRMutator::visit(loop);
        }

        extents_.push_back(max(loop->extent, 0));
        const bool is_outermost = extents_.size() == 1;
        const size_t depth = extents_.size();
        const ir::Stmt inner = mutate(loop->body);
        // The loop's name also names the kernel.
        const std::string name = loop->name.substr(0, loop->name.find('.')) + ir::gpu_block_name(0);
        Expr index = ir::Variable::make(Int(32), name);
        for (size_t i = extents_.size(); i > depth; --i) {
            index = quotient(index, extents_[i - 1]);
        }
        if (!is_outermost) {
            index = remainder(index, extents_[depth - 1]);
        }
        const std::string own = ir::unique_name("block_index");
        ir::Stmt body =
            ir::LetStmt::make(own, ir::common_subexpression_elimination(index),
                              ir::substitute(loop->name, ir::Variable::make(Int(32), own), inner));
        if (!is_outermost) {
            return body;
        }
        Expr blocks = Halide::cast<double>(1);
        for (const Expr &extent : std::exchange(extents_, {})) {
            blocks *= Halide::cast<double>(extent);
        }
        return ir::For::make(name, 0,
                             select(blocks <= INT32_MAX, Halide::cast<int32_t>(blocks), -1),
                             loop->for_type, loop->partition_policy, loop->device_api, body);
    }

    // Assertions within a kernel only restate the schedule, and OpenCL drops them too.
    ir::Stmt visit(const ir::AssertStmt *check) override {
        return extents_.empty() ? check : ir::Evaluate::make(0);
    }

    std::vector<Expr> extents_; // The outermost comes first.
};

// An OpenCL buffer is passed whole, so kernels add the place of a tensor's first element.
class AddBufferOffsets : public ir::IRMutator {
    using IRMutator::visit;

    ir::Stmt visit(const ir::For *loop) override {
        if (loop->for_type != ir::ForType::GPUBlock) {
            return IRMutator::visit(loop);
        }
        tensors_.clear();
        is_in_kernel_ = true;
        ir::Stmt kernel = IRMutator::visit(loop);
        is_in_kernel_ = false;
        for (const std::string &name : tensors_) {
            const Expr buffer =
                ir::Variable::make(Halide::type_of<halide_buffer_t *>(), name + ".buffer");
            kernel = ir::LetStmt::make(
                name + ".offset",
                ir::Call::make(Int(64), "halide_buffer_offset", {buffer}, ir::Call::Extern),
                kernel);
        }
        return kernel;
    }

    Expr visit(const ir::Load *load) override {
        return ir::Load::make(load->type, load->name, index_of(*load, load->type), load->image,
                              load->param, mutate(load->predicate),
                              alignment_of(*load, load->type));
    }

    ir::Stmt visit(const ir::Store *store) override {
        const Halide::Type type = store->value.type();
        return ir::Store::make(store->name, mutate(store->value), index_of(*store, type),
                               store->param, mutate(store->predicate), alignment_of(*store, type));
    }

    // A tensor's offset is as aligned as its host pointer.
    template <typename Access>
    static ir::ModulusRemainder alignment_of(const Access &access, Halide::Type type) {
        if (!access.param.defined()) {
            return access.alignment;
        }
        const int step = std::max(access.param.host_alignment() / type.bytes(), 1);
        return access.alignment + ir::ModulusRemainder(step, 0);
    }

    // The index counts elements of `type`, which may be words that hold several of the tensor's.
    template <typename Access>
    Expr index_of(const Access &access, Halide::Type type) {
        Expr index = mutate(access.index);
        if (!is_in_kernel_ || !access.param.defined()) {
            return index;
        }
        tensors_.insert(access.name);
        Expr offset = ir::Variable::make(Int(64), access.name + ".offset");
        if (const int held = type.bytes() / access.param.type().bytes(); held > 1) {
            offset = offset / held;
        }
        if (const auto *ramp = index.as<ir::Ramp>()) {
            return ir::Ramp::make(Halide::cast<int64_t>(ramp->base) + offset,
                                  Halide::cast<int64_t>(ramp->stride), ramp->lanes);
        }
        return cast(Int(64, type.lanes()), index) + offset;
    }

    std::set<std::string> tensors_;
    bool is_in_kernel_ = false;
};

// Halide ends a loop over shared memory with a barrier that has no fence, which OpenCL needs.
class FenceBarriers : public ir::IRMutator {
    using IRMutator::visit;

    Expr visit(const ir::Call *call) override {
        constexpr int kSharedFence = 2;
        if (!call->is_intrinsic(ir::Call::gpu_thread_barrier)) {
            return IRMutator::visit(call);
        }
        const int fences =
            static_cast<int>(ir::as_const_int(call->args[0]).value_or(0)) | kSharedFence;
        return ir::Call::make(call->type, call->name, {fences}, call->call_type);
    }
};

// Halide emits an atomic addition only if the load's index is spelt as the store's is. Otherwise it
// emits a loop that reads without an atomic. Every atomic update here reads only its own element.
class MatchAtomicIndices : public ir::IRMutator {
    using IRMutator::visit;

    ir::Stmt visit(const ir::Atomic *update) override {
        const ir::ScopedValue inside(is_atomic_, true);
        return IRMutator::visit(update);
    }

    ir::Stmt visit(const ir::Store *store) override {
        const ir::ScopedValue<const ir::Store *> inside(store_, is_atomic_ ? store : nullptr);
        return IRMutator::visit(store);
    }

    Expr visit(const ir::Load *load) override {
        if (store_ == nullptr || load->name != store_->name) {
            return IRMutator::visit(load);
        }
        return ir::Load::make(load->type, load->name, store_->index, {}, store_->param,
                              store_->predicate, store_->alignment);
    }

    bool is_atomic_ = false;
    const ir::Store *store_ = nullptr;
};

// Halide prints every OpenCL constant as a float.
class SpellOutDoubles : public ir::IRMutator {
    using IRMutator::visit;

    Expr visit(const ir::FloatImm *number) override {
        if (number->type.bits() != 64) {
            return number;
        }
        return ir::Reinterpret::make(number->type, Expr(std::bit_cast<uint64_t>(number->value)));
    }
};

// Halide tells LLVM that PTX meets no NaN, so a strict comparison has to test the bits.
class CompareNaNByBits : public ir::IRMutator {
    using IRMutator::visit;

    Expr visit(const ir::Call *call) override {
        if (!call->is_intrinsic({ir::Call::strict_lt, ir::Call::strict_eq})) {
            return IRMutator::visit(call);
        }
        const std::array names{ir::unique_name('a'), ir::unique_name('b')};
        const Expr a = ir::Variable::make(call->args[0].type(), names[0]);
        const Expr b = ir::Variable::make(a.type(), names[1]);
        const Expr holds = ir::Call::make(call->type, call->name, {a, b}, call->call_type) &&
                           !algorithm::is_not_number(a) && !algorithm::is_not_number(b);
        return ir::Let::make(names[0], mutate(call->args[0]),
                             ir::Let::make(names[1], mutate(call->args[1]), holds));
    }
};

} // namespace

void add_lowering_passes(Halide::Pipeline &pipeline, const Halide::Target &target, bool needs_f64) {
    pipeline.add_custom_lowering_pass(new FlattenGrid);
    pipeline.add_custom_lowering_pass(new ProveAlignment);
    pipeline.add_custom_lowering_pass(new HoistUniforms);
    if (!needs_f64) {
        pipeline.add_custom_lowering_pass(new EmulateDoubles);
    }
    pipeline.add_custom_lowering_pass(new MatchAtomicIndices);
    if (target.has_feature(Halide::Target::OpenCL)) {
        pipeline.add_custom_lowering_pass(new AddBufferOffsets);
        pipeline.add_custom_lowering_pass(new SpellOutDoubles);
        pipeline.add_custom_lowering_pass(new FenceBarriers);
    } else {
        pipeline.add_custom_lowering_pass(new CompareNaNByBits);
    }
}

void drop_unused_extensions(const Halide::Module &module) {
    // This is a handle on the module's own buffer.
    Halide::Buffer<uint8_t> source = module.get_device_code_buffer();
    if (!source.defined()) {
        return;
    }
    const std::string text(source.begin(), source.end());
    const auto replace = [&](std::string_view lines, std::string_view by) {
        if (const size_t at = text.find(lines); at != text.npos) {
            std::fill_n(source.data() + at, lines.size(), ' ');
            std::ranges::copy(by, source.data() + at);
        }
    };
    // The first line names the target's features, of which one is cl_doubles.
    if (text.find("double", text.find('\n')) == text.npos) {
        replace("#pragma OPENCL EXTENSION cl_khr_fp64 : enable", "");
    }
    constexpr std::string_view kAtomics =
        "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
        "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable";
    // Whichever thread makes the lower word wrap also carries, so the sum is whole in the end.
    constexpr std::string_view kAdditionInWords =
        "#define atom_add(p,v) {__global uint*w=(__global uint*)p;uint l=v;"
        "atomic_add(w+1,((ulong)v>>32)+(atomic_add(w,l)>~l));}";
    static_assert(kAdditionInWords.size() <= kAtomics.size());
    if (text.find("atom_cmpxchg") == text.npos) {
        replace(kAtomics, kAdditionInWords);
    }
}

} // namespace sylvite::gpu
