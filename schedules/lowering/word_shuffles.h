// Left alone, LLVM parts and packs RGB pixels of 32-bit samples with nine shuffles that cross the
// 16-byte blocks of a register, which are slow. This pass moves whole blocks, so that each half of
// three registers holds four whole pixels. Blends, and one shuffle within blocks, do the rest.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::cpu {

class WordShuffles : public ir::IRMutator {
protected:
    using IRMutator::visit;

    Halide::Expr visit(const ir::Shuffle *given) override {
        Halide::Expr plain = IRMutator::visit(given);
        const auto *shuffle = plain.as<ir::Shuffle>();
        const int lanes = shuffle->type.lanes();
        if (shuffle->type.bits() != 32 || lanes % kLanes != 0) {
            return plain;
        }
        const bool parts = shuffle->vectors.size() == 1 && shuffle->is_slice() &&
                           shuffle->slice_stride() == kChannels &&
                           shuffle->vectors[0].type().lanes() == kChannels * lanes;
        const bool packs = shuffle->vectors.size() == kChannels && shuffle->is_interleave() &&
                           lanes % (kChannels * kLanes) == 0;
        if (!parts && !packs) {
            return plain;
        }
        Vectors names;
        for (const Halide::Expr &vector : shuffle->vectors) {
            names.push_back(ir::Variable::make(vector.type(), ir::unique_name("words")));
        }
        Vectors registers;
        for (int first = 0; first < (parts ? lanes : lanes / kChannels); first += kLanes) {
            registers.push_back(parts ? channel_of(names[0], first, shuffle->slice_begin())
                                      : pixels_of(names, first));
        }
        Halide::Expr all = ir::Shuffle::make_concat(registers);
        for (size_t i = 0; i < names.size(); ++i) {
            all = ir::Let::make(names[i].as<ir::Variable>()->name, shuffle->vectors[i], all);
        }
        return all;
    }

private:
    using Vectors = std::vector<Halide::Expr>;

    static constexpr int kChannels = 3;
    static constexpr int kInBlock = 4;
    static constexpr int kLanes = 2 * kInBlock;

    // Returns a register whose lanes come from `source(lane)` of `vectors`, laid end to end.
    template <typename Source>
    static Halide::Expr shuffled(const Vectors &vectors, const Source &source) {
        std::vector<int> indices(kLanes);
        for (int lane = 0; lane < kLanes; ++lane) {
            indices[lane] = source(lane);
        }
        return ir::Shuffle::make(vectors, indices);
    }

    // Each lane keeps its place, and comes from the one of three registers that `which` names.
    template <typename Which>
    static Halide::Expr blended(const Vectors &three, const Which &which) {
        const auto either = [&](const Halide::Expr &a, int second) {
            return shuffled({a, three[second]}, [&](int lane) {
                return lane + (which(lane % kInBlock) == second ? kLanes : 0);
            });
        };
        return either(either(three[0], 1), 2);
    }

    // Returns one channel of the eight pixels from `first` on. They fill six blocks, and third k
    // holds blocks k and k + 3. Four pixels are RGBR GBRG BRGB, so the four samples of a channel
    // lie at four different places in their blocks, and a blend can collect them.
    static Halide::Expr channel_of(const Halide::Expr &pixels, int first, int channel) {
        const auto register_of = [&](int block) {
            return ir::Shuffle::make_slice(pixels, kChannels * first + block / 2 * kLanes, 1,
                                           kLanes);
        };
        Vectors thirds;
        for (int low = 0; low < kChannels; ++low) {
            const int high = low + kChannels;
            thirds.push_back(shuffled({register_of(low), register_of(high)}, [&](int lane) {
                return lane < kInBlock ? low % 2 * kInBlock + lane
                                       : (1 + high % 2) * kInBlock + lane;
            }));
        }
        const Halide::Expr own = blended(
            thirds, [&](int place) { return (channel + kInBlock - 1 - place) % kChannels; });
        return shuffled({own}, [&](int lane) {
            return lane / kInBlock * kInBlock + (kChannels * lane + channel) % kInBlock;
        });
    }

    // Returns the eight pixels from `first` on, packed. It takes the steps of channel_of backwards.
    static Halide::Expr pixels_of(const Vectors &planes, int first) {
        Vectors placed;
        for (int channel = 0; channel < kChannels; ++channel) {
            const Halide::Expr own = ir::Shuffle::make_slice(planes[channel], first, 1, kLanes);
            placed.push_back(shuffled({own}, [&](int lane) {
                return lane / kInBlock * kInBlock + (channel + kChannels * lane) % kInBlock;
            }));
        }
        const auto third = [&](int block) {
            return blended(placed, [&](int place) { return (block + place) % kChannels; });
        };
        Vectors registers;
        for (int low = 0; low < 2 * kChannels; low += 2) {
            registers.push_back(shuffled({third(low), third(low + 1)}, [&](int lane) {
                return lane < kInBlock ? low / kChannels * kInBlock + lane
                                       : (1 + (low + 1) / kChannels) * kInBlock + lane;
            }));
        }
        return ir::Shuffle::make_concat(registers);
    }
};

} // namespace sylvite::cpu
