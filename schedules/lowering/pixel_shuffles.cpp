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
    if (value.type().element_of() == element.element_of()) {
        return value;
    }
    return ir::Call::make(element.with_lanes(value.type().lanes()), ir::Call::saturating_cast,
                          {value}, ir::Call::PureIntrinsic);
}

// Narrows two registers into one, block by block, as x86's instructions do.
Expr packed(const Halide::Type &element, const Expr &a, const Expr &b) {
    const int half = a.type().lanes() / 2;
    std::vector<Expr> halves;
    for (const int start : {0, half}) {
        halves.push_back(ir::Shuffle::make_slice(a, start, 1, half));
        halves.push_back(ir::Shuffle::make_slice(b, start, 1, half));
    }
    return saturated(element, ir::Shuffle::make_concat(halves));
}

// Returns the 32-bit values of which `bytes` are the saturated form, if there are such.
Expr words_behind(const Expr &bytes) {
    const ir::Call *call = ir::Call::as_intrinsic(bytes, {ir::Call::saturating_cast});
    return call != nullptr && call->args[0].type().element_of() == Halide::Int(32) ? call->args[0]
                                                                                   : Expr();
}

// A tile's result passes through an array in registers. Where it is planes that are all saturated
// from 32 bits, this leaves that step to whoever reads the array.
class LateSaturation : public ir::IRMutator {
public:
    explicit LateSaturation(std::string array) : array_(std::move(array)) {}

    bool is_possible = true;
    int stores = 0;

protected:
    using IRMutator::visit;

    ir::Stmt visit(const ir::Store *store) override {
        if (store->name != array_) {
            return IRMutator::visit(store);
        }
        ++stores;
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
            if (const ir::Stmt body = late.mutate(array->body);
                late.is_possible && late.stores >= 3) {
                return ir::Allocate::make(array->name, Halide::Int(32), array->memory_type,
                                          array->extents, array->condition, mutate(body));
            }
        }
        return IRMutator::visit(array);
    }

    Expr visit(const ir::Cast *widened) override {
        const Expr &bytes = widened->value;
        const int width = widened->type.bytes();
        if (bytes.type().element_of() == Halide::UInt(8) && (width == 2 || width == 4) &&
            bytes.type().lanes() * width % (2 * kBlock) == 0 && bytes.as<ir::Load>() == nullptr) {
            Source source;
            if (const Expr wide = widened_from(source, offsets_of(bytes, source), width);
                wide.defined()) {
                return Halide::cast(widened->type, wide);
            }
        }
        return IRMutator::visit(widened);
    }

    // Four registers are narrowed within their blocks, and then put in order at once.
    Expr visit(const ir::Call *call) override {
        constexpr int kLanes = 2 * kBlock;
        const Expr words = words_behind(call);
        if (is_in_pixels_ || !words.defined() || call->type != Halide::UInt(8, kLanes)) {
            return IRMutator::visit(call);
        }
        const Expr name = ir::Variable::make(words.type(), ir::unique_name("words"));
        const auto shorts = [&](int first) {
            return packed(Halide::Int(16), ir::Shuffle::make_slice(name, first, 1, 2 * kWords),
                          ir::Shuffle::make_slice(name, first + 2 * kWords, 1, 2 * kWords));
        };
        std::vector<int> order;
        for (int byte = 0; byte < kLanes; ++byte) {
            order.push_back(byte / kWords % 2 * kBlock + byte / (2 * kWords) * kWords +
                            byte % kWords);
        }
        return ir::Let::make(
            name.as<ir::Variable>()->name, mutate(words),
            ir::Shuffle::make({packed(Halide::UInt(8), shorts(0), shorts(kBlock))}, order));
    }

    // Even and odd bytes are the halves of 16-bit lanes, which is often what they are wanted as.
    Expr visit(const ir::Shuffle *shuffle) override {
        const int lanes = shuffle->type.lanes();
        if (shuffle->type.element_of() != Halide::UInt(8) || lanes % kBlock != 0) {
            return IRMutator::visit(shuffle);
        }
        const Expr &first = shuffle->vectors[0];
        if (shuffle->is_slice() && shuffle->slice_stride() == 2 && shuffle->vectors.size() == 1 &&
            first.type().lanes() == 2 * lanes) {
            const Expr pairs = ir::Reinterpret::make(Halide::UInt(16, lanes), mutate(first));
            return ir::Cast::make(shuffle->type, pairs >> 8 * shuffle->slice_begin());
        }
        if (!shuffle->is_interleave() || shuffle->vectors.size() != 2 || lanes != 2 * kBlock) {
            return IRMutator::visit(shuffle);
        }
        const auto shorts_of = [&](const Expr &bytes) {
            const ir::Call *call = ir::Call::as_intrinsic(bytes, {ir::Call::saturating_cast});
            const Halide::Type type = Halide::Int(16, kBlock);
            return call != nullptr ? saturated(type, mutate(call->args[0]))
                                   : mutate(ir::Cast::make(type, bytes));
        };
        if (std::ranges::none_of(shuffle->vectors, [](const Expr &bytes) {
                return ir::Call::as_intrinsic(bytes, {ir::Call::saturating_cast}) != nullptr;
            })) {
            return IRMutator::visit(shuffle);
        }
        std::vector<int> order;
        for (int byte = 0; byte < lanes; ++byte) {
            order.push_back(byte / kBlock * kBlock + byte % 2 * kBlock / 2 + byte % kBlock / 2);
        }
        return ir::Shuffle::make(
            {packed(Halide::UInt(8), shorts_of(first), shorts_of(shuffle->vectors[1]))}, order);
    }

    ir::Stmt visit(const ir::Store *given) override {
        const auto *whole = given->value.as<ir::Shuffle>();
        const ir::ScopedValue in_pixels(is_in_pixels_, whole != nullptr && whole->is_interleave());
        ir::Stmt plain = IRMutator::visit(given);
        const auto *store = plain.as<ir::Store>();
        const auto *pixels = store->value.as<ir::Shuffle>();
        const ir::Ramp *run = as_dense(store->index, store->predicate);
        if (run == nullptr || pixels == nullptr || pixels->type.element_of() != Halide::UInt(8)) {
            return plain;
        }
        Source source;
        if (const Parts moved = parts_of_copy(source, offsets_of(pixels, source)); !moved.empty()) {
            return stored(*store, moved);
        }
        if (!pixels->is_interleave()) {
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
        ir::Stmt all = stored(*store, has_words ? parts_of_words(planes) : parts_of_bytes(planes));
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

        [[nodiscard]] Expr block_at(int start) const {
            return ir::Load::make(Halide::UInt(8, kBlock), load->name,
                                  run_from(base, start, kBlock), {}, load->param,
                                  ir::const_true(kBlock), {});
        }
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
        if (!gap || *gap > source.end + kWords || *gap + run->lanes + kWords < source.begin) {
            return {};
        }
        offsets.resize(run->lanes);
        std::iota(offsets.begin(), offsets.end(), static_cast<int>(*gap));
        source.begin = std::min(source.begin, offsets.front());
        source.end = std::max(source.end, offsets.back() + 1);
        return offsets;
    }

    // Widens those bytes to `width`, if as many as then fill a block lie within a block's length.
    static Expr widened_from(const Source &source, const std::vector<int> &offsets, int width) {
        if (offsets.empty() || source.end - source.begin < kBlock) {
            return {};
        }
        const int count = kBlock / width;
        std::vector<Expr> registers;
        for (int first = 0; first < std::ssize(offsets); first += 2 * count) {
            std::vector<Expr> blocks;
            std::vector<int> indices;
            for (int block = 0; block < 2; ++block) {
                const auto own = std::span(offsets).subspan(first + block * count, count);
                const auto [low, high] = std::ranges::minmax(own);
                // The channels of a pixel share their loads, because all are rounded down alike.
                const int start = std::min(low - (low - source.begin) % width, source.end - kBlock);
                if (high >= start + kBlock) {
                    return {};
                }
                blocks.push_back(source.block_at(start));
                for (const int offset : own) {
                    indices.push_back(block * kBlock + offset - start);
                    indices.insert(indices.end(), width - 1, 2 * kBlock);
                }
            }
            const Expr zeros = ir::make_zero(Halide::UInt(8, 2 * kBlock));
            registers.push_back(ir::Reinterpret::make(
                Halide::Int(8 * width, 2 * count),
                ir::Shuffle::make({ir::Shuffle::make_concat(blocks), zeros}, indices)));
        }
        return ir::Shuffle::make_concat(registers);
    }

    // What to store at each offset. A part may run on into the next, which then overwrites it.
    using Parts = std::map<int, Expr>;

    static ir::Stmt stored(const ir::Store &whole, const Parts &parts) {
        std::vector<ir::Stmt> stores;
        for (const auto &[offset, part] : parts) {
            const int lanes = part.type().lanes();
            stores.push_back(ir::Store::make(
                whole.name, part, run_from(whole.index.as<ir::Ramp>()->base, offset, lanes),
                whole.param, ir::const_true(lanes), {}));
        }
        return ir::Block::make(stores);
    }

    // Bytes that only change places within their pixels are one shuffle for each few pixels.
    static Parts parts_of_copy(const Source &source, const std::vector<int> &offsets) {
        constexpr int kShortestRun = 12;
        const int count = static_cast<int>(offsets.size());
        Parts parts;
        for (int first = 0, length = 0; first < count; first += length) {
            const int stored = std::min(kBlock, count - first);
            const auto span_of = [&](int bytes) {
                return std::ranges::minmax(std::span(offsets).subspan(first, bytes));
            };
            length = stored;
            while (span_of(length).max - span_of(length).min >= kBlock) {
                --length;
            }
            if (length < std::min(kShortestRun, stored) || source.end - source.begin < kBlock ||
                count < 3 * kBlock) {
                return {};
            }
            const int start = std::min(span_of(length).min, source.end - kBlock);
            std::vector<int> indices;
            for (int i = 0; i < stored; ++i) {
                indices.push_back(offsets[first + std::min(i, length - 1)] - start);
            }
            parts[first] = ir::Shuffle::make({source.block_at(start)}, indices);
        }
        return parts;
    }

    // Each block is packed from four pixels.
    static Parts parts_of_words(const std::vector<Expr> &planes) {
        const int channels = static_cast<int>(planes.size());
        const int lanes = planes[0].type().lanes();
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

    bool is_in_pixels_ = false; // The value is one of several planes that are stored together.
};

} // namespace

void shuffle_within_blocks(Halide::Pipeline &pipeline) {
    pipeline.add_custom_lowering_pass(new BlockShuffles);
}

} // namespace sylvite::cpu
