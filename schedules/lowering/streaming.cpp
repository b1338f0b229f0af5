#include "schedules/lowering/streaming.h"

#include "generators/algorithms/halide_internal.h"

namespace sylvite::cpu {
namespace {

using namespace ir; // NOLINT(google-build-using-namespace)
using Halide::Expr;

constexpr int kCacheLine = 64;

// Halide's own prefetch is non-temporal, and so evicts rows that are about to be read again.
Expr fetch(const std::string &tensor, const Expr &byte) {
    const Expr start = Halide::reinterpret<int64_t>(Variable::make(Halide::Handle(), tensor));
    const Expr address = Halide::reinterpret(Halide::Handle(), start + byte);
    constexpr int kRead = 0;
    constexpr int kEveryLevel = 3;
    constexpr int kData = 1;
    return Call::make(Halide::Int(32), "llvm.prefetch.p0", {address, kRead, kEveryLevel, kData},
                      Call::Extern);
}

class StreamAhead : public IRMutator {
public:
    explicit StreamAhead(const Streaming &streaming) : streaming_(streaming) {}

    Stmt run(const Stmt &kernel) {
        Stmt fetching = mutate(kernel);
        for (const std::string &tensor : tensors_) {
            const Expr buffer =
                Variable::make(Halide::type_of<halide_buffer_t *>(), tensor + ".buffer");
            const Expr stride =
                Call::make(Halide::Int(32), Call::buffer_get_stride, {buffer, 1}, Call::Extern);
            fetching = LetStmt::make(below(tensor), Halide::cast<int64_t>(stride) * streaming_.rows,
                                     fetching);
        }
        return fetching;
    }

protected:
    using IRMutator::visit;

    Expr visit(const Load *load) override {
        const Expr value = IRMutator::visit(load);
        return load->param.defined()
                   ? after_fetching(value, load->param, load->index, streaming_.reads)
                   : value;
    }

    Stmt visit(const Store *store) override {
        Expr value = mutate(store->value);
        if (store->param.defined()) {
            value = after_fetching(value, store->param, store->index, streaming_.writes);
        }
        if (streaming_.has_one_front) {
            fetched_.clear();
        }
        return Store::make(store->name, value, store->index, store->param, store->predicate,
                           store->alignment);
    }

    Stmt visit(const For *loop) override {
        const ScopedValue inside(fetched_, {});
        return IRMutator::visit(loop);
    }

    Stmt visit(const IfThenElse *branch) override {
        const auto side = [&](const Stmt &body) {
            const ScopedValue inside(fetched_);
            return mutate(body);
        };
        return IfThenElse::make(branch->condition, side(branch->then_case),
                                side(branch->else_case));
    }

private:
    static std::string below(const std::string &tensor) { return tensor + ".fetched_below"; }

    // `value` has the type of the tensor's elements.
    Expr after_fetching(Expr value, const Halide::Parameter &buffer, const Expr &index,
                        int distance) {
        const Ramp *ramp = index.as<Ramp>();
        const bool looks_below = streaming_.rows != 0 && buffer.dimensions() > 1;
        if ((distance == 0 && !looks_below) || ramp == nullptr || !is_const_one(ramp->stride) ||
            !ramp->base.type().is_scalar()) {
            return value;
        }
        const std::string &tensor = buffer.name();
        Expr further = 0;
        if (looks_below) {
            tensors_.insert(tensor);
            further = Variable::make(Halide::Int(64), below(tensor));
        }
        const Halide::Type element = value.type().element_of();
        for (int offset = 0; offset < ramp->lanes * element.bytes(); offset += kCacheLine) {
            const Expr position = ramp->base + (offset + distance) / element.bytes();
            if (is_new(tensor, position, kCacheLine / element.bytes())) {
                value = Call::make(value.type(), Call::return_second,
                                   {fetch(tensor, (position + further) * element.bytes()), value},
                                   Call::Intrinsic);
            }
        }
        return value;
    }

    // Neighbouring accesses in one step of a loop share a fetch.
    bool is_new(const std::string &tensor, const Expr &position, int line) {
        for (const auto &[other_tensor, other] : fetched_) {
            if (other_tensor == tensor) {
                const auto gap = as_const_int(simplify(position - other));
                if (streaming_.has_one_front || (gap && std::abs(*gap) < line)) {
                    return false;
                }
            }
        }
        fetched_.emplace_back(tensor, position);
        return true;
    }

    Streaming streaming_;
    std::vector<std::pair<std::string, Expr>> fetched_;
    std::set<std::string> tensors_;
};

struct StreamingPass : IRMutator {
    Streaming streaming;

    explicit StreamingPass(const Streaming &given) : streaming(given) {}

    using IRMutator::mutate;
    Stmt mutate(const Stmt &kernel) override { return StreamAhead(streaming).run(kernel); }
};

} // namespace

void stream_ahead(Halide::Pipeline &pipeline, const Streaming &streaming) {
    if (streaming.reads > 0 || streaming.writes > 0 || streaming.rows != 0) {
        pipeline.add_custom_lowering_pass(new StreamingPass(streaming));
    }
}

} // namespace sylvite::cpu
