#include "schedules/gpu/vectors/accesses.h"

#include "generators/algorithms/border.h"

namespace sylvite::gpu::vectors {
namespace {

using Halide::Int;
using Halide::reinterpret;
using Halide::UInt;

constexpr int kWord = 4;

Expr dimension(const Tensor &tensor, std::string_view field, int axis) {
    return ir::Variable::make(
        Int(32), tensor.buffer.name() + "." + std::string(field) + "." + std::to_string(axis),
        tensor.buffer);
}

// The index counts accesses of `words` words. Halide widens only what it knows to be aligned.
Expr word_index(const Expr &index, int words) {
    return words == 1 ? index : ir::Ramp::make(index * words, ir::make_one(index.type()), words);
}

bool is_in_run(const Tensor &tensor, int axis) {
    return axis == 0 ? tensor.storage != Storage::interleaved
                     : axis == 2 && tensor.storage != Storage::planar;
}

} // namespace

Expr Tensor::run() const {
    return storage == Storage::planar        ? sizes.width
           : storage == Storage::interleaved ? sizes.channels
                                             : sizes.width * sizes.channels;
}

int Tensor::step() const {
    return std::gcd(lanes, kWidestAccess / buffer.type().bytes());
}

// It counts accesses. The rows come last, since only they change in the thread's loop.
Expr Accesses::row_start(const Tensor &tensor, const Place &place) {
    const std::array sizes{tensor.sizes.width, tensor.sizes.height, tensor.sizes.channels,
                           tensor.sizes.batch};
    Expr start = Expr(int64_t{0});
    for (const int axis : {3, 2, 0, 1}) {
        if (!is_in_run(tensor, axis)) {
            start = ir::Add::make(
                start,
                ir::Mul::make(cast<int64_t>(clamp_within(place.at(axis), sizes.at(axis))),
                              cast<int64_t>(dimension(tensor, "stride", axis) / tensor.step())));
        }
    }
    return values_.of(start);
}

Linear Accesses::place_in_run(const Tensor &tensor, const Place &place) {
    const Expr &channels = tensor.sizes.channels;
    return values_.linear(tensor.storage == Storage::packed
                              ? values_.of(place[0] * channels + clamp_within(place[2], channels))
                              : place.at(tensor.storage == Storage::planar ? 0 : 2));
}

// `word` counts from the start of access number `vector` of the row, and may lie in another.
Expr Accesses::word_at(const Tensor &tensor, const Expr &row, const Linear &vector, int64_t word) {
    const int words = tensor.step() * tensor.buffer.type().bytes() / kWord;
    const auto [further, lane] = Linear{.constant = word}.divided(words);
    const Expr index = values_.of(row + cast<int64_t>(clamp_within(values_.of(vector.plus(further)),
                                                                   tensor.run() / tensor.step())));
    const Expr loaded = values_.whole(ir::Load::make(UInt(32, words), tensor.buffer.name(),
                                                     word_index(index, words), {}, tensor.buffer,
                                                     ir::const_true(words), {words, 0}),
                                      kWithData);
    return words == 1 ? loaded
                      : values_.whole(ir::Shuffle::make_extract_element(
                            loaded, static_cast<int>(lane.constant)));
}

// This is a barrel shifter. Each bit of `bytes`, from `unit` down, moves the words along or not,
// and what is less than a word is a shift across two of them.
Expr Accesses::shifted_word(const std::function<Expr(int64_t)> &aligned, int64_t word,
                            const Expr &bytes, int unit, int least_unit) {
    if (unit < least_unit) {
        return aligned(word);
    }
    if (unit < kWord) {
        const Expr pair = cast<uint64_t>(aligned(word + 1)) << 32 | cast<uint64_t>(aligned(word));
        return values_.of(cast<uint32_t>(pair >> cast<uint64_t>((cast<uint32_t>(bytes) & 3) * 8)));
    }
    const auto moved = [&](int64_t at) {
        return values_.of(select((bytes & unit) != 0, aligned(at + unit / kWord), aligned(at)));
    };
    return shifted_word(moved, word, bytes, unit / 2, least_unit);
}

Expr Accesses::read_one(const Tensor &tensor, const Place &place) {
    Expr index = Expr(int64_t{0});
    for (const int axis : {3, 2, 0, 1}) {
        const Expr position = clamp_within(place.at(axis), dimension(tensor, "extent", axis));
        // A constant of 0 needs no clamp, as no buffer is empty.
        if (!ir::is_const_zero(place.at(axis))) {
            index += cast<int64_t>(position) * cast<int64_t>(dimension(tensor, "stride", axis));
        }
    }
    return values_.whole(ir::Load::make(tensor.buffer.type(), tensor.buffer.name(),
                                        values_.of(index), {}, tensor.buffer, ir::const_true(), {}),
                         kWithData);
}

Expr Accesses::read(Tensor tensor, const Place &place) {
    if (tensor.lanes == 0) {
        return read_one(tensor, place);
    }
    // Threads that enlarge an image lie closer together in it, and so take narrower vectors.
    const Linear position = place_in_run(tensor, place);
    for (const auto &[term, factor] : position.terms) {
        if ((values_[term].varies & kWithVector) != 0) {
            tensor.lanes = static_cast<int>(std::gcd(tensor.lanes, factor));
        }
    }
    const Type type = tensor.buffer.type();
    if (tensor.step() == 1 || tensor.step() * type.bytes() < kWord) {
        return read_one(tensor, place);
    }
    auto [vector, rest] = position.divided(tensor.step());
    // What is left of the terms is an offset, such as a crop's, that is known only at run time.
    const Linear offset{rest.terms};
    const Expr row = row_start(tensor, place);
    if ((values_.varies(row) & kWithVector) != 0 ||
        (values_.varies(position) & (kWithVector | kWithData)) != kWithVector) {
        return read_one(tensor, place);
    }
    read_in_vectors.insert(tensor.buffer.name());
    const Expr shift = values_.of(values_.of(offset) % tensor.step() * type.bytes());
    vector = vector.plus(values_.linear(values_.of(values_.of(offset) / tensor.step())));
    const auto word = [&](int64_t at) {
        const auto aligned = [&](int64_t one) { return word_at(tensor, row, vector, one); };
        return offset.terms.empty() ? aligned(at)
                                    : shifted_word(aligned, at, shift,
                                                   tensor.step() * type.bytes() / 2, type.bytes());
    };
    const int64_t byte = rest.constant * type.bytes();
    const Expr low = word(byte / kWord);
    if (type.bytes() >= kWord) {
        return values_.of(reinterpret(type, type.bytes() == kWord
                                                ? low
                                                : cast<uint64_t>(word(byte / kWord + 1)) << 32 |
                                                      cast<uint64_t>(low)));
    }
    const auto bit = static_cast<int>(byte % kWord * 8);
    const Expr element = values_.of(cast(type, bit == 0 ? low : low >> bit));
    fields_[values_.number_of(element)] = {low, bit};
    return element;
}

// Where each element is chosen by its position, as at a border, whole words are chosen by a mask.
// Elements that were loaded together are then never taken apart.
Expr Accesses::packed(std::span<const Expr> elements) {
    const Type bits = UInt(elements[0].type().bits());
    std::vector<Expr> masks;
    std::vector<Expr> chosen;
    std::vector<Expr> others;
    Expr word = Expr(uint32_t{0});
    for (size_t i = 0; i < elements.size(); ++i) {
        word = word | cast<uint32_t>(reinterpret(bits, elements[i]))
                          << static_cast<int>(i * bits.bits());
        const int number = values_.number_of(elements[i]);
        const auto *choice = number >= 0 ? values_[number].definition.as<ir::Select>() : nullptr;
        if (choice != nullptr && (values_.varies(choice->condition) & kWithData) == 0) {
            masks.push_back(values_.of(bits.max() * cast(bits, choice->condition)));
            chosen.push_back(choice->true_value);
            others.push_back(choice->false_value);
        }
    }
    if (elements.size() == 1 || masks.size() < elements.size()) {
        return values_.of(word);
    }
    const Expr mask = packed(masks);
    return values_.of((packed(chosen) & mask) | (packed(others) & ~mask));
}

std::vector<Write> Accesses::write(const Tensor &tensor, const Place &first,
                                   const std::vector<Expr> &elements) {
    const Type type = tensor.buffer.type();
    std::vector<Expr> words;
    const size_t in_word = std::max(kWord / type.bytes(), 1);
    for (size_t i = 0; i < elements.size(); i += in_word) {
        if (type.bytes() > kWord) {
            const Expr bits = reinterpret<uint64_t>(elements[i]);
            words.insert(words.end(), {cast<uint32_t>(bits), cast<uint32_t>(bits >> 32)});
        } else {
            words.push_back(packed(std::span(elements).subspan(i, in_word)));
        }
    }
    const size_t count = tensor.step() * type.bytes() / kWord;
    const Expr start =
        row_start(tensor, first) +
        cast<int64_t>(values_.of(place_in_run(tensor, first).divided(tensor.step()).first));
    std::vector<Write> writes;
    for (size_t i = 0; i < words.size(); ++i) {
        if (i % count == 0) {
            writes.push_back({tensor.buffer, values_.of(start + static_cast<int>(i / count))});
        }
        writes.back().words.push_back(values_.of(words[i]));
    }
    return writes;
}

// The element's bits become the lowest whole places of a float, whose leading 1 is then subtracted.
// The second byte of a word is masked where it lies, under a smaller exponent.
Expr Accesses::as_float(const Expr &element) {
    const auto field = fields_.find(values_.number_of(element));
    const auto [word, bit] =
        field != fields_.end() ? field->second : std::pair(cast<uint32_t>(element), 0);
    const uint32_t mask = ((1U << element.type().bits()) - 1) << bit % 16;
    const float leading = bit % 16 == 0 ? 0x1p23F : 0x1p15F;
    // An instruction can mask and set bits at once only if one of its constants is in a register.
    const Expr exponent = values_.whole(Expr(std::bit_cast<uint32_t>(leading)));
    const Expr bits = ((bit < 16 ? word : word >> 16) & Expr(mask)) | exponent;
    const Expr real = values_.of(exactly(ir::Call::strict_sub, reinterpret<float>(bits), leading));
    values_.set_integer(real, element);
    return real;
}

ir::Stmt store_of(const Write &write, const std::function<Expr(const Expr &)> &spelt) {
    std::vector<Expr> words;
    std::ranges::transform(write.words, std::back_inserter(words), spelt);
    const auto count = static_cast<int>(words.size());
    return ir::Store::make(write.buffer.name(), ir::Shuffle::make_concat(words),
                           word_index(spelt(write.index), count), write.buffer,
                           ir::const_true(count), {count, 0});
}

} // namespace sylvite::gpu::vectors
