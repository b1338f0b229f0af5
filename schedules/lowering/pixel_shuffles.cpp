#include "schedules/lowering/pixel_shuffles.h"

#include "schedules/lowering/vector_lets.h"

#include <numeric>

namespace sylvite::cpu {
namespace {

using Halide::Expr;

constexpr int kBlock = 16; // Bytes.
constexpr int kWords = 4;  // A block holds this many values of 32 bits.

const ir::Ramp *as_dense(const Expr &index, const Expr &predicate) {
    const auto *ramp = index.as<ir::Ramp>();
    return ramp != nullptr && ir::is_const_one(ramp->stride) && ramp->base.type().is_scalar() &&
                   ir::is_const_one(predicate)
               ? ramp
               : nullptr;
}

Expr run_from(const Expr &base, int offset, int lanes) {
    return ir::Ramp::make(base + offset, ir::make_one(base.type()), lanes);
}

Expr saturated(const Halide::Type &element, const Expr &value) {
    return ir::Call::make(element.with_lanes(value.type().lanes()), ir::Call::saturating_cast,
                          {value}, ir::Call::PureIntrinsic);
}

// Returns the 32-bit values of which `bytes` are the saturated form, if there are such.
Expr words_behind(const Expr &bytes) {
    const ir::Call *call = ir::Call::as_intrinsic(bytes, {ir::Call::saturating_cast});
    return call != nullptr && call->args[0].type().element_of() == Halide::Int(32) ? call->args[0]
                                                                                   : Expr();
}

// A tile's result passes through an array in registers. Where all of it is saturated from 32 bits,
// this leaves that step to whoever reads the array.
class LateSaturation : public ir::IRMutator {
public:
    explicit LateSaturation(std::string array) : array_(std::move(array)) {}

    bool is_possible = true;

protected:
    using IRMutator::visit;

    ir::Stmt visit(const ir::Store *store) override {
        if (store->name != array_) {
            return IRMutator::visit(store);
        }
        const Expr words = words_behind(store->value);
        is_possible = is_possible && words.defined();
        return is_possible ? ir::Store::make(array_, mutate(words), store->index, {},
                                             store->predicate, store->alignment)
                           : store;
    }

    Expr visit(const ir::Load *load) override {
        if (load->name != array_) {
            return IRMutator::visit(load);
        }
        // A masked store has no need of a mask on what it reads from here.
        const int lanes = load->type.lanes();
        is_possible = is_possible && as_dense(load->index, ir::const_true()) != nullptr;
        return saturated(Halide::UInt(8),
                         ir::Load::make(Halide::Int(32, lanes), array_, load->index, {}, {},
                                        ir::const_true(lanes), load->alignment));
    }

private:
    std::string array_;
};

class BlockShuffles : public VectorLets {
protected:
    using VectorLets::visit;

    ir::Stmt visit(const ir::Allocate *array) override {
        if (array->memory_type == Halide::MemoryType::Register && array->type == Halide::UInt(8)) {
            LateSaturation late(array->name);
            if (const ir::Stmt body = late.mutate(array->body); late.is_possible) {
                return ir::Allocate::make(array->name, Halide::Int(32), array->memory_type,
                                          array->extents, array->condition, mutate(body));
            }
        }
        return IRMutator::visit(array);
    }

    Expr visit(const ir::Cast *widened) override {
        const Expr &bytes = widened->value;
        const int lanes = bytes.type().lanes();
        if (bytes.type().element_of() == Halide::UInt(8) && widened->type.bits() == 32 &&
            lanes % (2 * kWords) == 0 && bytes.as<ir::Load>() == nullptr) {
            Source source;
            if (const Expr words = words_from(source, offsets_of(bytes, source)); words.defined()) {
                return Halide::cast(widened->type, words);
            }
        }
        return IRMutator::visit(widened);
    }

    ir::Stmt visit(const ir::Store *given) override {
        ir::Stmt plain = IRMutator::visit(given);
        const auto *store = plain.as<ir::Store>();
        const auto *pixels = store->value.as<ir::Shuffle>();
        const ir::Ramp *run = as_dense(store->index, store->predicate);
        if (run == nullptr || pixels == nullptr || !pixels->is_interleave() ||
            pixels->type.element_of() != Halide::UInt(8)) {
            return plain;
        }
        std::vector<Expr> planes;
        std::ranges::transform(pixels->vectors, std::back_inserter(planes), words_behind);
        const bool has_words = std::ranges::all_of(planes, &Expr::defined);
        if ((planes.size() != 3 && !(planes.size() == 4 && has_words)) ||
            pixels->vectors[0].type().lanes() % (2 * (has_words ? kWords : kBlock)) != 0) {
            return plain;
        }
        std::vector<std::pair<std::string, Expr>> named;
        for (size_t i = 0; i < planes.size(); ++i) {
            named.emplace_back(ir::unique_name("plane"),
                               has_words ? planes[i] : pixels->vectors[i]);
            planes[i] = ir::Variable::make(named.back().second.type(), named.back().first);
        }
        std::vector<ir::Stmt> stores;
        for (const auto &[offset, part] :
             has_words ? parts_of_words(planes) : parts_of_bytes(planes)) {
            const int lanes = part.type().lanes();
            stores.push_back(ir::Store::make(store->name, part, run_from(run->base, offset, lanes),
                                             store->param, ir::const_true(lanes), {}));
        }
        ir::Stmt all = ir::Block::make(stores);
        for (const auto &[name, value] : named) {
            all = ir::LetStmt::make(name, value, all);
        }
        return all;
    }

private:
    // The dense loads that some bytes are taken from, which lie close together in one buffer.
    struct Source {
        const ir::Load *load = nullptr;
        Expr base{};
        int begin = 0, end = 0; // From the base, this much may be read.
    };

    // Returns where each lane of `bytes` lies from the source's base, or nothing if it cannot tell.
    std::vector<int> offsets_of(const Expr &bytes, Source &source) const {
        std::vector<int> offsets;
        if (const Expr named = value_of(bytes); named.defined()) {
            return offsets_of(named, source);
        }
        if (const auto *shuffle = bytes.as<ir::Shuffle>()) {
            std::vector<int> all;
            for (const Expr &part : shuffle->vectors) {
                const std::vector<int> own = offsets_of(part, source);
                if (own.empty()) {
                    return {};
                }
                all.insert(all.end(), own.begin(), own.end());
            }
            for (const int index : shuffle->indices) {
                offsets.push_back(all[index]);
            }
            return offsets;
        }
        const auto *load = bytes.as<ir::Load>();
        const ir::Ramp *run = load != nullptr ? as_dense(load->index, load->predicate) : nullptr;
        if (run == nullptr || !load->param.defined()) {
            return {};
        }
        source = source.load == nullptr ? Source{load, run->base} : source;
        const auto gap = load->name == source.load->name
                             ? ir::as_const_int(ir::simplify(run->base - source.base))
                             : std::nullopt;
        if (!gap || *gap > source.end || *gap + run->lanes < source.begin) {
            return {};
        }
        offsets.resize(run->lanes);
        std::iota(offsets.begin(), offsets.end(), static_cast<int>(*gap));
        source.begin = std::min(source.begin, offsets.front());
        source.end = std::max(source.end, offsets.back() + 1);
        return offsets;
    }

    // Widens those bytes to 32 bits, if each four of them lie within a block's length.
    static Expr words_from(const Source &source, const std::vector<int> &offsets) {
        if (offsets.empty() || source.end - source.begin < kBlock) {
            return {};
        }
        std::vector<Expr> registers;
        for (size_t first = 0; first < offsets.size(); first += 2 * kWords) {
            std::vector<Expr> blocks;
            std::vector<int> indices;
            for (int block = 0; block < 2; ++block) {
                const auto four = std::span(offsets).subspan(first + block * kWords, kWords);
                const auto [low, high] = std::ranges::minmax(four);
                // The channels of a pixel share their loads, because all start on a whole word.
                const int start =
                    std::min(low - (low - source.begin) % kWords, source.end - kBlock);
                if (high >= start + kBlock) {
                    return {};
                }
                blocks.push_back(ir::Load::make(Halide::UInt(8, kBlock), source.load->name,
                                                run_from(source.base, start, kBlock), {},
                                                source.load->param, ir::const_true(kBlock), {}));
                for (const int offset : four) {
                    constexpr int kZero = 2 * kBlock;
                    indices.insert(indices.end(),
                                   {block * kBlock + offset - start, kZero, kZero, kZero});
                }
            }
            const Expr zeros = ir::make_zero(Halide::UInt(8, 2 * kBlock));
            registers.push_back(ir::Reinterpret::make(
                Halide::Int(32, 2 * kWords),
                ir::Shuffle::make({ir::Shuffle::make_concat(blocks), zeros}, indices)));
        }
        return ir::Shuffle::make_concat(registers);
    }

    // What to store at each offset. A part may run on into the next, which then overwrites it.
    using Parts = std::map<int, Expr>;

    // Each block is packed from four pixels, in the order that x86's instructions give.
    static Parts parts_of_words(const std::vector<Expr> &planes) {
        const int channels = static_cast<int>(planes.size());
        const int lanes = planes[0].type().lanes();
        const auto packed = [](const Halide::Type &element, const Expr &a, const Expr &b) {
            const int half = a.type().lanes() / 2;
            std::vector<Expr> halves;
            for (const int start : {0, half}) {
                halves.push_back(ir::Shuffle::make_slice(a, start, 1, half));
                halves.push_back(ir::Shuffle::make_slice(b, start, 1, half));
            }
            return saturated(element, ir::Shuffle::make_concat(halves));
        };
        std::vector<int> order;
        for (int byte = 0; byte < 2 * kBlock; ++byte) {
            const int own = std::min(byte % kBlock, kWords * channels - 1);
            order.push_back(byte / kBlock * kBlock + own % channels * kWords + own / channels);
        }
        Parts parts;
        for (int first = 0; first < lanes; first += 2 * kWords) {
            const auto eight = [&](int channel) {
                return ir::Shuffle::make_slice(planes[channel], first, 1, 2 * kWords);
            };
            const Expr bytes = ir::Shuffle::make(
                {packed(Halide::UInt(8), packed(Halide::Int(16), eight(0), eight(1)),
                        packed(Halide::Int(16), eight(2), eight(channels - 1)))},
                order);
            for (int block = 0; block < 2; ++block) {
                const int offset = (first + block * kWords) * channels;
                parts[offset] = ir::Shuffle::make_slice(
                    bytes, block * kBlock, 1, std::min(kBlock, lanes * channels - offset));
            }
        }
        return parts;
    }

    // Each block of a plane gives three blocks of pixels. Shuffled once, a plane has each of its
    // bytes where one of those three needs it, so the rest is choices.
    static Parts parts_of_bytes(const std::vector<Expr> &planes) {
        constexpr int kChannels = 3;
        constexpr int kLanes = 2 * kBlock;
        Parts parts;
        for (int first = 0; first < planes[0].type().lanes(); first += kLanes) {
            std::vector<std::vector<int>> orders(kChannels, std::vector<int>(kLanes));
            std::vector<std::vector<int>> choices = orders;
            for (int byte = 0; byte < kChannels * kLanes; ++byte) {
                const int lane = byte / (kChannels * kBlock) * kBlock + byte % kBlock;
                orders[byte % kChannels][lane] = first + byte / kChannels;
                choices[byte / kBlock % kChannels][lane] = byte % kChannels * kLanes + lane;
            }
            std::vector<Expr> shuffled;
            for (int channel = 0; channel < kChannels; ++channel) {
                shuffled.push_back(ir::Shuffle::make({planes[channel]}, orders[channel]));
            }
            for (int block = 0; block < 2 * kChannels; ++block) {
                parts[first * kChannels + block * kBlock] =
                    ir::Shuffle::make_slice(ir::Shuffle::make(shuffled, choices[block % kChannels]),
                                            block / kChannels * kBlock, 1, kBlock);
            }
        }
        return parts;
    }
};

} // namespace

void shuffle_within_blocks(Halide::Pipeline &pipeline) {
    pipeline.add_custom_lowering_pass(new BlockShuffles);
}

} // namespace sylvite::cpu
