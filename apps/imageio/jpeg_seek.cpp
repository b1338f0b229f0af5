#include "apps/imageio/jpeg_seek.h"

#include <endian.h>

#include <cstdlib>

namespace sylvite::io {
namespace {

constexpr char kMarkerByte = '\xFF';
constexpr size_t kSeekBlockBytes = 1 << 16;
// Each coefficient takes up to 31 bits, and the walk reads a few words ahead.
constexpr size_t kMostMcuBytes = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 32;
// The blank blocks must end at the same bit of a byte as those that they replace. That is so at one
// unit in eight, and is looked for among this many.
constexpr int64_t kAlignmentTries = 128;

struct HuffmanCode {
    uint32_t bits = 0;
    int length = 0; // It is 0 for a symbol that the table lacks.
};

// The symbols at the front of a stream, each with the bits of its value.
struct SymbolRun {
    uint8_t bits = 0;    // It is 0 if they are unknown.
    uint8_t advance = 0; // The coefficients that they cover, or of a DC symbol its value's bits.
    uint8_t lead = 0;    // The coefficients before the last symbol.
    uint8_t padding = 0;
};

// libjpeg has checked the table.
class HuffmanLengths {
public:
    static constexpr int kEndOfBlock = 2 * DCTSIZE2; // The advance of that symbol.

    HuffmanLengths(const JHUFF_TBL &table, bool is_ac) : is_ac_(is_ac) {
        uint32_t next = 0;
        for (int length = 1, i = 0; length <= 16; ++length, next *= 2) {
            for (int n = 0; n < table.bits[length]; ++n, ++next) {
                const int symbol = table.huffval[i++];
                codes_[symbol] = {next, length};
                if (length > kWindow) {
                    long_codes_.emplace_back(codes_[symbol], symbol);
                } else {
                    std::fill_n(&one_[next << (kWindow - length)], 1 << (kWindow - length),
                                run_of(symbol, length));
                }
            }
        }
        for (size_t window = 0; is_ac && window < one_.size(); ++window) {
            SymbolRun &run = several_[window] = one_[window];
            while (run.bits > 0 && run.bits < kWindow && run.advance < DCTSIZE2) {
                const SymbolRun more = one_[(window << run.bits) % one_.size()];
                if (more.bits == 0 || run.bits + more.bits > kWindow) {
                    break;
                }
                run = {static_cast<uint8_t>(run.bits + more.bits),
                       static_cast<uint8_t>(run.advance + more.advance), run.advance};
            }
        }
    }

    [[nodiscard]] HuffmanCode code(int symbol) const { return codes_.at(symbol); }

    // The stream starts at the top bit of `front`.
    [[nodiscard]] SymbolRun several(uint64_t front) const {
        return several_[front >> (64 - kWindow)];
    }
    [[nodiscard]] SymbolRun one(uint64_t front) const {
        if (const SymbolRun run = one_[front >> (64 - kWindow)]; run.bits > 0) {
            return run;
        }
        for (const auto &[code, symbol] : long_codes_) {
            if (front >> (64 - code.length) == code.bits) {
                return run_of(symbol, code.length);
            }
        }
        return {};
    }

private:
    static constexpr int kWindow = 12; // The bits that one lookup sees.

    [[nodiscard]] SymbolRun run_of(int symbol, int length) const {
        const int zeros = symbol / 16;
        const int size = symbol % 16;
        const int advance = !is_ac_ ? size : size > 0 || zeros == 15 ? zeros + 1 : kEndOfBlock;
        return {static_cast<uint8_t>(length + size), static_cast<uint8_t>(advance)};
    }

    bool is_ac_;
    std::array<HuffmanCode, 256> codes_{};
    std::array<SymbolRun, 1 << kWindow> one_{}, several_{};
    std::vector<std::pair<HuffmanCode, int>> long_codes_;
};

// It puts a zero after each byte that would start a marker.
class ScanWriter {
public:
    std::string bytes;

    void put(uint32_t bits, int length) {
        pending_ = pending_ << length | bits;
        for (count_ += length; count_ >= 8; count_ -= 8) {
            bytes += static_cast<char>(pending_ >> (count_ - 8));
            if (bytes.back() == kMarkerByte) {
                bytes += '\0';
            }
        }
    }
    void pad() { put((1U << (-count_ & 7)) - 1, -count_ & 7); }

private:
    uint64_t pending_ = 0;
    int count_ = 0;
};

// A block's DC coefficient is coded as its difference from the last one of its component. So blank
// blocks must add up to what the real ones did, and they get there in steps of 1.
struct ScanComponent {
    HuffmanLengths dc, ac;
    int blocks; // In each unit.
    int64_t level = 0;

    [[nodiscard]] bool can_be_blank() const {
        return dc.code(0).length > 0 && dc.code(1).length > 0 && ac.code(0).length > 0;
    }
    [[nodiscard]] int64_t blank_bits(int64_t mcus) const {
        return mcus * blocks * (dc.code(0).length + ac.code(0).length) +
               std::abs(level) * (dc.code(1).length + 1 - dc.code(0).length);
    }
    // It counts `level` down to 0.
    void put_blank_unit(ScanWriter &writer) {
        for (int block = 0; block < blocks; ++block) {
            const HuffmanCode step = dc.code(level != 0 ? 1 : 0);
            writer.put(step.bits, step.length);
            if (level != 0) {
                writer.put(level > 0 ? 1 : 0, 1);
                level += level > 0 ? -1 : 1;
            }
            writer.put(ac.code(0).bits, ac.code(0).length);
        }
    }
};

// Walks a scan that has no restart markers.
class ScanWalker {
public:
    ScanWalker(const JpegSource &source, int64_t offset) : source_(source), offset_(offset) {}

    // False at a code that is wrong, or near a marker.
    bool pass_unit(std::span<ScanComponent> components) {
        if (data_.size() < position_ / 8 + kMostMcuBytes && !refill()) {
            return false;
        }
        const char *next = &data_[position_ / 8];
        uint64_t front = 0;
        unsigned held = 0;
        // This leaves at least 56 bits in `front`, with no branch.
        const auto fill = [&] {
            uint64_t word = 0;
            std::memcpy(&word, next, sizeof word);
            front |= be64toh(word) >> held;
            next += (63 - held) / 8;
            held |= 56;
        };
        const auto drop = [&](unsigned bits) {
            front <<= bits;
            held -= bits;
        };
        fill();
        drop(position_ % 8);
        for (ScanComponent &component : components) {
            for (int block = 0; block < component.blocks; ++block) {
                fill();
                SymbolRun run = component.dc.one(front);
                if (run.bits == 0) {
                    return false;
                }
                // A value whose first bit is 0 is negative.
                const int64_t all = (int64_t{1} << run.advance) - 1;
                const int64_t value = static_cast<int64_t>(front >> (64 - run.bits)) & all;
                component.level += 2 * value > all ? value : value - all;
                drop(run.bits);
                for (int place = 1; place < DCTSIZE2; place += run.advance) {
                    fill();
                    run = component.ac.several(front);
                    // A block whose last coefficient is coded has no symbol to end it.
                    if (run.bits == 0 || place + run.lead >= DCTSIZE2) {
                        run = component.ac.one(front);
                        if (run.bits == 0) {
                            return false;
                        }
                    }
                    drop(run.bits);
                }
            }
        }
        position_ = 8 * static_cast<size_t>(next - data_.data()) - held;
        return true;
    }

    [[nodiscard]] int bit_in_byte() const { return static_cast<int>(position_ % 8); }

    // Writes what has been read and not passed, and returns the offset of what follows.
    int64_t put_rest(ScanWriter &writer) const {
        int length = 8 - bit_in_byte();
        for (size_t at = position_ / 8; at < data_.size(); ++at, length = 8) {
            writer.put(static_cast<uint8_t>(data_[at]) % (1U << length), length);
        }
        return offset_;
    }

private:
    bool refill() {
        data_.erase(0, position_ / 8);
        position_ %= 8;
        const std::string_view block = source_.read(offset_, block_);
        size_t at = 0;
        while (at < block.size()) {
            const size_t marker = std::min(block.find(kMarkerByte, at), block.size());
            const bool is_stuffed = marker + 1 < block.size() && block[marker + 1] == 0;
            data_.append(block.substr(at, marker - at + (is_stuffed ? 1 : 0)));
            at = marker + (is_stuffed ? 2 : 0);
            if (!is_stuffed) {
                break;
            }
        }
        offset_ += static_cast<int64_t>(at);
        return data_.size() >= kMostMcuBytes;
    }

    const JpegSource &source_;
    int64_t offset_; // In the file, of what follows `data_`.
    std::string block_ = std::string(kSeekBlockBytes, '\0');
    std::string data_;    // Without the zeros that are stuffed into it.
    size_t position_ = 0; // In bits.
};

void put_blank_units(std::span<ScanComponent> components, int64_t count, ScanWriter &writer) {
    for (int64_t unit = 0; unit < count; ++unit) {
        for (ScanComponent &component : components) {
            component.put_blank_unit(writer);
        }
    }
}

std::optional<BlankedScan> blank_by_walking(std::span<ScanComponent> components,
                                            const JpegSource &source, int64_t offset,
                                            int64_t mcus) {
    ScanWalker walker(source, offset);
    for (int64_t passed = 1; passed <= mcus && walker.pass_unit(components); ++passed) {
        if (passed < mcus - kAlignmentTries) {
            continue;
        }
        int64_t bits = 0;
        bool has_room = true;
        for (const ScanComponent &component : components) {
            bits += component.blank_bits(passed);
            has_room &= std::abs(component.level) <= passed * component.blocks;
        }
        if (has_room && bits % 8 == walker.bit_in_byte()) {
            ScanWriter writer;
            put_blank_units(components, passed, writer);
            const int64_t resumed_at = walker.put_rest(writer);
            return BlankedScan{std::move(writer.bytes), resumed_at};
        }
    }
    return std::nullopt;
}

// After each restart marker the scan starts afresh, on a whole byte, so they need only be counted.
std::optional<BlankedScan> blank_by_restarts(std::span<ScanComponent> components,
                                             const JpegSource &source, int64_t offset, int64_t mcus,
                                             int64_t interval) {
    ScanWriter blank;
    put_blank_units(components, interval, blank);
    blank.pad();
    BlankedScan scan{"", offset};
    std::string buffer(kSeekBlockBytes, '\0');
    std::string_view block;
    for (int64_t found = 0; found < mcus / interval;) {
        block = block.size() < 2 ? source.read(scan.resumed_at, buffer) : block;
        if (block.size() < 2) {
            return std::nullopt;
        }
        size_t passed = std::min(block.find(kMarkerByte), block.size());
        if (passed + 1 < block.size()) {
            if (const int code = static_cast<uint8_t>(block[passed + 1]); code != 0) {
                if (code != JPEG_RST0 + found++ % 8) {
                    return std::nullopt;
                }
                scan.start.append(blank.bytes).append(block.substr(passed, 2));
            }
            passed += 2;
        }
        block.remove_prefix(passed);
        scan.resumed_at += static_cast<int64_t>(passed);
    }
    return scan;
}

} // namespace

std::optional<BlankedScan> blank_start_of_scan(const jpeg_decompress_struct &codec,
                                               const JpegSource &source, int64_t offset,
                                               int64_t mcus) {
    if (codec.arith_code != 0 || mcus <= kAlignmentTries) {
        return std::nullopt;
    }
    std::vector<ScanComponent> components;
    components.reserve(codec.comps_in_scan);
    for (const jpeg_component_info *info : std::span(codec.cur_comp_info, codec.comps_in_scan)) {
        components.push_back({{*codec.dc_huff_tbl_ptrs[info->dc_tbl_no], false},
                              {*codec.ac_huff_tbl_ptrs[info->ac_tbl_no], true},
                              info->MCU_blocks});
    }
    if (!std::ranges::all_of(components, &ScanComponent::can_be_blank)) {
        return std::nullopt;
    }
    return codec.restart_interval > 0
               ? blank_by_restarts(components, source, offset, mcus, codec.restart_interval)
               : blank_by_walking(components, source, offset, mcus);
}

} // namespace sylvite::io
