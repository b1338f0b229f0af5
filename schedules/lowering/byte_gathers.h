// Where a vector of bytes from memory indexes a lookup table, LLVM loads the vector and then takes
// each lane out of it again, which is slower than the lookup. This pass loads each byte by itself.
#pragma once

#include "schedules/lowering/vector_lets.h"

namespace sylvite::cpu {

class ByteGathers : public VectorLets {
protected:
    using VectorLets::visit;

    Halide::Expr visit(const ir::Load *load) override {
        if (load->type.is_vector() && ir::is_const_one(load->predicate) &&
            load->index.as<ir::Ramp>() == nullptr) {
            IndexSources sources(*this);
            const Halide::Expr index = sources.mutate(load->index);
            if (sources.has_bytes && sources.is_plain) {
                std::vector<Halide::Expr> lanes;
                for (int lane = 0; lane < load->type.lanes(); ++lane) {
                    lanes.push_back(ir::Load::make(load->type.element_of(), load->name,
                                                   ir::extract_lane(index, lane), load->image,
                                                   load->param, ir::const_true(), {}));
                }
                return ir::Shuffle::make_concat(lanes);
            }
        }
        return VectorLets::visit(load);
    }

private:
    // Writes out the vectors that an index is made of, for as long as it is little more than bytes
    // that are loaded.
    class IndexSources : public ir::IRMutator {
    public:
        explicit IndexSources(const ByteGathers &pass) : pass_(pass) {}

        bool has_bytes = false, is_plain = true;

        using IRMutator::mutate;
        Halide::Expr mutate(const Halide::Expr &value) override {
            constexpr int kMostNodes = 16;
            if (value.type().is_scalar() || !is_plain) {
                return value;
            }
            is_plain = ++nodes_ <= kMostNodes;
            if (const auto *load = value.as<ir::Load>()) {
                has_bytes = true;
                is_plain = is_plain && load->type.bits() == 8 &&
                           ir::is_const_one(load->predicate) &&
                           load->index.as<ir::Ramp>() != nullptr;
                return value;
            }
            if (value.as<ir::Variable>() != nullptr) {
                const Halide::Expr known = pass_.value_of(value);
                is_plain = is_plain && known.defined();
                return is_plain ? mutate(known) : value;
            }
            return IRMutator::mutate(value);
        }

    private:
        const ByteGathers &pass_;
        int nodes_ = 0;
    };
};

} // namespace sylvite::cpu
