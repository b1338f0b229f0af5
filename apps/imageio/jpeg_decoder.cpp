// Samples are u8: grey, RGB or inks.
#include "apps/imageio/jpeg_seek.h"
#include "apps/imageio/tag_directory.h"
#include "apps/imageio/xmp.h"

#include <cstdlib>
#include <numeric>
#include <utility>

namespace sylvite::io {
namespace {

// Encoders write about ten. Each is a pass over the whole picture, however few bytes it takes.
constexpr int kMostScans = 500;
// Some cameras leave a few stray bytes after a scan. More are data that the decoder did not reach.
constexpr int kMostStrayBytes = 4;
constexpr std::string_view kEndMarker = "\xFF\xD9";
constexpr std::string_view kViewsPrefix("MPF\0", 4);

// Photoshop's segment is a list of resources, each with a name and a length and padded to be even.
std::string iptc_in(std::string_view resources) {
    const auto byte = [&](size_t at) {
        return at < resources.size() ? size_t{static_cast<uint8_t>(resources[at])} : 0;
    };
    while (resources.starts_with("8BIM")) {
        const size_t length_at = 6 + (byte(6) + 2) / 2 * 2;
        const size_t bytes = byte(length_at + 2) << 8 | byte(length_at + 3);
        const size_t begin = std::min(length_at + 4, resources.size());
        if (resources.starts_with(kIptcResource)) {
            return std::string(resources.substr(begin, bytes));
        }
        resources.remove_prefix(std::min(begin + bytes + bytes % 2, resources.size()));
    }
    return "";
}

// Where the further views of a multi-picture file begin, from the start of its index.
std::vector<uint64_t> further_views(std::string_view index) {
    constexpr uint16_t kEntries = 0xB002;
    constexpr size_t kEntryBytes = 16;
    const TagReader reader([&](uint64_t offset, uint64_t bytes) {
        return std::string(index.substr(std::min(offset, index.size()), bytes));
    });
    const std::string entries = reader.entry(reader.first_offset(), kEntries).bytes;
    std::vector<uint64_t> offsets;
    for (size_t at = kEntryBytes; at + kEntryBytes <= entries.size(); at += kEntryBytes) {
        const bool is_preview = (reader.number(entries.substr(at, 4)) >> 16 & 0xFF) == 1;
        if (!is_preview) {
            offsets.push_back(reader.number(entries.substr(at + 8, 4)));
        }
    }
    return offsets;
}

class JpegDecoder : public Decoder {
public:
    // `owner` keeps the source's file open, if the caller does not.
    JpegDecoder(JpegSource source, const Reading &reading, int shrink = 1,
                std::unique_ptr<SeekableFile> owner = nullptr)
        : owner_(std::move(owner)), source_(std::move(source)), reading_(reading) {
        jpeg_decompress_struct &codec = state_.codec;
        state_.errors.error_exit = on_error;
        state_.errors.emit_message = on_message;
        codec.client_data = this;
        jpeg_create_decompress(&codec);
        codec.src = &input_;
        for (const int marker : {kExifMarker, kProfileMarker, kPhotoshopMarker, JPEG_COM}) {
            jpeg_save_markers(&codec, marker, 0xFFFF);
        }
        jpeg_read_header(&codec, TRUE);
        reading.require_within_limit(codec.image_height, codec.image_width);
        require(codec.out_color_space != JCS_UNKNOWN,
                "it has {} components, which are not grey, RGB or CMYK", codec.num_components);
        codec.scale_denom = shrink;
        jpeg_calc_output_dimensions(&codec);
        header = Header::of_picture(ElementType::u8, codec.output_height, codec.output_width,
                                    codec.num_components);
        if (codec.out_color_space == JCS_CMYK) {
            header.model = ColourModel::cmyk;
            header.meaning.bands = {4};
        }
        read_markers();
    }

    std::string view_index; // The segment that lists the views, without its prefix.

    void read_row(std::byte *row) override {
        jpeg_decompress_struct &codec = state_.codec;
        start();
        auto *samples = reinterpret_cast<JSAMPLE *>(row);
        jpeg_read_scanlines(&codec, &samples, 1);
        // Adobe stores the light that each ink lets through, and others the ink.
        if (header.model == ColourModel::cmyk && codec.saw_Adobe_marker != 0) {
            std::transform(row, row + header.row_bytes(), row, std::bit_not());
        }
    }

    // libjpeg would take a skip to the very end as leave to ignore the rest of the file.
    int64_t skip_rows(int64_t count) override {
        start();
        if (state_.codec.buffered_image != 0 || count < 2) {
            return 0;
        }
        if (state_.codec.output_scanline == 0) {
            blank_rows_above(count);
        }
        return jpeg_skip_scanlines(&state_.codec, static_cast<JDIMENSION>(count - 1));
    }

    std::optional<DctCoding> share() override {
        jpeg_decompress_struct &codec = state_.codec;
        int coarseness = 1;
        for (const jpeg_component_info &component :
             std::span(codec.comp_info, codec.num_components)) {
            // libjpeg makes up for subsampling with a larger inverse DCT, but only by a power of
            // two that both axes share.
            const int across = codec.max_h_samp_factor / component.h_samp_factor;
            const int down = codec.max_v_samp_factor / component.v_samp_factor;
            coarseness =
                std::max(coarseness, std::max(across, down) / std::gcd(std::gcd(across, down), 4));
        }
        return DctCoding{.bits_per_pixel = 8 * static_cast<double>(source_.share()) /
                                           codec.image_height / codec.image_width,
                         .quantiser = mean_quantiser(),
                         .colour_coarseness = coarseness,
                         .is_one_scan = jpeg_has_multiple_scans(&codec) == 0};
    }

    [[nodiscard]] std::unique_ptr<Decoder> reopened(int shrink) const override {
        return std::make_unique<JpegDecoder>(source_.reopened(), reading_, shrink);
    }

    // Every pixel has been read by now, so the end marker is not needed.
    void finish() override {
        if (state_.codec.buffered_image == 0) {
            end_scan();
        }
        jpeg_abort_decompress(&state_.codec);
    }

private:
    static JpegDecoder &of(j_common_ptr codec) {
        return *static_cast<JpegDecoder *>(codec->client_data);
    }

    [[noreturn]] static void on_error(j_common_ptr codec) {
        require(!of(codec).has_ended_, "it is truncated");
        throw_jpeg_error(codec);
    }

    // libjpeg only warns where it makes up pixels. Its other warnings are of habits of real
    // cameras.
    static void on_message(j_common_ptr codec, int level) {
        constexpr std::array kHarmless{JWRN_ADOBE_XFORM, JWRN_BOGUS_ICC, JWRN_JFIF_MAJOR,
                                       JWRN_NOT_SEQUENTIAL};
        const jpeg_error_mgr &said = *codec->err;
        // msg_parm is the count of the bytes, and then the marker that follows them.
        const bool is_padding =
            said.msg_code == JWRN_EXTRANEOUS_DATA &&
            (said.msg_parm.i[0] <= kMostStrayBytes || !is_restart(said.msg_parm.i[1]));
        if (level < 0 && !is_padding && std::ranges::count(kHarmless, said.msg_code) == 0) {
            on_error(codec);
        }
    }

    static boolean on_empty_buffer(j_decompress_ptr codec) {
        JpegDecoder &decoder = of(reinterpret_cast<j_common_ptr>(codec));
        std::string_view bytes = decoder.source_.next();
        if (bytes.empty()) {
            decoder.has_ended_ = true;
            bytes = kEndMarker;
        } else {
            decoder.last_byte_ = static_cast<JOCTET>(bytes.back());
        }
        codec->src->next_input_byte = reinterpret_cast<const JOCTET *>(bytes.data());
        codec->src->bytes_in_buffer = bytes.size();
        return TRUE;
    }

    static void on_skip(j_decompress_ptr codec, long count) {
        for (; count > 0; --count) {
            of(reinterpret_cast<j_common_ptr>(codec)).next_byte();
        }
    }

    void blank_rows_above(int64_t row) {
        // The row is interpolated from those above it, and the last row of units may be partial.
        constexpr int64_t kRowsOfUnitsKept = 3;
        const jpeg_decompress_struct &codec = state_.codec;
        const std::optional<int64_t> offset = source_.offset();
        if (!offset || has_ended_) {
            return;
        }
        const int64_t rows = row * codec.MCU_rows_in_scan / codec.output_height - kRowsOfUnitsKept;
        blanked_ = blank_start_of_scan(codec, source_,
                                       *offset - static_cast<int64_t>(input_.bytes_in_buffer),
                                       rows * codec.MCUs_per_row);
        if (blanked_) {
            input_.next_input_byte = reinterpret_cast<const JOCTET *>(blanked_->start.data());
            input_.bytes_in_buffer = blanked_->start.size();
            source_.seek(blanked_->resumed_at);
        }
    }

    // A table that is missing so far counts as the coarsest.
    [[nodiscard]] double mean_quantiser() const {
        const int number = state_.codec.comp_info[0].quant_tbl_no;
        const JQUANT_TBL *table =
            number < NUM_QUANT_TBLS ? state_.codec.quant_tbl_ptrs[number] : nullptr;
        return table != nullptr
                   ? std::accumulate(table->quantval, table->quantval + DCTSIZE2, 0.0) / DCTSIZE2
                   : UINT8_MAX;
    }

    static bool is_restart(int marker) { return marker >= JPEG_RST0 && marker < JPEG_RST0 + 8; }

    // A file of several scans is read up to the last one that the picture needs.
    void start() {
        if (std::exchange(has_started_, true)) {
            return;
        }
        source_.forget_start();
        jpeg_decompress_struct &codec = state_.codec;
        codec.buffered_image = jpeg_has_multiple_scans(&codec);
        jpeg_start_decompress(&codec);
        if (codec.buffered_image == 0) {
            return;
        }
        for (int reached = JPEG_REACHED_SOS; reached != JPEG_REACHED_EOI;) {
            reached = jpeg_consume_input(&codec);
            require_supported(codec.input_scan_number <= kMostScans,
                              "it has more than the limit of {} scans", kMostScans);
            require(reached != JPEG_REACHED_EOI || !has_ended_, "it is truncated");
            if (reached == JPEG_SCAN_COMPLETED) {
                end_scan();
                reached = has_every_coefficient() ? JPEG_REACHED_EOI : reached;
            }
        }
        jpeg_start_output(&codec, codec.input_scan_number);
    }

    [[nodiscard]] bool has_every_coefficient() const {
        const jpeg_decompress_struct &codec = state_.codec;
        for (int i = 0; i < codec.num_components; ++i) {
            // A component gets its table at its first scan.
            if (codec.comp_info[i].quant_table == nullptr ||
                (codec.progressive_mode != 0 &&
                 std::ranges::count(codec.coef_bits[i], 0) != DCTSIZE2)) {
                return false;
            }
        }
        return true;
    }

    int next_byte() {
        jpeg_source_mgr &source = *state_.codec.src;
        if (source.bytes_in_buffer == 0) {
            source.fill_input_buffer(&state_.codec);
        }
        --source.bytes_in_buffer;
        return *source.next_input_byte++;
    }

    // Damage can make a scan seem to end early, and the rest of its data then lies before the next
    // marker. A camera's padding repeats one byte, and a phone's trailer does not end in a marker
    // that could follow a scan.
    void end_scan() {
        jpeg_decompress_struct &codec = state_.codec;
        int64_t changes = 0;
        for (int last = 0; codec.unread_marker == 0;) {
            const int byte = next_byte();
            if (last == 0xFF && byte != 0 && byte != 0xFF) {
                codec.unread_marker = byte;
            }
            changes += byte != last && byte != 0xFF && last != 0xFF ? 1 : 0;
            last = byte;
        }
        // Half an end marker shows a cut. An arithmetic decoder would not show one, since it goes
        // on past the end of its data.
        require(!has_ended_ || (codec.arith_code == 0 && (last_byte_ != 0xFF || changes > 0)),
                "it is truncated");
        constexpr int kHuffmanTable = 0xC4;
        constexpr int kStartOfScan = 0xDA;
        const int marker = codec.unread_marker;
        const bool follows_scan =
            marker == JPEG_EOI || is_restart(marker) ||
            (codec.buffered_image != 0 && (marker == kHuffmanTable || marker == kStartOfScan));
        require(
            changes <= kMostStrayBytes || has_ended_ || !follows_scan,
            "Corrupt JPEG data: a scan has bytes left over, so its pixels are not what was saved");
    }

    void read_markers() {
        jpeg_decompress_struct &codec = state_.codec;
        Metadata &metadata = header.metadata;
        for (const auto *at = codec.marker_list; at != nullptr; at = at->next) {
            const std::string_view block(reinterpret_cast<const char *>(at->data), at->data_length);
            if (at->marker == JPEG_COM) {
                metadata.texts.push_back({"Comment", std::string(block)});
            } else if (block.starts_with("Exif") && metadata.tags.empty()) {
                read_exif(block, metadata);
            } else if (block.starts_with(kXmpPrefix)) {
                metadata.xmp = block.substr(kXmpPrefix.size());
            } else if (block.starts_with(kPhotoshopPrefix) && metadata.iptc.empty()) {
                metadata.iptc = iptc_in(block.substr(kPhotoshopPrefix.size()));
            } else if (block.starts_with(kViewsPrefix)) {
                view_index = block.substr(kViewsPrefix.size());
            }
        }
        header.orientation = metadata.orientation();
        const std::optional<Density> stated = Density::of(codec.Y_density, codec.X_density,
                                                          codec.density_unit == 1   ? 1
                                                          : codec.density_unit == 2 ? 2.54
                                                                                    : 0);
        header.meaning.density = stated ? stated : metadata.density();
        header.sequence = {Sequence::Kind::views, 1 + std::ssize(further_views(view_index))};
        header.sequence.unread = content_announced_by(metadata.xmp);
        JOCTET *profile = nullptr;
        if (unsigned bytes = 0; jpeg_read_icc_profile(&codec, &profile, &bytes) != 0) {
            const std::unique_ptr<void, void (*)(void *)> owner(profile, std::free);
            header.meaning.profile.assign(profile, profile + bytes);
        }
    }

    std::unique_ptr<SeekableFile> owner_;
    JpegSource source_;
    std::optional<BlankedScan> blanked_;
    Reading reading_;
    jpeg_source_mgr input_{.next_input_byte = nullptr,
                           .bytes_in_buffer = 0,
                           .init_source = [](j_decompress_ptr) {},
                           .fill_input_buffer = on_empty_buffer,
                           .skip_input_data = on_skip,
                           .resync_to_restart = jpeg_resync_to_restart,
                           .term_source = [](j_decompress_ptr) {}};
    JpegState<jpeg_decompress_struct> state_;
    bool has_started_ = false;
    bool has_ended_ = false; // libjpeg has then been given an end marker that is made up.
    JOCTET last_byte_ = 0;   // Of what has been taken from the file.
};

} // namespace

std::unique_ptr<Decoder> jpeg_decoder(std::FILE *file, const Reading &reading) {
    if (reading.page.value_or(0) == 0) {
        return std::make_unique<JpegDecoder>(JpegSource(file), reading);
    }
    auto whole = std::make_unique<SeekableFile>(file);
    std::FILE *seekable = whole->get();
    const JpegDecoder first(JpegSource(seekable), reading);
    const int64_t page = reading.page_of(first.header.sequence.count);
    // libjpeg does not say where it found the index, but it lies in what has been read.
    const size_t index =
        whole->read(0, ftello(seekable)).find(std::string(kViewsPrefix) + first.view_index) +
        kViewsPrefix.size();
    require_done(fseeko(seekable,
                        static_cast<off_t>(index + further_views(first.view_index).at(page - 1)),
                        SEEK_SET) == 0);
    auto view = std::make_unique<JpegDecoder>(JpegSource(seekable), reading, 1, std::move(whole));
    view->header.sequence = first.header.sequence;
    return view;
}

} // namespace sylvite::io
